#include "host/engines/cudnn/network.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "host/core/profile_range.hpp"
#include "kernels/cuda/layers.hpp"
#include "kernels/cuda/training.hpp"

namespace winding {
namespace {

bool has_weights(const Layer& layer) { return layer.bias_count() > 0; }

std::int64_t floats_in(Shape shape) {
  return std::int64_t{shape.channels} * shape.height * shape.width;
}

std::string label_of(const Layer& layer) {
  constexpr std::array kKinds{"convolution", "dense", "relu", "max pool", "dropout", "sum sites",
                              "spread",      "hide",  "blur", "overlaps", "mix"};
  return layer.name.empty() ? kKinds.at(static_cast<std::size_t>(layer.kind)) : layer.name;
}

Border border_of(const Layer& layer) {
  const Shape padded = padded_input(layer);
  const Extent before = layer.padding_before();
  return {{layer.in.height, padded.height, before.height},
          {layer.in.width, padded.width, before.width},
          layer.window.padding == Padding::circular};
}

// The output, with a channel for each bias.
Maps biased_maps(const Layer& layer, int rows) {
  const auto biases = static_cast<int>(layer.bias_count());
  return {rows, biases, layer.out.size() / biases};
}

}  // namespace

RowFloats row_floats(const Plan& plan) {
  RowFloats floats;
  const auto add = [&](Shape shape) {
    floats.largest = std::max(floats.largest, floats_in(shape));
    floats.total += floats_in(shape);
  };
  add(plan.input);
  for (const Layer& layer : plan.layers) {
    if (layer.kind == LayerKind::convolution) add(padded_input(layer));
    add(layer.out);
  }
  return floats;
}

Network::Network(GpuEngine& engine, const Vendor& vendor, const Plan& plan, int rows,
                 std::optional<MaskKey> training)
    : engine_(engine),
      vendor_(vendor),
      stream_(engine.stream().get()),
      plan_(plan),
      layout_(plan),
      rows_(rows),
      training_(training),
      inputs_(buffer_for(plan.input.size())),
      charges_(engine.stream(), rows) {
  for (std::size_t place = 0; place < plan.layers.size(); ++place) {
    add_stage(plan.layers[place], place);
  }
  int widest = plan.output().size();
  std::size_t padded = 0;
  std::size_t scratch = 0;
  std::size_t workspace = 0;
  for (const Stage& stage : stages_) {
    if (stage.convolution) workspace = std::max(workspace, stage.convolution->workspace_bytes);
    if (!training_) continue;
    widest = std::max(widest, stage.layer.out.size());
    if (stage.passes_gradient) padded = std::max(padded, stage.padded.size());
    if (has_weights(stage.layer)) {
      scratch = std::max(scratch, channel_sum_scratch(biased_maps(stage.layer, rows)));
    }
  }
  d_even_ = buffer_for(widest);
  d_odd_ = buffer_for(training_ ? widest : 0);
  d_padded_ = DeviceBuffer<float>(engine.stream(), padded);
  sum_scratch_ = DeviceBuffer<float>(engine.stream(), scratch);
  workspace_ = DeviceBuffer<std::byte>(engine.stream(), workspace);
}

void Network::add_stage(const Layer& layer, std::size_t place) {
  if (layer.kind == LayerKind::dropout && (!training_ || layer.drop_share == 0)) return;
  if (layer.kind == LayerKind::relu && !stages_.empty() && has_weights(stages_.back().layer)) {
    stages_.back().rectified = true;
    return;
  }
  Stage stage{.layer = layer,
              .place = place,
              .label = label_of(layer),
              .passes_gradient = training_ && layer.offset > 0,
              .in = outputs(),
              .out = buffer_for(layer.out.size())};
  if (layer.kind == LayerKind::convolution) {
    const Passes passes = stage.passes_gradient ? Passes::and_both_gradients
                          : training_           ? Passes::and_weight_gradient
                                                : Passes::forward;
    stage.convolution = vendor_.prepare(layer, rows_, passes);
    if (padded_input(layer) != layer.in) stage.padded = buffer_for(padded_input(layer).size());
  }
  if (layer.kind == LayerKind::max_pool) stage.pooling.emplace(layer, rows_);
  if (layer.kind == LayerKind::overlaps) mixed_ = stage.in;
  stages_.push_back(std::move(stage));
}

NeighbourRows Network::neighbours_of(const Stage& stage) const {
  const Layer& layer = stage.layer;
  const int size = layer.in.size();
  NeighbourRows in{rows_, layer.neighbourhood(), stage.in, size, stage.in, size};
  if (layer.kind == LayerKind::hide) in.left += layer.out.size();
  if (layer.kind == LayerKind::blur) in.left = nullptr, in.left_pitch = 0;
  if (layer.kind == LayerKind::mix) in.field = mixed_, in.field_pitch = layer.out.size();
  return in;
}

DeviceBuffer<float> Network::buffer_for(std::int64_t floats_per_row) const {
  return {engine_.stream(), static_cast<std::size_t>(rows_ * floats_per_row)};
}

const float* Network::outputs() const {
  return stages_.empty() ? inputs_.data() : stages_.back().out.data();
}

void Network::load(const Feed& feed, Selection selection) {
  const ProfileRange range("gather");
  selection.rows = rows_;
  engine_.gather(feed, selection, inputs_.data(), charges_.data());
}

const float* Network::forward(const float* parameters) {
  const ProfileRange range("forward");
  for (const Stage& stage : stages_) forward(stage, parameters);
  return outputs();
}

void Network::forward(const Stage& stage, const float* parameters) {
  const ProfileRange range(stage.label.c_str());
  const auto run = [](cudaError_t status) { check(status, "running a layer"); };
  const Layer& layer = stage.layer;
  const float* weights = parameters + layout_.weights(stage.place);
  const float* in = stage.in;
  float* out = stage.out.data();
  switch (layer.kind) {
    case LayerKind::convolution:
      if (stage.padded.size() > 0) {
        run(pad(stream_, rows_ * layer.in.channels, border_of(layer), in, stage.padded.data()));
        in = stage.padded.data();
      }
      vendor_.convolve(*stage.convolution, workspace(), in, weights, out);
      break;
    case LayerKind::dense:
      vendor_.multiply(rows_, layer.out.size(), layer.in.size(), {in}, {weights, true}, out);
      break;
    case LayerKind::relu:
      return run(pass_positive(stream_, rows_ * layer.in.size(), in, in, out));
    case LayerKind::max_pool:
      return vendor_.pool(*stage.pooling, in, out);
    case LayerKind::dropout:
      return drop(stage, in, out);
    case LayerKind::sum_sites:
      return run(sum_channels(stream_, {1, rows_ * layer.in.channels, layer.in.sites()}, in,
                              nullptr, out));
    case LayerKind::spread:
      return run(transpose(stream_,
                           {rows_ * layer.out.channels, layer.window.size.width, layer.in.sites()},
                           in, out));
    case LayerKind::overlaps:
      return run(take_overlaps(stream_, neighbours_of(stage), out));
    case LayerKind::hide:
    case LayerKind::blur:
    case LayerKind::mix:
      return run(mix_neighbours(stream_, neighbours_of(stage), out));
  }
  run(add_bias(stream_, biased_maps(layer, rows_), parameters + layout_.biases(stage.place),
               stage.rectified, out));
}

void Network::drop(const Stage& stage, const float* in, float* out) const {
  const Dropout dropout{training_->seed, static_cast<std::uint32_t>(stage.place),
                        stage.layer.drop_share};
  check(drop_units(stream_, rows_, stage.layer.in.size(), dropout, training_->step, in, out),
        "dropping units");
}

void Network::add_losses(double* totals) {
  const ProfileRange range("loss");
  const auto run = [](cudaError_t status) { check(status, "taking the loss"); };
  const LossRows loss{rows_, plan_.output().size(), outputs(), d_even_.data(), totals};
  switch (plan_.loss) {
    case Loss::reconstruction:
      return run(reconstruction_loss(stream_, loss, inputs_.data()));
    case Loss::masked:
      return run(masked_loss(stream_, loss, inputs_.data(), plan_.input.sites()));
    case Loss::cross_entropy:
      return run(cross_entropy_loss(stream_, loss, charges_.data(), plan_.lowest_charge));
    case Loss::charge_error:
      return run(charge_error_loss(stream_, loss, charges_.data()));
    case Loss::mirrored_pair:
      return run(mirrored_pair_loss(stream_, loss));
  }
}

void Network::backward(const float* parameters, float* gradient) {
  const ProfileRange range("backward");
  float* d_out = d_even_.data();
  float* d_in = d_odd_.data();
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) {
    if (!stage->passes_gradient && !has_weights(stage->layer)) break;
    backward(*stage, parameters, d_out, d_in, gradient);
    std::swap(d_out, d_in);
  }
}

