// What a smoother has removed from a plane, in the measures that docs/trust.md defines.
#pragma once

#include "kernels/fields/lattice.hpp"

namespace winding::cpu {

struct Residual {
  // Its direction is alike at neighbouring sites, along x or y, beyond chance.
  bool is_correlated = false;
  int cells = 0;         // that are full
  float misfit = 0;      // the mean of 1 − given·kept
  float patchiness = 0;  // the correlation of that misfit between the sites of a 5×5 window
  // The most that the fit Σ given·kept gains, if `kept` takes one more small skyrmion at `site`.
  float largest_gain = 0;
  int site = 0;
  float mean_gain = 0;  // over all sites
  float gain_deviation = 0;
};

// `given` and `kept` are (channels, sites): unit vectors before and after smoothing, or zero for an
// empty cell.
Residual residual_of(const Lattice& lattice, int channels, const float* given, const float* kept);

}  // namespace winding::cpu
