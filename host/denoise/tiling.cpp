#include "host/denoise/tiling.hpp"

#include <algorithm>

#include "host/denoise/vectors.hpp"

namespace winding {

Tiling::Tiling(const Lattice& lattice, int gap)
    : channels_(vector_channels(lattice)),
      is_open_(lattice.open),
      y_{lattice.height, lattice.height + (is_open_ && lattice.kind != FieldKind::ring ? gap : 0)},
      x_{lattice.width, lattice.width + (is_open_ ? gap : 0)} {}

Tiling Tiling::whole(const Lattice& lattice, int gap) { return {lattice, gap}; }

Tiling Tiling::in_patches(const Lattice& lattice) {
  const bool is_ring = lattice.kind == FieldKind::ring;
  const int margin = is_ring ? 16 : 4;
  const int patch = is_ring ? 256 : 48;
  Tiling tiling(lattice, 2 * margin);
  for (Axis* axis : {&tiling.y_, &tiling.x_}) {
    if (axis->size > patch + patch / 3) *axis = {axis->length, patch, margin};
  }
  return tiling;
}

void Tiling::write(int patch, std::span<const float> vectors, std::span<const float> gains,
                   float outside, float* sample) const {
  struct Place {
    int site;  // −1 beyond an open edge
    bool is_own;
  };
  const auto places = [&](const Axis& axis, int number) {
    std::vector<Place> all;
    for (int i = -axis.margin; i < axis.size - axis.margin; ++i) {
      const int site = number * axis.kept() + i;
      const bool is_inside = site >= 0 && site < axis.length;
      all.push_back({is_inside || !is_open_ ? (site + axis.length) % axis.length : -1,
                     is_inside && i >= 0 && i < axis.kept()});
    }
    return all;
  };
  const std::vector<Place> rows = places(y_, patch / x_.count());
  const std::vector<Place> columns = places(x_, patch % x_.count());
  for (int c = 0; c <= channels_; ++c) {
    const bool is_gain = c == channels_;
    const float* plane = is_gain ? gains.data() : &vectors[c * gains.size()];
    for (const Place y : rows) {
      for (const Place x : columns) {
        const bool is_read = is_gain ? y.is_own && x.is_own : y.site >= 0 && x.site >= 0;
        *sample++ = is_read ? plane[y.site * x_.length + x.site] : is_gain ? outside : 0;
      }
    }
  }
}

void Tiling::read(const float* output, std::span<float> vectors) const {
  float* next = vectors.data();
  for (std::int64_t c = 0; c < channels_; ++c) {
    for (int y = 0; y < y_.length; ++y) {
      next = std::copy_n(output + (c * y_.size + y) * x_.size, x_.length, next);
    }
  }
}

}  // namespace winding
