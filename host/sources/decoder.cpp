#include "host/sources/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <type_traits>

#include "host/engines/cpu/team.hpp"
#include "host/lattice/fields.hpp"
#include "host/sources/gaps.hpp"
#include "kernels/cpu/planes.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

std::string unit_name(double turn) {
  if (turn == 1) return "turns";
  if (turn == 2) return "units of pi";
  if (turn == 360) return "degrees";
  return turn == 2 * kPi ? "radians" : "milliradians";
}

bool has_links(const FieldAxes& axes) {
  return facts_of(axes.lattice.kind).site == Site::link_angles;
}

bool is_ring(const FieldAxes& axes) {
  return axes.lattice.axes() == 1 && axes.lattice.channels == 2;
}

// Whether the sites follow one another as in memory, with the channels before or after them.
bool is_in_order(const FieldAxes& axes) {
  const std::string sites = std::string("zyx").substr(3 - axes.lattice.axes());
  return axes.order == 'c' + sites || axes.order == sites + 'c';
}

// Calls visit(site, first) for each site in memory, and the place of its first number in the array.
// It goes in tiles, since the array may be transposed.
template <typename Visit>
void each_site(const FieldAxes& axes, Visit visit) {
  constexpr int kTile = 16;  // columns
  const Lattice& lattice = axes.lattice;
  const std::int64_t along_x = axes.stride('x');
  const std::int64_t along_y = axes.stride('y');
  const std::int64_t along_z = axes.stride('z');
  for (int first = 0; first < lattice.width; first += kTile) {
    const int end = std::min(first + kTile, lattice.width);
    for (std::int64_t z = 0, row = 0; z < lattice.depth; ++z) {
      for (std::int64_t y = 0; y < lattice.height; ++y, ++row) {
        for (int x = first; x < end; ++x) {
          visit(row * lattice.width + x, z * along_z + y * along_y + x * along_x);
        }
      }
    }
  }
}

bool may_have_gaps(const Lattice& lattice) { return lattice.axes() == 2 && lattice.channels == 3; }

// A vector that float cannot hold is scaled until it can.
template <typename Number>
void gather_scaled(const Number* numbers, const FieldAxes& axes, float* field) {
  const std::int64_t stride = axes.stride('c');
  const std::int64_t sites = axes.lattice.sites();
  each_site(axes, [&](std::int64_t site, std::int64_t first) {
    const auto at = [&](int c) { return numbers[first + c * stride]; };
    Number largest = 0;
    for (int c = 0; c < axes.lattice.channels; ++c) largest = std::max(largest, std::abs(at(c)));
    const Number held = largest > 0 ? std::clamp<Number>(largest, 1e-30F, 1e30F) : 0;
    for (int c = 0; c < axes.lattice.channels; ++c) {
      field[c * sites + site] =
          static_cast<float>(held == largest ? at(c) : at(c) / largest * held);
    }
  });
}

// As radians. Returns the size of the largest finite angle, in the array's unit.
template <typename Number>
double gather_links(const Number* angles, const FieldAxes& axes, double turn, float* links) {
  const std::int64_t stride = axes.stride('c');
  const std::int64_t sites = axes.lattice.sites();
  const int channels = axes.lattice.channels;
  double largest = 0;
  each_site(axes, [&](std::int64_t site, std::int64_t first) {
    for (int c = 0; c < channels; ++c) {
      const double angle = angles[first + c * stride];
      const double wrapped = std::abs(angle) <= turn ? angle : std::remainder(angle, turn);
      if (std::isfinite(angle)) largest = std::max(largest, std::abs(angle));
      links[c * sites + site] = static_cast<float>(wrapped * (2 * kPi / turn));
    }
  });
  return largest;
}

