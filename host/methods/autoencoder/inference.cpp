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

std::unique_ptr<Engine> engine_with_room(const Settings& settings, const LoadedFields& rings,
                                         const Plan& autoencoder) {
  const double floats = 2.0 * (autoencoder.input.size() + encoder_of(autoencoder).output().size());
  return engine_for(settings, {{{autoencoder}},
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
  const auto engine = engine_with_room(settings, loaded, plan);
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
  const auto engine = engine_for(settings, {{{plan}, {probe.network.plan}}});
  const auto read = [&](const Samples& rings) {
    const Dataset features = features_of(*engine, model.network, engine->upload(rings));
    return best_choices(engine->download(probe_scores(*engine, probe, features)),
                        probe.network.plan.lowest_charge);
  };
  Predictions all = predict_rings(input, settings, plan.input.width, *engine, read);
  all.z.clear();
  return all;
}

}  // namespace winding
