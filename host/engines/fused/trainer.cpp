#include "host/engines/fused/trainer.hpp"

#include <algorithm>
#include <utility>

#include "host/core/errors.hpp"
#include "host/core/profile_range.hpp"

namespace winding::fused {
namespace {

// A launch reads its samples in order from a buffer, which one kernel fills just before, with the
// whole GPU shuffling, generating and deforming. The steps then wait for none of that.
std::int64_t steps_in_a_launch(const Job& job) {
  constexpr std::int64_t kStagedFloats = std::int64_t{16} << 20;
  const Batches batches = job.batches();
  return std::clamp<std::int64_t>(kStagedFloats / batches.size / job.plan.input.size(), 1,
                                  batches.per_epoch());
}

}  // namespace

FusedTrainer::FusedTrainer(GpuEngine& engine, const Job& job, const Model& model,
                           const TrainerState& state)
    : engine_(engine),
      job_(job),
      model_(model),
      program_(training_program(engine, model.dims, job.batches().size)),
      inference_(
          engine,
          program_.kernel.form.cluster == kLargestCluster ? Task::narrow_decode : Task::wide_decode,
          model.dims, model.lowest_charge),
      shards_(program_.layout, program_.kernel.form.cluster),
      clusters_(program_.clusters_for(job.batches().size)),
      launch_steps_(steps_in_a_launch(job)),
      step_(state.step) {
  Stream& stream = engine.stream();
  model_.dropout.seed = job.seed;
  std::vector<float> packed;
  for (const auto* array : {&state.weights, &state.mean, &state.square}) {
    shards_.pack(*array, packed);
  }
  const std::size_t rows = launch_steps_ * job.batches().size;
  const bool together = program_.kernel.form.role == Role::train_together;
  state_ = {stream, packed};
  gradients_ = {stream, together ? clusters_ * shards_.size() : 0};
  rows_ = {stream, rows * job.plan.input.size()};
  charges_ = {stream, model.dims.softmax ? rows : 0};
  scalars_ = {stream, static_cast<std::size_t>(launch_steps_)};
  losses_ = {stream, static_cast<std::size_t>(program_.loss_slots(clusters_))};
  stream.wait("opening a trainer");
}

double FusedTrainer::run(std::int64_t steps) {
  Leg leg{this, steps};
  run_together(engine_, {&leg, 1});
  return leg.loss_sum;
}

double FusedTrainer::evaluate(const Dataset& data) {
  if (model_.dims.softmax && !data.charges) throw InputError("these samples have no charges");
  const ProfileRange range("fused evaluation");
  engine_.stream().enter();
  return inference_.loss_sum(state_.data(), data) / static_cast<double>(data.count);
}

TrainerState FusedTrainer::state() {
  engine_.stream().enter();
  const std::vector<float> packed = state_.download();
  const auto array = [&](std::size_t index) {
    return shards_.unpack(std::span(packed).subspan(index * shards_.size()));
  };
  return {step_, array(0), array(1), array(2)};
}

Member FusedTrainer::stage(const GpuEngine& engine, std::int64_t steps) {
  steps = std::min(steps, launch_steps_);
  const Batches batches = job_.batches();
  const std::int64_t first = batches.first_position(step_);
  const std::int64_t rows = std::min(steps * batches.size, batches.count - first);
  engine.gather(job_.source.feed(job_.seed), {batches.epoch(step_), first, rows}, rows_.data(),
                charges_.data());
  engine.fill_scalars(job_.optimizer, step_, steps, scalars_.data());
  return {.inputs = rows_.data(),
          .targets = rows_.data(),
          .charges = charges_.data(),
          .state = state_.data(),
          .gradients = gradients_.data(),
          .losses = losses_.data(),
          .scalars = scalars_.data(),
          .first_step = std::exchange(step_, step_ + steps),
          .dropout = model_.dropout,
          .rows = static_cast<int>(rows),
          .batch = batches.size,
          .lowest_charge = model_.lowest_charge,
          .method = job_.optimizer.method};
}

bool FusedTrainer::can_share_a_launch(const FusedTrainer& other) const {
  return program_.kernel == other.program_.kernel && model_.dims == other.model_.dims &&
         clusters_ == other.clusters_;
}

void FusedTrainer::run_together(GpuEngine& engine, std::span<Leg> legs) {
  struct Group {
    const FusedTrainer* first;
    std::int64_t steps;
    std::vector<Member> members;
  };
  const ProfileRange range("fused steps");
  engine.stream().enter();
  const auto trainer_of = [](const Leg& leg) { return &dynamic_cast<FusedTrainer&>(*leg.trainer); };
  std::vector<std::pair<FusedTrainer*, std::int64_t>> ends;  // the step at which each stops
  for (const Leg& leg : legs) {
    FusedTrainer* trainer = trainer_of(leg);
    ends.emplace_back(trainer, trainer->step_ + leg.steps);
    check(cudaMemsetAsync(trainer->losses_.data(), 0, trainer->losses_.size() * sizeof(double),
                          engine.stream().get()),
          "clearing the losses");
  }
  std::vector<Group> groups;
  do {
    groups.clear();
    for (const auto& end : ends) {
      FusedTrainer* trainer = end.first;
      if (trainer->step_ >= end.second) continue;
      const Member member = trainer->stage(engine, end.second - trainer->step_);
      const std::int64_t steps = trainer->step_ - member.first_step;
      auto group = std::find_if(groups.begin(), groups.end(), [&](const Group& other) {
        return other.steps == steps && other.first->can_share_a_launch(*trainer);
      });
      if (group == groups.end()) group = groups.insert(group, {trainer, steps});
      group->members.push_back(member);
    }
    for (const Group& group : groups) {
      group.first->program_.enqueue(engine, group.first->clusters_, group.members);
    }
  } while (!groups.empty());
  for (Leg& leg : legs) {
    const DeviceBuffer<double>& losses = trainer_of(leg)->losses_;
    leg.loss_sum = engine.sum(losses.data(), static_cast<int>(losses.size()));
  }
}

}  // namespace winding::fused
