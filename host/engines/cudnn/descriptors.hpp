// cuDNN's descriptions of a layer on a batch of rows. Making them needs no GPU.
#pragma once

#include <cudnn.h>

#include <memory>
#include <string_view>

#include "host/core/plan.hpp"

namespace winding {

// Throws RunError unless `status` is success. `doing` completes "cuDNN failed while …".
void check(cudnnStatus_t status, std::string_view doing);

// cuDNN pads only with zeros and alike on both sides, so it is given an input that is padded
// already, to just the sites that the windows cover.
Shape padded_input(const Layer& convolution);

// Each constructor throws RunError unless cuDNN's output has the layer's shape.
struct ConvolutionDescriptors {
  ConvolutionDescriptors(const Layer& layer, int rows);

  std::shared_ptr<cudnnTensorStruct> in;  // padded
  std::shared_ptr<cudnnTensorStruct> out;
  std::shared_ptr<cudnnFilterStruct> filter;
  std::shared_ptr<cudnnConvolutionStruct> window;
};

struct PoolingDescriptors {
  PoolingDescriptors(const Layer& layer, int rows);

  std::shared_ptr<cudnnTensorStruct> in;
  std::shared_ptr<cudnnTensorStruct> out;
  std::shared_ptr<cudnnPoolingStruct> window;
};

}  // namespace winding
