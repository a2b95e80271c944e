// Turns the status of a CUDA call into an error that names its cause.
#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <string_view>

#include "winding/errors.hpp"

namespace winding {

// `doing` completes "GPU error while …".
inline void check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // clears it, or Thrust would report it again after its next launch
  const std::string when = " while " + std::string(doing);
  if (status == cudaErrorMemoryAllocation) throw RunError("the GPU ran out of memory" + when);
  throw RunError("GPU error" + when + ": " + cudaGetErrorString(status) + " (" +
                 cudaGetErrorName(status) + ")");
}

}  // namespace winding
