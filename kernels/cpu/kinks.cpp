// Plain loops, which the compiler vectorises for each target. Phases are in turns.
#include "kernels/cpu/kinks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/fields/phases.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/kinks.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes before Highway's other headers.
#include <hwy/highway.h>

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

HWY_FLATTEN BlurredRing blur(const Lattice& lattice, const float* ring) {
  static const std::array<Kink, 2> kinks = kink_shapes();
  const int sites = lattice.width;
  const std::int64_t pitch = sites + 2 * kHalo;
  std::vector<float> scratch(5 * pitch);
  float* HWY_RESTRICT re = scratch.data() + kHalo;
  float* HWY_RESTRICT im = re + pitch;
  float* HWY_RESTRICT blurred = im + pitch;
  float* HWY_RESTRICT noise = blurred + pitch;
  float* HWY_RESTRICT steps = noise + pitch;
  std::copy_n(ring, sites, re);
  std::copy_n(ring + sites, sites, im);
  for (float* part : {re, im}) {
    for (int i = 0; i < kHalo; ++i) {
      part[-1 - i] = part[lattice.open ? 0 : sites - 1 - i];
      part[sites + i] = part[lattice.open ? sites - 1 : i];
    }
  }

  const auto twice = [](const float* v) { return v[-2] + v[2] + 4 * (v[-1] + v[1]) + 6 * v[0]; };
  for (int i = 2 - kHalo; i < sites + kHalo - 2; ++i) {
    blurred[i] = turns_of({twice(re + i), twice(im + i)});
    noise[i] = wrapped(turns_of({re[i], im[i]}) - blurred[i]);
  }
  // The blurred phase says on which branch each site lies.
  for (int i = 2 - kHalo; i < sites + kHalo - 3; ++i) {
    steps[i] = wrapped(blurred[i + 1] - blurred[i]) + noise[i + 1] - noise[i];
  }
  BlurredRing found;
  const int end = lattice.open ? sites - 1 : sites;
  int wraps = 0;
  for (int i = 0; i < end; ++i) wraps += static_cast<int>(rintf(blurred[i + 1] - blurred[i]));
  found.turns = double{blurred[end]} - blurred[0] - wraps;

  // From here on (re, im) is exp i(θ − φ).
  for (int i = -kKinkReach; i < sites + kKinkReach; ++i) {
    float left = 0;
    for (int j = 0; j < kSmoothReach; ++j) left += kTails[j] * (steps[i - 1 - j] - steps[i + j]);
    const Phasor z = phasor_of(left);
    re[i] = z.re;
    im[i] = z.im;
  }
  found.misfit = 1 - static_cast<float>(std::reduce(re, re + sites, 0.0) / sites);
  float* HWY_RESTRICT gains = steps;
  std::fill_n(gains, sites, -INFINITY);
  for (const Kink& kink : kinks) {
    for (int i = 0; i < sites; ++i) {
      Phasor sum{0, 0};
      for (int j = 0; j <= 2 * kKinkReach; ++j) {
        sum.re += kink[j].re * re[i + j - kKinkReach];
        sum.im += kink[j].im * im[i + j - kKinkReach];
      }
      gains[i] = greater(gains[i], sum.re + fabsf(sum.im));
    }
  }
  found.site = static_cast<int>(std::max_element(gains, gains + sites) - gains);
  found.kink_gain = gains[found.site];
  return found;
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
