// The calls into cuDNN and cuBLAS, all deterministic and in float32. They enqueue their work on one
// stream, allocate nothing, and take packed tensors that start on a multiple of 16 bytes.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "host/engines/cudnn/descriptors.hpp"
#include "host/engines/gpu/device_buffer.hpp"

struct cublasContext;

namespace winding {

// Which of a layer's results are wanted.
enum class Passes { forward, and_weight_gradient, and_both_gradients };

// A convolution on a number of rows, with an algorithm that cuDNN supports for each pass.
struct Convolution {
  ConvolutionDescriptors shapes;
  cudnnConvolutionFwdAlgo_t forward{};
  cudnnConvolutionBwdFilterAlgo_t weight_gradient{};
  cudnnConvolutionBwdDataAlgo_t input_gradient{};
  std::size_t workspace_bytes = 0;  // enough for any of them
};

using Workspace = std::span<std::byte>;

// A row-major matrix, as it is stored or transposed.
struct Operand {
  const float* values = nullptr;
  bool transposed = false;
};

class Vendor {
 public:
  explicit Vendor(Stream& stream);

  [[nodiscard]] Convolution prepare(const Layer& layer, int rows, Passes passes) const;
  void convolve(const Convolution& convolution, Workspace workspace, const float* in,
                const float* weights, float* out) const;
  void weight_gradient(const Convolution& convolution, Workspace workspace, const float* in,
                       const float* d_out, float* d_weights) const;
  void input_gradient(const Convolution& convolution, Workspace workspace, const float* weights,
                      const float* d_out, float* d_in) const;

  void pool(const PoolingDescriptors& pooling, const float* in, float* out) const;
  void pool_gradient(const PoolingDescriptors& pooling, const float* in, const float* out,
                     const float* d_out, float* d_in) const;

  // product (rows, columns) = left (rows, depth) · right (depth, columns)
  void multiply(int rows, int columns, int depth, Operand left, Operand right,
                float* product) const;

 private:
  // As check(), but where the device itself has failed, it is that failure which is thrown.
  template <class Status>
  void require(Status status, std::string_view doing) const;

  Stream& stream_;
  DeviceBuffer<std::byte> cublas_workspace_;
  std::shared_ptr<cublasContext> cublas_;
  std::shared_ptr<cudnnContext> cudnn_;
};

}  // namespace winding