void Network::backward(const Stage& stage, const float* parameters, float* d_out, float* d_in,
                       float* gradient) {
  const ProfileRange range(stage.label.c_str());
  const auto run = [](cudaError_t status) { check(status, "taking a layer's gradient"); };
  const Layer& layer = stage.layer;
  switch (layer.kind) {
    case LayerKind::convolution:
    case LayerKind::dense:
      return backward_with_weights(stage, parameters, d_out, d_in, gradient);
    case LayerKind::relu:
      return run(pass_positive(stream_, rows_ * layer.in.size(), stage.out.data(), d_out, d_in));
    case LayerKind::max_pool:
      return vendor_.pool_gradient(*stage.pooling, stage.in, stage.out.data(), d_out, d_in);
    case LayerKind::dropout:
      return drop(stage, d_out, d_in);
    case LayerKind::sum_sites:
      return run(
          repeat_over_sites(stream_, {rows_, layer.in.channels, layer.in.sites()}, d_out, d_in));
    case LayerKind::spread:
      return run(transpose(stream_,
                           {rows_ * layer.out.channels, layer.in.sites(), layer.window.size.width},
                           d_out, d_in));
    case LayerKind::mix: {
      const int size = layer.out.size();
      return run(
          take_overlaps(stream_, {rows_, layer.neighbourhood(), d_out, size, mixed_, size}, d_in));
    }
    case LayerKind::hide:
    case LayerKind::blur:
    case LayerKind::overlaps:
      return;  // they come before any weights
  }
}

