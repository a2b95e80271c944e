// A plan on a fixed number of rows, cut into the stages that run it: its products, its sums over
// neighbours, and a joint for all that lies between two of those.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "host/engines/cudnn/vendor.hpp"
#include "kernels/cuda/datasets.hpp"
#include "kernels/cuda/update.hpp"

namespace winding {

// What the dropout masks depend on. `step` is in device memory.
struct MaskKey {
  std::uint64_t seed = 0;
  const std::int64_t* step = nullptr;
};

// Only the constructor allocates; the rest enqueue work, and so may be captured in a graph.
class Network {
 public:
  // `weights` is in device memory, as parameter_map() has them. Without `training`, dropout is
  // off and there is no backward pass.
  Network(Stream& stream, const Vendor& vendor, const Plan& plan, Tactics tactics,
          const float* weights, int rows, std::optional<MaskKey> training)
      : stream_(stream),
        vendor_(vendor),
        plan_(plan),
        tactics_(tactics),
        weights_(weights),
        rows_(rows),
        training_(training),
        inputs_(stream, plain_layout(plan.input, rows).size),
        charges_(stream, rows),
        outputs_(inputs_.data()),
        joint_{.from = plain_layout(plan.input, rows)} {
    for (std::uint32_t place = 0; place < plan.layers.size(); ++place) add_layer(place);
    close_joint(plain_layout(plan.output(), rows), {});
    d_even_.grow(stream, rows * plan.output().size());
    if (!training) return;
    for (const Stage& stage : stages_) d_even_.grow(stream, stage.out.size());
    d_odd_.grow(stream, d_even_.size());
  }

  Network(const Network&) = delete;  // its stages point to it

  [[nodiscard]] int rows() const { return rows_; }
  // The selection's own number of rows is ignored.
  void load(const Feed& feed, Selection selection) {
    const ProfileRange range("gather");
    selection.rows = rows_;
    gather_rows(stream_.get(), feed, selection, inputs_.data(), charges_.data());
  }

  // Returns the outputs.
  const float* forward() {
    const ProfileRange range("forward");
    for (const Stage& stage : stages_) {
      const ProfileRange own(stage.label.c_str());
      stage.forward(stage.out.data());
    }
    return outputs_;
  }

  // After forward: adds each row's loss to totals (rows).
  void add_losses(double* totals) {
    const ProfileRange range("loss");
    take_loss(stream_.get(), plan_.loss,
              {rows_, plan_.output().size(), outputs_, d_even_.data(), totals, inputs_.data(),
               plan_.input.sites(), charges_.data(), plan_.lowest_charge});
  }

  // After add_losses: writes the gradient of the rows' mean loss.
  void backward() {
    const ProfileRange range("backward");
    float* d_out = d_even_.data();
    float* d_in = d_odd_.data();
    for (auto stage = stages_.rbegin(); stage != stages_.rend() && stage->backward; ++stage) {
      const ProfileRange own(stage->label.c_str());
      stage->backward(d_out, d_in);
      std::swap(d_out, d_in);
    }
  }

  [[nodiscard]] std::span<const GradientParts> gradient() const { return gradient_; }

 private:
  using Forward = std::function<void(float* out)>;
  using Backward = std::function<void(const float* d_out, float* d_in)>;

  struct Stage {
    std::string label;  // for the profiler
    DeviceBuffer<float> out;
    Forward forward;
    Backward backward;  // null before the first weights
  };

  static bool keeps_shape(const Joint& joint) {
    return joint.pool_height == 1 && joint.pool_width == 1 && joint.spread == 1 && !joint.sums;
  }

  static bool only_copies(const Joint& joint) {
    return !joint.from.stacked && !joint.to.stacked && joint.from.size == joint.to.size &&
           keeps_shape(joint) && !joint.rectifies && joint.step == nullptr;
  }

  // The first stage reads a plain tensor, and the last writes one.
  void add_stage(const std::string& label, int size, Forward forward, Backward backward) {
    stages_.push_back({label, DeviceBuffer<float>(stream_, size), std::move(forward),
                       gradient_.empty() ? nullptr : std::move(backward)});
    outputs_ = stages_.back().out.data();
  }

  void add_layer(std::uint32_t place) {
    const Layer& layer = plan_.layers[place];
    const TensorLayout in = plain_layout(layer.in, rows_);
    // A layer shares the joint in hand if the joint's fixed order gives the same as the plan's.
    const auto new_joint_unless = [&](bool has_room) {
      if (!has_room) close_joint(in, in);
    };
    switch (layer.kind) {
      case LayerKind::convolution:
      case LayerKind::dense:
        return add_product(layer);
      case LayerKind::relu:
        new_joint_unless(!joint_.sums);  // it commutes with all but a sum
        joint_.rectifies = true;
        break;
      case LayerKind::max_pool:
        new_joint_unless(keeps_shape(joint_));
        joint_.pool_height = layer.window.size.height;
        joint_.pool_width = layer.window.size.width;
        break;
      case LayerKind::dropout:
        if (!training_ || layer.drop_share == 0) break;
        new_joint_unless(keeps_shape(joint_) && joint_.step == nullptr);
        joint_.dropout = {training_->seed, place, layer.drop_share};
        joint_.step = training_->step;
        break;
      case LayerKind::sum_sites:
        new_joint_unless(keeps_shape(joint_));
        joint_.sums = true;
        joint_.pool_height = layer.in.lines();
        joint_.pool_width = layer.in.width;
        break;
      case LayerKind::spread:
        new_joint_unless(joint_.spread == 1);
        joint_.spread = layer.window.size.width;
        break;
      case LayerKind::hide:
      case LayerKind::blur:
      case LayerKind::overlaps:
      case LayerKind::mix:
        close_joint(in, plain_layout(layer.out, rows_));
        return add_neighbour_sum(layer);
    }
  }

