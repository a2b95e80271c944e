// Smoothing of a periodic ring. `re` and `im` each hold `sites` values, and change in place.
#pragma once

#include <cmath>

#include "kernels/math/elementary.hpp"

namespace winding {

// One step of x ← (left + 2x + right)/4, from `in` to `out`, which must not overlap.
WINDING_HD void smear_channel(const float* in, int sites, float* out) {
  const auto mix = [](float left, float here, float right) {
    return fmaf(0.25F, left + right, 0.5F * here);
  };
  const int last = sites - 1;
  out[0] = mix(in[last], in[0], in[lesser(1, last)]);
  for (int i = 1; i < last; ++i) out[i] = mix(in[i - 1], in[i], in[i + 1]);
  out[last] = mix(in[greater(last - 1, 0)], in[last], in[0]);
}

// Linear smearing: n steps blur over √(n/2) sites. The values leave the unit circle, which changes
// no angle. `scratch` holds `sites` values.
WINDING_HD void smear_ring(float* re, float* im, int sites, int steps, float* scratch) {
  for (int channel = 0; channel < 2; ++channel) {
    float* values = channel == 0 ? re : im;
    for (int step = 0; step < steps; step += 2) {
      smear_channel(values, sites, scratch);
      if (step + 1 < steps) {
        smear_channel(scratch, sites, values);
      } else {
        for (int i = 0; i < sites; ++i) values[i] = scratch[i];
      }
    }
  }
}

// Turns a site to the direction of its neighbours' sum. Where they cancel, it stays.
WINDING_HD void cool_site(float* re, float* im, int left, int site, int right) {
  const Phasor sum{re[left] + re[right], im[left] + im[right]};
  const float length = sqrtf(fmaf(sum.re, sum.re, sum.im * sum.im));
  re[site] = length > 0 ? sum.re / length : re[site];
  im[site] = length > 0 ? sum.im / length : im[site];
}

// Cooling: each step visits every site in turn, the odd ones first and then the even ones.
WINDING_HD void cool_ring(float* re, float* im, int sites, int steps) {
  const int last = sites - 1;
  if (last < 1) return;
  for (int step = 0; step < steps; ++step) {
    for (int first = 1; first <= 2; ++first) {
      for (int i = first; i < last; i += 2) cool_site(re, im, i - 1, i, i + 1);
      if (last % 2 == first % 2) cool_site(re, im, last - 1, last, 0);
    }
    cool_site(re, im, last, 0, 1);
  }
}

}  // namespace winding