void Network::backward_with_weights(const Stage& stage, const float* parameters, float* d_out,
                                    float* d_in, float* gradient) {
  const auto run = [](cudaError_t status) { check(status, "taking a layer's gradient"); };
  const Layer& layer = stage.layer;
  const Maps maps = biased_maps(layer, rows_);
  const float* weights = parameters + layout_.weights(stage.place);
  float* d_weights = gradient + layout_.weights(stage.place);
  if (stage.rectified) run(pass_positive(stream_, maps.size(), stage.out.data(), d_out, d_out));
  run(sum_channels(stream_, maps, d_out, sum_scratch_.data(),
                   gradient + layout_.biases(stage.place)));

  if (layer.kind == LayerKind::dense) {
    const int ins = layer.in.size();
    const int outs = layer.out.size();
    vendor_.multiply(outs, ins, rows_, {d_out, true}, {stage.in}, d_weights);
    if (stage.passes_gradient) vendor_.multiply(rows_, ins, outs, {d_out}, {weights}, d_in);
    return;
  }
  const bool padded = stage.padded.size() > 0;
  vendor_.weight_gradient(*stage.convolution, workspace(), padded ? stage.padded.data() : stage.in,
                          d_out, d_weights);
  if (!stage.passes_gradient) return;
  vendor_.input_gradient(*stage.convolution, workspace(), weights, d_out,
                         padded ? d_padded_.data() : d_in);
  if (padded) {
    run(fold(stream_, rows_ * layer.in.channels, border_of(layer), d_padded_.data(), d_in));
  }
}

}  // namespace winding
