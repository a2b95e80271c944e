// The learned smoother: train a masked autoencoder for each symmetry, keep the better, and compare
// it with the classical smoothers. Only the comparison sees a charge.
#include "host/methods/denoise/denoise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/methods/denoise/vectors.hpp"
#include "host/sources/user_data.hpp"
#include "host/system/machine.hpp"
#include "host/system/profile_range.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

struct DenoiserSettings {
  std::string way = "auto";
  int width = 16;
  double hidden_share = 0.15;
  std::int64_t test_count = 2000;
};

const DenoiserSettings& own(const Settings& settings) { return settings.part<DenoiserSettings>(); }

constexpr Group kGroup = "Denoiser";

// Of seeds, beside the run's own.
constexpr std::uint64_t kValidationStream = 3001;
constexpr std::uint64_t kMaskStream = 3002;
constexpr std::uint64_t kPretrainingStream = 3100;

std::vector<Symmetry> symmetries_of(const Settings& settings) {
  if (own(settings).way == "auto") return {Symmetry::own_frame, Symmetry::invariant};
  return {own(settings).way == name_of(Symmetry::own_frame) ? Symmetry::own_frame
                                                            : Symmetry::invariant};
}

Recipe generated(Settings settings, Split split) {
  if (split == Split::test) {
    for (std::int64_t* count : {&settings.count, &settings.per_pattern})
      *count = std::min(*count, own(settings).test_count);
  }
  return settings.recipe(split);
}

Lattice lattice_in(const Settings& settings) {
  return settings.data_facts ? settings.data_facts->lattice
                             : settings.recipe(Split::train).lattice();
}

Plan plan_of(const Settings& settings, Symmetry symmetry) {
  return denoiser_plan(symmetry, Tiling::in_patches(lattice_in(settings)).shape(),
                       own(settings).width);
}

// Whether --data is so small that a network would learn its noise by heart. It then only fine-tunes
// one: that of --init, or one that was pretrained on generated fields.
bool fine_tunes(const Settings& settings) {
  constexpr std::int64_t kEnoughSites = 50'000;
  return settings.data_facts && settings.data_facts->train_sites < kEnoughSites;
}

bool pretrains(const Settings& settings) { return fine_tunes(settings) && settings.init.empty(); }

// A run on generated fields of the data's kind. A set with more values than are worth holding gives
// way to more epochs on a part of it.
Settings pretraining_of(Settings settings) {
  constexpr double kValuesHeld = 1 << 24;
  const Lattice data = lattice_in(settings);
  settings.data_facts.reset();
  settings.field = name_of(data.kind);
  settings.components = data.components();
  settings.noise = facts_of(data.kind).usual_noise;
  // Larger fields would hold the same textures, and a model applies to any lattice.
  settings.side = std::min(settings.side, Settings{}.side);
  settings.sites = std::min(settings.sites, Settings{}.sites);
  const double values = static_cast<double>(generated(settings, Split::train).count) *
                        Tiling::in_patches(lattice_in(settings)).shape().size();
  settings.epochs = static_cast<int>(std::ceil(values / kValuesHeld));
  // Stored checkpoints count their steps in sets of a multiple of four.
  for (std::int64_t* count : {&settings.count, &settings.per_pattern}) {
    *count = 4 * ceil_div(*count, std::int64_t{4} * settings.epochs);
  }
  return settings;
}

Demands demands_of(const Settings& settings) {
  const Lattice lattice = lattice_in(settings);
  const Tiling tiling = Tiling::in_patches(lattice);
  const auto& facts = settings.data_facts;
  const std::int64_t train = facts ? facts->train_count : generated(settings, Split::train).count;
  const std::int64_t test = facts ? facts->test_count : generated(settings, Split::test).count;
  const auto epoch =
      static_cast<double>(train) * tiling.count() * epoch_repeats(train * lattice.sites());
  Demands all;
  for (const Symmetry symmetry : symmetries_of(settings)) {
    all.needs.push_back(
        {plan_of(settings, symmetry), static_cast<int>(std::min<double>(settings.batch, epoch))});
  }
  const double field_bytes =
      static_cast<double>(train + test) * static_cast<double>(lattice.size()) * sizeof(float);
  all.data_bytes = field_bytes + (1.2 * epoch + 2.0 * static_cast<double>(test) * tiling.count()) *
                                     tiling.shape().size() * sizeof(float);
  if (pretrains(settings)) {
    constexpr double kCopiesHeld = 3;
    const Settings first = pretraining_of(settings);
    const auto count = static_cast<double>(generated(first, Split::train).count);
    for (const Symmetry symmetry : symmetries_of(settings)) {
      all.needs.push_back(
          {plan_of(first, symmetry), static_cast<int>(std::min<double>(settings.batch, count))});
    }
    all.data_bytes += kCopiesHeld * count * all.needs.back().plan.input.size() * sizeof(float);
  }
  all.advice =
      facts ? "train on a part of " + settings.data : "lower --count, or for rings --per-pattern";
  require_memory("preparing the fields", all.data_bytes, free_host_memory(), all.advice);
  return all;
}

