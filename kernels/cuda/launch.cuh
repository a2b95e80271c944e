// The one way to launch a kernel, and what its threads ask of their block and warp. It is plain
// C++, so the same source compiles for the emulation in tests/emulation/.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/cuda/check.hpp"
#include "kernels/math/portable.hpp"

namespace winding {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xFFFFFFFFU;

struct Grid {
  int blocks = 1;
  int threads = 1;               // in a block
  std::size_t shared_bytes = 0;  // of a block
  int cluster_blocks = 0;        // up to 8, or 0 for none; they need compute capability 9.0
  bool cooperative = false;      // all blocks resident together, for this_grid().sync()
};

// The block's Grid::shared_bytes, aligned to 16. Kernels declare no other shared memory.
template <class T>
__device__ __forceinline__ T* dynamic_shared() {
#ifdef __CUDACC__
  extern __shared__ float4 block_memory[];
  return reinterpret_cast<T*>(block_memory);
#else
  return static_cast<T*>(emulation::shared_memory());
#endif
}

// Lifts the kernel's default limits where the grid needs it, and calls `use` on its configuration.
template <class Kernel, class Use>
void with_launch_config(Kernel* kernel, const Grid& grid, cudaStream_t stream, Use use) {
  constexpr std::string_view kDoing = "launching a kernel";
  constexpr std::size_t kDefaultSharedBytes = std::size_t{48} << 10;
  if (grid.shared_bytes > kDefaultSharedBytes) {
    // Always the device's maximum: the limit is the kernel's, and other threads launch it too.
    int device = 0;
    int most = 0;
    check(cudaGetDevice(&device), kDoing);
    check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device), kDoing);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most), kDoing);
  }
  std::array<cudaLaunchAttribute, 2> attributes{};
  cudaLaunchConfig_t config{
      dim3(grid.blocks), dim3(grid.threads), grid.shared_bytes, stream, attributes.data(), 0};
  if (grid.cluster_blocks > 0) {
    cudaLaunchAttribute& cluster = attributes[config.numAttrs++];
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {static_cast<unsigned>(grid.cluster_blocks), 1, 1};
  }
  if (grid.cooperative) {
    cudaLaunchAttribute& cooperative = attributes[config.numAttrs++];
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = 1;
  }
  check(use(&config), kDoing);
}

// Throws RunError if the launch is refused.
template <class Kernel, class... Arguments>
void launch(Kernel* kernel, const Grid& grid, cudaStream_t stream, const Arguments&... arguments) {
  with_launch_config(kernel, grid, stream, [&](const cudaLaunchConfig_t* config) {
    return cudaLaunchKernelEx(config, kernel, arguments...);
  });
}

// How many of the grid's clusters the device can hold at once.
template <class Kernel>
int resident_clusters(Kernel* kernel, const Grid& grid) {
  int clusters = 0;
  with_launch_config(kernel, grid, nullptr, [&](const cudaLaunchConfig_t* config) {
    return cudaOccupancyMaxActiveClusters(&clusters, kernel, config);
  });
  return clusters;
}

inline constexpr int kFlatBlock = 256;

// At least `threads` threads, each of which finds its item with flat_thread().
inline Grid flat_grid(std::int64_t threads) {
  return {static_cast<int>(greater<std::int64_t>(ceil_div<std::int64_t>(threads, kFlatBlock), 1)),
          kFlatBlock};
}

__device__ __forceinline__ std::int64_t flat_thread() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

// In a fixed order. Every lane calls it, and every lane gets the sum.
__device__ __forceinline__ float warp_sum(float value) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  }
  return value;
}

}  // namespace winding
