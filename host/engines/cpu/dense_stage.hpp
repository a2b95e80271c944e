// A dense layer, stored with a row for each unit of one side so that dead units can be skipped.
#pragma once

#include "host/engines/cpu/stage.hpp"

namespace winding::cpu {

// Skipping costs a load for each multiply-add. It gains on rows of this many floats…
inline constexpr int kShortestSparseRow = 48;
// …while at most this share of the units is alive.
inline constexpr double kMostAlive = 0.4;
// It also costs a mispredicted branch for each unit, worth about this many multiply-adds.
inline constexpr Index kLeastWorkPerUnit = 1200;

// Which side of a dense layer has units that ReLU or dropout often leaves at zero.
struct Sparsity {
  bool inputs = false;
  bool outputs = false;
};

class DenseStage final : public Stage {
 public:
  DenseStage(const Layer& layer, const Setting& setting, Sparsity sparsity)
      : inputs_(layer.in.size()), outputs_(layer.out.size()), offset_(setting.offset) {
    const bool skips_inputs = sparsity.inputs && outputs_ >= kShortestSparseRow;
    const bool skips_outputs = sparsity.outputs && inputs_ >= kShortestSparseRow;
    is_sparse_ = skips_inputs || skips_outputs;
    by_input_ = is_sparse_ ? skips_inputs : outputs_ >= lesser<Index>(inputs_, kShortestSparseRow);
    units_ = by_input_ ? inputs_ : outputs_;
    unit_pitch_ = pitch_of(by_input_ ? layer.in : layer.out);
    row_pitch_ = pitch_of(by_input_ ? layer.out : layer.in);
    bias_offset_ = offset_ + round_up(units_, 4) * row_pitch_;
    by_row_ = Bits(setting.rows * ceil_div<Index>(unit_pitch_, 64));
    by_unit_ = Bits(unit_pitch_);
  }

  [[nodiscard]] Index parameter_count() const override {
    return bias_offset_ + out_pitch() - offset_;
  }

  void locate(std::vector<Index>& places) const override {
    for (Index o = 0; o < outputs_; ++o) {
      for (Index i = 0; i < inputs_; ++i) {
        places.push_back(offset_ + (by_input_ ? i * row_pitch_ + o : o * row_pitch_ + i));
      }
    }
    for (Index o = 0; o < outputs_; ++o) places.push_back(bias_offset_ + o);
  }

  void forward(const Tile& tile, const float* in, float* out) override {
    const float* bias = tile.parameters + bias_offset_;
    if (by_input_) {
      find_alive(tile, in);
      from_units(tile, in, bias, out);
    } else {
      to_units(tile, in, bias, out);
    }
  }

  void backward(const Tile& tile, const Flow& flow, const Sink& sink) override {
    if (!by_input_) find_alive(tile, flow.out_gradient);
    Combination gradient{
        by_input_ ? flow.in : flow.out_gradient, 1,         unit_pitch_, units_, tile.rows,
        by_input_ ? flow.out_gradient : flow.in, row_pitch_};
    if (skips_ && (by_input_ || tile.rows * row_pitch_ >= kLeastWorkPerUnit))
      gradient.alive = by_unit_.data();
    if (by_input_ && skips_) {
      // Dead inputs keep a stale gradient, which their ReLU discards.
      gradient.partners = tile.parameters + offset_;
      gradient.products = flow.in_gradient;
    } else if (flow.in_gradient != nullptr && by_input_) {
      to_units(tile, flow.out_gradient, nullptr, flow.in_gradient);
    } else if (flow.in_gradient != nullptr) {
      from_units(tile, flow.out_gradient, nullptr, flow.in_gradient);
    }
    kernels().combine(gradient, sink, offset_);
    const float one = 1;
    kernels().combine({&one, 0, 0, 1, tile.rows, flow.out_gradient, out_pitch()}, sink,
                      bias_offset_);
  }

 private:
  using Bits = Unshared<std::uint64_t>;

  [[nodiscard]] Index out_pitch() const { return by_input_ ? row_pitch_ : unit_pitch_; }

  void find_alive(const Tile& tile, const float* units) {
    skips_ = is_sparse_ && kernels().mark_alive(units, tile.rows, units_, by_row_.data(),
                                                by_unit_.data()) <= kMostAlive * tile.rows * units_;
  }

  void from_units(const Tile& tile, const float* units, const float* bias, float* rows) const {
    kernels().combine({units, unit_pitch_, 1, tile.rows, units_, tile.parameters + offset_,
                       row_pitch_, bias, skips_ ? by_row_.data() : nullptr},
                      {.partials = rows}, 0);
  }

  void to_units(const Tile& tile, const float* rows, const float* bias, float* units) const {
    kernels().products(
        {rows, tile.parameters + offset_, row_pitch_, tile.rows, units_, units, unit_pitch_, bias});
  }

  int inputs_;
  int outputs_;
  Index offset_;
  bool is_sparse_;
  bool by_input_;  // the weights are (inputs, outputs), not (outputs, inputs)
  int units_;      // rows of the weights
  Index unit_pitch_;
  Index row_pitch_;
  Index bias_offset_;
  bool skips_ = false;  // in this tile
  Bits by_row_;
  Bits by_unit_;
};

}  // namespace winding::cpu
