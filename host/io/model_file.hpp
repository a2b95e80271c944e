// model.npz: trained networks, with their weights in PyTorch's layouts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/io/files.hpp"
#include "host/io/json.hpp"
#include "host/nn/engine.hpp"

namespace winding {

struct TrainedNetwork {
  Plan plan;
  std::vector<float> weights;
};

// Reads the charge from the encoder's first scaling.shape.channels feature maps.
struct Probe {
  Scaling scaling;
  TrainedNetwork network;
};

struct Model {
  TrainedNetwork network;
  std::vector<Probe> probes;            // by rising number of filters read
  std::optional<TrainedNetwork> other;  // a denoiser's second way; its layers have other names
};

void write_model(const fs::path& path, const Model& model);

// `path` is a model.npz or its run folder. A file with the eight arrays of the paper's autoencoder
// and no layer list is that autoencoder. Throws InputError.
Model read_model(const fs::path& path);

// The weights for `plan`, from the arrays of its layers' names, whatever else the file holds.
std::vector<float> read_weights(const fs::path& path, const Plan& plan);

// The file that a MODEL argument stands for.
fs::path model_path(const fs::path& path);

// A plan as the layer list of model.npz.
Json plan_to_json(const Plan& plan);
// Throws InputError.
Plan plan_from_json(const Json& json);

}  // namespace winding
