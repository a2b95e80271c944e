// Plain loops, which the compiler vectorises for each target. Phases are in turns.
#include "kernels/cpu/kinks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/fields/phases.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/kinks.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes before Highway's other headers.
#include <hwy/highway.h>

#include "kernels/cpu/folds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winding::cpu::HWY_NAMESPACE {
namespace {

// The smooth phase is the unwrapped one under a binomial blur of 16 steps. These are the shares of
// that blur's weight that lie more than 0, 1, 2, … sites to one side.
constexpr std::array kTails{0.4300F, 0.2983F, 0.1885F, 0.1077F, 0.0551F, 0.0251F, 0.0100F, 0.0035F};
constexpr int kSmoothReach = kTails.size();
constexpr int kKinkReach = 5;
constexpr int kHalo = 2 + kSmoothReach + kKinkReach;

// exp(4i atan exp x) − 1, for a kink on a site and for one between two.
using Kink = std::array<Phasor, 2 * kKinkReach + 1>;
std::array<Kink, 2> kink_shapes() {
  std::array<Kink, 2> kinks{};
  for (int half = 0; half < 2; ++half) {
    for (int j = 0; j <= 2 * kKinkReach; ++j) {
      const float phase = 4 * std::atan(std::exp(static_cast<float>(j - kKinkReach - 0.5 * half)));
      kinks[half][j] = {std::cos(phase) - 1, std::sin(phase)};
    }
  }
  return kinks;
}

HWY_INLINE float wrapped(float turns) { return turns - rintf(turns); }

// A loop that runs on to a whole number of vectors needs no scalar tail.
HWY_INLINE int padded(int count) { return (count + kFoldLanes - 1) / kFoldLanes * kFoldLanes; }

// The rows are scratch, with room for the halo and the padding.
HWY_INLINE BlurredRing blur_in(const Lattice& lattice, const float* ring, float* HWY_RESTRICT re,
                               float* HWY_RESTRICT im, float* HWY_RESTRICT blurred,
                               float* HWY_RESTRICT noise, float* HWY_RESTRICT steps,
                               float* HWY_RESTRICT lengths) {
  static const std::array<Kink, 2> kinks = kink_shapes();
  const int sites = lattice.width;
  std::copy_n(ring, sites, re);
  std::copy_n(ring + sites, sites, im);
  for (float* part : {re, im}) {
    for (int i = 0; i < kHalo; ++i) {
      part[-1 - i] = part[lattice.open ? 0 : sites - 1 - i];
      part[sites + i] = part[lattice.open ? sites - 1 : i];
    }
  }

  const auto twice = [](const float* v) { return v[-2] + v[2] + 4 * (v[-1] + v[1]) + 6 * v[0]; };
  const int first = 2 - kHalo;
  const int reached = padded(sites - 2 * first);
  for (int i = first; i < first + reached; ++i) {
    blurred[i] = turns_of({twice(re + i), twice(im + i)});
    noise[i] = wrapped(turns_of({re[i], im[i]}) - blurred[i]);
  }
  const auto four_times = [](const float* v) {
    return v[-4] + v[4] + 8 * (v[-3] + v[3]) + 28 * (v[-2] + v[2]) + 56 * (v[-1] + v[1]) +
           70 * v[0];
  };
  for (int i = 0; i < padded(sites); ++i) {
    const Phasor z{four_times(re + i), four_times(im + i)};
    lengths[i] = sqrtf(z.re * z.re + z.im * z.im);
  }
  // The blurred phase says on which branch each site lies.
  for (int i = first; i < first + reached; ++i) {
    steps[i] = wrapped(blurred[i + 1] - blurred[i]) + noise[i + 1] - noise[i];
  }
  BlurredRing found;
  const int end = lattice.open ? sites - 1 : sites;
  int wraps = 0;
  for (int i = 0; i < end; ++i) wraps += static_cast<int>(rintf(blurred[i + 1] - blurred[i]));
  found.turns = double{blurred[end]} - blurred[0] - wraps;

  // From here on (re, im) is exp i(θ − φ).
  for (int i = -kKinkReach; i < padded(sites + 2 * kKinkReach) - kKinkReach; ++i) {
    float left = 0;
    for (int j = 0; j < kSmoothReach; ++j) left += kTails[j] * (steps[i - 1 - j] - steps[i + j]);
    const Phasor z = phasor_of(left);
    re[i] = z.re;
    im[i] = z.im;
  }
  const auto count = static_cast<float>(sites);
  found.misfit = 1 - sum_of(sites, [&](int i) { return re[i]; }) / count;

  float* gains = steps;
  for (int i = 0; i < padded(sites); ++i) {
    float gain = -INFINITY;
#pragma GCC unroll 2
    for (const Kink& kink : kinks) {
      Phasor sum{0, 0};
      for (int j = 0; j <= 2 * kKinkReach; ++j) {
        sum.re = fmaf(kink[j].re, re[i + j - kKinkReach], sum.re);
        sum.im = fmaf(kink[j].im, im[i + j - kKinkReach], sum.im);
      }
      gain = greater(gain, sum.re + fabsf(sum.im));
    }
    gains[i] = gain;
  }
  found.site = place_of_largest(gains, sites);
  found.kink_gain = gains[found.site];

  constexpr float kQuiet = 0.05F;  // below this misfit, a texture's own would count as loud
  const float per_misfit = 1 / (9 * greater(found.misfit, kQuiet));
  const float per_length = 5 * count / (sum_of(sites, [&](int i) { return lengths[i]; }) + 1e-3F);
  float* faintness = noise;
  for (int i = 0; i < padded(sites); ++i) {
    float misfits = 9;
    for (int j = -4; j <= 4; ++j) misfits -= re[i + j];
    faintness[i] = per_misfit * misfits - per_length * lengths[i];
  }
  found.faintest_site = place_of_largest(faintness, sites);
  found.faintness = faintness[found.faintest_site];
  return found;
}

HWY_FLATTEN BlurredRing blur(const Lattice& lattice, const float* ring) {
  const std::int64_t pitch = padded(lattice.width + 2 * kHalo) + 2 * kFoldLanes;
  thread_local std::vector<float> scratch;
  if (std::ssize(scratch) != 6 * pitch) scratch.assign(6 * pitch, 0);
  const auto row = [&](int number) { return &scratch[number * pitch + kHalo]; };
  return blur_in(lattice, ring, row(0), row(1), row(2), row(3), row(4), row(5));
}

}  // namespace
}  // namespace winding::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winding::cpu {

HWY_EXPORT(blur);

BlurredRing blur_ring(const Lattice& lattice, const float* ring) {
  return HWY_DYNAMIC_DISPATCH(blur)(lattice, ring);
}

}  // namespace winding::cpu
#endif
