// A field's charge as a sum over its cells: links on one axis, plaquettes on two, cubes on three.
#pragma once

#include <cstdint>

#include "kernels/fields/strip.hpp"

namespace winding {

// The gravest first. Eight fill Tally::gravest.
enum class Finding : std::int32_t {
  not_finite,
  diagonals,
  degenerate,
  core,
  large_step,
  large_flux,
  fine,
  empty
};

inline constexpr double kTallyUnit = 0x1p-36;

// Of some cells. Its parts are whole numbers, so tallies join to the same bits in any order.
struct Tally {
  std::int64_t charge = 0;     // in kTallyUnit
  std::int32_t roughness = 0;  // the bits of the largest
  std::int32_t gravest = static_cast<std::int32_t>(Finding::empty) * kMostPlaneSites;  // + its site
  std::int32_t has_empty_site = 0;

  [[nodiscard]] double sum() const { return static_cast<double>(charge) * kTallyUnit; }
  WINDING_HD void join(const Tally& other) {
    charge += other.charge;
    roughness = greater(roughness, other.roughness);
    gravest = lesser(gravest, other.gravest);
    has_empty_site |= other.has_empty_site;
  }
};

struct CellCharge {
  float charge;
  float roughness;  // not negative; it grows with the largest step between neighbours
  Finding finding;
  int is_empty = 0;  // its first corner
};

// How many of the strip's sites are the first corner of a cell, on two or three axes.
WINDING_HD int cells_in(const Lattice& lattice, const Strip& strip) {
  if (!lattice.open) return strip.sites;
  const bool is_last =
      strip.y + 1 == lattice.height || (strip.z > 0 && strip.z + 1 == lattice.depth);
  return is_last ? 0 : lesser(strip.sites, lattice.width - 1 - strip.x);
}

}  // namespace winding
