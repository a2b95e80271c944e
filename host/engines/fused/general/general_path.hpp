// Any plan on any GPU, in a few kernels a step.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/engines/fused/fused_trainer.hpp"
#include "host/engines/fused/general/schedule.hpp"
#include "host/engines/gpu/graph.hpp"
#include "kernels/math/losses.hpp"
#include "winding/errors.hpp"

namespace winding::fused::general {

inline float4* as_chunks(const DeviceBuffer<float>& floats) {
  return reinterpret_cast<float4*>(floats.data());
}

// Leaves room for the zeros, which are fewer than a layer's weights by a factor of 32.
inline constexpr std::int64_t kMostRowChunks = kMostArenaChunks - kMostWeightChunks / 32;

// It refuses only plans whose offsets would overflow.
inline std::optional<std::string> refusal_of(const Lowered& lowered) {
  const auto gigabytes = [](std::int64_t chunks) {
    return static_cast<double>(chunks * sizeof(float4)) / 1e9;
  };
  const auto too_large = [&](const char* what, std::int64_t chunks, std::int64_t most) {
    return fmt::format(
        "{} take {:.1f} GB, and the fused engine allows {:.1f}; the cpu engine has no such limit",
        what, gigabytes(chunks), gigabytes(most));
  };
  if (const std::int64_t chunks = row_chunks(lowered); chunks > kMostRowChunks) {
    return too_large("one sample's layers", chunks, kMostRowChunks);
  }
  const std::int64_t chunks = std::max(lowered.parameters.chunks(), lowered.table_chunks);
  if (chunks < kMostWeightChunks) return std::nullopt;
  return too_large("the model's weights or windows", chunks, kMostWeightChunks);
}

// A schedule, with its operations on the device.
class Program {
 public:
  // For `samples` at a time or, with 0, for as many as a bounded memory holds. Outputs then have
  // the same bits however many samples there are.
  Program(GpuEngine& engine, const Plan& plan, Goal goal, int samples = 0) : samples_(samples) {
    constexpr std::int64_t kPassChunks = 1 << 24;
    constexpr std::int64_t kPassSamples = 1 << 14;
    const Lowered lowered = lower(plan, goal);
    if (const auto reason = refusal_of(lowered)) throw InputError(*reason);
    parameters_ = lowered.parameters;
    if (samples == 0) {
      samples_ = static_cast<int>(std::clamp<std::int64_t>(
          kPassChunks / row_chunks(lowered) / lowered.views, 1, kPassSamples));
    }
    schedule_ = schedule(lowered, samples_ * lowered.views, engine);
    Stream& stream = engine.stream();
    const std::size_t ops = schedule_.ops.size();
    ops_ = {stream, ops + ceil_div<std::size_t>(lowered.table_chunks, kOpChunks)};
    ops_.upload(schedule_.ops);
    for (const auto& [stencil, offset] : lowered.tables) {
      tabulate(stream.get(), stencil, reinterpret_cast<int*>(ops_.data() + ops) + offset);
    }
    launch_ = {.table_chunks = static_cast<int>(lowered.table_chunks),
               .weight_chunks = static_cast<int>(parameters_.chunks()),
               .shared = schedule_.shared,
               .global = schedule_.global,
               .tile_rows = schedule_.tile_rows,
               .views = lowered.views,
               .sample_floats = plan.input.size()};
  }

  [[nodiscard]] const Parameters& parameters() const { return parameters_; }
  [[nodiscard]] int kernels() const { return static_cast<int>(schedule_.phases.size()); }
  [[nodiscard]] int loss_slots() const { return schedule_.row_blocks * kThreads; }
  [[nodiscard]] std::int64_t part_chunks() const { return schedule_.part_chunks; }

  [[nodiscard]] DeviceBuffer<float4> make_arena(Stream& stream, std::int64_t samples) const {
    const auto rows = static_cast<int>(std::min<std::int64_t>(samples, samples_)) * launch_.views;
    DeviceBuffer<float4> arena(stream, schedule_.global.size(rows));
    stream.zero(arena.data(), schedule_.global.zeros);
    return arena;
  }

  // One step of each member, which is number `step` of their stretches.
  void enqueue(const Stream& stream, std::span<const Member> members, int step, int samples,
               const int4* mirrors) const {
    Launch launch = launch_;
    launch.mirrors = mirrors;
    launch.step = step;
    launch.first_sample = step * samples_;
    launch.samples = samples;
    for (; !members.empty(); members = members.subspan(launch.member_count)) {
      launch.member_count = std::min(static_cast<int>(members.size()), kMostMembers);
      std::copy_n(members.begin(), launch.member_count, launch.members.begin());
      for (const Phase& phase : schedule_.phases) {
        launch.ops = ops_.data() + phase.first_op;
        launch.op_count = phase.op_count;
        launch.ops_before_tables = static_cast<int>(schedule_.ops.size()) - phase.first_op;
        // Blocks with no rows are needed only to write their parts of a gradient.
        const bool may_shrink = phase.goes_by_rows() && schedule_.part_chunks == 0;
        launch.blocks =
            may_shrink ? std::min(phase.blocks, ceil_div(samples * launch.views, launch.tile_rows))
                       : phase.blocks;
        general::enqueue(stream.get(), phase.kernel, launch);
      }
    }
  }

