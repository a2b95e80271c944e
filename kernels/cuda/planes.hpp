// The passes, maps and lattice formulas of kernels/fields/ on the GPU, a thread to each site.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/fields/maps.hpp"
#include "kernels/fields/passes.hpp"

namespace winding {

inline constexpr std::int64_t kTallySites = 1024;  // that one warp adds up

// `zero` points to a zero. `work` is (PassChannels::work, count, sites).
void run_pass(cudaStream_t stream, const Pass& pass, const float* zero, float* work);

void run_map(cudaStream_t stream, const maps::Map& map);

// `parts` is (count, ceil_div(sites, kTallySites)); `density` is (count, sites), or null.
void tally_fields(cudaStream_t stream, const Lattice& lattice, std::int64_t count,
                  const float* fields, const float* zero, float* density, Tally* parts);

// For a kind with a rule of its own, a warp to each field. `scratch` is (count, sites + 2).
void find_own_verdicts(cudaStream_t stream, const Lattice& lattice, std::int64_t count,
                       const float* fields, std::uint32_t* scratch, Verdict* verdicts);

}  // namespace winding
