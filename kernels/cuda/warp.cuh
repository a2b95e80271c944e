// A sum over a warp, in a fixed order.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace winding {

// Every lane calls it, and every lane gets the sum.
__device__ __forceinline__ float warp_sum(float value) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  }
  return value;
}

}  // namespace winding