  void close_joint(const TensorLayout& to, const TensorLayout& next_from) {
    Joint joint = std::exchange(joint_, {.from = next_from});
    joint.to = to;
    joint.in = outputs_;
    if (only_copies(joint)) return;
    add_stage(
        "joint", to.size, [=, this](float* out) { join(stream_.get(), joint, out); },
        [=, this, unfolding = std::exchange(unfolding_, {})](const float* d_out,
                                                             float* d_in) mutable {
          unfolding.windows = windows_.data();
          join_backward(stream_.get(), joint, d_out, d_in, unfolding);
        });
  }

  void add_product(const Layer& layer) {
    const LoweredLayer product(layer, rows_, tactics_);
    close_joint(product.in, product.out);
    const WeightMatrix matrix = matrices_of(plan_, tactics_)[gradient_.size()];
    const int outs = matrix.rows();
    const int depth = matrix.depth();
    const int pitch = matrix.pitch();
    const int parts = product.parts;
    const bool passes_gradient = training_ && !gradient_.empty();
    const float* in = outputs_;
    const float* weights = weights_ + matrix.placed;
    float* d_weights =
        d_weights_.emplace_back(stream_, training_ ? parts * outs * pitch : 0).data();
    gradient_.push_back({matrix, parts, d_weights});
    if (layer.kind == LayerKind::dense) {
      const auto forward = [=, this](float* out) {
        vendor_.multiply({rows_, outs, depth + 1}, {in, pitch}, {weights, pitch, true}, out, outs);
      };
      const auto backward = [=, this](const float* d_out, float* d_in) {
        vendor_.multiply({outs, depth + 1, rows_}, {d_out, outs, true}, {in, pitch}, d_weights,
                         pitch);
        if (!passes_gradient) return;
        vendor_.multiply({rows_, depth, outs}, {d_out, outs}, {weights, pitch}, d_in, pitch);
      };
      return add_stage(layer.name, product.out.size, forward, backward);
    }

    // The next joint adds the biases. On the way back it also unfolds the input, unless there is a
    // single tap: the image is then the matrix of its windows.
    const int cells = product.out.plane_pitch;
    const bool unfolds = matrix.taps() > 1;
    joint_.biases = weights_ + matrix.packed_biases();
    if (unfolds) unfolding_ = product.unfolding;
    unfolding_.image = in;
    if (unfolds && training_) windows_.grow(stream_, std::int64_t{cells} * (depth + 1));
    const Convolution convolution = vendor_.prepare(product, passes_gradient);
    workspace_.grow(stream_, convolution.workspace_bytes);
    add_stage(
        layer.name, product.out.size,
        [=, this](float* out) { vendor_.convolve(convolution, workspace(), in, weights, out); },
        [=, this](const float* d_out, float* d_in) {
          vendor_.multiply({outs, depth + 1, cells, parts}, {d_out, cells},
                           {unfolds ? windows_.data() : in, cells, true}, d_weights, pitch);
          if (passes_gradient)
            vendor_.input_gradient(convolution, workspace(), weights, d_out, d_in);
        });
  }

  // Of these layers, only a mix comes after weights. Its gradient by its input is an overlap.
  void add_neighbour_sum(const Layer& layer) {
    const int ins = layer.in.size();
    const int outs = layer.out.size();
    NeighbourRows sum{rows_, layer.neighbourhood(), outputs_, ins, outputs_, ins, true};
    if (layer.kind == LayerKind::hide) sum.left += outs;
    if (layer.kind == LayerKind::blur) sum.left = nullptr;
    if (layer.kind == LayerKind::overlaps) sum.mixes = false, mixed_ = outputs_;
    if (layer.kind == LayerKind::mix) sum.field = mixed_, sum.field_pitch = outs;
    add_stage(
        name_of(layer.kind), rows_ * outs,
        [=, this](float* out) { sum_neighbours(stream_.get(), sum, out); },
        [=, this](const float* d_out, float* d_in) {
          sum_neighbours(stream_.get(), {rows_, sum.around, d_out, outs, mixed_, outs}, d_in);
        });
  }

  [[nodiscard]] Workspace workspace() const { return {workspace_.data(), workspace_.size()}; }

  Stream& stream_;
  const Vendor& vendor_;
  Plan plan_;
  Tactics tactics_;
  const float* weights_;
  int rows_;
  std::optional<MaskKey> training_;

  DeviceBuffer<float> inputs_;
  DeviceBuffer<std::int32_t> charges_;
  std::vector<Stage> stages_;
  const float* outputs_;          // of the last stage
  Joint joint_;                   // which follows it, and is still taking layers
  Unfolding unfolding_;           // for that joint, if it follows a convolution
  const float* mixed_ = nullptr;  // the input of the overlaps
  std::vector<DeviceBuffer<float>> d_weights_;
  std::vector<GradientParts> gradient_;  // in those
  DeviceBuffer<float> d_even_;  // the stages' gradients take turns in these two, the loss's first
  DeviceBuffer<float> d_odd_;
  DeviceBuffer<float> windows_;  // of one convolution at a time
  DeviceBuffer<std::byte> workspace_;
};

}  // namespace winding
