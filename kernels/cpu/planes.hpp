// The passes, lattice formulas and maps of kernels/fields/, on some rows at a time.
#pragma once

#include <cstdint>

#include "kernels/cpu/rings.hpp"
#include "kernels/fields/maps.hpp"
#include "kernels/fields/passes.hpp"

namespace winding::cpu {

inline constexpr int kStripSites = 256;  // each row is cut into strips of so many, and a remainder

struct RowBand {
  std::int64_t field = 0;
  int first = 0;
  int end = 0;
};

// Floats of scratch that these two need. A tally needs that of a pass with its lattice.
std::int64_t band_scratch(const Pass& pass);

void pass_band(const Pass& pass, const RowBand& band, float* scratch);
// `density` is (count, sites), or null.
Tally tally_band(const Lattice& lattice, const float* fields, const RowBand& band, float* density,
                 float* scratch);
// For a kind with a rule of its own. `scratch` is (sites + 2).
void own_verdicts(const Lattice& lattice, std::int64_t count, const float* fields,
                  std::uint32_t* scratch, Verdict* found);
// The strips from `first` up to `end`, counted through all the rows.
void map_strips(const maps::Map& map, std::int64_t first, std::int64_t end);

// From (sites, channels) or (channels, sites) to the second. False if float cannot hold a number.
bool gather_channels(Numbers numbers, bool channels_last, int channels, int sites, float* out);

// Of the largest component of each vector that is not zero. Vectors have three.
struct SizeRange {
  float least = INFINITY;
  float greatest = 0;
};
SizeRange size_range(In vectors, int sites);

// Of the charges of some cells, each at most a half. Whole numbers add up alike in any order.
struct CellSizes {
  static constexpr float kParts = 4096;  // of a charge
  std::int64_t sum = 0;
  std::int64_t squares = 0;
  std::int32_t largest = 0;
};
CellSizes cell_sizes(const float* charges, int cells);

// Operation::normalize, on any run of sites.
void normalize_sites(In in, Out out, int channels, int sites);

}  // namespace winding::cpu
