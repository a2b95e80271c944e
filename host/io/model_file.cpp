#include "host/io/model_file.hpp"

#include <algorithm>
#include <cmath>

#include "host/io/numpy/array_reader.hpp"
#include "host/io/numpy/array_writer.hpp"
#include "host/nn/models.hpp"
#include "host/runs/run_folder.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr std::int64_t kFormatVersion = 1;

// One array of a plan's parameters.
struct Tensor {
  std::string name;
  Dimensions shape;
  std::size_t offset = 0;
  std::size_t count = 0;
};

// In the order of the parameters. Rings have the layout of Conv1d, and lattices that of Conv2d.
std::vector<Tensor> tensors_of(const Plan& plan, const std::string& prefix) {
  std::vector<Tensor> tensors;
  for (const Layer& layer : plan.layers) {
    if (layer.weight_count() == 0) continue;
    const auto outputs = static_cast<std::int64_t>(layer.bias_count());
    Dimensions shape{outputs, static_cast<std::int64_t>(layer.fan_in())};
    if (layer.kind == LayerKind::convolution) {
      const Extent size = layer.window.size;
      const bool has_depth = layer.in.depth > 1 || size.depth > 1;
      shape = {outputs, layer.in.channels};
      if (has_depth) shape.push_back(size.depth);
      if (has_depth || layer.in.height > 1 || size.height > 1) shape.push_back(size.height);
      shape.push_back(size.width);
    }
    const std::string name = prefix + layer.name;
    tensors.push_back({name + ".weight", shape, layer.offset, layer.weight_count()});
    tensors.push_back({name + ".bias", {outputs}, layer.bias_offset(), layer.bias_count()});
  }
  return tensors;
}

std::string probe_prefix(const Plan& probe) {
  return "probe" + std::to_string(probe.input.channels) + ".";
}

void append_network(const TrainedNetwork& network, const std::string& prefix,
                    std::vector<OutputArray>& arrays) {
  for (const Tensor& tensor : tensors_of(network.plan, prefix)) {
    arrays.push_back(array_view<float>(tensor.name, tensor.shape,
                                       {&network.weights[tensor.offset], tensor.count}));
  }
}

std::vector<float> read_finite(const ArrayReader& file, const std::string& name,
                               const Dimensions& shape) {
  std::vector<float> values = file.read<float>(name, shape);
  if (!std::all_of(values.begin(), values.end(), [](float v) { return std::isfinite(v); })) {
    throw InputError(file.place_of(name) + " holds a value that is not finite");
  }
  return values;
}

TrainedNetwork read_network(const ArrayReader& file, const Plan& plan, const std::string& prefix) {
  TrainedNetwork network{plan};
  for (const Tensor& tensor : tensors_of(plan, prefix)) {
    const std::vector<float> values = read_finite(file, tensor.name, tensor.shape);
    network.weights.insert(network.weights.end(), values.begin(), values.end());
  }
  return network;
}

ArrayReader open_model(const fs::path& path) {
  ArrayReader file(model_path(path));
  if (file.has("format_version")) file.check_version(kFormatVersion);
  return file;
}

// read_network then checks every shape in full.
Plan plan_from_shapes(const ArrayReader& file) {
  const auto extent = [&](const std::string& name, std::size_t axis) {
    const Dimensions shape = file.header(name).shape;
    if (axis >= shape.size() || shape[axis] < 1 || shape[axis] > 1 << 21) {
      throw InputError(file.place_of(name) + " has shape " + dimensions_text(shape) +
                       ", which fits no autoencoder");
    }
    return static_cast<int>(shape[axis]);
  };
  return autoencoder_plan({.sites = extent("dense2.weight", 0) / 2,
                           .conv1_filters = extent("conv1.weight", 0),
                           .filters = extent("conv2.weight", 0),
                           .kernel_width = extent("conv1.weight", 2),
                           .decoder_width = extent("dense1.weight", 0)});
}

Probe read_probe(const ArrayReader& file, const Json& json, Shape features) {
  const Plan plan = plan_from_json(json);
  const Shape input = plan.input;
  if (input.channels > features.channels || input.sites() != features.sites()) {
    json.refuse("a probe that fits the encoder's feature maps");
  }
  const std::string prefix = probe_prefix(plan);
  return {{input, read_finite(file, prefix + "mean", {input.size()}),
           read_finite(file, prefix + "scale", {input.size()})},
          read_network(file, plan, prefix)};
}

}  // namespace

void write_model(const fs::path& path, const Model& model) {
  std::vector<OutputArray> arrays;
  append_network(model.network, "", arrays);
  Json probes = Json::array();
  for (const auto& [scaling, network] : model.probes) {
    const std::string prefix = probe_prefix(network.plan);
    append_network(network, prefix, arrays);
    arrays.push_back(array_view<float>(prefix + "mean", {scaling.shape.size()}, scaling.mean));
    arrays.push_back(array_view<float>(prefix + "scale", {scaling.shape.size()}, scaling.scale));
    probes.push(plan_to_json(network.plan));
  }
  Json layers = Json::object({{"network", plan_to_json(model.network.plan)}, {"probes", probes}});
  if (model.other) {
    append_network(*model.other, "", arrays);
    layers.set("other", plan_to_json(model.other->plan));
  }
  arrays.push_back(text_array("layers", layers.dump()));
  arrays.push_back(integer_array("format_version", kFormatVersion));
  write_npz(path, arrays);
}

Model read_model(const fs::path& path) {
  const ArrayReader file = open_model(path);
  if (!file.has("layers")) return {read_network(file, plan_from_shapes(file), "")};
  const Json layers = Json::parse(file.read_text("layers"), file.place_of("layers"));
  Model model{read_network(file, plan_from_json(layers.at("network")), "")};
  for (const Json& probe : layers.at("probes").items()) {
    model.probes.push_back(read_probe(file, probe, encoder_of(model.network.plan).output()));
  }
  if (layers.has("other")) model.other = read_network(file, plan_from_json(layers.at("other")), "");
  return model;
}

std::vector<float> read_weights(const fs::path& path, const Plan& plan) {
  return read_network(open_model(path), plan, "").weights;
}

fs::path model_path(const fs::path& path) {
  return fs::is_directory(path) ? RunFolder{path}.model() : path;
}

}  // namespace winding
