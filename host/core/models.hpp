// The paper's two networks as plans, and the weights that any plan starts from.
#pragma once

#include <cstdint>
#include <vector>

#include "host/core/plan.hpp"

namespace winding {

// The defaults are the paper's, or ours where it is silent.
struct AutoencoderSpec {
  int sites = 128;
  int conv1_filters = 2;
  int filters = 4;  // of conv2: the feature maps
  int kernel_width = 8;
  int decoder_width = 128;
  float dropout = 0.5F;
};

// conv1, ReLU, pool 2, conv2, ReLU, pool 4, dense1, dropout, ReLU, dense2.
Plan autoencoder_plan(const AutoencoderSpec& spec);

// The layers before "dense1", which end in the feature maps.
Plan encoder_of(const Plan& autoencoder);

// "hidden", ReLU, "scores": a softmax over the charges lowest … highest.
Plan probe_plan(Shape features, int width, int lowest_charge, int highest_charge);

std::vector<float> initial_weights(const Plan& plan, std::uint64_t seed);

}  // namespace winding
