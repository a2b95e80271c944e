// What every engine offers. The calls are coarse, so an engine may fuse all that lies within one.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/nn/plan.hpp"
#include "kernels/fields/feed.hpp"
#include "kernels/math/batches.hpp"
#include "kernels/math/optimizer.hpp"

namespace winding {

// Samples in the host's memory.
struct Samples {
  Shape shape;
  std::vector<float> values;          // (count, shape)
  std::vector<std::int32_t> charges;  // (count), or empty

  [[nodiscard]] std::int64_t count() const {
    return static_cast<std::int64_t>(values.size()) / shape.size();
  }
};

// Samples in an engine's memory, which only that engine may read. Copies share the storage.
struct Dataset {
  Shape shape;
  std::int64_t count = 0;
  std::shared_ptr<const float> values;          // (count, shape)
  std::shared_ptr<const std::int32_t> charges;  // (count), or null

  // A view of `length` samples from `first` on.
  [[nodiscard]] Dataset slice(std::int64_t first, std::int64_t length) const;
};

// Hands the values over to a Dataset. Null if there are none.
template <class T>
std::shared_ptr<const T> adopt(std::vector<T> values) {
  if (values.empty()) return nullptr;
  const auto owner = std::make_shared<std::vector<T>>(std::move(values));
  return {owner, owner->data()};
}

// Stored samples or, without them, fields generated as they are needed.
struct Source {
  std::optional<Dataset> stored;
  Recipe recipe = RingRecipe{};
  Deformation deformation;
  float hidden_share = 0;  // of the sites of stored masked samples, in place of any deformation

  [[nodiscard]] Shape shape() const;  // of a sample once it is deformed
  [[nodiscard]] std::int64_t count() const {
    return (stored ? stored->count : recipe.count) * deformation.copies;
  }
  // Whether what is drawn from it can share the stored samples' charges, or their lack of any.
  [[nodiscard]] bool keeps_charges() const {
    return stored && (deformation.copies == 1 || !stored->charges);
  }
  [[nodiscard]] Feed feed(std::uint64_t seed) const;
};

// Row r of a step is the sample Shuffle(seed, epoch, count)(first_position + r) of the feed.
struct Job {
  Plan plan;
  Source source;
  int batch = 1;
  Optimizer optimizer;
  std::uint64_t seed = 0;  // of the shuffles, the dropout masks and the deformations

  [[nodiscard]] Batches batches() const;
};

// All that a trainer needs to carry on, on any engine. Each vector is in the plan's order.
struct TrainerState {
  std::int64_t step = 0;  // steps done
  std::vector<float> weights;
  std::vector<float> mean;    // Adam's first moment; zeros for SGD
  std::vector<float> square;  // Adam's second moment

  static TrainerState starting_from(std::vector<float> weights);
};

// The weights' bits depend on the job and the step alone: not on the thread count, on how the
// steps were divided among calls, or on a round trip through state().
class Trainer {
 public:
  virtual ~Trainer() = default;
  // Takes `steps` steps, all within one epoch, and returns the sum of their samples' losses.
  virtual double run(std::int64_t steps) = 0;
  // The mean loss under the present weights, with dropout off.
  virtual double evaluate(const Dataset& data) = 0;
  virtual TrainerState state() = 0;
  // The GPU kernels that its steps have run since it was opened, inside a graph or not.
  [[nodiscard]] virtual std::int64_t launches() const { return 0; }
};

// One trainer's part in Engine::run_together.
struct StepRequest {
  Trainer* trainer = nullptr;
  std::int64_t steps = 0;
  double loss_sum = 0;  // the result
};

// Of each of a sample's values, over a dataset.
struct Moments {
  std::vector<double> mean;
  std::vector<double> variance;  // divided by the count
};

// Keeps a sample's first shape.size() values, as (value − mean)·scale.
struct Scaling {
  Shape shape;
  std::vector<float> mean;
  std::vector<float> scale;
};

// Bytes copied between the host and the device.
struct Traffic {
  std::int64_t to_device = 0;
  std::int64_t to_host = 0;
};

struct EngineOptions {
  int threads = 1;
  int device = 0;
  std::string variant;  // one of Engine::variants(), or empty for the engine's own choice
};

// One thread at a time may use an engine, which must outlive its trainers. Every call has finished
// its work when it returns. A dataset made from another keeps its charges. Unless an engine says
// otherwise, its datasets are in the host's memory.
class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // Why the engine cannot train this plan, or nothing if it can.
  [[nodiscard]] virtual std::optional<std::string> refusal(const Plan& /*plan*/) const {
    return {};
  }
  // The largest batch at which it can train a plan that it does not refuse.
  [[nodiscard]] virtual std::int64_t most_batch(const Plan& /*plan*/) const {
    return std::numeric_limits<std::int64_t>::max();
  }
  // Why the engine cannot train this plan at this batch, or nothing if it can.
  [[nodiscard]] std::optional<std::string> refusal_at(const Plan& plan, int batch) const;
  // Other ways in which it could train this plan, which `winding bench` times beside its own.
  [[nodiscard]] virtual std::vector<std::string> variants(const Plan& /*plan*/) const { return {}; }
  // Free bytes in the memory that holds its datasets.
  [[nodiscard]] virtual std::int64_t free_memory() const;
  [[nodiscard]] virtual Traffic traffic() const { return {}; }
  // Starts or stops the capture of a profiler that waits to be told; see ProfileCapture.
  virtual void set_profiling(bool /*on*/) noexcept {}

  // Epoch 0 of the source, unshuffled. `seed` is that of its deformations.
  virtual Dataset draw(const Source& source, std::uint64_t seed) = 0;
  virtual Dataset upload(Samples samples);
  virtual Samples download(const Dataset& data);

  // The outputs, with dropout off, of a plan that it can train or of that plan's encoder.
  // `weights` may run on past the plan's own.
  virtual Dataset apply(const Plan& plan, std::span<const float> weights, const Dataset& data) = 0;
  virtual Moments moments(const Dataset& data) = 0;
  virtual Dataset scaled(const Dataset& data, const Scaling& scaling) = 0;
  // Element r counts the samples whose charge has rank_of r among their scores.
  virtual std::vector<std::int64_t> rank_counts(const Dataset& scores, int lowest_charge) = 0;

  virtual std::unique_ptr<Trainer> open(const Job& job, const TrainerState& state) = 0;
  // As Trainer::run on each request, bit for bit, but in shared launches where the engine can. The
  // trainers may come from other engines of the same name and device.
  virtual void run_together(std::span<StepRequest> requests);
};

}  // namespace winding
