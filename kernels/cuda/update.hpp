// The end of a step as one kernel: it adds up the gradient's parts, updates the weights, and moves
// the clock on. Each call enqueues its work on device memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>

#include "kernels/cuda/layouts.hpp"
#include "kernels/math/optimizer.hpp"

namespace winding {

// What changes from step to step. It is in device memory because a graph freezes its arguments.
struct StepClock {
  std::int64_t step = 0;
  StepScalars scalars{};
  unsigned finished_blocks = 0;  // of the update under way
};

struct Learner {
  Optimizer optimizer;
  StepClock* clock = nullptr;
  float* weights = nullptr;  // in their matrices
  float* mean = nullptr;     // these two in the plan's order
  float* square = nullptr;
};

// The gradient by a layer's matrix is the sum of these parts.
struct GradientParts {
  WeightMatrix matrix;
  int count = 1;
  float* values = nullptr;  // (count, matrix.rows(), matrix.pitch())
};

// Sets the clock's scalars to those of its step.
void set_clock(cudaStream_t stream, const Learner& learner);

void update_weights(cudaStream_t stream, const Learner& learner,
                    std::span<const GradientParts> layers);

}  // namespace winding