UserSamples fields_of(TrainingRun& run) {
  const Settings& settings = run.settings();
  if (settings.data_facts) return read_user_samples(run);
  const ProfileRange range("generate");
  const auto draw = [&](Split split) {
    const auto seed = static_cast<std::uint64_t>(settings.seed);
    return run.engine().download(run.engine().draw({.recipe = generated(settings, split)}, seed));
  };
  return {draw(Split::train), draw(Split::test)};
}

class Denoising {
 public:
  explicit Denoising(TrainingRun& run) : run_(run) {}

  Outcome run() {
    if (pretrains(settings_)) {
      say("  too few sites to learn from alone, so training starts on generated fields");
    }
    std::vector<Candidate> found;
    Json ways = Json::object();
    for (const Symmetry symmetry : symmetries_of(settings_)) {
      const Candidate& one = found.emplace_back(train(symmetry));
      ways.set(name_of(symmetry), Json::object({{"parameters", one.network.plan.parameter_count()},
                                                {"validation_loss", one.validation_loss}}));
    }
    // With no dominant direction, noise sets the own frame, and at a similar loss it gets several
    // times more charges wrong.
    if (found.size() > 1 && (found[1].validation_loss < found[0].validation_loss ||
                             (facts_of(lattice_.kind).axes > 1 && is_dense()))) {
      std::swap(found[0], found[1]);
    }
    Model model{found[0].network};
    fields_.train = {};
    if (found.size() > 1) model.other = found[1].network;
    run_.keep(model);

    Outcome outcome{fields_.test.count(), found[0].test_loss};
    outcome.details.set("field", name_of(lattice_.kind));
    if (settings_.data_facts) outcome.details.set("primed", pretrains(settings_));
    outcome.details.set("way", name_of(symmetry_of(model.network.plan))).set("ways", ways);
    outcome.analysis = Json::object();
    if (fields_.test.count() > 0 && settings_.profile_steps == 0) compare(model, outcome);
    return outcome;
  }

 private:
  struct Candidate {
    TrainedNetwork network;
    double validation_loss;
    double test_loss;  // NaN with no test set
  };

  void compare(const Model& model, Outcome& outcome) const {
    const bool is_ring = facts_of(lattice_.kind).axes == 1;
    const bool is_full = settings_.command == "run" || is_ring;
    const int steps = is_ring ? 128 : 64;
    say("smoothing " + counted(fields_.test.count(), "test field"));
    std::vector<ComparedNetwork> networks{{"model", {engine_, workers_, model}, is_full ? 16 : 1}};
    if (!settings_.no_controls) {
      // The untrained own frame is no smoother at all, so the invariant network is the fair
      // control.
      const Plan plan = plan_of(settings_, Symmetry::invariant);
      networks.push_back(
          {"untrained", {engine_, workers_, {{plan, first_denoiser_weights(plan, seed_)}}}});
      networks.push_back({"blur", {engine_, workers_, {{plan, blurring_weights(plan)}}}});
    }
    compare_smoothers(networks, workers_, lattice_, fields_.test,
                      is_full && !settings_.no_controls ? steps : 0, outcome);
  }

  [[nodiscard]] bool is_dense() const {
    return !has_dominant_direction(workers_, lattice_, fields_.train.values);
  }

  [[nodiscard]] Source masked(Samples samples) const {
    return {.stored = engine_.upload(std::move(samples)),
            .hidden_share = static_cast<float>(own(settings_).hidden_share)};
  }

  // The same sites are hidden for both networks. A small set gets several masks.
  [[nodiscard]] Dataset with_fixed_masks(Samples samples) const {
    constexpr std::int64_t kSites = 200'000;
    const std::int64_t times = ceil_div(kSites, samples.count() * samples.shape.sites());
    return engine_.draw(masked(repeated(std::move(samples), std::min<std::int64_t>(times, 10))),
                        derived_seed(seed_, kMaskStream));
  }

  // On the generated texture that is nearer to the data's. Returns the weights.
  std::vector<float> pretrain(Symmetry symmetry) {
    const Settings first = pretraining_of(settings_);
    Recipe recipe = generated(first, Split::train);
    recipe.dense = is_dense();
    recipe.seed = derived_seed(seed_, kPretrainingStream);
    const Samples drawn = engine_.download(engine_.draw({.recipe = recipe}, seed_));
    const Plan plan = plan_of(first, symmetry);
    Phase phase{
        .name = name_of(symmetry) + "-primer",  // as checkpoints and results.json name it
        .job = {plan, masked(masked_samples(workers_, lattice_in(first), symmetry, drawn.values)),
                settings_.batch, settings_.training_optimizer(), seed_},
        .epochs = first.epochs};
    phase.first_weights = [&] { return first_denoiser_weights(plan, seed_); };
    return run_.train(phase).trainer.weights;
  }

