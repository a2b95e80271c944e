// Finds where a smoother has removed more from a two-dimensional field than its noise explains.
#pragma once

#include <optional>
#include <span>

#include "kernels/fields/lattice.hpp"

namespace winding {

// One field, before or after smoothing.
struct FieldView {
  std::span<const float> vectors;  // as in vectors.hpp
  std::span<const float> density;  // of its charge, by plaquette
};

// Returns the site, as y·width + x, round which most was removed, of those that stand out from the
// rest of the field. A texture that was only reshaped, and kept its charge, does not count.
std::optional<int> find_erasure(const Lattice& lattice, FieldView before, FieldView after);

}  // namespace winding
