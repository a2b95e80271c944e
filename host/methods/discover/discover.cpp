// `discover`: learn z from pairs of views, look for levels in it, and sharpen those. Charges come
// in only through score(), after the model is written.
#include "host/methods/discover/discover.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "host/methods/discover/levels.hpp"
#include "host/methods/scoring/controls.hpp"
#include "host/methods/scoring/pieces.hpp"
#include "host/methods/scoring/shortcuts.hpp"
#include "host/report/scores.hpp"
#include "host/sources/user_data.hpp"
#include "host/system/profile_range.hpp"

namespace winding {
namespace {

struct DiscoverySettings {
  int width = 24;
  double bend = 0.028;
  double added_noise = 0.06;
  std::int64_t least_epoch_rings = 63000;
  int sharpen_epochs = 8;
};

const DiscoverySettings& own(const Settings& settings) {
  return settings.part<DiscoverySettings>();
}

constexpr Group kGroup = "Discovery";
constexpr std::int64_t kMostFittedRings = 32768;  // that place the levels, and are sharpened on
constexpr std::int64_t kMostTestPairs = 2016;
constexpr std::int64_t kFewestVariedRings = 2048;
constexpr int kSharpeningBatch = 64;

enum Stream : std::uint64_t { kTestPairs = 3001, kShaking, kSharpening, kShortcuts };

std::uint64_t seed_for(const Settings& settings, Stream stream) {
  return derived_seed(static_cast<std::uint64_t>(settings.seed), stream);
}

// `bend` is the root mean square of the waves' slope, in turns a site, whatever the ring's length.
// With too little, a mere function of the slope does as well as the winding number.
Deformation deformation_for(const Settings& settings, double bend, std::int64_t count) {
  constexpr int kShortestWave = 32;  // sites
  constexpr int kMostModes = 16;
  const int sites = network_sites(settings.ring_sites());
  const int modes = std::min(sites / kShortestWave, kMostModes);
  return {.global_phase = true,
          .cyclic_shift = true,
          .modes = modes,
          .amplitude = static_cast<float>(bend * sites / (2 * kPi * std::sqrt(modes / 2.0))),
          .site_noise = static_cast<float>(own(settings).added_noise),
          .copies = static_cast<int>(ceil_div(own(settings).least_epoch_rings, count))};
}

Plan single_plan(const Settings& settings) {
  return discovery_plan(network_sites(settings.ring_sites()), own(settings).width);
}

Demands demands_of(const Settings& settings) {
  if (!settings.is_on_rings()) {
    throw InputError("discover takes rings, not --field " + settings.field);
  }
  const Plan plan = single_plan(settings);
  const std::int64_t stored = settings.stored_rings();
  const std::int64_t most_rows = std::max(stored, own(settings).least_epoch_rings) + stored;
  // Two sets, the varied copy of one as it is made, and the sample in its several forms.
  const auto rings =
      static_cast<double>(5 * stored + kFewestVariedRings + 6 * std::min(stored, kMostFittedRings));
  return {{{paired(plan), static_cast<int>(std::min<std::int64_t>(settings.batch, most_rows))},
           {plan, kSharpeningBatch}},
          rings * plan.input.size() * sizeof(float),
          "lower --per-pattern"};
}

// At most `most` rings, spread over the set, stretched for the network, with no charges.
Samples unlabelled_sample(Engine& engine, Dataset rings, std::int64_t most) {
  rings.charges = nullptr;
  Samples sample;
  visit_spread(engine, rings, most, most,
               [&](Samples& all) { sample = stretched(std::move(all)); });
  return sample;
}

// Each ring with a few whole turns more or fewer, and with several such if there are under
// `wanted`. The loss is not told how many. Without them, rings that are mostly in sector 0 leave so
// little to learn that z dies away.
Samples with_varied_turns(const Samples& rings, std::int64_t wanted) {
  constexpr int kSitesPerTurn = 40;
  const int most = std::max(rings.shape.width / kSitesPerTurn, 1);
  const int kinds = 2 * most + 1;
  Samples all{rings.shape};
  std::vector<std::int32_t> turns;
  do {
    all.values.insert(all.values.end(), rings.values.begin(), rings.values.end());
    for (std::int64_t n = 0; n < rings.count(); ++n) {
      const RandomBits bits = random_bits(0, Purpose::deformation, turns.size(), 0);
      turns.push_back(static_cast<int>(uniform_below(bits.x, kinds)) - most);
    }
  } while (all.count() + rings.count() <= wanted);
  return twisted(std::move(all), turns);
}

// Returns the test loss, or NaN with no test rings.
double train_on_pairs(TrainingRun& run, const RingSets& rings, TrainedNetwork& network) {
  const Settings& settings = run.settings();
  Engine& engine = run.engine();
  const Dataset train = engine.upload(
      with_varied_turns(unlabelled_sample(engine, rings.train, rings.train.count),
                        std::min(own(settings).least_epoch_rings, kFewestVariedRings)));
  Deformation views = deformation_for(settings, own(settings).bend, train.count);
  views.mirrored_pair = true;
  const Source source{.stored = train, .deformation = views};
  const Job job{.plan = paired(network.plan),
                .source = source,
                .batch = settings.batch,
                .optimizer = settings.training_optimizer(),
                .seed = static_cast<std::uint64_t>(settings.seed)};
  Phase phase{.name = main_phase(settings), .job = job, .epochs = settings.epochs};
  if (rings.test.count > 0) {
    views.copies = 1;
    const Dataset test =
        engine.upload(with_varied_turns(unlabelled_sample(engine, rings.test, kMostTestPairs), 0));
    phase.test =
        engine.draw({.stored = test, .deformation = views}, seed_for(settings, kTestPairs));
  }
  if (!settings.init.empty()) {
    phase.first_weights = [&] { return read_weights(settings.init, network.plan); };
  }
  const PhaseState& state = run.train(phase);
  network.weights = state.trainer.weights;
  return state.epochs.empty() ? NAN : state.epochs.back().test_loss;
}

// The rings that lie near a level, with that level as their charge, and their conjugates. They are
// repeated to twice the sample's count, so that the phase's length depends on the settings alone.
Samples self_labelled(const Samples& sample, const std::vector<double>& z) {
  constexpr double kNear = 0.25;
  const std::vector<std::int32_t> levels = nearest_levels(z);
  const int sites = sample.shape.width;
  Samples set{sample.shape};
  // Clear levels have some ring near them, so this ends.
  for (std::int64_t n = 0; set.count() < 2 * sample.count(); n = (n + 1) % sample.count()) {
    if (!(std::abs(z[n] - levels[n]) < kNear)) continue;
    const auto re = sample.values.begin() + n * 2 * sites;
    for (const int sign : {1, -1}) {
      set.values.insert(set.values.end(), re, re + sites);
      for (int i = 0; i < sites; ++i)
        set.values.push_back(static_cast<float>(sign) * re[sites + i]);
      set.charges.push_back(sign * levels[n]);
    }
  }
  return set;
}

// The network learns its own surest answers on noisier rings, which narrows and evens the levels.
TrainedNetwork sharpened(TrainingRun& run, const TrainedNetwork& network, Samples rings) {
  constexpr double kRateShare = 0.6;
  const Settings& settings = run.settings();
  const Deformation change = deformation_for(settings, own(settings).bend / 2, rings.count());
  const Source source{.stored = run.engine().upload(std::move(rings)), .deformation = change};
  const Job job{.plan = network.plan,
                .source = source,
                .batch = kSharpeningBatch,
                .optimizer = {Method::adam, Schedule::one_cycle, kRateShare * settings.lr},
                .seed = seed_for(settings, kSharpening)};
  const Phase phase{"sharpening", job, own(settings).sharpen_epochs,
                    [&] { return network.weights; }};
  return {network.plan, run.train(phase).trainer.weights};
}

Json levels_json(const Levels& levels) {
  Json json = Json::object({{"found", levels.doubt().empty()},
                            {"rings", levels.rings},
                            {"off_fullest_level", levels.others},
                            {"contrast", levels.contrast},
                            {"steady", levels.steady}});
  if (!levels.doubt().empty()) json.set("reason", levels.doubt());
  return json;
}

// The rings on each level, and the z of each.
struct Sectors {
  std::map<std::int32_t, std::int64_t> counts;
  std::vector<double> z;
};

// Of all of a user's rings, or of the generated test set.
Sectors sectors_of(const ChargeModel& model, const RingSets& rings) {
  Sectors sectors;
  for (const Dataset& set : {rings.recipe ? Dataset{} : rings.train, rings.test}) {
    if (set.count == 0) continue;
    visit_all(model.engine(), set, [&](const Samples& piece) {
      for (const Prediction& ring : model.read(piece)) {
        sectors.z.push_back(ring.z);
        ++sectors.counts[ring.charge];
      }
    });
  }
  return sectors;
}

void score(TrainingRun& run, const ChargeModel& model, const RingSets& rings, Outcome& outcome) {
  Engine& engine = run.engine();
  const Settings& settings = run.settings();
  const auto share_right = [&](const Dataset& set) {
    Share share;
    visit_all(engine, set, [&](const Samples& piece) {
      std::vector<std::int32_t> read;
      for (const Prediction& ring : model.read(piece)) read.push_back(ring.charge);
      share.tally(read, piece.charges);
    });
    return share;
  };
  outcome.accuracy = share_right(rings.test);
  if (!settings.no_controls) {
    const PlainControls plain =
        score_controls(engine, choose_controls(engine, rings.train, settings.threads), rings.test,
                       settings.threads);
    outcome.controls = {{"majority", plain.majority},
                        {"lattice_formula", plain.lattice_formula},
                        {"best_smoothing", plain.best_smoothing}};
  }
  outcome.shortcuts =
      shortcut_tests(engine, rings.test, seed_for(settings, kShortcuts), share_right);
}

Outcome discover(TrainingRun& run) {
  const Settings& settings = run.settings();
  Engine& engine = run.engine();
  TrainedNetwork network{single_plan(settings)};
  const RingSets rings = ring_sets(run);
  Outcome outcome{rings.test.count, train_on_pairs(run, rings, network)};

  // Sharpening would make levels out of anything, so they are tested before it.
  const ProfileRange range("levels");
  const Samples sample = unlabelled_sample(engine, rings.train, kMostFittedRings);
  const FieldWorkers workers = field_workers(engine.name(), settings.threads, settings.device);
  ChargeModel rough(engine, workers, network);
  const Levels levels = find_levels(rough, sample, static_cast<float>(own(settings).added_noise),
                                    seed_for(settings, kShaking));
  if (levels.spacing != 0) rough.divide_by(levels.spacing);
  const std::vector<double> z = rough.z(sample);
  outcome.details.set("levels", levels_json(levels));
  Json& analysis = outcome.analysis.emplace(Json::object({{"pairs", histogram_of(z)}}));
  if (!levels.doubt().empty()) {
    run.keep({{paired(network.plan), network.weights}});
    return outcome;
  }

  const ChargeModel model(engine, workers,
                          sharpened(run, rough.network(), self_labelled(sample, z)));
  run.keep({model.network()});
  const Sectors sectors = sectors_of(model, rings);
  Json counts = Json::object();
  for (const auto& [level, count] : sectors.counts) counts.set(std::to_string(level), count);
  outcome.details.set("sectors", counts);
  analysis.set("final", histogram_of(sectors.z));
  if (rings.test.count > 0 && rings.test.charges) score(run, model, rings, outcome);
  return outcome;
}

class Discovery final : public LearningMethod {
  std::string title() const override { return "Discovery"; }

