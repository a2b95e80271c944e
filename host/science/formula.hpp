// The lattice formula and the smoothers, over many rings in the host's memory.
#pragma once

#include <cstdint>
#include <vector>

#include "host/core/engine.hpp"

namespace winding {

enum class Smoother { smearing, cooling };

struct Smoothing {
  Smoother method = Smoother::smearing;
  int steps = 0;
};

// Smooths the rings (count, 2, sites) in place, and returns the formula's charge for each.
std::vector<std::int32_t> charges_after(Smoothing smoothing, Samples& rings, int threads);

}  // namespace winding
