// Stands in for the header of this name, so that g++ compiles a .cu file unchanged. The types and
// the C declarations are the Toolkit's own.
#pragma once

#include <cuda_runtime_api.h>

#include <tuple>
#include <type_traits>
#include <utility>

#include "tests/emulation/intrinsics.hpp"
#include "tests/emulation/runtime.hpp"

// The arguments are copied now, so a graph keeps the values that they had at its capture.
template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...));
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer argument takes a pointer's size.
  static_assert((sizeof(Parameters) + ... + 0) <= 4096,
                "CUDA 12.0's limit on a kernel's arguments");
  const std::tuple<Parameters...> frozen(std::forward<Arguments>(arguments)...);
  return winding::emulation::launch_kernel(*config, reinterpret_cast<const void*>(kernel),
                                           [=] { std::apply(kernel, frozen); });
}

template <class... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute attribute,
                                 int value) {
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, value);
}

template <class... Parameters>
cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, void (*kernel)(Parameters...),
                                           const cudaLaunchConfig_t* config) {
  return cudaOccupancyMaxActiveClusters(clusters, reinterpret_cast<const void*>(kernel), config);
}
