// The charge of a plaquette of o3 or cpn vectors, from its triangles, and whether to trust it.
//
// The plaquette at (x, y) has the corners a = (x, y), b = (x+1, y), c = (x+1, y+1), d = (x, y+1).
// Its charge is that of the triangles abc and acd. The other diagonal, abd and bcd, checks it.
#pragma once

#include "kernels/fields/phases.hpp"
#include "kernels/fields/tally.hpp"

namespace winding {

// A triangle's charge is the phase of (z̄a·zb)(z̄b·zc)(z̄c·za), which jumps on the negative real axis.
// Nearer to that axis than this, the triangle is nearly degenerate.
inline constexpr float kLeastTriangleMargin = 0.025F;
// A plaquette that holds more than this holds a core, which might as well have had the other sign.
inline constexpr float kLargestPlaquetteCharge = 0.25F;
inline constexpr float kLeastOverlap = 0.09943F;  // |z̄·z′|² at kUnsafeStep

// The squared lengths of the corners, and |z̄·z′|² along the two links from a.
struct Corners {
  float a, b, c, d, along_x, along_y;
};

// Triangles that touch an empty cell are left out. The roughness is a link's 1 − |z̄·z′|².
WINDING_HD CellCharge from_triangles(Corners size, Phasor abc, Phasor acd, Phasor abd, Phasor bcd) {
  const auto full = [](float square) { return square > 0.5F ? 1 : 0; };
  const int a = full(size.a);
  const int b = full(size.b);
  const int c = full(size.c);
  const int d = full(size.d);
  const auto shaky = [](Phasor t) {
    const float margin = square_of({greater(t.re, 0.0F), t.im});
    return margin < kLeastTriangleMargin * kLeastTriangleMargin ? 1 : 0;
  };
  const float lower = turns_of(abc);
  const float upper = turns_of(acd);
  const float charge = ((a & b & c) != 0 ? lower : 0.0F) + ((a & c & d) != 0 ? upper : 0.0F);
  const int differ = fabsf(charge - turns_of(abd) - turns_of(bcd)) > 0.5F ? 1 : 0;
  const int degenerate =
      (a & c & ((b & shaky(abc)) | (d & shaky(acd)))) | (a & b & c & d & (shaky(abd) | shaky(bcd)));
  const float least =
      lesser((a & b) != 0 ? size.along_x : 1.0F, (a & d) != 0 ? size.along_y : 1.0F);
  Finding finding = (a & c & (b | d)) != 0 ? Finding::fine : Finding::empty;
  finding = least < kLeastOverlap ? Finding::large_step : finding;
  finding = fabsf(charge) > kLargestPlaquetteCharge ? Finding::core : finding;
  finding = degenerate != 0 ? Finding::degenerate : finding;
  finding = (a & b & c & d & differ) != 0 ? Finding::diagonals : finding;
  finding = size.a < INFINITY ? finding : Finding::not_finite;
  return {charge, greater(1 - least, 0.0F), finding, 1 - a};
}

// The angle between two points of the sphere that have that roughness.
inline float angle_on_sphere(float roughness) {
  return 2 * std::asin(std::sqrt(lesser(roughness, 1.0F)));
}

}  // namespace winding
