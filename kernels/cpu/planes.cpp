// Cuts rows into strips for the shared formulas, which the compiler vectorises for each target.
#include "kernels/cpu/planes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/planes.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes before Highway's other headers.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace winding::cpu::HWY_NAMESPACE {
namespace {

constexpr int kPitch = kStripSites + 16;  // of scratch
constexpr std::int64_t kCopies = 4;
constexpr std::array<float, kPitch> kEmpty{};

// The rows that hold a cell's corners are copied where they reach an edge, with what lies beyond.
// `copies` is (kCopies, channels, kPitch), or null where no neighbour will be read.
template <int kAxes>
HWY_NOINLINE HWY_FLATTEN void cut_strip(const Lattice& lattice, const float* field, int channels,
                                        int x, int row_number, float* copies, Strip& strip) {
  const int sites = std::min(kStripSites, lattice.width - x);
  const int z = kAxes < 3 ? 0 : row_number / lattice.height;
  const int y = row_number - z * lattice.height;
  const bool is_inside = x > 0 && x + sites < lattice.width;
  const auto row = [&](int up, int front) -> In {
    const int place = up == 0 ? y : lattice.row(y + up);
    const std::int64_t layer = front == 0 ? z : lattice.layer(z + front);
    if (place < 0 || layer < 0) return {kEmpty.data() + 1, 0};
    const In whole{field + (layer * lattice.height + place) * lattice.width, lattice.sites()};
    if (copies == nullptr || is_inside || up < 0 || front < 0)
      return {whole.first + x, whole.stride};
    const int before = lattice.column(x - 1);
    const int after = lattice.column(x + sites);
    const Out padded = Out{copies + 1, kPitch}.from((2 * front + up) * channels);
    for (int c = 0; c < channels; ++c) {
      padded(c, -1) = before < 0 ? 0 : whole(c, before);
      std::copy_n(&whole(c, x), sites, &padded(c, 0));
      padded(c, sites) = after < 0 ? 0 : whole(c, after);
    }
    return padded.read_only();
  };
  const auto moved = [](In in, int right) { return In{in.first + right, in.stride}; };
  strip.sites = sites;
  strip.x = x;
  strip.y = y;
  strip.z = z;
  strip.here = row(0, 0);
  strip.left = moved(strip.here, -1);
  strip.right = moved(strip.here, 1);
  strip.down = row(-1, 0);
  strip.up = row(1, 0);
  strip.up_right = moved(strip.up, 1);
  if constexpr (kAxes == 3) {
    strip.back = row(0, -1);
    strip.front = row(0, 1);
    strip.front_up = row(1, 1);
    strip.front_right = moved(strip.front, 1);
    strip.front_up_right = moved(strip.front_up, 1);
  }
}

template <class Kind>
HWY_NOINLINE HWY_FLATTEN void pass_rows_of(const Pass& given, const RowBand& band, float* scratch) {
  constexpr int kAxes = Kind::facts().axes;
  const Pass pass = given;
  const PassChannels channels(pass);
  const Lattice& lattice = pass.lattice;
  const std::int64_t sites = lattice.sites();
  const float* in = pass.in + band.field * channels.in * sites;
  float* out = pass.out + band.field * channels.out * sites;
  float* field_copies = scratch + kCopies * channels.in * kPitch;
  const Out work{field_copies + kCopies * lattice.channels * kPitch, kPitch};
  const bool is_local = pass.operation == Operation::normalize ||
                        pass.operation == Operation::embed || pass.operation == Operation::project;
  Strip strip;
  Strip own;
  for (int row = band.first; row < band.end; ++row) {
    for (int x = 0; x < lattice.width; x += kStripSites) {
      cut_strip<kAxes>(lattice, in, channels.in, x, row, is_local ? nullptr : scratch, strip);
      if (pass.field != nullptr) {
        cut_strip<kAxes>(lattice, pass.field + band.field * lattice.size(), lattice.channels, x,
                         row, field_copies, own);
      }
      pass_strip<Kind, kStripSites>(pass, strip, own,
                                    {out + std::int64_t{row} * lattice.width + x, sites}, work);
    }
  }
}

template <class Kind>
HWY_NOINLINE HWY_FLATTEN Tally tally_rows_of(const Lattice& given, const float* fields,
                                             const RowBand& band, float* density, float* scratch) {
  const Lattice lattice = given;
  std::array<float, kStripSites> unkept;
  Strip strip;
  Tally tally;
  for (int row = band.first; row < band.end; ++row) {
    for (int x = 0; x < lattice.width; x += kStripSites) {
      cut_strip<Kind::facts().axes>(lattice, fields + band.field * lattice.size(), lattice.channels,
                                    x, row, scratch, strip);
      const std::int64_t place = (band.field * lattice.rows() + row) * lattice.width + x;
      tally.join(tally_strip<Kind, kStripSites>(
          lattice, strip, density != nullptr ? density + place : unkept.data()));
    }
  }
  return tally;
}

void pass_rows(const Pass& pass, const RowBand& band, float* scratch) {
  visit_kind(pass.lattice.kind,
             [&](auto kind) { pass_rows_of<decltype(kind)>(pass, band, scratch); });
}

Tally tally_rows(const Lattice& lattice, const float* fields, const RowBand& band, float* density,
                 float* scratch) {
  return visit_kind(lattice.kind, [&](auto kind) {
    return tally_rows_of<decltype(kind)>(lattice, fields, band, density, scratch);
  });
}

HWY_FLATTEN void verdicts(const Lattice& given, std::int64_t count, const float* fields,
                          std::uint32_t* scratch, Verdict* found) {
  const Lattice lattice = given;
  for (std::int64_t i = 0; i < count; ++i)
    found[i] = own_verdict<Solo>(lattice, fields + i * lattice.size(), scratch);
}

template <class Kind>
HWY_NOINLINE HWY_FLATTEN void run_kind(const Kind kind, std::int64_t first, std::int64_t end) {
  const int width = kind.items().width;
  const int each = ceil_div(width, kStripSites);
  maps::Span span{first / each, static_cast<int>(first % each) * kStripSites};
  for (; first < end; ++first) {
    span.sites = lesser(kStripSites, width - span.first);
    kind.template run<kStripSites>(span);
    span.first += kStripSites;
    if (span.first >= width) span = {span.row + 1};
  }
}

void run_strips(const maps::Map& map, std::int64_t first, std::int64_t end) {
  std::visit([=](const auto& kind) { run_kind(kind, first, end); }, map.kind);
}

template <class Number>
HWY_NOINLINE HWY_FLATTEN bool gather(const Number* numbers, bool channels_last, int channels,
                                     int sites, float* out) {
  int lost = 0;
  const auto narrow = [&lost](Number number) {
    const auto narrowed = static_cast<float>(number);
    if constexpr (std::is_same_v<Number, double>) {
      // By its bits, since denormals may be flushed.
      const bool is_zero = std::bit_cast<std::uint64_t>(number) << 1 == 0;
      lost |= static_cast<int>(fabsf(narrowed) > 1e30F) |
              (static_cast<int>(fabsf(narrowed) < 1e-30F) & static_cast<int>(!is_zero));
    }
    return narrowed;
  };
  const Out to{out, sites};
  if (!channels_last) {
    WINDING_EACH_SITE(i, channels * sites) out[i] = narrow(numbers[i]);
  } else if (channels == 3) {
    WINDING_EACH_SITE(i, sites) {
      for (int c = 0; c < 3; ++c) to(c, i) = narrow(numbers[std::int64_t{3} * i + c]);
    }
  } else {
    for (int first = 0; first < sites; first += kStripSites) {
      for (int c = 0; c < channels; ++c) {
        for (std::int64_t i = first; i < std::min(first + kStripSites, sites); ++i) {
          out[c * to.stride + i] = narrow(numbers[i * channels + c]);
        }
      }
    }
  }
  return lost == 0;
}

bool gather_any(Numbers numbers, bool last, int channels, int sites, float* out) {
  return std::visit([&](auto* first) { return gather(first, last, channels, sites, out); },
                    numbers);
}

// Sizes order as their bits do, and zero less one comes last.
HWY_FLATTEN SizeRange range_of_sizes(In vectors, int sites) {
  std::uint32_t least = std::bit_cast<std::uint32_t>(INFINITY) - 1;
  std::uint32_t greatest = 0;
  for (int i = 0; i < sites; ++i) {
    const auto bits = [&](int c) {
      return std::bit_cast<std::uint32_t>(vectors(c, i)) & 0x7FFFFFFFU;
    };
    const std::uint32_t size = greater(bits(0), greater(bits(1), bits(2)));
    least = lesser(least, size - 1);
    greatest = greater(greatest, size);
  }
  return {std::bit_cast<float>(least + 1), std::bit_cast<float>(greatest)};
}

HWY_FLATTEN CellSizes sizes_of_cells(const float* charges, int cells) {
  CellSizes sizes;
  for (int i = 0; i < cells; ++i) {
    const auto size = static_cast<std::int32_t>(rintf(fabsf(charges[i]) * CellSizes::kParts));
    sizes.sum += size;
    sizes.squares += static_cast<std::int64_t>(size * size);
    sizes.largest = greater(sizes.largest, size);
  }
  return sizes;
}

HWY_FLATTEN void normalize_run(In in, Out out, int channels, int sites) {
  constexpr int kShort = 32;  // with constant bounds, so many sites stay in registers
  int x = 0;
  for (; channels == 3 && x + kShort <= sites; x += kShort) {
    normalize<kShort>({in.first + x, in.stride}, {out.first + x, out.stride}, 3, kShort);
  }
  for (; x < sites; x += kStripSites) {
    normalize<kStripSites>({in.first + x, in.stride}, {out.first + x, out.stride}, channels,
                           std::min(kStripSites, sites - x));
  }
}

}  // namespace
}  // namespace winding::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winding::cpu {

