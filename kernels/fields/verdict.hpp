// A field's charge, and whether to believe it.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/fields/lattice.hpp"

namespace winding {

enum class Doubt : std::uint8_t {
  none,
  not_finite,
  zero_vector,
  small_amplitude,
  large_step,
  noisy_steps,
  sudden_step,
  zigzag,
  diagonals_differ,
  degenerate_triangle,
  unresolved_core,
  lone_core,
  large_flux,
  noisy_flux,
  no_triangle,
  half_integer,
  open_edge,
  edges_differ,
  charge_changed,  // by a smoother; `site` holds the charge that was trusted
  // About a model's answer:
  erased_texture,
  hidden_turn,
  against_lattice,  // `site` holds the lattice's charge
  unconfirmed,
  unlike_tested,  // `site` says in what
};

inline constexpr double kUnsafeStep = 2.5;  // between neighbours, in radians
// An edge, or the rim of a hole, may hold this much of a charge.
inline constexpr double kLargestFraction = 0.4;

inline std::int32_t nearest_charge(double raw) {
  return static_cast<std::int32_t>(std::lround(raw));
}

struct Verdict {
  double raw = 0;          // the charge before rounding
  float largest_step = 0;  // between neighbours, in radians
  std::int32_t site = 0;   // where the doubt arises; for a step, the site before it
  Doubt doubt = Doubt::none;
  bool has_empty_cells : 1 = false;
  bool blames_boundary : 1 = false;  // which nobody stated
  bool blames_unit : 1 = false;      // the same
  std::int16_t layer = -1;           // with three axes, the doubt's z
  std::int32_t row = -1;             // with two or three, its y, and then `site` is its x

  bool operator==(const Verdict&) const = default;

  // `number` counts the sites as they lie in memory.
  void place_at(int number, const Lattice& lattice) {
    site = number % lattice.width;
    if (lattice.axes() > 1) row = number / lattice.width % lattice.height;
    if (lattice.axes() > 2)
      layer = static_cast<std::int16_t>(number / lattice.width / lattice.height);
  }
};

}  // namespace winding
