// The parts of layers that cuDNN and cuBLAS do not do. Each call enqueues its work on tensors in
// device memory, which have fewer than 2^31 elements.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/math/dropout.hpp"

namespace winding {

// The shape of a tensor, in C order.
struct Maps {
  int rows = 1;
  int channels = 1;
  int sites = 1;

  [[nodiscard]] WINDING_HD int size() const { return rows * channels * sites; }
};

// Padded site p stands for the site p − before.
struct PaddedAxis {
  int length = 1;
  int padded = 1;
  int before = 0;
};

struct Border {
  PaddedAxis y;
  PaddedAxis x;
  bool circular = false;
};

// (planes, y.length, x.length) → (planes, y.padded, x.padded)
[[nodiscard]] cudaError_t pad(cudaStream_t stream, int planes, Border border, const float* in,
                              float* padded);
// The adjoint of pad: each site gets the sum of the padded sites that stand for it.
[[nodiscard]] cudaError_t fold(cudaStream_t stream, int planes, Border border, const float* padded,
                               float* out);

// In place, with a ReLU after it if `rectify`.
[[nodiscard]] cudaError_t add_bias(cudaStream_t stream, Maps maps, const float* bias, bool rectify,
                                   float* values);

// sums (channels), over the rows and the sites. `scratch` holds channel_sum_scratch(maps) floats.
[[nodiscard]] cudaError_t sum_channels(cudaStream_t stream, Maps maps, const float* values,
                                       float* scratch, float* sums);
std::size_t channel_sum_scratch(Maps maps);

// (rows, channels) → (rows, channels, sites)
[[nodiscard]] cudaError_t repeat_over_sites(cudaStream_t stream, Maps maps, const float* in,
                                            float* out);

// out = in, or 0 where gate ≤ 0: a ReLU if the gate is its input, and its gradient if the gate is
// its output. It may be in place.
[[nodiscard]] cudaError_t pass_positive(cudaStream_t stream, int size, const float* gate,
                                        const float* in, float* out);

// Drops the units of the step at *step, and scales the rest. It is its own adjoint.
[[nodiscard]] cudaError_t drop_units(cudaStream_t stream, int rows, int units, Dropout dropout,
                                     const std::int64_t* step, const float* in, float* out);

// (rows, channels, sites) → (rows, sites, channels)
[[nodiscard]] cudaError_t transpose(cudaStream_t stream, Maps maps, const float* in, float* out);

}  // namespace winding
