// A stream's work, recorded once as a CUDA graph and launched many times.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "host/engines/gpu/stream.hpp"

namespace winding {

class Graph {
 public:
  // Records what `enqueue` puts on the stream, and runs none of it. It must not allocate or wait.
  Graph(Stream& stream, const std::function<void()>& enqueue) : stream_(stream.get()) {
    const auto held = exclude_captures();
    check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), kCapturing);
    cudaGraph_t graph = nullptr;
    try {
      enqueue();
    } catch (...) {
      if (cudaStreamEndCapture(stream_, &graph) == cudaSuccess) cudaGraphDestroy(graph);
      cudaGetLastError();
      throw;
    }
    check(cudaStreamEndCapture(stream_, &graph), kCapturing);
    const std::shared_ptr<CUgraph_st> recorded(graph, cudaGraphDestroy);
    kernels_ = kernels_in(graph);
    cudaGraphExec_t runnable = nullptr;
    check(cudaGraphInstantiate(&runnable, graph, 0), kCapturing);
    runnable_ = {runnable, cudaGraphExecDestroy};
  }

  void launch() const { check(cudaGraphLaunch(runnable_.get(), stream_), "training"); }
  // The kernels that one launch runs. Copies and memsets are not kernels.
  [[nodiscard]] int kernels() const { return kernels_; }

  // Creating or destroying a cuDNN or cuBLAS handle waits for the whole device, which would spoil
  // a capture in any thread. No capture is under way while this lock is held.
  static std::unique_lock<std::mutex> exclude_captures() {
    static std::mutex mutex;
    return std::unique_lock(mutex);
  }

 private:
  static constexpr std::string_view kCapturing = "capturing a step as a graph";

  static int kernels_in(cudaGraph_t graph) {
    std::size_t count = 0;
    check(cudaGraphGetNodes(graph, nullptr, &count), kCapturing);
    std::vector<cudaGraphNode_t> nodes(count);
    check(cudaGraphGetNodes(graph, nodes.data(), &count), kCapturing);
    int kernels = 0;
    for (cudaGraphNode_t node : nodes) {
      cudaGraphNodeType type{};
      check(cudaGraphNodeGetType(node, &type), kCapturing);
      if (type == cudaGraphNodeTypeKernel) ++kernels;
    }
    return kernels;
  }

  cudaStream_t stream_;
  std::shared_ptr<CUgraphExec_st> runnable_;
  int kernels_ = 0;
};

}  // namespace winding
