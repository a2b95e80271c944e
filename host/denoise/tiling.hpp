// How a field of any size, with open or periodic edges, lies in a circular network's samples.
#pragma once

#include <span>
#include <vector>

#include "host/core/plan.hpp"
#include "kernels/fields/lattice.hpp"

namespace winding {

// A sample is a masked one (kernels/math/masking.hpp). Beyond an open edge it holds empty cells.
class Tiling {
 public:
  // One sample for the field. `gap` empty cells keep open edges from seeing each other.
  static Tiling whole(const Lattice& lattice, int gap);
  // For training: the same, but a large field is cut into patches that overlap.
  static Tiling in_patches(const Lattice& lattice);

  [[nodiscard]] Shape shape() const { return {channels_ + 1, y_.size, x_.size}; }
  [[nodiscard]] int count() const { return y_.count() * x_.count(); }

  // Sites that belong to another patch, or to none, take the gain `outside`.
  void write(int patch, std::span<const float> vectors, std::span<const float> gains, float outside,
             float* sample) const;
  // The way back, from a network's output on a whole field.
  void read(const float* output, std::span<float> vectors) const;

 private:
  struct Axis {
    int length;
    int size;        // of a sample
    int margin = 0;  // at each end of a patch

    [[nodiscard]] int kept() const { return size - 2 * margin; }
    [[nodiscard]] int count() const { return ceil_div(length, kept()); }
  };

  Tiling(const Lattice& lattice, int gap);

  int channels_;
  bool is_open_;
  Axis y_;
  Axis x_;
};

}  // namespace winding