// Threads read, gather and normalise pieces that stay in their caches. False if float cannot hold a
// number, a read fails, or the lengths need a look at the whole field.
template <typename Number>
bool read_unit_vectors(const ReadAt& read, std::int64_t start, const FieldAxes& axes, int threads,
                       float* field) {
  // A huge page of each channel, for one thread to fault in.
  constexpr int kStretch = 1 << 19;  // sites
  const int channels = axes.lattice.channels;
  const auto sites = static_cast<int>(axes.lattice.sites());
  const bool channels_last = axes.order.ends_with('c');
  const int piece = ceil_div(3 << 13, channels);
  std::atomic<bool> fits = true;
  std::vector<cpu::SizeRange> sizes(ceil_div(sites, kStretch));
  const auto widen = [](cpu::SizeRange& range, cpu::SizeRange by) {
    range = {std::min(range.least, by.least), std::max(range.greatest, by.greatest)};
  };
  const auto read_stretch = [&](int first, int end) {
    std::vector<Number> numbers(static_cast<std::size_t>(piece) * channels);
    std::vector<float> gathered(numbers.size());
    for (; first < end && fits; first += piece) {
      const int count = std::min(piece, end - first);
      const int runs = channels_last ? 1 : channels;
      const std::int64_t length = std::int64_t{count} * channels / runs;
      for (std::int64_t run = 0; run < runs; ++run) {
        read(start + run * sites + std::int64_t{first} * channels / runs,
             std::span(numbers).subspan(run * length, length));
      }
      const float* vectors = gathered.data();
      if constexpr (std::is_same_v<Number, float>) {
        if (!channels_last) vectors = numbers.data();
      }
      if (vectors == gathered.data() &&
          !cpu::gather_channels(numbers.data(), channels_last, channels, count, gathered.data())) {
        fits = false;
      }
      if (may_have_gaps(axes.lattice)) {
        widen(sizes[first / kStretch], cpu::size_range({vectors, count}, count));
        if (may_hold_gap(sizes[first / kStretch])) fits = false;
      }
      cpu::normalize_sites({vectors, count}, {field + first, sites}, channels, count);
    }
  };
  cpu::run_items(threads, ceil_div(sites, kStretch), [&](std::int64_t item, int) {
    try {
      const int first = static_cast<int>(item) * kStretch;
      read_stretch(first, std::min(first + kStretch, sites));
    } catch (...) {  // the caller then reads the field whole, and meets the fault itself
      fits = false;
    }
  });
  for (const cpu::SizeRange range : sizes) widen(sizes.front(), range);
  return fits && !may_hold_gap(sizes.front());
}

// The steps along rows of `width` that are about 2, less those that are about 1.
template <typename Number>
std::int64_t excess_of_double_jumps(std::span<Number> angles, int width, bool open) {
  std::int64_t excess = 0;
  for (std::size_t row = 0; row < angles.size(); row += width) {
    for (int x = open ? 1 : 0; x < width; ++x) {
      const double step = std::abs(angles[row + x] - angles[row + (x > 0 ? x : width) - 1]);
      excess += step >= 1.6 ? 1 : std::abs(step - 1) <= 0.25 ? -1 : 0;
    }
  }
  return excess;
}

}  // namespace

Decoder::Decoder(NumberArray& array, const Reading& reading)
    : place_(array.place),
      is_complex_(array.is_complex),
      is_boundary_guessed_(!reading.meaning.open && !array.stated.open),
      threads_(reading.threads),
      is_in_decibels_(array.stated.is_in_decibels),
      axes_(axes_of(array, reading.meaning)),
      fits_float_(array.fits_float),
      remark_(array.remark),
      series_(std::make_shared<FrameSeries>(std::move(array.series))),
      unseen_(axes_.count * axes_.lattice.sites()) {}

FieldSet Decoder::fields() const {
  const Lattice& lattice = axes_.lattice;
  const bool is_complex_vector = facts_of(lattice.kind).site == Site::complex_vector;
  const std::string shape = axes_text(
      axes_.order, std::to_string(is_complex_vector ? lattice.components() : lattice.channels));
  const std::string angles = "angles in " + unit_name(axes_.turn.value_or(2 * kPi));
  const std::string form = axes_.are_angles()     ? angles
                           : axes_.is_polar       ? "magnitudes and " + angles
                           : has_links(axes_)     ? "link angles (" + shape + ")"
                           : is_complex_vector    ? "complex vectors (" + shape + ")"
                           : lattice.channels > 2 ? "vectors (" + shape + ")"
                           : is_complex_          ? "complex numbers"
                                                  : "pairs (Re, Im)";
  return {lattice.kind,
          axes_.count,
          Shape{lattice.channels, lattice.height, lattice.width, lattice.depth},
          lattice.open,
          form + remark_,
          is_boundary_guessed_,
          (axes_.are_angles() || axes_.is_polar) && !axes_.turn,
          series_};
}

