// A plan as the fused kernels see it: its dimensions, and its parameters dealt out into shards.
#pragma once

#include <algorithm>
#include <optional>

#include "host/engines/gpu/parameter_map.hpp"
#include "host/nn/plan.hpp"
#include "kernels/fused/cluster/layout.hpp"
#include "kernels/math/dropout.hpp"

namespace winding::fused {

struct Model {
  Dims dims;  // an encoder alone has no hidden units
  Dropout dropout;
};

inline bool has_kinds(std::span<const Layer> layers, std::initializer_list<LayerKind> kinds) {
  return std::equal(layers.begin(), layers.end(), kinds.begin(), kinds.end(),
                    [](const Layer& layer, LayerKind kind) { return layer.kind == kind; });
}

inline bool is_encoder(std::span<const Layer> layers) {
  using enum LayerKind;
  if (!has_kinds(layers, {convolution, relu, max_pool, convolution, relu, max_pool})) return false;
  const Window plain{.size = {1, layers[0].window.size.width}};
  return layers[0].in == Shape{kRingChannels, 1, layers[0].in.width} && layers[0].window == plain &&
         layers[3].window == plain && layers[2].window.size == Extent{1, kFirstPool} &&
         layers[5].window.size == Extent{1, kSecondPool};
}

// Nothing unless the plan is the paper's autoencoder, its encoder or a probe, of any sizes.
inline std::optional<Model> model_of(const Plan& plan) {
  using enum LayerKind;
  constexpr std::size_t kEncoderLayers = 6;
  std::span<const Layer> layers = plan.layers;
  Model model;
  Dims& dims = model.dims;
  if (layers.size() >= kEncoderLayers && is_encoder(layers.first(kEncoderLayers))) {
    dims = {.sites = plan.input.width,
            .kernel_width = layers[0].window.size.width,
            .filters1 = layers[0].out.channels,
            .filters2 = layers[3].out.channels,
            .features = layers[5].out.size()};
    layers = layers.subspan(kEncoderLayers);
    if (layers.empty()) return model;
  }
  if (has_kinds(layers, {dense, dropout, relu, dense})) {
    model.dropout = {.layer = static_cast<std::uint32_t>(&layers[1] - plan.layers.data()),
                     .share = layers[1].drop_share};
  } else if (!has_kinds(layers, {dense, relu, dense})) {
    return std::nullopt;
  }
  if (plan.loss != Loss::reconstruction && plan.loss != Loss::cross_entropy) return std::nullopt;
  dims.features = layers.front().in.size();
  dims.hidden = layers.front().out.size();
  dims.outputs = layers.back().out.size();
  dims.softmax = plan.loss == Loss::cross_entropy;
  return model;
}

// The floats are (cluster, shard).
inline ParameterMap shards_of(const Layout& layout, int cluster) {
  const int shard_floats = 4 * layout.shard;
  ParameterMap map{.blank = std::vector<float>(cluster * shard_floats)};
  map.places.reserve(map.blank.size());
  // Every shard has every filter.
  const auto copy_to_all = [&](int chunk, int offset) {
    for (int shard = 0; shard < cluster; ++shard) {
      map.places.emplace_back(map.parameters, shard * shard_floats + 4 * chunk + offset);
    }
    ++map.parameters;
  };
  for (const Filters& filters : {layout.conv1, layout.conv2}) {
    for (int filter = 0; filter < filters.count; ++filter) {
      for (int channel = 0; channel < filters.channels; ++channel) {
        for (int tap = 0; tap < layout.dims.kernel_width; ++tap) {
          copy_to_all(filters.weights + filter * filters.stride + channel * layout.tap_chunks,
                      layout.first_tap + tap);
        }
      }
    }
    for (int filter = 1; filter <= filters.count; ++filter) {
      copy_to_all(filters.weights + filter * filters.stride - 1, 0);
    }
  }
  if (layout.dense1.out_chunks == 0) return map;

  // Each shard has the next 4·out_chunks outputs.
  const auto deal = [&](const Matrix& matrix, int outputs, int inputs) {
    const int slice = 4 * matrix.out_chunks;
    const auto place = [&](int output, int chunk, int offset) {
      map.places.emplace_back(map.parameters++, output / slice * shard_floats + 4 * chunk + offset);
    };
    for (int output = 0; output < outputs; ++output) {
      for (int input = 0; input < inputs; ++input) {
        place(output, matrix.at(output % 4, output % slice / 4, 0), input);
      }
    }
    for (int output = 0; output < outputs; ++output) place(output, matrix.biases, output % slice);
  };
  deal(layout.dense1, layout.dims.hidden, layout.dims.features);
  deal(layout.dense2, layout.dims.outputs, layout.dims.hidden);
  return map;
}

}  // namespace winding::fused
