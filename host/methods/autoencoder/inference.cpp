// A trained autoencoder applied to a user's rings.
#include <algorithm>
#include <cmath>

#include "host/api/conversions.hpp"
#include "host/methods/autoencoder/autoencoder.hpp"
#include "host/methods/autoencoder/probes.hpp"
#include "host/methods/ring_input.hpp"
#include "host/system/profile_range.hpp"
#include "host/system/text.hpp"
#include "kernels/math/losses.hpp"

namespace winding {
namespace {

// `next` is the plan that follows the encoder.
std::unique_ptr<Engine> engine_with_room(const Settings& settings, const LoadedFields& rings,
                                         const Plan& autoencoder, const Plan& next) {
  const Plan encoder = encoder_of(autoencoder);
  const double floats = encoder.input.size() + 2.0 * encoder.output().size() + next.output().size();
  return engine_for(settings, {{{autoencoder}, {next}},
                               static_cast<double>(rings.count()) * floats * sizeof(float),
                               "split the input into smaller files"});
}

// A row for each ring of the input: the network's output, or NaN for a ring that was left out.
Array<float> outputs(Engine& engine, const TrainedNetwork& network, const LoadedFields& input,
                     const Dataset& rings) {
  const Shape shape = network.plan.output();
  const Dimensions dimensions{input.count(), shape.channels, shape.width};
  const auto known = rings.count == 0
                         ? nullptr
                         : host_values(engine, engine.apply(network.plan, network.weights, rings));
  if (input.faults.empty()) return {dimensions, known};
  require_room(static_cast<double>(input.count()) * shape.size() * sizeof(float), "the result");
  std::vector<float> all(input.count() * shape.size(), NAN);
  for (std::int64_t i = 0; i < rings.count; ++i) {
    std::copy_n(known.get() + i * shape.size(), shape.size(),
                &all[input.groups.front().numbers[i] * shape.size()]);
  }
  return array_of(dimensions, std::move(all));
}

std::vector<Prediction> best_choices(Samples scores, int lowest_charge) {
  const int classes = scores.shape.size();
  std::vector<Prediction> best;
  for (std::int64_t ring = 0; ring < scores.count(); ++ring) {
    float* row = scores.values.data() + ring * classes;
    const auto top = static_cast<int>(std::max_element(row, row + classes) - row);
    best.push_back({lowest_charge + top, std::exp(-cross_entropy(row, classes, top, 1, row))});
    if (std::isnan(best.back().confidence)) {
      throw InputError("the model's weights are so large that its scores overflow");
    }
  }
  return best;
}

}  // namespace

Encoded encode_rings(const TrainedNetwork& autoencoder, const Input& input,
                     const Settings& settings) {
  const Plan& plan = autoencoder.plan;
  LoadedFields loaded = load_rings(input, settings, plan.input.width);
  const auto engine = engine_with_room(settings, loaded, plan, plan);
  const ProfileRange range("encode");
  Dataset rings;
  for (FieldGroup& group : loaded.groups) rings = engine->upload(std::move(group.samples));
  return {engine->name(), summary_of(loaded.files),
          outputs(*engine, {encoder_of(plan), autoencoder.weights}, loaded, rings),
          outputs(*engine, autoencoder, loaded, rings), trust_by_faults(loaded)};
}

Predictions predict_with_probe(const Model& model, const Input& input, const Settings& settings) {
  const Plan& plan = model.network.plan;
  const Probe& probe = model.probes.back();
  const LoadedFields loaded = load_rings(input, settings, plan.input.width);
  const auto engine = engine_with_room(settings, loaded, plan, probe.network.plan);
  // The verdicts need the rings too, so the engine gets a copy of a few megabytes at a time.
  const auto read = [&](const Samples& rings) {
    constexpr std::size_t kPieceValues = 1 << 22;
    const auto most = round_up<std::size_t>(kPieceValues, rings.shape.size());
    std::vector<Prediction> found;
    for (std::size_t first = 0; first < rings.values.size(); first += most) {
      stop_if_asked();
      const auto piece =
          std::span(rings.values).subspan(first, std::min(most, rings.values.size() - first));
      const Dataset features = features_of(
          *engine, model.network, engine->upload({rings.shape, {piece.begin(), piece.end()}}));
      std::ranges::copy(best_choices(engine->download(probe_scores(*engine, probe, features)),
                                     probe.network.plan.lowest_charge),
                        std::back_inserter(found));
    }
    return found;
  };
  Predictions all = predict_rings(loaded, *engine, settings.threads, read);
  all.z.clear();
  return all;
}

}  // namespace winding
