// smooth(): cooling, gradient flow, smearing or a model, with the charge after each step.
#include <algorithm>

#include "host/api/conversions.hpp"
#include "host/engines/registry.hpp"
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
  std::vector<double> raw;         // (count, steps + 1)
  std::vector<Verdict> predicted;  // by a model
};

Steps by_formula(const Settings& settings, const Lattice& lattice, std::span<float> fields,
                 std::span<FirstTrusted> first_trusted) {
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
                   (1 + (has_matrices ? lattice.components() : 2)),
               "smoothing one field");
  return {workers.engine, smooth_fields(workers, lattice, smoothing, fields, first_trusted)};
}

Steps by_model(const Settings& settings, const Model& model, const Lattice& lattice,
               Guesses guesses, const std::vector<Verdict>& given, std::span<float> fields) {
  const RunningDenoiser running(settings, model);
  Steps steps{running.engine->name()};
  const auto most = round_up<std::size_t>(kDenoisedBytes / sizeof(float), lattice.size());
  for (std::size_t first = 0; settings.steps > 0 && first < fields.size(); first += most) {
    const std::span<float> some = fields.subspan(first, std::min(most, fields.size() - first));
    const auto formulas =
        std::span(given).subspan(first / lattice.size(), some.size() / lattice.size());
    std::vector<float> copy(some.begin(), some.end());
    for (const DenoisedCharge& found : running.read(lattice, guesses, formulas, copy)) {
      steps.predicted.push_back(found.verdict);
    }
    // The reading has made the first pass, which is usually the only one.
    if (settings.steps == 1) std::ranges::copy(copy, some.begin());
  }
  if (settings.steps != 1) steps.raw = running.denoiser.smooth(lattice, settings.steps, fields);
  for (std::size_t i = 0; settings.steps == 1 && i < given.size(); ++i) {
    steps.raw.insert(steps.raw.end(), {given[i].raw, steps.predicted[i].raw});
  }
  return steps;
}

// A smooth field shows neither the charge that it has lost, nor the jump that a wrong guess made.
void recall(const Verdict& given, FirstTrusted first_trusted, Verdict& now) {
  if (first_trusted && *first_trusted != nearest_charge(now.raw))
    take_doubt(now, {.site = *first_trusted, .doubt = Doubt::charge_changed});
  if (given.blames_boundary || given.blames_unit) take_doubt(now, given);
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
  const auto judged = [&] {
    return verdicts_of(cpu_workers(settings.threads), lattice, fields, {}, group.guesses);
  };
  const std::vector<Verdict> given = group.ring_verdicts.empty() ? judged() : group.ring_verdicts;
  std::vector<FirstTrusted> first_trusted(given.size());
  for (std::size_t i = 0; i < given.size(); ++i) note_if_first(given[i], first_trusted[i]);
  Steps steps = model != nullptr ? by_model(settings, *model, lattice, group.guesses, given, fields)
                                 : by_formula(settings, lattice, fields, first_trusted);
  std::vector<Verdict> verdicts = judged();
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (steps.predicted.empty()) {
      recall(given[i], first_trusted[i], verdicts[i]);
    } else if (const Verdict& predicted = steps.predicted[i]; predicted.doubt != Doubt::none) {
      take_doubt(verdicts[i], predicted);
    } else {
      recall(predicted, nearest_charge(predicted.raw), verdicts[i]);
    }
  }
  std::vector<std::int32_t> charges(steps.raw.size());
  std::ranges::transform(steps.raw, charges.begin(), nearest_charge);
  return {steps.engine,
          summary_of(loaded.files),
          public_fields(lattice, loaded.count(), array_of({}, std::move(fields)).data),
          public_verdicts({verdicts.begin(), verdicts.end()}),
          array_of(by_step, std::move(charges)),
          array_of(by_step, std::move(steps.raw))};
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
