#include "host/engines/cudnn/vendor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/engines/gpu/graph.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr std::string_view kDescribing = "describing a layer";
constexpr float kOne = 1;
constexpr float kZero = 0;
constexpr std::size_t kCublasWorkspaceBytes = std::size_t{8} << 20;

// Deterministic algorithms, best first. Timing them would let the choice, and so the bits, vary.
constexpr std::array kForward{CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
                              CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM,
                              CUDNN_CONVOLUTION_FWD_ALGO_GEMM};
constexpr std::array kInputGradient{CUDNN_CONVOLUTION_BWD_DATA_ALGO_1,
                                    CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING,
                                    CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT};

void check(cublasStatus_t status, std::string_view doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) winding::check(cudaErrorMemoryAllocation, doing);
  throw RunError(
      fmt::format("cuBLAS failed while {}: {}", doing, cublas().cublasGetStatusName(status)));
}

void check(cudnnStatus_t status, std::string_view doing) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) {
    winding::check(cudaErrorMemoryAllocation, doing);
  }
  std::array<char, 512> detail{};
  cudnn().cudnnGetLastErrorString(detail.data(), detail.size());
  throw RunError(fmt::format("cuDNN failed while {}: {} {}", doing,
                             cudnn().cudnnGetErrorString(status), detail.data()));
}

template <class T>
std::shared_ptr<T> owned(cudnnStatus_t (*create)(T**), cudnnStatus_t (*destroy)(T*)) {
  T* descriptor = nullptr;
  check(create(&descriptor), kDescribing);
  return {descriptor, destroy};
}

Shape image_of(const TensorLayout& layout) {
  return {layout.planes(), layout.plane_pitch / layout.x.cells, layout.x.cells};
}

std::shared_ptr<cudnnTensorStruct> tensor_of(Shape shape) {
  auto tensor = owned(cudnn().cudnnCreateTensorDescriptor, cudnn().cudnnDestroyTensorDescriptor);
  check(cudnn().cudnnSetTensor4dDescriptor(tensor.get(), CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1,
                                           shape.channels, shape.height, shape.width),
        kDescribing);
  return tensor;
}

}  // namespace

Convolution::Convolution(const LoweredLayer& layer)
    : in(tensor_of(image_of(layer.in))),
      out(tensor_of(image_of(layer.out))),
      filter(owned(cudnn().cudnnCreateFilterDescriptor, cudnn().cudnnDestroyFilterDescriptor)),
      window(owned(cudnn().cudnnCreateConvolutionDescriptor,
                   cudnn().cudnnDestroyConvolutionDescriptor)) {
  const Unfolding::Axis& y = layer.unfolding.y;
  const Unfolding::Axis& x = layer.unfolding.x;
  check(cudnn().cudnnSetFilter4dDescriptor(filter.get(), CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW,
                                           layer.out.planes(), layer.in.planes(), y.taps, x.taps),
        kDescribing);
  check(cudnn().cudnnSetConvolution2dDescriptor(window.get(), 0, 0, 1, 1, y.dilation, x.dilation,
                                                CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT),
        kDescribing);
  // The default would allow TF32.
  check(cudnn().cudnnSetConvolutionMathType(window.get(), CUDNN_FMA_MATH), kDescribing);
  int images = 0;
  Shape found;
  check(cudnn().cudnnGetConvolution2dForwardOutputDim(window.get(), in.get(), filter.get(), &images,
                                                      &found.channels, &found.height, &found.width),
        kDescribing);
  const Shape planned = image_of(layer.out);
  if (found == planned) return;
  throw RunError(fmt::format("cuDNN gives a layer {}×{}×{} outputs, and the model {}×{}×{}",
                             found.channels, found.height, found.width, planned.channels,
                             planned.height, planned.width));
}

template <class Status>
void Vendor::require(Status status, std::string_view doing) const {
  if (status == Status{}) return;
  const cudaError_t device = cudaStreamSynchronize(stream_.get());
  if (device != cudaErrorStreamCaptureUnsupported) check(device, doing);
  check(status, doing);
}

template <class Handle, class Status>
std::shared_ptr<Handle> Vendor::start(Status (*create)(Handle**), Status (*destroy)(Handle*),
                                      std::string_view doing) const {
  Handle* handle = nullptr;
  auto creating = Graph::exclude_captures();
  require(create(&handle), doing);
  creating.unlock();
  return {handle, [destroy, device = stream_.device()](Handle* old) {
            const auto held = Graph::exclude_captures();
            cudaSetDevice(device);
            destroy(old);
          }};
}

