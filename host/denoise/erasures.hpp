// Finds where a smoother has removed more from a two-dimensional field than its noise explains.
#pragma once

#include <optional>
#include <span>

#include "kernels/fields/lattice.hpp"

namespace winding {

// Takes one field's vectors (vectors.hpp) before and after smoothing. Returns the site, as
// y·width + x, round which most was removed, if that stands out from the rest of the field.
std::optional<int> find_erasure(const Lattice& lattice, std::span<const float> before,
                                std::span<const float> after);

}  // namespace winding
