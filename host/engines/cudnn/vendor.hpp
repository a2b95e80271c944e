// The calls into cuDNN and cuBLAS, all deterministic and in float32. They enqueue their work on one
// stream, allocate nothing, and take tensors that start on a multiple of 16 bytes.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "host/engines/cudnn/lowering.hpp"
#include "host/engines/cudnn/vendor_api.hpp"
#include "host/engines/gpu/stream.hpp"

namespace winding {

// The batch is one tall image, which is padded already, and the stride is 1.
struct Convolution {
  // Throws RunError unless cuDNN's output has the layer's shape. It needs no GPU.
  explicit Convolution(const LoweredLayer& layer);

  std::shared_ptr<cudnnTensorStruct> in;
  std::shared_ptr<cudnnTensorStruct> out;
  std::shared_ptr<cudnnFilterStruct> filter;
  std::shared_ptr<cudnnConvolutionStruct> window;
  // Vendor::prepare sets an algorithm that cuDNN supports for each pass.
  cudnnConvolutionFwdAlgo_t forward{};
  cudnnConvolutionBwdDataAlgo_t input_gradient{};
  std::size_t workspace_bytes = 0;  // enough for either
};

using Workspace = std::span<std::byte>;

// A row-major matrix, as it is stored or transposed.
struct Operand {
  const float* values = nullptr;
  int pitch = 0;  // of its stored rows
  bool transposed = false;
};

// Of left (rows, depth) · right (depth, columns).
struct ProductShape {
  int rows = 0;
  int columns = 0;
  int depth = 0;
  int parts = 1;  // equal shares of the depth, each with a product of its own
};

class Vendor {
 public:
  explicit Vendor(Stream& stream);

  [[nodiscard]] Convolution prepare(const LoweredLayer& layer, bool passes_gradient) const;
  void convolve(const Convolution& layer, Workspace workspace, const float* in,
                const float* weights, float* out) const;
  void input_gradient(const Convolution& layer, Workspace workspace, const float* weights,
                      const float* d_out, float* d_in) const;

  // product is (parts, rows, pitch).
  void multiply(ProductShape shape, Operand left, Operand right, float* product, int pitch) const;

 private:
  // As check(), but where the device itself has failed, it is that failure which is thrown.
  template <class Status>
  void require(Status status, std::string_view doing) const;
  template <class Handle, class Status>
  std::shared_ptr<Handle> start(Status (*create)(Handle**), Status (*destroy)(Handle*),
                                std::string_view doing) const;

  Stream& stream_;
  DeviceBuffer<std::byte> cublas_workspace_;
  std::shared_ptr<cublasContext> cublas_;
  std::shared_ptr<cudnnContext> cudnn_;
};

}  // namespace winding
