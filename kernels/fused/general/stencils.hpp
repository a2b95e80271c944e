// The geometry of windows: strides, dilations, padding and wrapping round. One kernel tabulates it
// before a run, so the operations spend no time on it, and know nothing of a lattice's axes.
#pragma once

#include "kernels/fused/general/program.hpp"

namespace winding::fused::general {

struct Stencil {
  struct Axis {
    int in = 1;  // sites
    int out = 1;
    int size = 1;
    int stride = 1;
    int dilation = 1;
    int before = 0;  // sites of padding
    bool operator==(const Axis&) const = default;
  };

  Axis y;
  Axis x;
  bool is_circular = false;
  bool is_transposed = false;  // it gives, for a site of the input, the output whose tap reads it
  // A stride lets only every so many taps along x reach a site of the input. If that is regular, a
  // transposed table lists just those, and sites that are this far apart share them.
  int phases = 1;

  // The window's tap that has this number for a site.
  [[nodiscard]] WINDING_HD int tap_at(int site, int number) const {
    return number * phases + (site + x.before) % phases;
  }
  [[nodiscard]] WINDING_HD int taps() const { return y.size * x.size / phases; }
  [[nodiscard]] WINDING_HD int length(const Axis& axis) const {
    return is_transposed ? axis.in : axis.out;
  }
  [[nodiscard]] WINDING_HD int pitch() const { return round_up(length(y) * length(x), 4); }
  bool operator==(const Stencil&) const = default;

  [[nodiscard]] WINDING_HD int source_along(const Axis& axis, int site, int tap) const {
    const int shift = tap * axis.dilation - axis.before;
    int place = is_transposed ? site - shift : site * axis.stride + shift;
    if (is_circular) place = (place % axis.in + axis.in) % axis.in;
    if (place < 0 || place >= axis.in) return kNone;
    if (!is_transposed) return place;
    return place % axis.stride == 0 && place / axis.stride < axis.out ? place / axis.stride : kNone;
  }

  [[nodiscard]] WINDING_HD int source_of(int site, int tap) const {
    const int width = length(x);
    if (site >= length(y) * width) return kNone;
    const int line = source_along(y, site / width, tap / x.size);
    const int column = source_along(x, site % width, tap % x.size);
    if (line == kNone || column == kNone) return kNone;
    return line * (is_transposed ? x.out : x.in) + column;
  }
};

// Writes table (taps, pitch), with kNone where a tap finds no site.
void tabulate(cudaStream_t stream, const Stencil& stencil, int* table);

}  // namespace winding::fused::general
