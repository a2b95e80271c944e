// A model as data: a list of layers with shapes, and a loss.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/math/losses.hpp"
#include "kernels/math/neighbours.hpp"

namespace winding {

// One sample. In memory it is (channels, views, depth, height, width), in C order. A plane has
// depth 1, and a ring has height 1 too.
struct Shape {
  int channels = 1;
  int height = 1;
  int width = 1;
  int depth = 1;
  int views = 1;  // copies of the lattice, such as a mirrored pair; no window reaches across them

  [[nodiscard]] int lines() const { return views * depth * height; }
  [[nodiscard]] int sites() const { return lines() * width; }
  [[nodiscard]] int size() const { return channels * sites(); }
  bool operator==(const Shape&) const = default;
};

struct Extent {
  int height = 1;
  int width = 1;
  int depth = 1;

  [[nodiscard]] int sites() const { return depth * height * width; }
  bool operator==(const Extent&) const = default;
};

enum class Padding { zero, circular };

struct Window {
  Extent size;
  Extent stride;
  Extent dilation;
  Padding padding = Padding::zero;
  bool operator==(const Window&) const = default;
};

// Each has a rule in plan.cpp, and a case in one switch of each engine. No switch has a default.
enum class LayerKind {
  convolution,  // cross-correlation; weights (out, in, depth, height, width); ⌈in/stride⌉ sites
  dense,        // on the flattened input; weights (out, in)
  relu,         // NaN stays NaN, or the loss shows it in some other way
  max_pool,     // stride = size; sites left over are dropped; the first of tied values wins
  dropout,      // in training only; masks come from Dropout, with the layer's place in the plan
  sum_sites,    // (c, sites) → (c, 1)
  spread,       // (c·f, lines, w) → (c, lines, w·f): out[c][y][x·f + j] = in[c·f + j][y][x]
  // These have odd, circular windows on a ring or a plane (neighbours.hpp). Only a mix may come
  // after weights.
  hide,  // (c + 1, h, w) → (c, h, w): the field times its last channel, the gains of masking.hpp
  blur,  // each channel, by binomial weights
  overlaps,  // (c, h, w) → (taps, h, w): each site's dot products with its neighbours
  mix,       // (taps, h, w) → (c, h, w): its input weights the neighbours that `overlaps` read
};

// As in model files. They are null for a number past the last enumerator.
const char* name_of(LayerKind kind);
const char* name_of(Loss loss);
const char* name_of(Padding padding);

struct Layer {
  LayerKind kind = LayerKind::relu;
  std::string name;  // of its arrays in model.npz; empty for a layer with no weights
  Shape in;
  Shape out;
  Window window;           // a spread's f is its size.width
  float drop_share = 0;    // dropout
  std::size_t offset = 0;  // of its weights among the plan's parameters; its biases follow them

  [[nodiscard]] std::size_t fan_in() const;
  [[nodiscard]] std::size_t bias_count() const;
  [[nodiscard]] std::size_t weight_count() const { return fan_in() * bias_count(); }
  [[nodiscard]] std::size_t bias_offset() const { return offset + weight_count(); }
  // A convolution's padding at the start of each axis, as in TensorFlow's SAME: width 8 gives 3.
  [[nodiscard]] Extent padding_before() const;
  // Whether each output depends on the input in its own place alone.
  [[nodiscard]] bool is_elementwise() const;
  [[nodiscard]] bool sums_neighbours() const;
  [[nodiscard]] Neighbourhood neighbourhood() const;
  bool operator==(const Layer&) const = default;
};

struct Plan {
  Shape input;
  std::vector<Layer> layers;
  Loss loss = Loss::reconstruction;
  int lowest_charge = 0;
  std::optional<std::size_t> decoder_start;  // in an autoencoder, the number of encoder layers

  // Appends a layer, of which the caller gives the kind and what it chooses: the name, window and
  // share, a convolution's out.channels, a dense layer's `out`. The rest follows from the shape so
  // far. Throws InputError where it does not fit.
  Plan& add(Layer layer);

  // Short forms of `add`.
  Plan& convolution(const std::string& name, int filters, const Window& window) {
    return add({.kind = LayerKind::convolution, .name = name, .out = {filters}, .window = window});
  }
  Plan& dense(const std::string& name, Shape out) {
    return add({.kind = LayerKind::dense, .name = name, .out = out});
  }
  Plan& relu() { return add({LayerKind::relu}); }
  Plan& max_pool(Extent size) { return add({.kind = LayerKind::max_pool, .window = {size}}); }
  Plan& dropout(float share) { return add({.kind = LayerKind::dropout, .drop_share = share}); }
  Plan& sum_sites() { return add({LayerKind::sum_sites}); }
  Plan& spread(int factor) { return add({.kind = LayerKind::spread, .window = {{1, factor}}}); }
  Plan& hide() { return add({LayerKind::hide}); }
  Plan& blur(Extent size) { return add({.kind = LayerKind::blur, .window = {size}}); }
  Plan& overlaps(Extent size, Extent dilation = {}) {
    return add({.kind = LayerKind::overlaps, .window = {.size = size, .dilation = dilation}});
  }
  Plan& mix() { return add({LayerKind::mix}); }

  [[nodiscard]] Shape output() const { return layers.empty() ? input : layers.back().out; }
  [[nodiscard]] std::size_t parameter_count() const;
  // Whether its loss reads the samples' charges.
  [[nodiscard]] bool needs_charges() const;
  // The place of the first layer of a kind, or the number of layers if there is none.
  [[nodiscard]] std::size_t place_of(LayerKind kind) const;
  // The same layers on another input. They keep their parameters if none is dense.
  [[nodiscard]] Plan with_input(Shape shape) const;
  [[nodiscard]] Plan on_lattice(Extent lattice) const {
    return with_input({input.channels, lattice.height, lattice.width, lattice.depth, input.views});
  }
  // The first layers alone, whose parameters are the first of this plan's.
  [[nodiscard]] Plan prefix(std::size_t layer_count) const;
  // Per sample, counted dense. Training adds both gradients, less the first layer's input's.
  [[nodiscard]] std::int64_t forward_flop() const;
  [[nodiscard]] std::int64_t training_flop() const;
  bool operator==(const Plan&) const = default;
};

}  // namespace winding
