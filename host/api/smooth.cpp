// smooth(): cooling, gradient flow, smearing or a model, with the charge after each step.
#include <algorithm>
#include <array>

#include "host/api/conversions.hpp"
#include "host/engines/registry.hpp"
#include "host/lattice/cores.hpp"
#include "host/lattice/fields.hpp"
#include "host/methods/denoise/denoise.hpp"
#include "host/methods/doubts.hpp"
#include "host/sources/load_fields.hpp"
#include "host/system/context.hpp"
#include "host/system/profile_range.hpp"
#include "host/system/text.hpp"
#include "winding/models.hpp"

namespace winding {
namespace {

// What a smoother reports, once it has changed the fields in place.
struct Steps {
  std::string engine;
  std::vector<double> raw;        // (count, steps + 1)
  std::vector<Verdict> verdicts;  // after the last step
};

void doubt_change(const Verdict& before, Verdict& now) {
  const std::int32_t charge = nearest_charge(before.raw);
  if (before.doubt == Doubt::none && charge != nearest_charge(now.raw))
    take_doubt(now, {.site = charge, .doubt = Doubt::charge_changed});
}

// Calls work(first, fields) for a few whole fields at a time.
void in_batches(const Lattice& lattice, std::int64_t bytes, std::span<float> fields,
                const auto& work) {
  const auto most = round_up<std::size_t>(bytes / sizeof(float), lattice.size());
  for (std::size_t first = 0; first < fields.size(); first += most) {
    work(first / lattice.size(), fields.subspan(first, std::min(most, fields.size() - first)));
  }
}

// A smooth field no longer shows the charge that it has lost, a feature that its sites did not
// resolve, or the jump that a wrong guess made. So the field that was `given` has a say.
void recall(const Settings& settings, const Lattice& lattice, std::span<const float> before,
            std::span<const Verdict> given, std::span<Verdict> now) {
  for (std::size_t i = 0; i < now.size(); ++i) {
    using enum Doubt;
    constexpr std::array kOfTheWhole{none, noisy_steps, half_integer, open_edge};
    const bool is_feature = std::ranges::count(kOfTheWhole, given[i].doubt) == 0 &&
                            is_quiet(lattice, &before[i * lattice.size()]);
    if (is_feature || blames_a_guess(given[i])) take_doubt(now[i], given[i]);
    doubt_change(given[i], now[i]);
  }
  require_second_opinion(settings.threads, lattice, before, given, now);
}

Steps by_formula(const Settings& settings, const Lattice& lattice, Guesses guesses,
                 std::span<const Verdict> given, std::span<float> fields) {
  constexpr double kWorthAGpu = 1e9;  // values times steps: about what starting one costs the CPU
  std::string engine = settings.engine;
  if (engine == "auto") {
    const bool is_long = static_cast<double>(fields.size()) * settings.steps > kWorthAGpu;
    engine = is_long && settings.device < std::ssize(list_gpus()) ? "cudnn" : "cpu";
  }
  const FieldWorkers workers = field_workers(engine, settings.threads, settings.device);
  const Smoothing smoothing{settings.method == "cooling" ? Smoother::cooling
                            : settings.method == "flow"  ? Smoother::flow
                                                         : Smoother::smear,
                            settings.steps, static_cast<float>(settings.step_size)};
  const bool has_matrices = lattice.kind == FieldKind::cpn && smoothing.method == Smoother::smear;
  require_room(static_cast<double>(lattice.size()) * sizeof(float) *
                   (2 + (has_matrices ? lattice.components() : 2)),
               "smoothing one field");
  Steps steps{workers.engine};
  steps.raw.reserve(given.size() * (settings.steps + 1));
  steps.verdicts.reserve(given.size());
  std::vector<float> before;
  const std::int64_t bytes = std::max<std::int64_t>(workers.block_bytes, 1 << 20) * workers.threads;
  in_batches(lattice, bytes, fields, [&](std::size_t first, std::span<float> some) {
    before.assign(some.begin(), some.end());
    std::ranges::copy(smooth_fields(workers, lattice, smoothing, some), back_inserter(steps.raw));
    std::vector<Verdict> now =
        verdicts_of(cpu_workers(settings.threads), lattice, some, {}, guesses);
    if (settings.steps > 0)
      recall(settings, lattice, before, given.subspan(first, now.size()), now);
    std::ranges::copy(now, back_inserter(steps.verdicts));
  });
  return steps;
}

Steps by_model(const Settings& settings, const Model& model, const Lattice& lattice,
               Guesses guesses, std::span<const Verdict> given, std::span<float> fields) {
  const RunningDenoiser running(settings, model);
  Steps steps{running.engine->name()};
  std::vector<Verdict> predicted;
  const auto read = [&](std::size_t first, std::span<float> some) {
    std::vector<float> copy(some.begin(), some.end());
    const auto formulas = given.subspan(first, some.size() / lattice.size());
    for (const DenoisedCharge& found : running.read(lattice, guesses, formulas, copy)) {
      predicted.push_back(found.verdict);
    }
    // The reading has made the first pass, which is usually the only one.
    if (settings.steps == 1) std::ranges::copy(copy, some.begin());
  };
  if (settings.steps > 0) in_batches(lattice, kDenoisedBytes, fields, read);
  if (settings.steps != 1) steps.raw = running.denoiser.smooth(lattice, settings.steps, fields);
  steps.verdicts = verdicts_of(cpu_workers(settings.threads), lattice, fields, {}, guesses);
  for (std::size_t i = 0; i < predicted.size(); ++i) {
    if (settings.steps == 1) steps.raw.insert(steps.raw.end(), {given[i].raw, predicted[i].raw});
    if (predicted[i].doubt != Doubt::none) take_doubt(steps.verdicts[i], predicted[i]);
    doubt_change(predicted[i], steps.verdicts[i]);
  }
  return steps;
}

// Noise alone casts the blame in a few fields, and so does a disk that touches the edges.
bool blame_the_boundary(const Lattice& lattice, std::span<const Verdict> given) {
  const auto blames = [&](const Verdict& verdict) {
    return verdict.blames_boundary && !(lattice.open && verdict.has_empty_cells);
  };
  return 4 * std::ranges::count_if(given, blames) > std::ssize(given);
}

Smoothed smoothed(const Input& input, const Settings& settings, const Model* model) {
  if ((model != nullptr) != (settings.method == "model")) {
    throw InputError(model != nullptr
                         ? "--model is for --method model, not for " + settings.method
                         : "--method model needs --model, a folder from `winding denoise`");
  }
  if (settings.step_size > 0 && settings.method != "flow" && settings.method != "smear") {
    throw InputError("step-size is for flow and smear, not for " + settings.method);
  }
  FieldReader reader(input, reading_of(settings));
  LoadedFields loaded = load_fields(reader);
  FieldGroup& group = only_group(loaded);
  const Lattice lattice = group.lattice;
  std::vector<float>& fields = group.samples.values;
  const Dimensions by_step{loaded.count(), settings.steps + 1};
  require_room(static_cast<double>(by_step[0] * by_step[1]) * 16, "the charge after each step");

  const ProfileRange range("smooth");
  const std::vector<Verdict> given =
      !group.ring_verdicts.empty()
          ? group.ring_verdicts
          : verdicts_of(cpu_workers(settings.threads), lattice, fields, {}, group.guesses);
  Steps steps = model != nullptr ? by_model(settings, *model, lattice, group.guesses, given, fields)
                                 : by_formula(settings, lattice, group.guesses, given, fields);
  std::vector<std::int32_t> charges(steps.raw.size());
  std::ranges::transform(steps.raw, charges.begin(), nearest_charge);
  return {steps.engine,
          summary_of(loaded.files),
          public_fields(lattice, loaded.count(), array_of({}, std::move(fields)).data),
          public_verdicts({steps.verdicts.begin(), steps.verdicts.end()}),
          array_of(by_step, std::move(charges)),
          array_of(by_step, std::move(steps.raw)),
          blame_the_boundary(lattice, given)};
}

}  // namespace

Smoothed smooth(const Input& input, const Options& options, const Callbacks& callbacks) {
  const CallScope scope(callbacks);
  return smoothed(input, settings_for(options, input), nullptr);
}

Smoothed TrainedModel::smooth(const Input& input, const Options& options,
                              const Callbacks& callbacks) const {
  const CallScope scope(callbacks);
  Options all{{"method", "model"}};
  all.insert(all.end(), options.begin(), options.end());
  return smoothed(input, settings_for(all, input), model_.get());
}

}  // namespace winding
