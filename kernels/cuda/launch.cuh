// The one way to launch a kernel, and to reach its shared memory. It is plain C++, so the same
// source compiles for the emulation in tests/emulation/.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/math/portable.hpp"

namespace winding {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xFFFFFFFFU;

struct Grid {
  int blocks = 1;
  int threads = 1;               // in a block
  std::size_t shared_bytes = 0;  // of a block
  int cluster_blocks = 0;        // 0 for no clusters, which need compute capability 9.0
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
cudaError_t with_launch_config(Kernel* kernel, const Grid& grid, cudaStream_t stream, Use use) {
  constexpr std::size_t kDefaultSharedBytes = std::size_t{48} << 10;
  constexpr int kPortableClusterBlocks = 8;
  cudaError_t status = cudaSuccess;
  if (grid.shared_bytes > kDefaultSharedBytes) {
    // Always the device's maximum: the limit is the kernel's, and other threads launch it too.
    int device = 0;
    int most = 0;
    status = cudaGetDevice(&device);
    if (status != cudaSuccess) return status;
    status = cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    if (status != cudaSuccess) return status;
    status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
  }
  if (status == cudaSuccess && grid.cluster_blocks > kPortableClusterBlocks) {
    status = cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  }
  if (status != cudaSuccess) return status;

  std::array<cudaLaunchAttribute, 2> attributes{};
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(static_cast<unsigned>(grid.threads));
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = stream;
  config.attrs = attributes.data();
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
  return use(&config);
}

template <class Kernel, class... Arguments>
[[nodiscard]] cudaError_t launch(Kernel* kernel, const Grid& grid, cudaStream_t stream,
                                 const Arguments&... arguments) {
  return with_launch_config(kernel, grid, stream, [&](const cudaLaunchConfig_t* config) {
    return cudaLaunchKernelEx(config, kernel, arguments...);
  });
}

// How many of the grid's clusters the device can hold at once.
template <class Kernel>
[[nodiscard]] cudaError_t resident_clusters(Kernel* kernel, const Grid& grid, int* clusters) {
  return with_launch_config(kernel, grid, nullptr, [&](const cudaLaunchConfig_t* config) {
    return cudaOccupancyMaxActiveClusters(clusters, kernel, config);
  });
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

}  // namespace winding
