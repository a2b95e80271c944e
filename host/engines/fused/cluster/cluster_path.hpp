// The paper's networks in one persistent kernel, on GPUs with thread-block clusters.
#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include "host/engines/fused/cluster/model.hpp"
#include "host/engines/fused/fused_trainer.hpp"
#include "kernels/fused/cluster/fused.hpp"
#include "winding/errors.hpp"

namespace winding::fused::cluster {

// A kernel fitted to a model and a device.
struct Program {
  Program(Task task, const Dims& dims)
      : kernel(kernel_for(task, dims)),
        layout(layout_of(dims, kernel.form)),
        capacity(fused::capacity(kernel, layout)) {
    if (capacity < 1) throw RunError("this GPU cannot hold one cluster of the fused kernel");
  }

  // The fewest clusters that take `rows` in as few rounds of tiles as the device allows.
  [[nodiscard]] int clusters_for(int rows) const {
    const int tiles = ceil_div(rows, kernel.form.rows);
    return ceil_div(tiles, ceil_div(tiles, capacity));
  }

  [[nodiscard]] int loss_slots(int clusters) const {
    return clusters * kernel.form.cluster * kernel.form.dense_threads / 32;
  }

  [[nodiscard]] ParameterMap shards() const { return shards_of(layout, kernel.form.cluster); }

  void enqueue(const GpuEngine& engine, int clusters, std::span<const Member> members) const {
    const auto at_once = static_cast<std::size_t>(std::min(capacity / clusters, kMostMembers));
    while (!members.empty()) {
      // Equal launches are faster than full ones and a remainder: they share fewer multiprocessors.
      const std::size_t count = ceil_div(members.size(), ceil_div(members.size(), at_once));
      Launch work{layout, clusters, static_cast<int>(count)};
      std::copy_n(members.begin(), count, work.members.begin());
      fused::enqueue(engine.stream().get(), kernel, work);
      members = members.subspan(count);
    }
  }

  Kernel kernel;
  Layout layout;
  int capacity;  // clusters that the device holds at once
};

// Whether a block has enough shared memory.
inline bool fits(const GpuEngine& engine, Task task, const Dims& dims) {
  const auto chunks = static_cast<std::size_t>(layout_of(dims, kernel_for(task, dims).form).total);
  return chunks * kChunkBytes <= engine.properties().sharedMemPerBlockOptin;
}

// It depends on the model, the batch and the device alone, and so do the weights' bits.
inline Program training_program(const GpuEngine& engine, const Dims& dims, int batch) {
  if (dims.hidden == 0) throw RunError("the fused engine cannot train an encoder alone");
  const Program narrow(Task::narrow_tiles, dims);
  const int tiles = ceil_div(batch, narrow.kernel.form.rows);
  if (tiles == 1 && fits(engine, Task::one_tile, dims)) return {Task::one_tile, dims};
  // Up to two rounds of narrow tiles take less time than one of wide tiles.
  constexpr int kMostNarrowTiles = 60;  // so that the start-up check's batch reaches the wide form
  if (tiles > std::min(2 * narrow.capacity, kMostNarrowTiles) &&
      fits(engine, Task::wide_tiles, dims))
    return {Task::wide_tiles, dims};
  return narrow;
}

// The encoder, the dense layers, or both.
inline std::vector<Program> forward_programs(Task decode, const Dims& dims) {
  std::vector<Program> programs;
  if (dims.has_encoder()) programs.emplace_back(Task::encode, dims);
  if (dims.hidden > 0) programs.emplace_back(decode, dims);
  return programs;
}

// The forward pass over a dataset, in pieces of bounded size. The weights are in the last program's
// shards, and the first shard's filters also serve the encoder.
inline void enqueue_forward(const GpuEngine& engine, std::span<const Program> programs,
                            Member member, const Dataset& data) {
  constexpr std::int64_t kMostRows = 1 << 16;
  const Dims& dims = programs.back().layout.dims;
  const DeviceBuffer<float> features(
      engine.stream(), programs.size() > 1 ? std::min(data.count, kMostRows) * dims.features : 0);
  float* const outputs = member.outputs;
  const int output_size = dims.hidden > 0 ? dims.outputs : dims.features;
  for (std::int64_t first = 0; first < data.count; first += kMostRows) {
    const Dataset piece = data.slice(first, std::min(kMostRows, data.count - first));
    member.inputs = member.targets = piece.values.get();
    member.charges = piece.charges.get();
    member.rows = member.batch = static_cast<int>(piece.count);
    for (const Program& program : programs) {
      member.outputs = &program != &programs.back() ? features.data()
                       : outputs != nullptr         ? outputs + first * output_size
                                                    : nullptr;
      program.enqueue(engine, program.clusters_for(member.rows), {&member, 1});
      member.inputs = features.data();
    }
  }
}

// A stretch of steps is one launch.
class ClusterTrainer final : public FusedTrainer {
 public:
  ClusterTrainer(GpuEngine& engine, const Job& job, const TrainerState& state)
      : FusedTrainer(engine, job, state.step, std::numeric_limits<int>::max()),
        model_(model_of(job.plan).value()),
        program_(training_program(engine, model_.dims, job.batches().size)),
        clusters_(program_.clusters_for(job.batches().size)) {
    const Form& form = program_.kernel.form;
    model_.dropout.seed = job.seed;
    forward_ = forward_programs(
        form.cluster == kLargestCluster ? Task::narrow_decode : Task::wide_decode, model_.dims);
    ParameterMap shards = program_.shards();
    const bool together = form.role == Role::train_together;
    gradients_ = {engine.stream(), together ? clusters_ * shards.blank.size() : 0};
    load(state, std::move(shards), program_.loss_slots(clusters_));
  }

