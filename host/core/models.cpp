#include "host/core/models.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "kernels/math/random.hpp"

namespace winding {
namespace {

// A filter that reads rectified inputs is dead from the start if its weights sum well below zero.
// With four filters that costs a quarter of the features, so each filter starts with mean zero.
void centre_filters(std::span<float> weights, std::size_t fan_in) {
  for (std::size_t first = 0; first < weights.size(); first += fan_in) {
    const std::span<float> filter = weights.subspan(first, fan_in);
    const float mean =
        std::accumulate(filter.begin(), filter.end(), 0.0F) / static_cast<float>(fan_in);
    for (float& weight : filter) weight -= mean;
  }
}

}  // namespace

Plan autoencoder_plan(const AutoencoderSpec& spec) {
  Plan plan{.input = {2, 1, spec.sites}};
  const Window window{.size = {1, spec.kernel_width}};
  plan.convolution("conv1", spec.conv1_filters, window).relu().max_pool({1, 2});
  plan.convolution("conv2", spec.filters, window).relu().max_pool({1, 4});
  plan.dense("dense1", {spec.decoder_width}).dropout(spec.dropout).relu();
  plan.dense("dense2", plan.input);
  return plan;
}

Plan encoder_of(const Plan& autoencoder) {
  const auto& layers = autoencoder.layers;
  const auto decoder = std::find_if(layers.begin(), layers.end(),
                                    [](const Layer& layer) { return layer.name == "dense1"; });
  return autoencoder.prefix(static_cast<std::size_t>(decoder - layers.begin()));
}

Plan probe_plan(Shape features, int width, int lowest_charge, int highest_charge) {
  Plan plan{.input = features, .loss = Loss::cross_entropy, .lowest_charge = lowest_charge};
  plan.dense("hidden", {width}).relu().dense("scores", {highest_charge - lowest_charge + 1});
  return plan;
}

std::vector<float> initial_weights(const Plan& plan, std::uint64_t seed) {
  constexpr float kConvolutionBias = 0.1F;  // keeps every filter active at first
  std::vector<float> parameters(plan.parameter_count());
  for (const Layer& layer : plan.layers) {
    if (layer.weight_count() == 0) continue;
    const std::span<float> weights(&parameters[layer.offset], layer.weight_count());
    const float bound = 1 / std::sqrt(static_cast<float>(layer.fan_in()));
    for (std::size_t i = 0; i < weights.size(); ++i) {
      weights[i] =
          bound * symmetric_uniform(random_bits(seed, Purpose::weights, layer.offset + i, 0).x);
    }
    if (layer.kind != LayerKind::convolution) continue;
    if (&layer != &plan.layers.front() && layer.fan_in() > 1) {
      centre_filters(weights, layer.fan_in());
    }
    std::fill_n(&parameters[layer.bias_offset()], layer.bias_count(), kConvolutionBias);
  }
  return parameters;
}

}  // namespace winding
