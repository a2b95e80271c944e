// Where each value of a batch, and each weight, lies in the tensors of the cudnn engine, which have
// fewer than 2^31 elements.
#pragma once

#include <cstdint>

#include "kernels/math/divisor.hpp"

namespace winding {

// A padded axis, cut into cells of `phases` sites. Padded site p stands for the site p − before.
struct CellAxis {
  int length = 1;
  Divisor cells;
  Divisor phases;
  int before = 0;

  [[nodiscard]] WINDING_HD int padded() const { return cells * phases; }
};

struct TensorPoint {
  int row;
  int channel;
  int y;  // both are padded sites
  int x;
};

// A plane holds one phase of one channel. Plain tensors are (rows, planes, y.cells, x.cells), and
// stacked ones (planes, rows, y.cells, x.cells), which cuDNN takes for a single tall image.
// Whatever lies past the last channel holds ones, by which a product takes in its biases.
struct TensorLayout {
  int size = 0;
  int channels = 1;
  CellAxis y;
  CellAxis x;
  Divisor row_pitch;
  Divisor plane_pitch;
  bool stacked = false;
  bool circular = false;

  [[nodiscard]] WINDING_HD int planes() const { return channels * y.phases * x.phases; }

  [[nodiscard]] WINDING_HD int index(TensorPoint point) const {
    const Divisor::Parts down = y.phases.divide(point.y);
    const Divisor::Parts across = x.phases.divide(point.x);
    const int plane = (point.channel * y.phases + down.remainder) * x.phases + across.remainder;
    return point.row * row_pitch + plane * plane_pitch + down.quotient * x.cells + across.quotient;
  }

  [[nodiscard]] WINDING_HD TensorPoint point(int index) const {
    const Divisor::Parts outer = stacked ? plane_pitch.divide(index) : row_pitch.divide(index);
    const Divisor::Parts inner =
        stacked ? row_pitch.divide(outer.remainder) : plane_pitch.divide(outer.remainder);
    const Divisor::Parts cell = x.cells.divide(inner.remainder);
    const Divisor::Parts across = x.phases.divide(stacked ? outer.quotient : inner.quotient);
    const Divisor::Parts down = y.phases.divide(across.quotient);
    return {stacked ? inner.quotient : outer.quotient, down.quotient,
            cell.quotient * y.phases + down.remainder,
            cell.remainder * x.phases + across.remainder};
  }
};

// A window along one axis, as one of stride 1 over cells of strip·stride sites.
struct StripAxis {
  Divisor size;
  int stride = 1;
  int dilation = 1;
  int strip = 1;  // a power of two, up to a warp's size

  [[nodiscard]] WINDING_HD int phases() const { return strip * stride; }
  [[nodiscard]] WINDING_HD int cell_dilation() const { return phases() == 1 ? dilation : 1; }
  // The site, from the start of its cell, that one of a strip's outputs reads through a tap.
  [[nodiscard]] WINDING_HD int reach(int copy, int tap) const {
    return copy * stride + (phases() == 1 ? tap : tap * dilation);
  }
  [[nodiscard]] WINDING_HD int cell_taps() const {
    return reach(strip - 1, size - 1) / phases() + 1;
  }
};

// A layer's parameters as the matrix that cuDNN or cuBLAS multiplies by. A thin convolution gives
// a strip of neighbouring outputs at once, so its matrix has a shifted copy of a filter for each.
//
// It has a row for each copy of each filter, and a column for each tap of each input plane. Column
// depth() holds the biases. A dense layer is a window of one site.
struct WeightMatrix {
  struct Entry {
    int row;
    int column;
  };

  int filters = 1;
  int channels = 1;
  Divisor fan_in;
  StripAxis y;  // its strip is 1
  StripAxis x;
  // cuDNN wants packed filters, so their biases follow them. A dense layer's stay in their rows.
  bool packed = false;
  std::int64_t planned = 0;  // where its parameters start in the plan's order
  std::int64_t placed = 0;   // and on the device

  [[nodiscard]] WINDING_HD int parameters() const { return filters * (fan_in + 1); }
  [[nodiscard]] WINDING_HD int rows() const { return filters * x.strip; }
  [[nodiscard]] WINDING_HD int taps() const { return y.cell_taps() * x.cell_taps(); }
  [[nodiscard]] WINDING_HD int depth() const { return channels * y.phases() * x.phases() * taps(); }
  // Of a dense layer's inputs and weights, and of every layer's gradient.
  [[nodiscard]] WINDING_HD int pitch() const { return round_up(depth() + 1, 4); }
  [[nodiscard]] WINDING_HD std::int64_t packed_biases() const {
    return placed + std::int64_t{rows()} * depth();
  }

  // Parameters count from the layer's first, in the plan's order.
  [[nodiscard]] WINDING_HD Entry entry(int parameter, int copy) const {
    const Divisor::Parts filter = fan_in.divide(parameter);
    if (filter.quotient >= filters)
      return {(parameter - filters * fan_in) * x.strip + copy, depth()};
    if (!packed) return {filter.quotient, filter.remainder};
    const Divisor::Parts across = x.size.divide(filter.remainder);
    const Divisor::Parts down = y.size.divide(across.quotient);
    const int line = y.reach(0, down.remainder);
    const int site = x.reach(copy, across.remainder);
    const int plane =
        (down.quotient * y.phases() + line % y.phases()) * x.phases() + site % x.phases();
    return {filter.quotient * x.strip + copy,
            (plane * y.cell_taps() + line / y.phases()) * x.cell_taps() + site / x.phases()};
  }

  // Among the device's weights.
  [[nodiscard]] WINDING_HD std::int64_t place(Entry entry) const {
    if (packed && entry.column == depth()) return packed_biases() + entry.row;
    return placed + std::int64_t{entry.row} * (packed ? depth() : pitch()) + entry.column;
  }
};

}  // namespace winding
