#include "host/train/probes.hpp"

#include <cmath>

#include "host/core/profile_range.hpp"

namespace winding {

Plan probe_plan(const Settings& settings, Shape features) {
  return probe_plan(features, settings.probe_width, -settings.largest_charge(),
                    settings.largest_charge());
}

Scaling standardiser(const Moments& moments, Shape shape, int channels) {
  constexpr double kVarianceFloor = 1e-6;  // a dead filter's features have none
  shape.channels = channels;
  Scaling scaling{shape};
  for (std::size_t i = 0; i < static_cast<std::size_t>(shape.size()); ++i) {
    scaling.mean.push_back(static_cast<float>(moments.mean[i]));
    scaling.scale.push_back(
        static_cast<float>(1 / std::sqrt(moments.variance[i] + kVarianceFloor)));
  }
  return scaling;
}

Probe train_probe(TrainingRun& run, const std::string& name, const Dataset& features,
                  const Scaling& scaling, std::uint64_t stream) {
  const Settings& settings = run.settings();
  const Job job{.plan = probe_plan(settings, scaling.shape),
                .source = {run.engine().scaled(features, scaling)},
                .batch = settings.probe_batch,
                .optimizer = {Method::adam, Schedule::one_cycle, settings.probe_lr},
                .seed = derived_seed(static_cast<std::uint64_t>(settings.seed), stream)};
  return {scaling, {job.plan, run.train({name, job, settings.probe_epochs}).trainer.weights}};
}

Dataset probe_scores(Engine& engine, const Probe& probe, const Dataset& features) {
  return engine.apply(probe.network.plan, probe.network.weights,
                      engine.scaled(features, probe.scaling));
}

std::vector<double> rank_rates(Engine& engine, const Probe& probe, const Dataset& features) {
  const ProfileRange range("rank rates");
  std::vector<double> rates;
  for (const std::int64_t count : engine.rank_counts(probe_scores(engine, probe, features),
                                                     probe.network.plan.lowest_charge)) {
    rates.push_back(static_cast<double>(count) / static_cast<double>(features.count));
  }
  return rates;
}

}  // namespace winding
