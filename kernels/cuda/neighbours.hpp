// The layers that sum over a site's neighbours, as kernels. Each call enqueues its work on tensors
// in device memory, which have fewer than 2^31 elements.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/math/neighbours.hpp"

namespace winding {

// Row r of an operand starts at r·pitch.
struct NeighbourRows {
  int rows = 0;
  Neighbourhood around;
  const float* left = nullptr;  // the queries or the weights
  int left_pitch = 0;
  const float* field = nullptr;
  int field_pitch = 0;
};

// out (rows, taps, sites), by Neighbourhood::overlap
[[nodiscard]] cudaError_t take_overlaps(cudaStream_t stream, NeighbourRows in, float* out);
// out (rows, channels, sites), by Neighbourhood::mixture
[[nodiscard]] cudaError_t mix_neighbours(cudaStream_t stream, NeighbourRows in, float* out);

}  // namespace winding
