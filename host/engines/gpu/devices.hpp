// The properties of a GPU. devices.cpp also defines the registry's list_gpus().
#pragma once

#include <cuda_runtime_api.h>

namespace winding {

// Throws RunError, with the cause, if there is no such GPU.
cudaDeviceProp device_properties(int device);

}  // namespace winding
