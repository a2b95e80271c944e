#include "host/methods/denoise/networks.hpp"

#include <algorithm>
#include <numbers>

#include "host/nn/models.hpp"

namespace winding {

std::string name_of(Symmetry symmetry) {
  return symmetry == Symmetry::own_frame ? "own-frame" : "invariant";
}

Symmetry symmetry_of(const Plan& denoiser) {
  return denoiser.place_of(LayerKind::mix) < denoiser.layers.size() ? Symmetry::invariant
                                                                    : Symmetry::own_frame;
}

Plan denoiser_plan(Symmetry symmetry, Shape sample, int width) {
  const bool is_ring = sample.height == 1;
  const auto extent = [&](int size) { return Extent{is_ring ? 1 : size, size}; };
  Plan plan{.input = sample, .loss = Loss::masked};
  int number = 0;
  // A dilation of 0 stands for a window of one site.
  const auto convolve = [&](int filters, int dilation) {
    const Window window{.size = extent(is_ring ? 7 : 3),
                        .dilation = extent(dilation),
                        .padding = Padding::circular};
    plan.convolution(
        (symmetry == Symmetry::own_frame ? "frame" : "invariant") + std::to_string(++number),
        filters, dilation > 0 ? window : Window{});
  };
  // The blur gives a hidden site dot products, and keeps a network from treating such sites apart
  // from the visible ones, on which it is never scored.
  plan.hide().blur(extent(3));
  if (symmetry == Symmetry::own_frame) {
    for (const int dilation : {1, 1, 2, 2, 1}) convolve(width, dilation), plan.relu();
    convolve(sample.channels - 1, 1);
    return plan;
  }
  plan.overlaps(extent(is_ring ? 15 : 5));
  const int taps = plan.output().channels;
  for (const int dilation : {0, 1, 2}) convolve(width - width / 4, dilation), plan.relu();
  convolve(taps, 0);
  return plan.mix();
}

std::vector<float> blurring_weights(const Plan& invariant) {
  std::vector<float> parameters(invariant.parameter_count());
  const Layer& taps = invariant.layers.rbegin()[1];
  parameters[taps.bias_offset() + taps.bias_count() / 2] = 1;
  return parameters;
}

std::vector<float> first_denoiser_weights(const Plan& denoiser, std::uint64_t seed) {
  std::vector<float> parameters = initial_weights(denoiser, seed);
  const bool mixes = symmetry_of(denoiser) == Symmetry::invariant;
  for (const Layer& layer : denoiser.layers) {
    if (layer.weight_count() == 0) continue;
    const bool is_last = layer.bias_offset() + layer.bias_count() == parameters.size();
    const float gain = std::numbers::sqrt3_v<float> * (!is_last ? 1 : mixes ? 0.05F : 0.5F);
    for (std::size_t i = layer.offset; i < layer.bias_offset(); ++i) parameters[i] *= gain;
    std::fill_n(&parameters[layer.bias_offset()], layer.bias_count(), is_last ? 0 : 0.05F);
    if (is_last && mixes) parameters[layer.bias_offset() + layer.bias_count() / 2] = 1;
  }
  return parameters;
}

int reach_of(const Plan& denoiser) {
  int reach = 0;
  for (const Layer& layer : denoiser.layers) {
    const auto& [size, stride, dilation, padding] = layer.window;
    reach += std::max(size.height / 2 * dilation.height, size.width / 2 * dilation.width);
  }
  return reach;
}

}  // namespace winding