Vendor::Vendor(Stream& stream) : stream_(stream), cublas_workspace_(stream, kCublasWorkspaceBytes) {
  cublas_ = start(cublas().cublasCreate_v2, cublas().cublasDestroy_v2, "starting cuBLAS");
  // In this order, since setting the stream forgets the workspace. The default maths has no TF32.
  require(cublas().cublasSetStream_v2(cublas_.get(), stream.get()), "starting cuBLAS");
  require(cublas().cublasSetWorkspace_v2(cublas_.get(), cublas_workspace_.data(),
                                         kCublasWorkspaceBytes),
          "starting cuBLAS");
  cudnn_ = start(cudnn().cudnnCreate, cudnn().cudnnDestroy, "starting cuDNN");
  require(cudnn().cudnnSetStream(cudnn_.get(), stream.get()), "starting cuDNN");
}

Convolution Vendor::prepare(const LoweredLayer& layer, bool passes_gradient) const {
  Convolution prepared(layer);
  // Asking for an algorithm's workspace is how cuDNN says whether it supports these shapes.
  const auto first_supported = [&](const auto& algorithms, auto ask, auto... descriptors) {
    cudnnStatus_t status = CUDNN_STATUS_NOT_SUPPORTED;
    for (const auto algorithm : algorithms) {
      std::size_t bytes = 0;
      status = ask(cudnn_.get(), descriptors..., algorithm, &bytes);
      if (status != CUDNN_STATUS_SUCCESS) continue;
      prepared.workspace_bytes = std::max(prepared.workspace_bytes, bytes);
      return algorithm;
    }
    require(status, "finding a deterministic algorithm for a convolution");
    return algorithms.front();
  };
  prepared.forward =
      first_supported(kForward, cudnn().cudnnGetConvolutionForwardWorkspaceSize, prepared.in.get(),
                      prepared.filter.get(), prepared.window.get(), prepared.out.get());
  if (!passes_gradient) return prepared;
  prepared.input_gradient = first_supported(
      kInputGradient, cudnn().cudnnGetConvolutionBackwardDataWorkspaceSize, prepared.filter.get(),
      prepared.out.get(), prepared.window.get(), prepared.in.get());
  return prepared;
}

void Vendor::convolve(const Convolution& layer, Workspace workspace, const float* in,
                      const float* weights, float* out) const {
  require(
      cudnn().cudnnConvolutionForward(cudnn_.get(), &kOne, layer.in.get(), in, layer.filter.get(),
                                      weights, layer.window.get(), layer.forward, workspace.data(),
                                      workspace.size(), &kZero, layer.out.get(), out),
      "convolving");
}

void Vendor::input_gradient(const Convolution& layer, Workspace workspace, const float* weights,
                            const float* d_out, float* d_in) const {
  require(cudnn().cudnnConvolutionBackwardData(cudnn_.get(), &kOne, layer.filter.get(), weights,
                                               layer.out.get(), d_out, layer.window.get(),
                                               layer.input_gradient, workspace.data(),
                                               workspace.size(), &kZero, layer.in.get(), d_in),
          "taking a convolution's input gradient");
}

// cuBLAS is column-major, so it sees each matrix transposed, and is asked for rightᵀ·leftᵀ.
void Vendor::multiply(ProductShape shape, Operand left, Operand right, float* product,
                      int pitch) const {
  const auto operation = [](Operand matrix) {
    return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  const auto [rows, columns, whole_depth, parts] = shape;
  const int depth = whole_depth / parts;
  const std::int64_t left_stride = std::int64_t{depth} * (left.transposed ? left.pitch : 1);
  const std::int64_t right_stride = std::int64_t{depth} * (right.transposed ? 1 : right.pitch);
  require(parts == 1
              ? cublas().cublasSgemm_v2(cublas_.get(), operation(right), operation(left), columns,
                                        rows, depth, &kOne, right.values, right.pitch, left.values,
                                        left.pitch, &kZero, product, pitch)
              : cublas().cublasSgemmStridedBatched(
                    cublas_.get(), operation(right), operation(left), columns, rows, depth, &kOne,
                    right.values, right.pitch, right_stride, left.values, left.pitch, left_stride,
                    &kZero, product, pitch, std::int64_t{rows} * pitch, parts),
          "multiplying matrices");
}

}  // namespace winding
