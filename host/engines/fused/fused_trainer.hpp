// What the fused engine's two paths share: steps in stretches, for one model or many at once.
#pragma once

#include <algorithm>
#include <span>

#include "host/engines/gpu/gpu_engine.hpp"
#include "host/engines/gpu/parameter_map.hpp"

namespace winding::fused {

// Before each stretch of steps, one kernel lays out their samples and rates, with the whole GPU
// shuffling, generating and deforming. The steps then wait for none of that.
class FusedTrainer : public Trainer {
 public:
  double run(std::int64_t steps) final {
    StepRequest request{this, steps};
    run_together(engine_, {&request, 1});
    return request.loss_sum;
  }

  double evaluate(const Dataset& data) final {
    if (job_.plan.needs_charges() && !data.charges)
      throw InputError("these samples have no charges");
    const auto call = engine_.stream().enter("fused evaluation");
    return mean_loss(data);
  }

  TrainerState state() final {
    engine_.stream().enter();
    const std::vector<float> packed = state_.download();
    return {step(), map_.unpack(packed, 0), map_.unpack(packed, 1), map_.unpack(packed, 2)};
  }

  [[nodiscard]] std::int64_t launches() const final { return launches_; }

  // On `engine`'s stream. The requests' trainers are of this class, and on its device.
  static void run_together(GpuEngine& engine, std::span<StepRequest> requests) {
    const auto call = engine.stream().enter("fused steps");
    std::vector<FusedTrainer*> trainers;
    for (const StepRequest& request : requests) {
      auto* trainer = trainers.emplace_back(&dynamic_cast<FusedTrainer&>(*request.trainer));
      trainer->last_step_ = trainer->step() + request.steps;
      engine.stream().zero(trainer->losses_.data(), trainer->losses_.size());
    }
    std::vector<std::vector<FusedTrainer*>> groups;
    do {
      groups.clear();
      for (FusedTrainer* trainer : trainers) {
        if (trainer->step() >= trainer->last_step_) continue;
        trainer->stage(engine);
        auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& others) {
          return others.front()->stretch_.steps == trainer->stretch_.steps &&
                 others.front()->can_share_a_launch(*trainer);
        });
        if (group == groups.end()) group = groups.emplace(group);
        group->push_back(trainer);
      }
      for (const auto& group : groups) {
        const int kernels = group.front()->enqueue(engine, group);
        for (FusedTrainer* trainer : group) trainer->launches_ += kernels;
      }
    } while (!groups.empty());
    for (std::size_t i = 0; i < requests.size(); ++i) {
      requests[i].loss_sum = engine.sum(trainers[i]->losses_);
    }
  }

 protected:
  struct Stretch {
    std::int64_t first_step = 0;
    int steps = 0;
    int rows = 0;
  };

  // A stretch has at most `most_steps`.
  FusedTrainer(GpuEngine& engine, const Job& job, std::int64_t step, std::int64_t most_steps)
      : engine_(engine),
        job_(job),
        stretch_{step},
        scalars_(engine.stream(), steps_in_a_stretch(job, most_steps)),
        first_step_(engine.stream(), 1),
        rows_(engine.stream(), scalars_.size() * job.batches().size * job.plan.input.size()),
        charges_(engine.stream(),
                 job.plan.needs_charges() ? scalars_.size() * job.batches().size : 0) {}

  // Ends a subclass's constructor. The kernels add their losses into `loss_slots` sums.
  void load(const TrainerState& state, ParameterMap map, int loss_slots) {
    map_ = std::move(map);
    state_ = {engine_.stream(), map_.pack({state.weights, state.mean, state.square})};
    losses_ = DeviceBuffer<double>(engine_.stream(), loss_slots);
    engine_.stream().wait("opening a trainer");
  }

  [[nodiscard]] virtual double mean_loss(const Dataset& data) const = 0;
  // Both stretches have the same number of steps.
  [[nodiscard]] virtual bool can_share_a_launch(const FusedTrainer& other) const = 0;
  // Enqueues the stretches of a group that this trainer leads, and returns the number of kernels.
  virtual int enqueue(GpuEngine& engine, std::span<FusedTrainer* const> group) = 0;

  GpuEngine& engine_;
  Job job_;
  Stretch stretch_;  // the latest
  DeviceBuffer<StepScalars> scalars_;
  DeviceBuffer<std::int64_t> first_step_;
  DeviceBuffer<float> rows_;
  DeviceBuffer<std::int32_t> charges_;
  DeviceBuffer<float> state_;  // the weights and both moments
  DeviceBuffer<double> losses_;

 private:
  static std::size_t steps_in_a_stretch(const Job& job, std::int64_t most_steps) {
    constexpr std::int64_t kStagedFloats = std::int64_t{16} << 20;
    const Batches batches = job.batches();
    return std::clamp<std::int64_t>(kStagedFloats / batches.size / job.plan.input.size(), 1,
                                    std::min(batches.per_epoch(), most_steps));
  }

  void stage(const GpuEngine& engine) {
    const auto steps = std::min<std::int64_t>(last_step_ - step(), scalars_.size());
    const Batches batches = job_.batches();
    const std::int64_t first = batches.first_position(step());
    stretch_ = {step(), static_cast<int>(steps),
                static_cast<int>(std::min(steps * batches.size, batches.count - first))};
    gather_rows(engine.stream().get(), job_.source.feed(job_.seed),
                {.epoch = batches.epoch(stretch_.first_step),
                 .first = first,
                 .rows = stretch_.rows,
                 .timetable = {job_.optimizer, stretch_.first_step, stretch_.steps, scalars_.data(),
                               first_step_.data()}},
                rows_.data(), charges_.data());
    ++launches_;
  }

  [[nodiscard]] std::int64_t step() const { return stretch_.first_step + stretch_.steps; }

  ParameterMap map_;
  std::int64_t last_step_ = 0;  // at which the present call stops
  std::int64_t launches_ = 0;
};

}  // namespace winding::fused
