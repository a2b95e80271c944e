// Puts sites that come with their positions, in any order, on a square grid.
#pragma once

#include <array>

#include "host/io/number_array.hpp"

namespace winding {

// Each site's x, y and z, then its time or the number of its frame. Those not given are empty.
using Positions = std::array<std::vector<double>, 4>;

// `array` holds a site's components on its last axis, and becomes (n, z, y, x, c). Places that come
// again are further frames, and cells with no site are empty, which makes the default boundary
// open. Returns false, with the array as it was, where the positions are no such grid. Throws
// InputError.
bool put_on_grid(NumberArray& array, const Positions& positions);

}  // namespace winding