  Candidate train(Symmetry symmetry) {
    constexpr double kFineTuningRate = 0.1;  // times --lr
    Samples samples = masked_samples(workers_, lattice_, symmetry, fields_.train.values);
    const std::int64_t count = samples.count();
    if (count == 0) throw InputError("the fields to train on have no full cell");
    // A tenth picks the network. A single small field has to stand for both parts.
    const Dataset validation =
        with_fixed_masks(count == 1 ? samples
                                    : take_samples(samples, ceil_div<std::int64_t>(count, 10),
                                                   derived_seed(seed_, kValidationStream)));
    const int repeats = epoch_repeats(fields_.train.count() * lattice_.sites());

    const Plan plan = plan_of(settings_, symmetry);
    Phase phase{.name = name_of(symmetry),
                .job = {plan, masked(repeated(std::move(samples), repeats)), settings_.batch,
                        settings_.training_optimizer(), seed_},
                .epochs = settings_.epochs};
    if (fine_tunes(settings_)) phase.job.optimizer.rate *= kFineTuningRate;
    phase.first_weights = [&] {
      if (pretrains(settings_)) return pretrain(symmetry);
      return settings_.init.empty() ? first_denoiser_weights(plan, seed_)
                                    : read_weights(settings_.init, plan);
    };
    Samples test = masked_samples(workers_, lattice_, symmetry, fields_.test.values);
    if (test.count() > 0) phase.test = with_fixed_masks(std::move(test));

    const PhaseState& state = run_.train(phase);
    const std::vector<float>& weights = state.trainer.weights;
    const double tested = !state.epochs.empty() ? state.epochs.back().test_loss
                          : phase.test          ? test_loss(engine_, plan, weights, *phase.test)
                                                : NAN;
    return {{plan, weights}, test_loss(engine_, plan, weights, validation), tested};
  }

  TrainingRun& run_;
  const Settings& settings_ = run_.settings();
  Engine& engine_ = run_.engine();
  UserSamples fields_ = fields_of(run_);
  Lattice lattice_ = lattice_in(settings_);
  FieldWorkers workers_ = field_workers(engine_.name(), settings_.threads, settings_.device);
  std::uint64_t seed_ = static_cast<std::uint64_t>(settings_.seed);
};

class Denoise final : public LearningMethod {
  std::string title() const override { return "Denoiser"; }

  std::vector<TrainingCommand> commands() const override {
    return {
        {"denoise", "Learn a smoother with no labels and no clean fields", {kGroup}, "denoise"}};
  }

  std::vector<SettingField> settings() const override {
    using S = DenoiserSettings;
    // clang-format off
    return {
      {"way", kGroup, &S::way,
       "How the global symmetry is kept; auto trains both and takes the better", 0, 0,
       {"auto", "own-frame", "invariant"}},
      {"denoiser-width", kGroup, &S::width, "Filters in a convolution", 1, 1024},
      {"hidden-share", kGroup, &S::hidden_share, "Of the sites, hidden in training", 0.01, 0.9},
      {"test-count", kGroup, &S::test_count,
       "The most test fields that are generated; for rings, of each pattern", 1, 1e9},
    };
    // clang-format on
  }

  bool takes(const Settings& settings) const override {
    const std::string& command = settings.command;
    return command == "denoise" ||
           ((command == "run" || command == "train") && !settings.is_on_rings());
  }
  bool wrote(const Json& results) const override { return results.has("way"); }
  bool made(const Model& model) const override { return is_denoiser(model); }
  bool takes_empty_cells() const override { return true; }

  std::string main_phase(const Settings& settings) const override {
    return name_of(symmetries_of(settings).front());
  }
  Demands demands(const Settings& settings) const override { return demands_of(settings); }

  Outcome train(TrainingRun& run) const override { return Denoising(run).run(); }

  Predictions predict(const Model& model, const std::string& /*name*/, const Input& input,
                      const Settings& settings) const override {
    return predict_with_denoiser(model, input, settings);
  }

  std::vector<std::string> findings(const Json& results) const override {
    return denoising_findings(results);
  }
  std::string tables(const Json& results) const override { return denoising_tables(results); }
  std::vector<Section> sections(const StoredResults& stored) const override {
    return denoising_sections(stored);
  }
};

}  // namespace

const LearningMethod& denoise_method() {
  static const Denoise method;
  return method;
}

}  // namespace winding