// Magnitudes are in decibels if the file says so, or if a field has a negative one.
template <typename Number>
void Decoder::decode_polar(std::span<Number> pairs, std::span<float> fields) {
  const auto sites = static_cast<int>(axes_.lattice.sites());
  std::vector<Number> angles(sites);
  std::vector<double> magnitudes(sites);
  for (std::size_t at = 0; at < fields.size(); at += 2 * sites) {
    for (int i = 0; i < sites; ++i) {
      magnitudes[i] = pairs[at + 2 * i];
      angles[i] = pairs[at + 2 * i + 1];
    }
    cpu::decode_rings(angles.data(), {1, sites}, cpu::RingOrder::angles,
                      axes_.turn.value_or(2 * kPi), &fields[at]);
    if (!axes_.turn) check_angles(std::span(angles));
    if (is_in_decibels_ || std::ranges::any_of(magnitudes, [](double size) { return size < 0; })) {
      for (double& size : magnitudes) size = std::pow(10, size / 20);
    }
    double largest = std::numeric_limits<double>::min();
    for (const double size : magnitudes)
      largest = std::isfinite(size) ? std::max(largest, size) : largest;
    for (int i = 0; i < 2 * sites; ++i)
      fields[at + i] *= static_cast<float>(magnitudes[i % sites] / largest);
  }
}

template <typename Number>
std::vector<Gap> Decoder::decode(std::span<Number> numbers, std::span<float> fields) {
  std::vector<Gap> gaps;
  const Lattice& lattice = axes_.lattice;
  const auto sites = static_cast<int>(lattice.sites());
  const bool channels_last = axes_.order.ends_with('c');
  const double turn = axes_.turn.value_or(2 * kPi);
  if (axes_.is_polar) {
    decode_polar(numbers, fields);
    if (!is_ring(axes_)) normalize_fields(cpu_workers(1), lattice, fields);
  } else if (axes_.are_angles() || is_ring(axes_)) {
    using enum cpu::RingOrder;
    cpu::decode_rings(numbers.data(), {std::ssize(fields) / lattice.size(), sites},
                      axes_.are_angles() ? angles
                      : channels_last    ? pairs
                                         : planes,
                      turn, fields.data());
    if (axes_.are_angles() && !axes_.turn) check_angles(numbers);
  } else if (has_links(axes_)) {
    for (std::size_t at = 0; at < fields.size(); at += lattice.size()) {
      const double largest = gather_links(&numbers[at], axes_, turn, &fields[at]);
      if (!axes_.turn) check_links(&fields[at], largest);
    }
  } else {
    const bool in_order = is_in_order(axes_);
    for (std::size_t at = 0; at < fields.size(); at += lattice.size()) {
      if (!in_order || !cpu::gather_channels(&numbers[at], channels_last, lattice.channels, sites,
                                             &fields[at])) {
        gather_scaled(&numbers[at], axes_, &fields[at]);
      }
      const auto site = may_have_gaps(lattice) ? closing_gap(lattice, &fields[at]) : std::nullopt;
      if (site) gaps.push_back({static_cast<std::int64_t>(at) / lattice.size(), *site});
    }
    if (sites >= kLargeField) {
      normalize_fields(cpu_workers(threads_), lattice, fields);
    } else {
      cpu::run_items(1, std::ssize(fields) / lattice.size(), [&](std::int64_t i, int /*share*/) {
        const Out field{&fields[i * lattice.size()], sites};
        cpu::normalize_sites(field.read_only(), field, lattice.channels, sites);
      });
    }
  }
  return gaps;
}

std::vector<Gap> Decoder::decode(NumberSpan numbers, std::span<float> fields) {
  return std::visit([&](auto given) { return this->decode(given, fields); }, numbers);
}

