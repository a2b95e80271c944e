// All that lies between and after cuDNN's and cuBLAS's products: joints, which are one kernel each
// way, sums over neighbours, and the loss. Each call enqueues its work on tensors in device memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/cuda/layouts.hpp"
#include "kernels/math/dropout.hpp"
#include "kernels/math/losses.hpp"
#include "kernels/math/neighbours.hpp"

namespace winding {

// In this order: biases, dropout, ReLU, a pool, a spread, and the padding of the next layer.
struct Joint {
  TensorLayout from;  // with no padding before its sites
  TensorLayout to;
  Dropout dropout;
  const std::int64_t* step = nullptr;  // of the masks; null for no dropout
  bool rectifies = false;
  Divisor pool_height;
  Divisor pool_width;
  bool sums = false;  // the pool takes the sum, and not the maximum
  Divisor spread;

  const float* in = nullptr;
  const float* biases = nullptr;  // (from.planes()), or null
};

void join(cudaStream_t stream, const Joint& joint, float* out);

// A convolution's windows as a matrix, from which cuBLAS can make the weights' gradient. It has a
// row for each tap of each plane and then a row of ones, and a column for each output cell.
struct Unfolding {
  struct Axis {
    Divisor cells;  // of the tall image
    int taps = 1;
    int dilation = 1;

    [[nodiscard]] WINDING_HD int outputs() const { return cells - (taps - 1) * dilation; }
  };

  int size = 0;  // of the image, its plane of ones included; 0 for nothing to do
  int depth = 0;
  Axis y;
  Axis x;
  const float* image = nullptr;
  float* windows = nullptr;  // (depth + 1, y.outputs(), x.outputs())
};

// The adjoint of join. The same launch unfolds the input of the convolution that gets d_in.
void join_backward(cudaStream_t stream, const Joint& joint, const float* d_out, float* d_in,
                   const Unfolding& unfolding);

// Row r of an operand starts at r·pitch.
struct NeighbourRows {
  int rows = 0;
  Neighbourhood around;
  const float* left = nullptr;  // the queries, or the weights; null for a blur's
  int left_pitch = 0;
  const float* field = nullptr;
  int field_pitch = 0;
  bool mixes = false;  // gives mixtures (rows, channels, sites), not overlaps (rows, taps, sites)
};

void sum_neighbours(cudaStream_t stream, const NeighbourRows& in, float* out);

// A loss adds each row's own to its total, and writes the gradient of the mean over the rows.
struct LossRows {
  int rows = 0;
  int size = 0;
  const float* outputs = nullptr;  // (rows, size)
  float* gradient = nullptr;       // (rows, size)
  double* totals = nullptr;        // (rows)
  const float* inputs = nullptr;   // (rows, size), or for Loss::masked (rows, size + sites)
  int sites = 0;
  const std::int32_t* charges = nullptr;  // (rows); one that no output stands for gives NaN
  int lowest_charge = 0;
};

void take_loss(cudaStream_t stream, Loss kind, const LossRows& loss);

}  // namespace winding
