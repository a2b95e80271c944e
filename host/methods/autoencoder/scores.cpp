#include "host/methods/autoencoder/scores.hpp"

#include <algorithm>

#include "host/methods/autoencoder/probes.hpp"
#include "host/methods/autoencoder/settings.hpp"
#include "host/methods/scoring/controls.hpp"
#include "host/methods/scoring/shortcuts.hpp"

namespace winding {
namespace {

// Random streams, clear of the probes' own, which count their filters.
constexpr std::uint64_t kUntrainedStream = 1001;
constexpr std::uint64_t kRawStream = 1002;
constexpr std::uint64_t kShortcutStream = 1003;

Share share_right(Engine& engine, const Probe& probe, const Dataset& features) {
  return Share::of_rate(rank_rates(engine, probe, features).front(), features.count);
}

// A probe like the run's own, on other features.
NamedShare probed(TrainingRun& run, const std::string& name, const Dataset& train,
                  const Dataset& test, std::uint64_t stream) {
  const Scaling scaling =
      standardiser(run.engine().moments(train), train.shape, train.shape.channels);
  return {name, share_right(run.engine(), train_probe(run, name, train, scaling, stream), test)};
}

void add_controls(TrainingRun& run, const RingSets& rings, Outcome& outcome) {
  Engine& engine = run.engine();
  const Settings& settings = run.settings();
  const Plan& plan = run.model().network.plan;
  const TrainedNetwork first{plan,
                             initial_weights(plan, static_cast<std::uint64_t>(settings.seed))};
  const NamedShare untrained =
      probed(run, "untrained_encoder", features_of(engine, first, rings.train),
             features_of(engine, first, rings.test), kUntrainedStream);
  const NamedShare raw = probed(run, "raw_input", rings.train, rings.test, kRawStream);

  const ControlChoices choices = choose_controls(engine, rings.train, settings.threads);
  const PlainControls plain = score_controls(engine, choices, rings.test, settings.threads);
  outcome.controls = {{"majority", plain.majority},
                      untrained,
                      raw,
                      {"lattice_formula", plain.lattice_formula},
                      {"best_smoothing", plain.best_smoothing}};
  Json details = Json::object(
      {{"commonest_charge", choices.commonest_charge},
       {"smoothing", choices.smoothing.method == Smoother::cooling ? "cooling" : "smearing"},
       {"smoothing_steps", choices.smoothing.steps},
       {"chosen_on_samples", choices.rings}});
  if (rings.recipe) {
    const auto bayes = bayes_ceiling(engine, *rings.recipe, rings.test, settings.threads);
    if (bayes) outcome.controls.push_back({"bayes", *bayes});
    details.set("bayes_samples", bayes ? bayes->total : 0);
  }
  outcome.details.set("control_details", details);
}

Outcome probe_outcome(TrainingRun& run, const RingSets& rings) {
  Engine& engine = run.engine();
  const Model& model = run.model();
  Outcome outcome;
  Dataset features = features_of(engine, model.network, rings.test);
  Json ranks = Json::object();
  for (const Probe& probe : model.probes) {
    const std::string filters = std::to_string(probe.scaling.shape.channels);
    const std::vector<double> rates = rank_rates(engine, probe, features);
    outcome.probes.push_back({filters, Share::of_rate(rates.front(), features.count)});
    ranks.set(filters, rates);
  }
  features = {};  // the controls need the memory
  outcome.details.set("rank_rates", ranks);
  if (!run.settings().no_controls) add_controls(run, rings, outcome);
  const auto score = [&](const Dataset& changed) {
    return share_right(engine, model.probes.back(), features_of(engine, model.network, changed));
  };
  const auto seed = static_cast<std::uint64_t>(run.settings().seed);
  outcome.shortcuts =
      shortcut_tests(engine, rings.test, derived_seed(seed, kShortcutStream), score);
  return outcome;
}

}  // namespace

void add_scoring_demands(const Settings& settings, const Plan& autoencoder, std::int64_t rings,
                         Demands& demands) {
  if (!settings.no_controls) {
    demands.needs.push_back({probe_plan(settings, autoencoder.input),
                             static_cast<int>(std::min<std::int64_t>(
                                 settings.part<AutoencoderSettings>().probe_batch, rings))});
  }
  // One set at a time is standardised or deformed.
  demands.data_bytes += static_cast<double>(rings) * autoencoder.input.size() * sizeof(float);
}

Outcome score_autoencoder(TrainingRun& run, const RingSets& rings) {
  Engine& engine = run.engine();
  const Model& model = run.model();
  const Dataset& shown = rings.test.count > 0 ? rings.test : rings.train;
  const bool is_scored = !model.probes.empty() && rings.test.count > 0;
  Outcome outcome = is_scored ? probe_outcome(run, rings) : Outcome{};
  if (!is_scored) {
    outcome.details.set(
        "note",
        !model.probes.empty()
            ? "With --holdout 0 nothing is scored."
            : "The data has no labels, so these are the autoencoder's results alone. With an "
              "array or a column `charge`, the run would add the probes' accuracy, the controls "
              "and the shortcut tests, and `winding predict` could use its model. `winding "
              "discover` finds the charges with no labels.");
  }
  add_analysis(engine, model, rings, features_of(engine, model.network, shown), outcome);
  return outcome;
}

}  // namespace winding
