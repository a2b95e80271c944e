// Where the general kernels keep a plan's parameters.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "host/engines/gpu/parameter_map.hpp"
#include "host/nn/plan.hpp"
#include "kernels/fused/general/stencils.hpp"

namespace winding::fused::general {

inline int chunks_of(int floats) { return ceil_div(floats, 4); }

class Parameters {
 public:
  // A layer's weights, and the transposed copy that its gradient by the input reads.
  struct Matrices {
    Weights plain;
    Weights transposed;  // the first of back.phases matrices
  };

  // `in` is the shape of the layer's input as its tensor has it, which may be flat. `back` is its
  // transposed stencil.
  Matrices add(const Layer& layer, Shape in, const Stencil& back) {
    const std::int64_t taps = back.taps();
    const auto outputs = static_cast<int>(layer.bias_count());
    Matrices matrices{reserve(taps * back.phases * inputs_of(layer, in) + 4, outputs)};
    if (!entries_.empty()) {
      matrices.transposed =
          reserve(taps * 4 * chunks_of(outputs) + 4, inputs_of(layer, in), back.phases);
    }
    count_ = layer.bias_offset() + outputs;
    entries_.push_back({layer, in, back, matrices});
    return matrices;
  }

  // Numbers that no step changes. Returns their offset.
  int add_constants(std::vector<float> values) {
    const int offset = reserve(1, static_cast<int>(values.size())).offset;
    constants_.emplace_back(offset, std::move(values));
    return offset;
  }

  [[nodiscard]] std::int64_t chunks() const { return chunks_ + 4 * kQuadsAhead * kPanel; }
  [[nodiscard]] ParameterMap map() const {
    ParameterMap map{count_, std::vector<float>(4 * chunks())};
    for_each([&](std::size_t parameter, int place, int copy) {
      // The copy comes first, since no step updates its moments.
      if (copy != kNone) map.places.emplace_back(parameter, copy);
      map.places.emplace_back(parameter, place);
    });
    for (const auto& [offset, values] : constants_)
      std::ranges::copy(values, &map.blank[4 * offset]);
    return map;
  }

  // As Launch::mirrors.
  [[nodiscard]] std::vector<int4> mirrors() const {
    std::vector<int4> copies(chunks(), {kNone, kNone, kNone, kNone});
    for_each([&](std::size_t /*parameter*/, int place, int copy) {
      reinterpret_cast<int*>(copies.data())[place] = copy;
    });
    return copies;
  }

 private:
  struct Entry {
    Layer layer;
    Shape in;
    Stencil back;
    Matrices matrices;
  };

  // The floats that one tap reads. A dense layer reads every site, with the channels that fill it.
  static int inputs_of(const Layer& layer, Shape in) {
    return 4 * chunks_of(in.channels) * (layer.kind == LayerKind::dense ? in.sites() : 1);
  }

  static int float_at(Weights weights, int row, int column) {
    return 4 * weights.at(row, column / 4) + column % 4;
  }

  // Calls visit(parameter, its float, its transposed copy's float or kNone).
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [layer, in, back, matrices] : entries_) {
      const int taps = back.taps() * back.phases;
      const int sites = layer.kind == LayerKind::dense ? in.sites() : 1;
      const auto outputs = static_cast<int>(layer.bias_count());
      const int inputs = inputs_of(layer, in);
      const bool has_copy = matrices.transposed.rows > 0;
      std::size_t parameter = layer.offset;
      for (int output = 0; output < outputs; ++output) {
        for (int value = 0; value < in.channels * sites; ++value) {
          const int input = value % sites * (inputs / sites) + value / sites;
          for (int phase = 0; phase < back.phases; ++phase) {
            Weights copy = matrices.transposed;
            copy.offset += phase * copy.size;
            for (int number = 0; number < back.taps(); ++number) {
              const int tap = back.tap_at(phase, number);
              visit(parameter + tap, float_at(matrices.plain, tap * inputs + input, output),
                    has_copy ? float_at(copy, number * 4 * chunks_of(outputs) + output, input)
                             : kNone);
            }
          }
          parameter += taps;
        }
      }
      for (int output = 0; output < outputs; ++output) {
        visit(parameter++, float_at(matrices.plain, taps * inputs, output), kNone);
      }
    }
  }

  Weights reserve(std::int64_t rows, int columns, int count = 1) {
    const std::int64_t size = rows * round_up(chunks_of(columns), kPanel);
    const Weights weights{static_cast<int>(chunks_), static_cast<int>(rows),
                          static_cast<int>(size)};
    chunks_ += count * size;
    return weights;
  }

  std::vector<Entry> entries_;
  std::vector<std::pair<int, std::vector<float>>> constants_;
  std::size_t count_ = 0;  // of the parameters
  std::int64_t chunks_ = 0;
};

}  // namespace winding::fused::general
