// The layers that sum over a site's neighbours: hide, blur, overlaps and mix.
#pragma once

#include <algorithm>
#include <vector>

#include "host/engines/cpu/axis.hpp"
#include "host/engines/cpu/stage.hpp"

namespace winding::cpu {

class NeighbourStage final : public Stage {
 public:
  // `mixed` is where a mix will find its field.
  NeighbourStage(const Layer& layer, const Setting& setting, const float* mixed)
      : layer_(layer), mixed_(mixed) {
    const Neighbourhood around = layer.neighbourhood();
    const Axis axis = forward_axes(layer);
    const Index plane = std::ssize(axis.staged);
    line_ = axis.line;
    pitch_ = round_up(around.channels * plane, kLine);
    const Shape field = layer.kind == LayerKind::mix ? layer.out : layer.in;
    stage_ = Remap(axis.staged, around.channels, {pitch_of(field), field.sites()}, pitch_);
    staged_ = Buffer(setting.rows * pitch_);
    for (Index c = 0; c < around.channels; ++c) channels_.push_back(c * plane);
    for (const Axis::Tap tap : axis.phases.front()) taps_.push_back(tap.staged);
    if (layer.kind != LayerKind::blur) return;
    const Index sites = field.sites();
    blur_ = Buffer(around.taps() * sites);
    for (int tap = 0; tap < around.taps(); ++tap) {
      std::fill_n(blur_.data() + tap * sites, sites, around.blur_weight(tap));
    }
  }

  void forward(const Tile& tile, const float* in, float* out) override {
    stage_(tile.rows, layer_.kind == LayerKind::mix ? mixed_ : in, staged_.data());
    for (Index r = 0; r < tile.rows; ++r) {
      const float* left = in + r * pitch_of(layer_.in);
      if (layer_.kind == LayerKind::hide) left += layer_.out.size();
      if (layer_.kind == LayerKind::blur) left = blur_.data();
      sum(r, layer_.kind != LayerKind::overlaps, left, out + r * pitch_of(layer_.out));
    }
  }

  // Of the four, only a mix comes after weights.
  void backward(const Tile& tile, const Flow& flow, const Sink& /*sink*/) override {
    for (Index r = 0; r < tile.rows; ++r) {
      sum(r, false, flow.out_gradient + r * pitch_of(layer_.out),
          flow.in_gradient + r * pitch_of(layer_.in));
    }
  }

 private:
  void sum(Index row, bool over_taps, const float* left, float* out) const {
    kernels().sum_neighbours({over_taps ? channels_ : taps_, over_taps ? taps_ : channels_,
                              layer_.in.height, layer_.in.width, line_},
                             left, staged_.data() + row * pitch_, out);
  }

  Layer layer_;
  const float* mixed_;
  Index line_ = 0;  // of the staged field, which holds the padding
  Index pitch_ = 0;
  std::vector<Index> channels_;  // offsets within it
  std::vector<Index> taps_;
  Remap stage_;
  Buffer staged_;
  Buffer blur_;
};

}  // namespace winding::cpu
