// The loss that finds a charge with no labels: two views of a ring, one mirrored, must cancel.
//
// A sample's outputs are (2, sites), and each view's z is the sum over its sites. The loss is
// mean |z + z′| over the root mean square of z and z′, both taken over the batch. The scale of z
// drops out, so z = 0 is no solution.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/portable.hpp"

namespace winding {

struct Pair {
  float plain = 0;
  float mirrored = 0;

  WINDING_HD static Pair of(const float* outputs, int size) {
    Pair pair;
    for (int i = 0; i < size / 2; ++i) {
      pair.plain += outputs[i];
      pair.mirrored += outputs[size / 2 + i];
    }
    return pair;
  }
};

// What the loss needs of a batch.
struct PairTotals {
  double count = 0;
  double gap = 0;     // Σ |z + z′|
  double square = 0;  // Σ (z² + z′²)/2

  WINDING_HD static PairTotals of(const PairTotals* parts, std::int64_t size) {
    PairTotals all;
    for (std::int64_t i = 0; i < size; ++i) all.add(parts[i]);
    return all;
  }
  WINDING_HD void add(const PairTotals& other) {
    count += other.count;
    gap += other.gap;
    square += other.square;
  }
  WINDING_HD void add(Pair pair) {
    const double z = pair.plain;
    const double other = pair.mirrored;
    add(PairTotals{1, fabs(z + other), (z * z + other * other) / 2});
  }
  [[nodiscard]] WINDING_HD double spread() const { return sqrt(square / count + 1e-12); }
  [[nodiscard]] WINDING_HD double mean_loss() const { return gap / count / spread(); }
};

// Returns one sample's loss, and writes the gradient of the batch's mean, which may be in place.
WINDING_HD double pair_loss(const float* outputs, int size, const PairTotals& batch,
                            float* gradient) {
  const Pair pair = Pair::of(outputs, size);
  const double gap = static_cast<double>(pair.plain) + pair.mirrored;
  const double spread = batch.spread();
  const double scale = 1 / (spread * batch.count);
  const double pull = gap > 0 ? 1 : gap < 0 ? -1 : 0;
  const double push = batch.mean_loss() / (2 * spread);
  const auto by_plain = static_cast<float>(scale * (pull - push * pair.plain));
  const auto by_mirrored = static_cast<float>(scale * (pull - push * pair.mirrored));
  for (int i = 0; i < size; ++i) gradient[i] = i < size / 2 ? by_plain : by_mirrored;
  return fabs(gap) / spread;
}

}  // namespace winding
