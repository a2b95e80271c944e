#include "host/engines/cudnn/graph.hpp"

namespace winding {

Graph::Graph(Stream& stream, const std::function<void()>& enqueue) : stream_(stream.get()) {
  constexpr std::string_view kCapturing = "capturing a step as a graph";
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
  cudaGraphExec_t runnable = nullptr;
  const cudaError_t status = cudaGraphInstantiate(&runnable, graph, 0);
  cudaGraphDestroy(graph);
  check(status, kCapturing);
  runnable_ = {runnable, cudaGraphExecDestroy};
}

void Graph::launch() const { check(cudaGraphLaunch(runnable_.get(), stream_), "training"); }

std::unique_lock<std::mutex> Graph::exclude_captures() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

}  // namespace winding
