// Sine, cosine and logarithm that give the same bits on the host and the device.
//
// The two maths libraries round differently, so these use IEEE operations alone. Every product
// that feeds a sum is an explicit fmaf, which leaves a compiler nothing to contract.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/math/portable.hpp"

namespace winding {

inline constexpr double kPi = 3.14159265358979323846;

struct Phasor {
  float re;
  float im;
};

// exp(2πi·turns), to 2e-7.
WINDING_HD Phasor phasor_of(float turns) {
  const float quarters = rintf(4.0F * turns);
  const float x = fmaf(quarters, -0.25F, turns) * static_cast<float>(2 * kPi);  // within ±π/4
  const float x2 = x * x;
  const float odd =
      fmaf(fmaf(fmaf(1.0F / 362880, x2, -1.0F / 5040), x2, 1.0F / 120), x2, -1.0F / 6);
  const float even = fmaf(fmaf(fmaf(1.0F / 40320, x2, -1.0F / 720), x2, 1.0F / 24), x2, -0.5F);
  const float sine = fmaf(odd * x2, x, x);
  const float cosine = fmaf(even, x2, 1.0F);
  const int quadrant = static_cast<int>(quarters);
  const float re = (quadrant & 1) != 0 ? -sine : cosine;
  const float im = (quadrant & 1) != 0 ? cosine : sine;
  return {(quadrant & 2) != 0 ? -re : re, (quadrant & 2) != 0 ? -im : im};
}

WINDING_HD Phasor product(Phasor a, Phasor b) {
  return {fmaf(a.re, b.re, -(a.im * b.im)), fmaf(a.re, b.im, a.im * b.re)};
}

// ln(x) for a positive normal x, to 3e-7 relative.
WINDING_HD float natural_log(float x) {
  constexpr std::int32_t kRootHalfBits = 0x3F3504F3;
  std::int32_t bits = 0;
  memcpy(&bits, &x, sizeof bits);
  const std::int32_t exponent = (bits - kRootHalfBits) >> 23;
  bits -= exponent * (1 << 23);
  float mantissa = 0;  // within [√½, √2)
  memcpy(&mantissa, &bits, sizeof bits);
  const float s = (mantissa - 1.0F) / (mantissa + 1.0F);  // ln m = 2 atanh s
  const float s2 = s * s;
  const float series =
      fmaf(fmaf(fmaf(fmaf(2.0F / 9, s2, 2.0F / 7), s2, 2.0F / 5), s2, 2.0F / 3), s2, 2.0F);
  return fmaf(static_cast<float>(exponent), 0.69314718056F, s * series);
}

}  // namespace winding
