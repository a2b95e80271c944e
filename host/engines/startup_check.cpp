// The check that a GPU engine passes before a run trusts it.
#include <algorithm>

#include "host/engines/reference/comparison.hpp"
#include "host/engines/registry.hpp"

namespace winding {
namespace {

constexpr std::uint64_t kSeed = 1908;
constexpr int kFewRows = 10;
constexpr int kManyRows = 640;                     // reaches every form of the fused kernel
constexpr std::int64_t kFlopBudget = 200'000'000;  // of the reference, for each step

}  // namespace

std::optional<std::string> startup_fault(Engine& engine, const Need& need) {
  const Plan& plan = need.plan;
  const std::int64_t affordable = kFlopBudget / std::max<std::int64_t>(plan.training_flop(), 1);
  const auto most_rows = static_cast<int>(std::clamp<std::int64_t>(affordable, 2, kManyRows));
  const int few = std::min(kFewRows, most_rows);
  const int many = std::min(need.batch, most_rows);

  const auto exact = make_reference_engine({});
  const Samples samples = reference::trial_samples(plan, std::max(few, many), kSeed);
  const Dataset ours = engine.upload(samples);
  const Dataset theirs = exact->upload(samples);
  const auto start = TrainerState::starting_from(reference::trial_weights(plan, kSeed));

  const auto step_fault = [&](int rows) -> reference::Fault {
    Job job{.plan = plan, .source = {.stored = ours}, .batch = rows, .seed = kSeed};
    const auto trainer = engine.open(job, start);
    const double loss_sum = trainer->run(1);
    job.source.stored = theirs;
    const auto fault = reference::compare_step(job, start, trainer->state(), loss_sum);
    return fault ? "at batch " + std::to_string(rows) + ", " + *fault : fault;
  };

  auto fault = reference::compare(
      "the output", engine.download(engine.apply(plan, start.weights, ours.slice(0, few))),
      exact->download(exact->apply(plan, start.weights, theirs.slice(0, few))));
  if (!fault && many > 0) fault = step_fault(std::min(few, many));
  if (!fault && many > few) fault = step_fault(many);
  return fault;
}

}  // namespace winding
