// A plan's layers on a fixed number of rows: their buffers, and the passes through them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/core/plan.hpp"
#include "host/engines/cudnn/parameters.hpp"
#include "host/engines/cudnn/vendor.hpp"
#include "host/engines/gpu/gpu_engine.hpp"
#include "kernels/cuda/neighbours.hpp"

namespace winding {

// The floats in one row's largest tensor, and in all its tensors together.
struct RowFloats {
  std::int64_t largest = 0;
  std::int64_t total = 0;
};

RowFloats row_floats(const Plan& plan);

// What the dropout masks depend on. `step` is in device memory.
struct MaskKey {
  std::uint64_t seed = 0;
  const std::int64_t* step = nullptr;
};

// Only the constructor allocates; the rest enqueue work, and so may be captured in a graph.
// Parameters and their gradients are in device memory, in the plan's ParameterLayout.
class Network {
 public:
  // Without `training`, dropout is off and there is no backward pass.
  Network(GpuEngine& engine, const Vendor& vendor, const Plan& plan, int rows,
          std::optional<MaskKey> training);

  [[nodiscard]] int rows() const { return rows_; }
  // The selection's own number of rows is ignored.
  void load(const Feed& feed, Selection selection);
  // Returns the outputs.
  const float* forward(const float* parameters);
  // After forward: adds each row's loss to totals (rows).
  void add_losses(double* totals);
  // After add_losses: writes the gradient of the rows' mean loss.
  void backward(const float* parameters, float* gradient);

 private:
  // A layer, with the ReLU after it if that can be done as its bias is added.
  struct Stage {
    Layer layer;
    std::size_t place = 0;  // in the plan
    std::string label;      // for the profiler
    bool rectified = false;
    bool passes_gradient = false;  // to a layer before it that has weights
    const float* in = nullptr;
    DeviceBuffer<float> padded;  // empty if the input needs no padding
    DeviceBuffer<float> out;
    std::optional<Convolution> convolution;
    std::optional<PoolingDescriptors> pooling;
  };

  void add_stage(const Layer& layer, std::size_t place);
  void forward(const Stage& stage, const float* parameters);
  // Each may overwrite d_out.
  void backward(const Stage& stage, const float* parameters, float* d_out, float* d_in,
                float* gradient);
  void backward_with_weights(const Stage& stage, const float* parameters, float* d_out, float* d_in,
                             float* gradient);
  void drop(const Stage& stage, const float* in, float* out) const;
  [[nodiscard]] NeighbourRows neighbours_of(const Stage& stage) const;
  [[nodiscard]] const float* outputs() const;
  [[nodiscard]] DeviceBuffer<float> buffer_for(std::int64_t floats_per_row) const;
  [[nodiscard]] Workspace workspace() const { return {workspace_.data(), workspace_.size()}; }

  GpuEngine& engine_;
  const Vendor& vendor_;
  cudaStream_t stream_;
  Plan plan_;
  ParameterLayout layout_;
  int rows_;
  std::optional<MaskKey> training_;

  DeviceBuffer<float> inputs_;
  DeviceBuffer<std::int32_t> charges_;
  std::vector<Stage> stages_;
  const float* mixed_ = nullptr;  // the input of the overlaps
  DeviceBuffer<float> d_even_;    // the stages' gradients take turns in these two, the loss's first
  DeviceBuffer<float> d_odd_;
  DeviceBuffer<float> d_padded_;
  DeviceBuffer<float> sum_scratch_;
  DeviceBuffer<std::byte> workspace_;
};

}  // namespace winding
