// The stages that have no weights.
#pragma once

#include <algorithm>
#include <optional>

#include "host/engines/cpu/axis.hpp"
#include "host/engines/cpu/stage.hpp"
#include "kernels/math/dropout.hpp"

namespace winding::cpu {

// ReLU, dropout, or both. Its gradient passes in place, and so may its values.
class GateStage final : public Stage {
 public:
  GateStage(Shape shape, const Setting& setting, bool rectify, std::optional<Dropout> dropout)
      : pitch_(pitch_of(shape)),
        groups_(ceil_div(shape.size(), kUnitsPerMask)),
        rectify_(rectify),
        dropout_(dropout) {
    if (dropout_) kept_ = Unshared<std::uint32_t>(setting.rows * words());
  }

  void forward(const Tile& tile, const float* in, float* out) override {
    if (dropout_ && tile.is_training) {
      const Dropout dropout = *dropout_;
      std::uint32_t* word = kept_.data();
      for (int r = 0; r < tile.rows; ++r) {
        for (int group = 0; group < groups_; ++group) {
          const RandomBits mask = dropout.kept(tile.step, tile.first_row + r, group);
          for (const std::uint32_t bits : {mask.x, mask.y, mask.z, mask.w}) *word++ = bits;
        }
      }
    }
    kernels().gate(gate(tile), in, out);
  }

  void backward(const Tile& tile, const Flow& flow, const Sink& /*sink*/) override {
    kernels().gate_gradient(gate(tile), flow.out, flow.out_gradient);
  }

 private:
  [[nodiscard]] Index words() const { return Index{groups_} * kUnitsPerMask / 32; }

  [[nodiscard]] Gate gate(const Tile& tile) const {
    if (!dropout_ || !tile.is_training) return {rectify_, nullptr, 0, 1, tile.rows, pitch_};
    return {rectify_, kept_.data(), words(), dropout_->scale(), tile.rows, pitch_};
  }

  Index pitch_;
  int groups_;
  bool rectify_;
  std::optional<Dropout> dropout_;
  Unshared<std::uint32_t> kept_;
};

// The input is sorted into each row's candidates, unless it lies that way already. Windows of 2 or
// 4 stay together, so that the sorting only closes gaps.
class PoolStage final : public Stage {
 public:
  PoolStage(const Layer& layer, const Setting& setting, bool rectify)
      : choices_(setting.rows * pitch_of(layer.out)) {
    const int width = layer.window.size.width;
    const int window = layer.window.size.sites();
    const Index size = pitch_of(layer.out);
    const Index in_pitch = pitch_of(layer.in);
    pooling_ = {window, window == 2 || window == 4, rectify, size};
    if (pooling_.adjacent && window == width && layer.in.width % width == 0 &&
        in_pitch == width * size)
      return;
    Origins origins(window * size, kNowhere);
    const Axis axis = forward_axes(layer);
    for (int o = 0; o < layer.out.size(); ++o) {
      const int start = axis.starts[axis.results[o % layer.out.sites()]];
      for (const auto [k, staged] : axis.phases.front()) {
        origins[pooling_.adjacent ? o * window + k : k * size + o] =
            o / layer.out.sites() * axis.sites + axis.staged[start + staged];
      }
    }
    const auto count = std::ssize(origins);
    sort_ = Remap(origins, 1, {in_pitch, in_pitch}, count);
    unsort_ = Remap(inverse_of(origins, in_pitch), 1, {count, count}, in_pitch);
    candidates_ = Buffer(setting.rows * count);
  }

  void forward(const Tile& tile, const float* in, float* out) override {
    if (sorts()) sort_(tile.rows, in, candidates_.data());
    const float* candidates = sorts() ? candidates_.data() : in;
    for_runs(tile, [&](const Pooling& run, Index at) {
      kernels().pool(run, candidates + at * run.window, out + at, choices_.data() + at);
    });
  }

  void backward(const Tile& tile, const Flow& flow, const Sink& /*sink*/) override {
    float* gradient = sorts() ? candidates_.data() : flow.in_gradient;
    for_runs(tile, [&](const Pooling& run, Index at) {
      kernels().pool_gradient(run, choices_.data() + at, flow.out_gradient + at,
                              gradient + at * run.window);
    });
    if (sorts()) unsort_(tile.rows, gradient, flow.in_gradient);
  }

 private:
  [[nodiscard]] bool sorts() const { return !sort_.is_identity(); }

  // Adjacent candidates make one run of the whole tile, and others one of each row.
  template <class Visit>
  void for_runs(const Tile& tile, Visit visit) const {
    Pooling run = pooling_;
    if (run.adjacent) run.size *= tile.rows;
    for (Index at = 0; at < tile.rows * pooling_.size; at += run.size) visit(run, at);
  }

  Pooling pooling_{};  // of one row
  Buffer choices_;
  Remap sort_;
  Remap unsort_;
  Buffer candidates_;
};

class SumSitesStage final : public Stage {
 public:
  explicit SumSitesStage(const Layer& layer) : in_(layer.in), out_pitch_(pitch_of(layer.out)) {}

  void forward(const Tile& tile, const float* in, float* out) override {
    for_planes(tile,
               [&](Index plane, Index sum) { out[sum] = kernels().sum(in + plane, in_.sites()); });
  }

  void backward(const Tile& tile, const Flow& flow, const Sink& /*sink*/) override {
    for_planes(tile, [&](Index plane, Index sum) {
      std::fill_n(flow.in_gradient + plane, in_.sites(), flow.out_gradient[sum]);
    });
  }

 private:
  template <class Visit>
  void for_planes(const Tile& tile, Visit visit) const {
    for (Index r = 0; r < tile.rows; ++r) {
      for (Index c = 0; c < in_.channels; ++c) {
        visit(r * pitch_of(in_) + c * in_.sites(), r * out_pitch_ + c);
      }
    }
  }

  Shape in_;
  Index out_pitch_;
};

class SpreadStage final : public Stage {
 public:
  explicit SpreadStage(const Layer& layer) {
    const int factor = layer.window.size.width;
    Origins origins(layer.out.sites());
    for (int site = 0; site < layer.out.sites(); ++site) {
      origins[site] = site % factor * layer.in.sites() + site / factor;
    }
    const Planes planes{pitch_of(layer.out), layer.out.sites()};
    spread_ = Remap(origins, layer.out.channels, planes, planes.pitch);
    gather_ = Remap(inverse_of(origins, planes.size), layer.out.channels, planes, planes.pitch);
  }

  void forward(const Tile& tile, const float* in, float* out) override {
    spread_(tile.rows, in, out);
  }

  void backward(const Tile& tile, const Flow& flow, const Sink& /*sink*/) override {
    gather_(tile.rows, flow.out_gradient, flow.in_gradient);
  }

 private:
  Remap spread_;
  Remap gather_;
};

}  // namespace winding::cpu
