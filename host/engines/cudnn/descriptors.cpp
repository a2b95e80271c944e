#include "host/engines/cudnn/descriptors.hpp"

#include <fmt/format.h>

#include <array>

#include "host/core/errors.hpp"
#include "host/engines/cudnn/vendor_api.hpp"

namespace winding {
namespace {

constexpr std::string_view kDescribing = "describing a layer";

template <class T>
std::shared_ptr<T> owned(cudnnStatus_t (*create)(T**), cudnnStatus_t (*destroy)(T*)) {
  T* descriptor = nullptr;
  check(create(&descriptor), kDescribing);
  return {descriptor, destroy};
}

std::shared_ptr<cudnnTensorStruct> tensor_of(int rows, Shape shape) {
  auto tensor = owned(cudnn().cudnnCreateTensorDescriptor, cudnn().cudnnDestroyTensorDescriptor);
  check(cudnn().cudnnSetTensor4dDescriptor(tensor.get(), CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, rows,
                                           shape.channels, shape.height, shape.width),
        kDescribing);
  return tensor;
}

void require_shape(Shape found, Shape planned) {
  if (found == planned) return;
  throw RunError(fmt::format("cuDNN gives a layer {}×{}×{} outputs, and the model {}×{}×{}",
                             found.channels, found.height, found.width, planned.channels,
                             planned.height, planned.width));
}

}  // namespace

void check(cudnnStatus_t status, std::string_view doing) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) {
    throw RunError(fmt::format("the GPU ran out of memory while {}", doing));
  }
  std::array<char, 512> detail{};
  cudnn().cudnnGetLastErrorString(detail.data(), detail.size());
  throw RunError(fmt::format("cuDNN failed while {}: {} {}", doing,
                             cudnn().cudnnGetErrorString(status), detail.data()));
}

Shape padded_input(const Layer& convolution) {
  const auto& [size, stride, dilation, padding] = convolution.window;
  return {convolution.in.channels,
          (convolution.out.height - 1) * stride.height + (size.height - 1) * dilation.height + 1,
          (convolution.out.width - 1) * stride.width + (size.width - 1) * dilation.width + 1};
}

ConvolutionDescriptors::ConvolutionDescriptors(const Layer& layer, int rows)
    : in(tensor_of(rows, padded_input(layer))),
      out(tensor_of(rows, layer.out)),
      filter(owned(cudnn().cudnnCreateFilterDescriptor, cudnn().cudnnDestroyFilterDescriptor)),
      window(owned(cudnn().cudnnCreateConvolutionDescriptor,
                   cudnn().cudnnDestroyConvolutionDescriptor)) {
  const auto& [size, stride, dilation, padding] = layer.window;
  check(cudnn().cudnnSetFilter4dDescriptor(filter.get(), CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW,
                                           layer.out.channels, layer.in.channels, size.height,
                                           size.width),
        kDescribing);
  check(cudnn().cudnnSetConvolution2dDescriptor(window.get(), 0, 0, stride.height, stride.width,
                                                dilation.height, dilation.width,
                                                CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT),
        kDescribing);
  // The default would allow TF32.
  check(cudnn().cudnnSetConvolutionMathType(window.get(), CUDNN_FMA_MATH), kDescribing);
  Shape found;
  check(cudnn().cudnnGetConvolution2dForwardOutputDim(window.get(), in.get(), filter.get(), &rows,
                                                      &found.channels, &found.height, &found.width),
        kDescribing);
  require_shape(found, layer.out);
}

PoolingDescriptors::PoolingDescriptors(const Layer& layer, int rows)
    : in(tensor_of(rows, layer.in)),
      out(tensor_of(rows, layer.out)),
      window(owned(cudnn().cudnnCreatePoolingDescriptor, cudnn().cudnnDestroyPoolingDescriptor)) {
  const Extent size = layer.window.size;
  check(cudnn().cudnnSetPooling2dDescriptor(window.get(), CUDNN_POOLING_MAX_DETERMINISTIC,
                                            CUDNN_PROPAGATE_NAN, size.height, size.width, 0, 0,
                                            size.height, size.width),
        kDescribing);
  Shape found;
  check(cudnn().cudnnGetPooling2dForwardOutputDim(window.get(), in.get(), &rows, &found.channels,
                                                  &found.height, &found.width),
        kDescribing);
  require_shape(found, layer.out);
}

}  // namespace winding
