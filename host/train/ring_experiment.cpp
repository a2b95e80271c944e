// The paper's experiment: generate rings, train the autoencoder, and probe its feature maps.
#include <algorithm>

#include "host/core/profile_range.hpp"
#include "host/train/experiment.hpp"
#include "host/train/probes.hpp"
#include "host/train/ring_findings.hpp"

namespace winding {
namespace {

bool trains_autoencoder(const Settings& settings) { return settings.command != "probe"; }
bool trains_probes(const Settings& settings) { return settings.command != "train"; }

Demands demands(const Settings& settings) {
  const Plan autoencoder = autoencoder_plan(settings.autoencoder());
  const std::int64_t kept = settings.kept_rings(Split::train).count();
  const auto rows = [](int batch, std::int64_t count) {
    return static_cast<int>(std::min<std::int64_t>(batch, count));
  };
  Demands all{{{autoencoder, rows(settings.batch, settings.rings(Split::train).count())}}};
  double floats = 2 * (autoencoder.input.size() + 1.0);  // a training ring and a test ring
  if (trains_probes(settings)) {
    Shape features = encoder_of(autoencoder).output();
    floats += 3 * (features.size() + 1.0) + 2 * (settings.max_segments + 1);
    for (features.channels = 1; features.channels <= settings.filters; ++features.channels) {
      all.needs.push_back({probe_plan(settings, features), rows(settings.probe_batch, kept)});
    }
  }
  all.data_bytes = static_cast<double>(kept) * floats * sizeof(float);
  if (trains_probes(settings)) add_finding_demands(settings, autoencoder, kept, all);
  return all;
}

Dataset draw_rings(TrainingRun& run, Split split) {
  const ProfileRange range("generate");
  const RingRecipe rings = run.settings().kept_rings(split);
  return run.engine().draw({.rings = rings}, rings.seed);
}

// Returns the test loss.
double obtain_autoencoder(TrainingRun& run, const Dataset& train, const Dataset& test,
                          TrainedNetwork& network) {
  const Settings& settings = run.settings();
  if (!trains_autoencoder(settings)) {
    network.weights = read_weights(run.folder().model(), network.plan);
    return test_loss(run.engine(), network.plan, network.weights, test);
  }
  Phase phase{.name = kMainPhase,
              .job = {.plan = network.plan,
                      .source = {.rings = settings.rings(Split::train)},
                      .batch = settings.batch,
                      .optimizer = settings.training_optimizer(),
                      .seed = static_cast<std::uint64_t>(settings.seed)},
              .epochs = settings.epochs,
              .test = test};
  if (!settings.fresh) phase.job.source.stored = train;
  if (!settings.init.empty()) {
    phase.first_weights = [&] { return read_weights(settings.init, network.plan); };
  }
  const PhaseState& state = run.train(phase);
  network.weights = state.trainer.weights;
  write_model(run.folder().model(), {network});
  return state.epochs.empty() ? test_loss(run.engine(), network.plan, network.weights, test)
                              : state.epochs.back().test_loss;
}

void add_probes(TrainingRun& run, const Dataset& train, const Dataset& test, Model& model,
                Json& results) {
  Engine& engine = run.engine();
  const auto features_of = [&](const Dataset& rings) {
    const ProfileRange range("encode");
    return engine.apply(encoder_of(model.network.plan), model.network.weights, rings);
  };
  const Dataset train_features = features_of(train);
  const Dataset test_features = features_of(test);
  const Moments moments = engine.moments(train_features);

  Json accuracy = Json::object();
  Json ranks = Json::object();
  for (int filters = 1; filters <= train_features.shape.channels; ++filters) {
    const std::string key = std::to_string(filters);
    model.probes.push_back(train_probe(run, "probe" + key, train_features,
                                       standardiser(moments, train_features.shape, filters),
                                       static_cast<std::uint64_t>(filters)));
    const std::vector<double> rates = rank_rates(engine, model.probes.back(), test_features);
    accuracy.set(key, rates.front());
    ranks.set(key, rates);
  }
  results.set("accuracy", accuracy).set("rank_rates", ranks);
  write_model(run.folder().model(), model);
}

Json perform(TrainingRun& run) {
  const bool needs_stored = !run.settings().fresh || trains_probes(run.settings());
  const Dataset train = needs_stored ? draw_rings(run, Split::train) : Dataset{};
  const Dataset test = draw_rings(run, Split::test);
  Model model{{autoencoder_plan(run.settings().autoencoder())}};
  Json results = Json::object(
      {{"parameters", model.network.plan.parameter_count()}, {"test_samples", test.count}});
  results.set("test_loss", obtain_autoencoder(run, train, test, model.network));
  if (!trains_probes(run.settings())) return results;
  add_probes(run, train, test, model, results);
  add_findings(run, {train, test, run.settings().kept_rings(Split::test)}, model, results);
  return results;
}

}  // namespace

Experiment ring_experiment() { return {demands, perform}; }

}  // namespace winding
