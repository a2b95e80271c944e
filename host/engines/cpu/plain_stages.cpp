// The stages that have no weights.
#include <algorithm>
#include <vector>

#include "host/engines/cpu/remap.hpp"
#include "host/engines/cpu/stage.hpp"

namespace winding::cpu {
namespace {

class GateStage final : public Stage {
 public:
  GateStage(Shape shape, const Setting& setting, bool rectify, std::optional<Dropout> dropout)
      : pitch_(pitch_of(shape)),
        groups_(ceil_div(shape.size(), kUnitsPerMask)),
        rectify_(rectify),
        dropout_(dropout) {
    if (dropout_) kept_.resize(setting.rows * words());
  }

  void forward(const Tile& tile, const float* in, float* out) override {
    if (dropout_ && tile.is_training) {
      const Dropout dropout = *dropout_;
      auto word = kept_.begin();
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
  std::vector<std::uint32_t> kept_;
};

// Windows of 2 or 4 that tile the sample are read where they lie. Others are first sorted into
// candidates, (window, outputs).
class PoolStage final : public Stage {
 public:
  PoolStage(const Layer& layer, const Setting& setting, bool rectify)
      : in_pitch_(pitch_of(layer.in)), choices_(setting.rows * pitch_of(layer.out)) {
    const auto [height, width] = layer.window.size;
    const Index size = pitch_of(layer.out);
    const bool adjacent = height == 1 && (width == 2 || width == 4) &&
                          layer.in.width % width == 0 && in_pitch_ == width * size;
    pooling_ = {height * width, adjacent, rectify, size};
    if (adjacent) return;
    Origins origins(pooling_.window * size, kNowhere);
    for (int k = 0; k < pooling_.window; ++k) {
      for (int o = 0; o < layer.out.size(); ++o) {
        const int y = o % layer.out.sites() / layer.out.width * height + k / width;
        const int x = o % layer.out.width * width + k % width;
        origins[k * size + o] = o / layer.out.sites() * layer.in.sites() + y * layer.in.width + x;
      }
    }
    const auto count = std::ssize(origins);
    sort_ = Remap(origins, 1, {in_pitch_, in_pitch_}, count);
    unsort_ = Remap(inverse_of(origins, in_pitch_), 1, {count, count}, in_pitch_);
    candidates_ = Buffer(setting.rows * count);
  }

  void forward(const Tile& tile, const float* in, float* out) override {
    if (pooling_.adjacent) return kernels().pool(whole(tile), in, out, choices_.data());
    sort_(tile.rows, in, candidates_.data());
    for (Index at = 0; at < tile.rows * pooling_.size; at += pooling_.size) {
      kernels().pool(pooling_, candidates_.data() + at * pooling_.window, out + at,
                     choices_.data() + at);
    }
  }

  void backward(const Tile& tile, const Flow& flow, const Sink& /*sink*/) override {
    if (pooling_.adjacent) {
      return kernels().pool_gradient(whole(tile), choices_.data(), flow.out_gradient,
                                     flow.in_gradient);
    }
    for (Index at = 0; at < tile.rows * pooling_.size; at += pooling_.size) {
      kernels().pool_gradient(pooling_, choices_.data() + at, flow.out_gradient + at,
                              candidates_.data() + at * pooling_.window);
    }
    unsort_(tile.rows, candidates_.data(), flow.in_gradient);
  }

 private:
  [[nodiscard]] Pooling whole(const Tile& tile) const {
    return {pooling_.window, true, pooling_.rectify, tile.rows * pooling_.size};
  }

  Index in_pitch_;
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

}  // namespace

std::unique_ptr<Stage> gate_stage(Shape shape, const Setting& setting, bool rectify,
                                  std::optional<Dropout> dropout) {
  return std::make_unique<GateStage>(shape, setting, rectify, dropout);
}

std::unique_ptr<Stage> pool_stage(const Layer& layer, const Setting& setting, bool rectify) {
  return std::make_unique<PoolStage>(layer, setting, rectify);
}

std::unique_ptr<Stage> sum_sites_stage(const Layer& layer) {
  return std::make_unique<SumSitesStage>(layer);
}

std::unique_ptr<Stage> spread_stage(const Layer& layer) {
  return std::make_unique<SpreadStage>(layer);
}

}  // namespace winding::cpu
