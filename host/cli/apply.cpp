// `winding encode` and `predict`: a trained model applied to a file of rings.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/cli/commands.hpp"
#include "host/cli/output_file.hpp"
#include "host/core/profile_range.hpp"
#include "host/io/sample_files.hpp"
#include "host/train/engine_setup.hpp"
#include "host/train/probes.hpp"
#include "kernels/math/losses.hpp"

namespace winding {
namespace {

std::vector<Option> model_and_input(Option::Kind out) {
  return output_options({{"MODEL", "A model.npz, or its run folder", Option::Kind::required},
                         {"INPUT", "Rings of shape (N, 2, L): a .npy file, or `x` of a .npz file",
                          Option::Kind::required}},
                        out);
}

// The rings of INPUT and their feature maps, on an engine.
struct Encoded {
  std::unique_ptr<Engine> engine;
  Dataset rings;
  Dataset features;
  fs::path out;  // empty without --out
};

// `next` is the plan that the command goes on to apply.
Encoded encode_input(const Invocation& invocation, const TrainedNetwork& autoencoder,
                     const Plan& next) {
  const Settings settings = invocation.settings();
  const Plan encoder = encoder_of(autoencoder.plan);
  const fs::path input = invocation.text("INPUT");
  Samples rings = read_rings(input, encoder.input.width);
  const double floats = encoder.input.size() + 2.0 * encoder.output().size() + next.output().size();
  Encoded result{engine_for(
      settings,
      {{{autoencoder.plan}, {next}}, static_cast<double>(rings.count()) * floats * sizeof(float)},
      "split " + input.string() + " into smaller files")};
  if (invocation.has("--out")) {
    result.out = output_file(invocation, {input, model_path(invocation.text("MODEL"))});
  }
  const ProfileRange range("encode");
  result.rings = result.engine->upload(std::move(rings));
  result.features = result.engine->apply(encoder, autoencoder.weights, result.rings);
  return result;
}

Output encode(const Invocation& invocation) {
  const TrainedNetwork network = read_model(invocation.text("MODEL")).network;
  const auto [engine, rings, features, out] = encode_input(invocation, network, network.plan);
  const ProfileRange range("reconstruct");
  write_npz(out, {dataset_array("features", *engine, features),
                  dataset_array("reconstruction", *engine,
                                engine->apply(network.plan, network.weights, rings))});
  return {Json::object({{"engine", engine->name()}, {"out", out.string()}, {"count", rings.count}}),
          fmt::format("Wrote the features and reconstructions of {} rings to {}\n", rings.count,
                      out.string())};
}

struct Predictions {
  std::vector<std::int32_t> charge;
  std::vector<float> confidence;  // the softmax's share for that charge
};

Predictions most_likely(Samples scores, int lowest_charge) {
  const int classes = scores.shape.size();
  Predictions best;
  for (std::int64_t ring = 0; ring < scores.count(); ++ring) {
    float* row = scores.values.data() + ring * classes;
    const auto top = static_cast<int>(std::max_element(row, row + classes) - row);
    best.charge.push_back(lowest_charge + top);
    best.confidence.push_back(std::exp(-cross_entropy(row, classes, top, 1, row)));
    if (std::isnan(best.confidence.back())) {
      throw InputError(fmt::format("ring {} has values so large that the model overflows", ring));
    }
  }
  return best;
}

Output predict(const Invocation& invocation) {
  const std::string path = invocation.text("MODEL");
  const Model model = read_model(path);
  if (model.probes.empty()) {
    throw InputError(path + " has no probe to read charges; train one with `winding probe DIR`");
  }
  const Probe& probe = model.probes.back();
  const auto [engine, rings, features, out] =
      encode_input(invocation, model.network, probe.network.plan);
  const ProfileRange range("predict");
  const auto [charge, confidence] = most_likely(
      engine->download(probe_scores(*engine, probe, features)), probe.network.plan.lowest_charge);

  Output output{Json::object({{"engine", engine->name()}, {"count", rings.count}})};
  if (!out.empty()) {
    write_npz(out, {array_view<std::int32_t>("charge", {rings.count}, charge),
                    array_view<float>("confidence", {rings.count}, confidence)});
    output.json.set("out", out.string());
    output.text = fmt::format("Wrote the charges of {} rings to {}\n", rings.count, out.string());
  }
  if (invocation.has("--json")) {
    output.json.set("charge", charge).set("confidence", confidence);
  } else if (out.empty()) {
    output.text = "    ring  charge  confidence\n";
    for (std::size_t i = 0; i < charge.size(); ++i) {
      output.text += fmt::format("{:8}  {:6}  {:10.4f}\n", i, charge[i], confidence[i]);
    }
  }
  return output;
}

}  // namespace

Command encode_command() {
  return {"encode",
          "Write the feature maps and reconstructions of rings",
          {},
          model_and_input(Option::Kind::required),
          encode};
}

Command predict_command() {
  return {"predict",
          "Give each ring's charge, with a confidence",
          {},
          model_and_input(Option::Kind::optional),
          predict};
}

}  // namespace winding
