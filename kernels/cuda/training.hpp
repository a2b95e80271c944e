// The losses and the optimizers as kernels. Each call enqueues its work on device memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/math/optimizer.hpp"

namespace winding {

// A loss adds each row's own to its total, and writes the gradient of the mean over the rows.
struct LossRows {
  int rows = 0;
  int size = 0;
  const float* outputs = nullptr;  // (rows, size)
  float* gradient = nullptr;       // (rows, size)
  double* totals = nullptr;        // (rows)
};

[[nodiscard]] cudaError_t reconstruction_loss(cudaStream_t stream, LossRows loss,
                                              const float* inputs);
// `inputs` is (rows, size + sites).
[[nodiscard]] cudaError_t masked_loss(cudaStream_t stream, LossRows loss, const float* inputs,
                                      int sites);
// A charge that no output stands for gives NaN.
[[nodiscard]] cudaError_t cross_entropy_loss(cudaStream_t stream, LossRows loss,
                                             const std::int32_t* charges, int lowest_charge);
[[nodiscard]] cudaError_t charge_error_loss(cudaStream_t stream, LossRows loss,
                                            const std::int32_t* charges);

[[nodiscard]] cudaError_t mirrored_pair_loss(cudaStream_t stream, LossRows loss);

// What changes from step to step. It is in device memory because a graph freezes its arguments.
struct StepClock {
  std::int64_t step = 0;
  StepScalars scalars{};
};

// Moves the clock on by `steps`, which may be 0, and sets its scalars.
[[nodiscard]] cudaError_t advance_clock(cudaStream_t stream, Optimizer optimizer, int steps,
                                        StepClock* clock);

// Arrays of `size` floats.
struct Update {
  std::int64_t size = 0;
  const float* gradient = nullptr;
  float* weights = nullptr;
  float* mean = nullptr;
  float* square = nullptr;
};

[[nodiscard]] cudaError_t update_weights(cudaStream_t stream, Method method, const StepClock* clock,
                                         Update update);

}  // namespace winding
