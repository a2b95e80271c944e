// The lattice formula and its verdict for many rings, a warp to each.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/fields/ring_charge.hpp"
#include "kernels/fields/verdict.hpp"

namespace winding {

// rings is (count, 2, sites); phases is scratch, (count, sites + 2); verdicts is (count).
[[nodiscard]] cudaError_t judge_rings(cudaStream_t stream, const float* rings, std::int64_t count,
                                      int sites, bool open, FixedPhase* phases, Verdict* verdicts);

}  // namespace winding
