// The outlines of a plane's full cells: its open edge, and the rim of each hole.
#pragma once

#include <string>
#include <vector>

#include "kernels/fields/lattice.hpp"

namespace winding {

using Loop = std::vector<int>;  // sites, anticlockwise round the full cells

// For one field after another. The frames of a series have the same rims, which are traced once.
class Rims {
 public:
  // With no empty cells, the lattice must be open. The answer lasts until the next call.
  const std::vector<Loop>& of(const Lattice& lattice, const float* field, bool has_empty_cells);

 private:
  Lattice lattice_;
  std::string full_;  // 1 for a full cell, (y, x), with a margin of one cell; empty if all are full
  std::string next_;
  std::vector<Loop> loops_;
};

}  // namespace winding