 private:
  [[nodiscard]] double mean_loss(const Dataset& data) const override {
    DeviceBuffer<double> losses(engine_.stream(),
                                forward_.back().loss_slots(forward_.back().capacity));
    losses.zero();
    enqueue_forward(
        engine_, forward_,
        {.state = state_.data(), .losses = losses.data(), .lowest_charge = job_.plan.lowest_charge},
        data);
    return engine_.sum(losses) / static_cast<double>(data.count);
  }

  [[nodiscard]] bool can_share_a_launch(const FusedTrainer& trainer) const override {
    const auto* other = dynamic_cast<const ClusterTrainer*>(&trainer);
    return other != nullptr && program_.kernel == other->program_.kernel &&
           model_.dims == other->model_.dims && clusters_ == other->clusters_;
  }

  int enqueue(GpuEngine& engine, std::span<FusedTrainer* const> group) override {
    std::vector<Member> members;
    for (FusedTrainer* trainer : group) {
      members.push_back(static_cast<ClusterTrainer*>(trainer)->member());
    }
    program_.enqueue(engine, clusters_, members);
    return 1;
  }

  [[nodiscard]] Member member() const {
    return {.inputs = rows_.data(),
            .targets = rows_.data(),
            .charges = charges_.data(),
            .state = state_.data(),
            .gradients = gradients_.data(),
            .losses = losses_.data(),
            .scalars = scalars_.data(),
            .first_step = stretch_.first_step,
            .dropout = model_.dropout,
            .rows = stretch_.rows,
            .batch = job_.batches().size,
            .lowest_charge = job_.plan.lowest_charge,
            .method = job_.optimizer.method};
  }

  Model model_;
  Program program_;
  std::vector<Program> forward_;
  int clusters_;
  DeviceBuffer<float> gradients_;
};

// Whether the GPU has clusters, and the plan has the paper's layers and fits their shared memory.
inline bool serves(const GpuEngine& engine, const Plan& plan) {
  const std::optional<Model> model = model_of(plan);
  if (engine.properties().major < 9 || !model) return false;
  const auto limit = static_cast<std::int64_t>(engine.properties().sharedMemPerBlockOptin);
  // The first two bounds keep a layout's offsets within an int.
  return plan.parameter_count() * sizeof(float) <=
             kLargestCluster * static_cast<std::size_t>(limit) &&
         std::all_of(plan.layers.begin(), plan.layers.end(),
                     [&](const Layer& layer) { return layer.in.size() <= limit; }) &&
         fits(engine, Task::narrow_tiles, model->dims) && fits(engine, Task::encode, model->dims) &&
         fits(engine, Task::narrow_decode, model->dims);
}

// As Engine's, for a plan that it serves.
inline Dataset apply(GpuEngine& engine, const Plan& plan, std::span<const float> weights,
                     const Dataset& data) {
  const Dims dims = model_of(plan).value().dims;
  const Task decode =
      fits(engine, Task::wide_decode, dims) ? Task::wide_decode : Task::narrow_decode;
  const std::vector<Program> programs = forward_programs(decode, dims);
  const DeviceBuffer<float> shards(engine.stream(), programs.back().shards().pack({weights}));
  DeviceBuffer<float> outputs(engine.stream(), data.count * plan.output().size());
  enqueue_forward(
      engine, programs,
      {.outputs = outputs.data(), .state = shards.data(), .lowest_charge = plan.lowest_charge},
      data);
  engine.stream().wait("applying a model");
  return {plan.output(), data.count, std::move(outputs).share(), data.charges};
}

}  // namespace winding::fused::cluster