  // Enqueues a pass over the data, of which each sample has `outputs` floats of member.outputs.
  void enqueue(Stream& stream, Member member, const Dataset& data, int outputs) const {
    const DeviceBuffer<float4> arena = make_arena(stream, data.count);
    member.arena = arena.data();
    for (std::int64_t first = 0; first < data.count; first += samples_) {
      const Dataset piece = data.slice(first, std::min<std::int64_t>(samples_, data.count - first));
      member.inputs = piece.values.get();
      member.charges = piece.charges.get();
      enqueue(stream, {&member, 1}, 0, static_cast<int>(piece.count), nullptr);
      member.outputs += piece.count * outputs;
    }
  }

 private:
  Parameters parameters_;
  int samples_;
  KernelSchedule schedule_;
  DeviceBuffer<Op> ops_;  // and then the tables
  Launch launch_;         // what all its launches share
};

// A stretch of steps is one graph.
class GeneralTrainer final : public FusedTrainer {
 public:
  static constexpr int kStepsInAGraph = 64;
  static constexpr std::size_t kGraphsKept = 16;

  GeneralTrainer(GpuEngine& engine, const Job& job, const TrainerState& state)
      : FusedTrainer(engine, job, state.step, kStepsInAGraph),
        training_(engine, job.plan, Goal::step, job.batches().size),
        evaluation_(engine, job.plan, Goal::loss),
        mirrors_(engine.stream(), training_.parameters().mirrors()),
        arena_(training_.make_arena(engine.stream(), job.batches().size)),
        parts_(engine.stream(), training_.part_chunks()),
        pairs_(engine.stream(), has_pairs() ? 2 * job.batches().size : 0) {
    load(state, training_.parameters().map(), training_.loss_slots());
  }

 private:
  // All that a graph freezes.
  struct Capture {
    std::vector<Member> members;
    cudaStream_t stream;
    int rows;
    bool operator==(const Capture&) const = default;
  };

  [[nodiscard]] double mean_loss(const Dataset& data) const override {
    Stream& stream = engine_.stream();
    const int outputs = has_pairs() ? 2 : 0;
    const DeviceBuffer<float> pairs(stream, outputs * data.count);
    DeviceBuffer<double> losses(stream, evaluation_.loss_slots());
    losses.zero();
    evaluation_.enqueue(stream,
                        {.outputs = pairs.data(),
                         .weights = as_chunks(state_),
                         .losses = losses.data(),
                         .lowest_charge = job_.plan.lowest_charge},
                        data, outputs);
    if (!has_pairs()) return engine_.sum(losses) / static_cast<double>(data.count);
    PairTotals totals;
    const std::vector<float> z = pairs.download();
    for (std::size_t i = 0; i < z.size(); i += 2) totals.add(Pair{z[i], z[i + 1]});
    return totals.mean_loss();
  }

  [[nodiscard]] bool has_pairs() const { return job_.plan.loss == Loss::mirrored_pair; }

  [[nodiscard]] bool can_share_a_launch(const FusedTrainer& trainer) const override {
    const auto* other = dynamic_cast<const GeneralTrainer*>(&trainer);
    return other != nullptr && job_.plan == other->job_.plan &&
           engine_.variant() == other->engine_.variant() &&
           job_.batches().size == other->job_.batches().size &&
           stretch_.rows == other->stretch_.rows;
  }

  int enqueue(GpuEngine& engine, std::span<FusedTrainer* const> group) override {
    std::vector<Member> members;
    for (FusedTrainer* trainer : group) {
      members.push_back(static_cast<GeneralTrainer*>(trainer)->member());
    }
    Stream& stream = engine.stream();
    const auto take_steps = [&] {
      const int batch = job_.batches().size;
      for (int i = 0; i < stretch_.steps; ++i) {
        training_.enqueue(stream, members, i, std::min(batch, stretch_.rows - i * batch),
                          mirrors_.data());
      }
    };
    if (engine_.variant() != kNoGraph) {
      const Capture wanted{members, stream.get(), stretch_.rows};
      auto graph = std::find_if(graphs_.begin(), graphs_.end(),
                                [&](const auto& kept) { return kept.first == wanted; });
      if (graph == graphs_.end()) {
        if (graphs_.size() == kGraphsKept) graphs_.erase(graphs_.begin());
        graph = graphs_.emplace(graphs_.end(), wanted, Graph(stream, take_steps));
      }
      graph->second.launch();
    } else {
      take_steps();
    }
    return stretch_.steps * training_.kernels();
  }

  [[nodiscard]] Member member() const {
    return {.inputs = rows_.data(),
            .charges = charges_.data(),
            .outputs = pairs_.data(),
            .arena = arena_.data(),
            .weights = as_chunks(state_),
            .parts = parts_.data(),
            .losses = losses_.data(),
            .scalars = scalars_.data(),
            .first_step = first_step_.data(),
            .seed = job_.seed,
            .method = job_.optimizer.method,
            .lowest_charge = job_.plan.lowest_charge};
  }

  Program training_;
  Program evaluation_;
  DeviceBuffer<int4> mirrors_;
  DeviceBuffer<float4> arena_;
  DeviceBuffer<float4> parts_;
  DeviceBuffer<float> pairs_;  // (batch, 2): both views' z

  std::vector<std::pair<Capture, Graph>> graphs_;  // the newest last
};

}  // namespace winding::fused::general
