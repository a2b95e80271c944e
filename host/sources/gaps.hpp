// Where a plane's vectors nearly vanish, which their directions alone do not show.
#pragma once

#include <optional>

#include "kernels/cpu/planes.hpp"

namespace winding {

// Whether vectors of three components, with sizes in this range, differ enough to hold a gap.
bool may_hold_gap(cpu::SizeRange sizes);

// In a plane of such vectors of any length, the first that is at most a tenth of the median length
// and half of each neighbour's. So a fading envelope has none, and nor has a partly filled rim.
std::optional<int> closing_gap(const Lattice& lattice, const float* vectors);

}  // namespace winding
