// A plan as stages, with one thread's buffers for a tile of rows, and the ways to run it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "host/engines/cpu/stage.hpp"
#include "host/nn/engine.hpp"
#include "kernels/math/losses.hpp"

namespace winding::cpu {

// The most rows in a tile. It depends on the plan alone, as the order of every sum must.
int tile_rows(const Plan& plan);

// Aligned, so that threads with neighbouring networks write to no common cache line.
class alignas(kUnsharedBytes) Network {
 public:
  // `seed` is that of the dropout masks.
  Network(const Plan& plan, bool is_trained, std::uint64_t seed = 0);

  // The engine orders and pads the parameters to suit its kernels.
  [[nodiscard]] Index parameter_count() const { return parameter_count_; }
  [[nodiscard]] Buffer to_engine_order(std::span<const float> parameters) const;
  [[nodiscard]] std::vector<float> to_plan_order(const float* parameters) const;

  [[nodiscard]] float* input(int row) const { return values_.front().data() + row * in_pitch_; }
  [[nodiscard]] const float* output(int row) const {
    return values_.back().data() + row * out_pitch_;
  }
  void set_charge(int row, std::int32_t charge) { charges_[row] = charge; }

  // Names a sample of the next tile. It is fetched into the cache, a few between every two stages.
  void expect(const float* sample) {
    __builtin_prefetch(sample, 0, 3);
    if (expected_count_ < expected_.size()) expected_[expected_count_++] = sample;
  }

  void forward(const Tile& tile);
  // Returns the sum of the rows' losses, and keeps the gradient of their mean over `batch` rows.
  // The outputs are lost. Loss::mirrored_pair needs the totals of the whole batch first.
  double loss(int rows, int batch, const PairTotals& pairs = {});
  [[nodiscard]] PairTotals pair_totals(int rows) const;
  void backward(const Tile& tile, const Sink& sink);

 private:
  [[nodiscard]] std::vector<Index> locations() const;
  void prefetch(std::size_t stages_left);

  Plan plan_;
  Index in_pitch_;
  Index out_pitch_;
  Index parameter_count_ = 0;
  std::vector<std::unique_ptr<Stage>> stages_;
  std::size_t first_trained_ = 0;  // no gradient is needed before this stage
  std::vector<Buffer> values_;     // before each stage, and after the last
  std::vector<Buffer> gradients_;  // of those values
  std::array<std::int32_t, kMostRows> charges_{};
  std::array<const float*, kMostRows> expected_{};
  std::size_t expected_count_ = 0;
};

// Takes a thread for each network. `parameters` are in the engine's order.
double mean_loss(const Plan& plan, std::span<Network> networks, const float* parameters,
                 const Dataset& data);
// Writes (data.count, plan.output()). `weights` are in the plan's order.
void apply_plan(const Plan& plan, std::span<const float> weights, const Dataset& data, int threads,
                float* outputs);
std::unique_ptr<Trainer> make_trainer(const Job& job, const TrainerState& state, int threads);

}  // namespace winding::cpu
