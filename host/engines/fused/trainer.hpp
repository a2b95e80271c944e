// A model that the fused kernel trains, alone or in one launch with others.
#pragma once

#include <span>

#include "host/engines/fused/model.hpp"
#include "host/engines/fused/program.hpp"

namespace winding::fused {

class FusedTrainer : public Trainer {
 public:
  FusedTrainer(GpuEngine& engine, const Job& job, const Model& model, const TrainerState& state);

  double run(std::int64_t steps) override;
  double evaluate(const Dataset& data) override;
  TrainerState state() override;

  // On `engine`'s stream. The legs' trainers are of this class, and on its device.
  static void run_together(GpuEngine& engine, std::span<Leg> legs);

 private:
  // Lays out the samples and rates of up to `steps` next steps, and counts those as done.
  Member stage(const GpuEngine& engine, std::int64_t steps);
  [[nodiscard]] bool can_share_a_launch(const FusedTrainer& other) const;

  GpuEngine& engine_;
  Job job_;
  Model model_;
  Program program_;
  Inference inference_;
  Shards shards_;
  int clusters_;
  std::int64_t launch_steps_;  // at most
  std::int64_t step_;
  DeviceBuffer<float> state_;
  DeviceBuffer<float> gradients_;
  DeviceBuffer<float> rows_;
  DeviceBuffer<std::int32_t> charges_;
  DeviceBuffer<StepScalars> scalars_;
  DeviceBuffer<double> losses_;
};

}  // namespace winding::fused
