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

constexpr int kStripSites = 256;
constexpr int kPitch = kStripSites + 16;  // of scratch
constexpr std::array<float, kPitch> kEmpty{};

// A strip's own row and the one above are copied where they reach an edge, with what lies beyond.
// `copies` is (2, channels, kPitch), or null where no neighbour will be read.
HWY_NOINLINE Strip cut_strip(const Lattice& lattice, const float* field, int channels, int x, int y,
                             float* copies) {
  const int sites = std::min(kStripSites, lattice.width - x);
  const auto row = [&](int up, float* copy) -> In {
    const int place = lattice.row(y + up);
    if (place < 0) return {kEmpty.data() + 1, 0};
    const In whole{field + std::int64_t{place} * lattice.width, lattice.sites()};
    if (copy == nullptr || (x > 0 && x + sites < lattice.width))
      return {whole.first + x, whole.stride};
    const int before = lattice.column(x - 1);
    const int after = lattice.column(x + sites);
    const Out padded{copy + 1, kPitch};
    for (int c = 0; c < channels; ++c) {
      padded(c, -1) = before < 0 ? 0 : whole(c, before);
      std::copy_n(&whole(c, x), sites, &padded(c, 0));
      padded(c, sites) = after < 0 ? 0 : whole(c, after);
    }
    return padded.read_only();
  };
  const auto moved = [](In strip, int right) { return In{strip.first + right, strip.stride}; };
  const In here = row(0, copies);
  const In up = row(1, copies != nullptr ? copies + std::int64_t{channels} * kPitch : nullptr);
  return {sites, x, y, here, moved(here, -1), moved(here, 1), row(-1, nullptr), up, moved(up, 1)};
}

HWY_FLATTEN void pass_rows(const Pass& given, const RowBand& band, float* scratch) {
  const Pass pass = given;
  const Lattice& lattice = pass.lattice;
  const std::int64_t sites = lattice.sites();
  const float* in = pass.in + band.field * pass.in_channels() * sites;
  float* out = pass.out + band.field * pass.out_channels() * sites;
  float* field_copies = scratch + std::int64_t{2} * pass.in_channels() * kPitch;
  const Out work{field_copies + std::int64_t{2} * lattice.channels * kPitch, kPitch};
  for (int y = band.first; y < band.end; ++y) {
    for (int x = 0; x < lattice.width; x += kStripSites) {
      const Strip strip = cut_strip(lattice, in, pass.in_channels(), x, y,
                                    pass.reads_neighbours() ? scratch : nullptr);
      const Strip own = pass.field == nullptr
                            ? strip
                            : cut_strip(lattice, pass.field + band.field * lattice.size(),
                                        lattice.channels, x, y, field_copies);
      StripPass<kStripSites>(pass, strip, own, {out + std::int64_t{y} * lattice.width + x, sites},
                             work)
          .run();
    }
  }
}

HWY_FLATTEN Tally tally_rows(const Lattice& given, const float* fields, const RowBand& band,
                             float* density, float* scratch) {
  const Lattice lattice = given;
  std::array<float, kStripSites> unkept;
  Tally tally;
  for (int y = band.first; y < band.end; ++y) {
    for (int x = 0; x < lattice.width; x += kStripSites) {
      const Strip strip =
          cut_strip(lattice, fields + band.field * lattice.size(), lattice.channels, x, y, scratch);
      const std::int64_t place = (band.field * lattice.height + y) * lattice.width + x;
      tally.join(tally_strip<kStripSites>(lattice, strip,
                                          density != nullptr ? density + place : unkept.data()));
    }
  }
  return tally;
}

template <class Number>
bool gather(const Number* numbers, bool channels_last, int channels, int sites, float* out) {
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

HWY_FLATTEN bool gather_floats(const float* numbers, bool last, int channels, int sites,
                               float* out) {
  return gather(numbers, last, channels, sites, out);
}

HWY_FLATTEN bool gather_doubles(const double* numbers, bool last, int channels, int sites,
                                float* out) {
  return gather(numbers, last, channels, sites, out);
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
HWY_EXPORT(gather_floats);
HWY_EXPORT(gather_doubles);
HWY_EXPORT(normalize_run);

std::int64_t band_scratch(const Pass& pass) {
  return (std::int64_t{2} * (pass.in_channels() + pass.lattice.channels) + pass.work_channels()) *
         HWY_NAMESPACE::kPitch;
}

void pass_band(const Pass& pass, const RowBand& band, float* scratch) {
  HWY_DYNAMIC_DISPATCH(pass_rows)(pass, band, scratch);
}

Tally tally_band(const Lattice& lattice, const float* fields, const RowBand& band, float* density,
                 float* scratch) {
  return HWY_DYNAMIC_DISPATCH(tally_rows)(lattice, fields, band, density, scratch);
}

bool gather_channels(const float* numbers, bool channels_last, int channels, int sites,
                     float* out) {
  return HWY_DYNAMIC_DISPATCH(gather_floats)(numbers, channels_last, channels, sites, out);
}

bool gather_channels(const double* numbers, bool channels_last, int channels, int sites,
                     float* out) {
  return HWY_DYNAMIC_DISPATCH(gather_doubles)(numbers, channels_last, channels, sites, out);
}

void normalize_sites(In in, Out out, int channels, int sites) {
  HWY_DYNAMIC_DISPATCH(normalize_run)(in, out, channels, sites);
}

}  // namespace winding::cpu
#endif