  std::vector<TrainingCommand> commands() const override {
    return {{"discover", "Learn the charge with no labels", {kGroup}, "discover"}};
  }

  std::vector<SettingField> settings() const override {
    using S = DiscoverySettings;
    // clang-format off
    return {
      {"discovery-width", kGroup, &S::width, "Filters in a convolution", 1, 1024},
      {"bend", kGroup, &S::bend,
       "The typical slope of the smooth waves added to each view, in turns a site", 0, 0.25},
      {"added-noise", kGroup, &S::added_noise, "The site noise added to each view, in turns",
       0, 1},
      {"least-epoch-rings", kGroup, &S::least_epoch_rings,
       "An epoch repeats a small set until it has this many rings", 1, 1e9},
      {"sharpen-epochs", kGroup, &S::sharpen_epochs,
       "Passes in which the network learns its own surest answers", 0, 1e6},
  
    };
    // clang-format on
  }

  bool takes(const Settings& settings) const override { return settings.command == "discover"; }
  bool wrote(const Json& results) const override { return results.has("levels"); }
  bool made(const Model& model) const override {
    const Loss loss = model.network.plan.loss;
    return loss == Loss::charge_error || loss == Loss::mirrored_pair;
  }

  std::string main_phase(const Settings& /*settings*/) const override { return "pairs"; }
  Demands demands(const Settings& settings) const override { return demands_of(settings); }
  Outcome train(TrainingRun& run) const override { return discover(run); }

  Predictions predict(const Model& model, const std::string& name, const Input& input,
                      const Settings& settings) const override {
    if (model.network.plan.loss == Loss::mirrored_pair) {
      throw InputError(name +
                       " gives no charges: no clear levels formed when `discover` trained it");
    }
    const auto engine = engine_for(settings, {{{model.network.plan}}});
    const ChargeModel reader(
        *engine, field_workers(engine->name(), settings.threads, settings.device), model.network);
    return predict_rings(input, settings, 0, *engine,
                         [&](const Samples& group) { return reader.read(group); });
  }

  std::vector<std::string> findings(const Json& results) const override {
    return discovery_findings(results);
  }
  std::string tables(const Json& results) const override {
    return tables_text(discovery_tables(results));
  }
  std::vector<Section> sections(const StoredResults& stored) const override {
    return discovery_sections(stored);
  }
};

}  // namespace

const LearningMethod& discover_method() {
  static const Discovery method;
  return method;
}

}  // namespace winding
