// How a layer with weights becomes a product of a shape that suits cuDNN and cuBLAS. The shapes
// alone decide it, so the bits are the same in every run.
#pragma once

#include "host/engines/gpu/parameter_map.hpp"
#include "host/nn/plan.hpp"
#include "kernels/cuda/layers.hpp"
#include "kernels/cuda/layouts.hpp"

namespace winding {

// The engine's variants each turn one of these off.
struct Tactics {
  bool strips = true;  // a thin convolution gives several neighbouring outputs at once
  bool parts = true;   // we split the sum of a weight gradient, and do not leave that to cuBLAS
};

// The floats in one row's largest tensor, in all its tensors together, and in the largest matrix
// of weights. The rest of this file holds only where every tensor has fewer than 2^31.
struct RowFloats {
  std::int64_t largest = 0;
  std::int64_t total = 0;
  std::int64_t weights = 0;
};

RowFloats row_floats(const Plan& plan, Tactics tactics);

// (rows, shape), in C order.
TensorLayout plain_layout(Shape shape, int rows);

// One for each layer that has weights, aligned as cuDNN's and cuBLAS's vector loads want.
std::vector<WeightMatrix> matrices_of(const Plan& plan, Tactics tactics);
ParameterMap parameter_map(const Plan& plan, Tactics tactics);

struct LoweredLayer {
  LoweredLayer(const Layer& layer, int rows, Tactics tactics);

  WeightMatrix matrix;  // placed at 0
  TensorLayout in;
  TensorLayout out;
  Unfolding unfolding;  // of a convolution, with no buffers yet
  int parts = 1;        // of the weights' gradient: equal shares of the output cells
};

}  // namespace winding