HWY_EXPORT(pass_rows);
HWY_EXPORT(tally_rows);
HWY_EXPORT(verdicts);
HWY_EXPORT(run_strips);
HWY_EXPORT(gather_any);
HWY_EXPORT(range_of_sizes);
HWY_EXPORT(sizes_of_cells);
HWY_EXPORT(normalize_run);

std::int64_t band_scratch(const Pass& pass) {
  const PassChannels channels(pass);
  return (HWY_NAMESPACE::kCopies * (channels.in + pass.lattice.channels) + channels.work) *
         HWY_NAMESPACE::kPitch;
}

void pass_band(const Pass& pass, const RowBand& band, float* scratch) {
  HWY_DYNAMIC_DISPATCH(pass_rows)(pass, band, scratch);
}

Tally tally_band(const Lattice& lattice, const float* fields, const RowBand& band, float* density,
                 float* scratch) {
  return HWY_DYNAMIC_DISPATCH(tally_rows)(lattice, fields, band, density, scratch);
}

void own_verdicts(const Lattice& lattice, std::int64_t count, const float* fields,
                  std::uint32_t* scratch, Verdict* found) {
  HWY_DYNAMIC_DISPATCH(verdicts)(lattice, count, fields, scratch, found);
}

void map_strips(const maps::Map& map, std::int64_t first, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(run_strips)(map, first, end);
}

bool gather_channels(Numbers numbers, bool channels_last, int channels, int sites, float* out) {
  return HWY_DYNAMIC_DISPATCH(gather_any)(numbers, channels_last, channels, sites, out);
}

SizeRange size_range(In vectors, int sites) {
  return HWY_DYNAMIC_DISPATCH(range_of_sizes)(vectors, sites);
}

CellSizes cell_sizes(const float* charges, int cells) {
  return HWY_DYNAMIC_DISPATCH(sizes_of_cells)(charges, cells);
}

void normalize_sites(In in, Out out, int channels, int sites) {
  HWY_DYNAMIC_DISPATCH(normalize_run)(in, out, channels, sites);
}

}  // namespace winding::cpu
#endif
