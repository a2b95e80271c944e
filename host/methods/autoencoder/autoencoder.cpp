#include "host/methods/autoencoder/autoencoder.hpp"

#include <algorithm>

#include "host/methods/autoencoder/probes.hpp"
#include "host/methods/autoencoder/report.hpp"
#include "host/methods/autoencoder/scores.hpp"
#include "host/report/run_report.hpp"
#include "host/sources/user_data.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

bool has_labels(const Settings& settings) {
  return !settings.data_facts || settings.data_facts->has_labels;
}
bool trains_autoencoder(const Settings& settings) { return settings.command != "probe"; }
bool trains_probes(const Settings& settings) {
  return settings.command != "train" && has_labels(settings);
}

Demands demands_of(const Settings& settings) {
  const auto& own = settings.part<AutoencoderSettings>();
  if (!trains_autoencoder(settings) && !has_labels(settings)) {
    throw InputError("the probes need labels, and " + settings.data + " has no `charge`");
  }
  const Plan autoencoder = autoencoder_for(settings);
  const std::int64_t kept =
      settings.stored_rings() * (trains_probes(settings) ? own.probe_copies : 1);
  const auto rows = [](int batch, std::int64_t count) {
    return static_cast<int>(std::min<std::int64_t>(batch, count));
  };
  Demands all{{{autoencoder, rows(settings.batch, settings.epoch_rings())}}};
  double floats = 2 * (autoencoder.input.size() + 1.0);  // a training ring and a test ring
  if (trains_probes(settings)) {
    Shape features = encoder_of(autoencoder).output();
    floats += 3 * (features.size() + 1.0) + 2 * (settings.largest_charge() + 1);
    for (features.channels = 1; features.channels <= own.filters; ++features.channels) {
      all.needs.push_back({probe_plan(settings, features), rows(own.probe_batch, kept)});
    }
  }
  all.data_bytes = static_cast<double>(kept) * floats * sizeof(float);
  if (trains_probes(settings)) add_scoring_demands(settings, autoencoder, kept, all);
  all.advice = settings.fresh
                   ? "lower --kept-per-pattern"
                   : "lower --per-pattern, or draw rings as they are needed with --fresh";
  return all;
}

// Returns the test loss, or NaN with no test rings.
double obtain_autoencoder(TrainingRun& run, const Dataset& train, const Dataset& test,
                          TrainedNetwork& network) {
  const Settings& settings = run.settings();
  const auto measured = [&] {
    return test.count > 0 ? test_loss(run.engine(), network.plan, network.weights, test) : NAN;
  };
  if (!trains_autoencoder(settings)) {
    network.weights = read_weights(run.folder().value().model(), network.plan);
    return measured();
  }
  Phase phase{.name = main_phase(settings),
              .job = {.plan = network.plan,
                      .source = {.recipe = settings.rings(Split::train),
                                 .deformation = settings.augmentation()},
                      .batch = settings.batch,
                      .optimizer = settings.training_optimizer(),
                      .seed = static_cast<std::uint64_t>(settings.seed)},
              .epochs = settings.epochs};
  if (test.count > 0) phase.test = test;
  if (!settings.fresh || settings.data_facts) phase.job.source.stored = train;
  if (!settings.init.empty()) {
    phase.first_weights = [&] { return read_weights(settings.init, network.plan); };
  }
  const PhaseState& state = run.train(phase);
  network.weights = state.trainer.weights;
  run.keep({network});
  return state.epochs.empty() ? measured() : state.epochs.back().test_loss;
}

// One for each number of filters read.
std::vector<Probe> train_probes(TrainingRun& run, const TrainedNetwork& autoencoder,
                                const Dataset& rings) {
  const Dataset features = features_of(run.engine(), autoencoder, rings);
  const Moments moments = run.engine().moments(features);
  std::vector<Probe> probes;
  for (int filters = 1; filters <= features.shape.channels; ++filters) {
    probes.push_back(train_probe(run, "probe" + std::to_string(filters), features,
                                 standardiser(moments, features.shape, filters),
                                 static_cast<std::uint64_t>(filters)));
  }
  return probes;
}

class Autoencoder final : public LearningMethod {
  std::string title() const override { return "Run"; }

  std::vector<TrainingCommand> commands() const override {
    return {
        {"run",
         "Train and probe the autoencoder on rings, or compare smoothers on --field o3 or cpn",
         {group::model, group::training, group::probe, "Denoiser"}},
        {"train", "Train the autoencoder alone", {group::model, group::training, group::probe}}};
  }

  std::vector<SettingField> settings() const override { return AutoencoderSettings::fields(); }

  bool takes(const Settings& settings) const override {
    const std::string& command = settings.command;
    return (command == "run" || command == "train" || command == "probe") && settings.is_on_rings();
  }
  bool wrote(const Json& /*results*/) const override { return true; }
  bool made(const Model& model) const override {
    return model.network.plan.loss == Loss::reconstruction;
  }

  std::string main_phase(const Settings& /*settings*/) const override { return "autoencoder"; }
  Demands demands(const Settings& settings) const override { return demands_of(settings); }

  Outcome train(TrainingRun& run) const override {
    const Settings& settings = run.settings();
    RingSets rings = ring_sets(run, !settings.fresh || trains_probes(settings));
    TrainedNetwork network{autoencoder_for(settings)};
    const double loss = obtain_autoencoder(run, rings.train, rings.test, network);
    if (trains_probes(settings)) {
      rings.train = probe_training_rings(run, rings.train);
      run.keep({network, train_probes(run, network, rings.train)});
    }
    Outcome outcome = settings.command == "train" ? Outcome{} : score_autoencoder(run, rings);
    outcome.test_samples = rings.test.count;
    outcome.test_loss = loss;
    return outcome;
  }

  Predictions predict(const Model& model, const std::string& name, const Input& input,
                      const Settings& settings) const override {
    if (model.probes.empty()) {
      throw InputError(name + " has no probe to read charges; train one with `winding probe DIR`");
    }
    return predict_with_probe(model, input, settings);
  }

  std::vector<std::string> findings(const Json& results) const override {
    return findings_of(results);
  }

  std::string tables(const Json& results) const override {
    if (!results.has("accuracy")) return "";
    return "Winding numbers that a probe reads rightly, of " + results.at("test_samples").dump() +
           " test rings:\n" + table_text(accuracy_rows(results)) +
           "The paper's rings have 128 sites, up to 5 segments and noise 0.1.\n\n" +
           tables_text({comparison_rows(results, "controls", "Controls"),
                        comparison_rows(results, "shortcuts", "Shortcut tests")});
  }

  std::vector<Section> sections(const StoredResults& stored) const override {
    const auto& [results, analysis, epochs] = stored;
    return {controls_section(results),
            accuracy_section(results, analysis),
            equation_3_section(results),
            pattern_section(analysis),
            single_maps_section(analysis),
            rings_section(analysis),
            loss_section(epochs, {"Training (the paper's Fig. 7)", "The autoencoder's loss",
                                  "mean squared error", "training set, dropout on",
                                  "test set, dropout off"})};
  }
};

}  // namespace

const LearningMethod& autoencoder_method() {
  static const Autoencoder method;
  return method;
}

}  // namespace winding
