#include "host/nn/engine.hpp"
#include "host/system/machine.hpp"

#include <algorithm>
#include <utility>

namespace winding {

Dataset Dataset::slice(std::int64_t first, std::int64_t length) const {
  Dataset view{shape, length, {values, values.get() + first * shape.size()}, nullptr};
  if (charges) view.charges = {charges, charges.get() + first};
  return view;
}

Shape Source::shape() const {
  const Lattice made = recipe.lattice();
  Shape sample = stored ? stored->shape : Shape{made.channels, made.height, made.width, made.depth};
  sample.views *= deformation.views();
  return sample;
}

Feed Source::feed(std::uint64_t seed) const {
  return {.values = stored ? stored->values.get() : nullptr,
          .charges = stored ? stored->charges.get() : nullptr,
          .count = count(),
          .sample_size = shape().size(),
          .recipe = recipe,
          .deformation = deformation,
          .masking = {hidden_share, shape().sites()},
          .seed = seed};
}

Batches Job::batches() const {
  return {source.count(), static_cast<int>(std::min<std::int64_t>(batch, source.count()))};
}

TrainerState TrainerState::starting_from(std::vector<float> weights) {
  const std::vector<float> zeros(weights.size());
  return {0, std::move(weights), zeros, zeros};
}

std::optional<std::string> Engine::refusal_at(const Plan& plan, int batch) const {
  if (auto reason = refusal(plan); reason || batch == 0) return reason;
  const std::int64_t most = most_batch(plan);
  if (batch <= most) return std::nullopt;
  return "batch " + std::to_string(batch) + " is too large for the " + name() +
         " engine: this model allows at most " + std::to_string(most);
}

std::int64_t Engine::free_memory() const { return free_host_memory(); }

Dataset Engine::upload(Samples samples) {
  const std::int64_t count = samples.count();
  prefer_huge_pages(samples.values.data(), samples.values.size() * sizeof(float));
  return {samples.shape, count, adopt(std::move(samples.values)),
          adopt(std::move(samples.charges))};
}

Samples Engine::download(const Dataset& data) {
  const float* values = data.values.get();
  const std::int32_t* charges = data.charges.get();
  return {data.shape,
          {values, values + data.count * data.shape.size()},
          {charges, charges + (charges != nullptr ? data.count : 0)}};
}

void Engine::run_together(std::span<StepRequest> requests) {
  for (StepRequest& request : requests) request.loss_sum = request.trainer->run(request.steps);
}

}  // namespace winding