bool Decoder::decode_in_pieces(const ReadAt& read, std::int64_t first,
                               std::span<float> field) const {
  if (is_ring(axes_) || axes_.is_polar || has_links(axes_) || !is_in_order(axes_)) return false;
  return fits_float_ ? read_unit_vectors<float>(read, first, axes_, threads_, field.data())
                     : read_unit_vectors<double>(read, first, axes_, threads_, field.data());
}

// Angles with no unit are radians, unless they are too large or their steps along x show another.
template <typename Number>
void Decoder::check_angles(std::span<Number> angles) {
  const int width = axes_.lattice.width;
  const cpu::AngleCounts found =
      cpu::count_angles(angles.data(), {std::ssize(angles) / width, width, axes_.lattice.open});
  if (found.beyond_a_turn > 0) {
    const auto size = [](Number angle) { return std::isfinite(angle) ? std::abs(angle) : 0; };
    throw InputError(fmt::format(
        "{} has angles beyond ±2π, such as {:.6g}, and states no unit; say --unit deg, or --unit "
        "rad if they are unwrapped radians",
        place_, std::ranges::max(angles, {}, size)));
  }
  const std::lock_guard lock(mutex_);
  seen_.beyond_one += found.beyond_one;
  seen_.jumps += found.jumps;
  seen_.half_jumps += found.half_jumps;
  seen_.double_jumps += found.double_jumps;
  unseen_ -= std::ssize(angles);
  if (wraps_of_pi_ &&
      std::ranges::any_of(angles, [](Number a) { return a < -0.001 || a > 2.001; })) {
    wraps_of_pi_.reset();
  }
  if (wraps_of_pi_) *wraps_of_pi_ += excess_of_double_jumps(angles, width, axes_.lattice.open);
  if (unseen_ > 0) return;
  if (seen_.beyond_one > 0 ? wraps_of_pi_ > 0 : seen_.double_jumps > seen_.jumps) {
    throw InputError(
        place_ +
        " has angles that all lie within ±1 or 0 to 2, and jump by about 2, so they are "
        "probably in units of π; say --unit pi, or --unit rad if they are radians");
  }
  // Noise on small radians reaches 1 far more rarely than it reaches ½. Wrapped turns do not.
  constexpr std::int64_t kNoiseRatio = 50;
  if (seen_.beyond_one == 0 && seen_.jumps * kNoiseRatio > seen_.half_jumps) {
    throw InputError(place_ +
                     " has angles that all lie within ±1 and jump by about 1, so they are "
                     "probably turns; say --unit turn, or --unit rad if they are radians");
  }
}

// The same for links, by the plaquettes of the first layer.
void Decoder::check_links(const float* links, double largest) const {
  constexpr double kLargestRadians = 50;  // lattice codes often leave their angles unwrapped
  if (largest > kLargestRadians) {
    throw InputError(
        fmt::format("{} has angles as large as {:.6g}, and states no unit; say --unit "
                    "deg, or --unit rad if they are unwrapped radians",
                    place_, largest));
  }
  if (largest > 2.001) return;
  // Small radians give more plaquettes near ½ than near 1, and near 1 than near 2. Wrapped turns do
  // not, and nor do units of π.
  const std::int64_t width = axes_.lattice.width;
  const float* along_y = links + axes_.lattice.sites();
  std::array<std::int64_t, 3> near{};  // ½, 1 and 2
  for (std::int64_t i = 0; i < (axes_.lattice.height - 1) * width; ++i) {
    if (i % width == width - 1) continue;
    const float sum = std::abs(links[i] + along_y[i + 1] - links[i + width] - along_y[i]);
    for (int k = 0; k < 3; ++k) near.at(k) += std::abs(sum - 0.5F * (1 << k)) < 0.15F ? 1 : 0;
  }
  if (largest <= 1.001 && near[1] > near[0] + 3) {
    throw InputError(place_ +
                     " has angles that all lie within ±1 and plaquettes of about 1, so they "
                     "are probably turns; say --unit turn, or --unit rad if they are radians");
  }
  if (near[2] > near[1] + 3) {
    throw InputError(place_ +
                     " has angles that all lie within ±2 and plaquettes of about 2, so they are "
                     "probably in units of π; say --unit pi, or --unit rad if they are radians");
  }
}

}  // namespace winding
