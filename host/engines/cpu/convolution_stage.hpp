// A convolution of any window, with its weights stored as (in, depth, height, width, out).
#pragma once

#include <optional>
#include <vector>

#include "host/engines/cpu/axis.hpp"
#include "host/engines/cpu/stage.hpp"

namespace winding::cpu {

// One direction of a convolution: stage the source, correlate each phase, collect the results.
struct Sweep {
  Sweep(Axis given, Shape from, Shape to, int rows, Scratch& scratch, bool keeps_staged)
      : axis(std::move(given)), channels(to.channels) {
    const auto plane = static_cast<int>(axis.staged.size());
    const Index pitch = round_up(Index{from.channels} * plane, kLine);
    stage = Remap(axis.staged, from.channels, {pitch_of(from), from.sites()}, pitch);
    if (!stage.is_identity())
      staged = keeps_staged ? Buffer(rows * pitch) : scratch.take(rows * pitch, 0);

    result_planes.size = std::ssize(axis.phases) * axis.count();
    result_planes.pitch = round_up(channels * result_planes.size, kLine);
    collect = Remap(axis.results, channels, result_planes, pitch_of(to));
    if (!collect.is_identity()) results = scratch.take(rows * result_planes.pitch, 1);

    for (Index r = 0; r < rows; ++r) {
      for (int q = 0; q < axis.count(); q += kernels().lanes) {
        places.push_back({static_cast<std::int32_t>(r * pitch + axis.starts[q]),
                          static_cast<std::int32_t>(r * result_planes.pitch + q)});
      }
    }
    places_per_row = places.size() / rows;

    for (const std::vector<Axis::Tap>& phase : axis.phases) {
      std::vector<std::int32_t>& offsets = taps.emplace_back();
      for (int c = 0; c < from.channels; ++c) {
        for (const Axis::Tap tap : phase) offsets.push_back(c * plane + tap.staged);
      }
    }
  }

  [[nodiscard]] Stencil stencil(std::size_t phase, int rows) const {
    return {taps[phase], {places.data(), rows * places_per_row}, channels, result_planes.size};
  }

  [[nodiscard]] const float* staged_form(const float* from) const {
    return stage.is_identity() ? from : staged.data();
  }

  // `weights` is (taps, channels) for each phase in turn.
  void run(int rows, const float* weights, const float* bias, const float* from, float* to) const {
    if (!stage.is_identity()) stage(rows, from, staged.data());
    float* out = collect.is_identity() ? to : results.data();
    for (std::size_t phase = 0; phase < taps.size(); ++phase) {
      kernels().correlate(stencil(phase, rows), weights, bias, staged_form(from),
                          out + phase * axis.count());
      weights += taps[phase].size() * channels;
    }
    if (!collect.is_identity()) collect(rows, out, to);
  }

  Axis axis;
  int channels;
  Remap stage;
  Buffer staged;
  Planes result_planes{};
  Remap collect;
  Buffer results;
  std::vector<Place> places;
  std::size_t places_per_row;
  std::vector<std::vector<std::int32_t>> taps;  // (phases, source channels, the phase's taps)
};

class ConvolutionStage final : public Stage {
 public:
  ConvolutionStage(const Layer& layer, const Setting& setting, Scratch& scratch)
      : offset_(setting.offset),
        filters_(layer.out.channels),
        fan_in_(static_cast<Index>(layer.fan_in())),
        forward_(forward_axes(layer), layer.in, layer.out, setting.rows, scratch,
                 setting.is_trained) {
    if (!setting.is_trained) return;
    workspace_ = Buffer(parameter_count());
    widen_ =
        Remap(inverse_of(forward_.axis.results, forward_.result_planes.size), layer.out.channels,
              {pitch_of(layer.out), layer.out.sites()}, forward_.result_planes.pitch);
    if (!setting.passes_gradient) return;
    backward_.emplace(backward_axes(layer), layer.out, layer.in, setting.rows, scratch, false);
    const Axis& axis = backward_->axis;
    for (const std::vector<Axis::Tap>& phase : axis.phases) {
      for (Index f = 0; f < filters_; ++f) {
        for (const Axis::Tap tap : phase) {
          for (Index c = 0; c < layer.in.channels; ++c) {
            transposition_.push_back((c * axis.window + tap.weight) * filters_ + f);
          }
        }
      }
    }
  }

  [[nodiscard]] Index parameter_count() const override {
    return round_up((fan_in_ + 1) * filters_, kLine);
  }

  void locate(std::vector<Index>& places) const override {
    for (Index f = 0; f < filters_; ++f) {
      for (Index t = 0; t < fan_in_; ++t) places.push_back(offset_ + t * filters_ + f);
    }
    for (Index f = 0; f < filters_; ++f) places.push_back(offset_ + fan_in_ * filters_ + f);
  }

  void forward(const Tile& tile, const float* in, float* out) override {
    const float* weights = tile.parameters + offset_;
    forward_.run(tile.rows, weights, weights + fan_in_ * filters_, in, out);
  }

  void backward(const Tile& tile, const Flow& flow, const Sink& sink) override {
    float* workspace = workspace_.data();
    if (backward_) {
      const float* weights = tile.parameters + offset_;
      for (std::size_t i = 0; i < transposition_.size(); ++i)
        workspace[i] = weights[transposition_[i]];
      backward_->run(tile.rows, workspace, nullptr, flow.out_gradient, flow.in_gradient);
    }
    const float* out_gradient = flow.out_gradient;
    if (!widen_.is_identity()) {
      widen_(tile.rows, out_gradient, forward_.results.data());
      out_gradient = forward_.results.data();
    }
    kernels().weight_gradient(forward_.stencil(0, tile.rows), forward_.staged_form(flow.in),
                              out_gradient, workspace);
    kernels().settle(workspace, parameter_count(), sink, offset_);
  }

 private:
  Index offset_;
  Index filters_;
  Index fan_in_;
  Sweep forward_;
  std::optional<Sweep> backward_;
  Remap widen_;                       // pads the output's gradient with zeros to whole vectors
  std::vector<Index> transposition_;  // the weights in the backward sweep's order
  Buffer workspace_;                  // those weights, and then the gradient
};

}  // namespace winding::cpu
