// The vortices of an xy field, or of an o3 field's (m_x, m_y): the plaquettes round which it winds.
#pragma once

#include <vector>

#include "kernels/fields/lattice.hpp"

namespace winding {

struct Vortex {
  int x = 0;  // of the plaquette's first corner
  int y = 0;
  int winding = 0;     // +1 for a vortex and −1 for an antivortex
  float polarity = 0;  // the mean m_z of the four corners
};

// A site whose part in the plane is shorter than this has no angle. A lone one is a vortex's core,
// and a patch of them is a background, whose plaquettes are left out like those of an empty cell.
inline constexpr float kLeastInPlane = 1e-3F;

// Row by row.
std::vector<Vortex> find_vortices(const Lattice& lattice, const float* field);

}  // namespace winding
