// The kinds of loss, and their formulas on one sample's outputs.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/portable.hpp"

namespace winding {

// Each is a mean over the batch.
enum class Loss {
  reconstruction,  // the mean over the outputs of (output − input)², equation 7
  cross_entropy,   // softmax over the outputs; output c stands for the charge lowest_charge + c
  charge_error,    // (the single output − the charge)²
  mirrored_pair,   // on two views, by pair_loss below; `evaluate` takes its data as one batch
  masked,          // the mean over a sample's hidden values of (output − field)², by masking.hpp
};

// Returns −ln softmax(scores)[label], and writes `scale` times its gradient, which may be in place.
WINDING_HD float cross_entropy(const float* scores, int classes, int label, float scale,
                               float* gradient) {
  float top = scores[0];
  for (int c = 1; c < classes; ++c) top = greater(top, scores[c]);
  const float margin = top - scores[label];
  float total = 0;
  for (int c = 0; c < classes; ++c) {
    gradient[c] = expf(scores[c] - top);
    total += gradient[c];
  }
  const float norm = scale / total;
  for (int c = 0; c < classes; ++c) gradient[c] = gradient[c] * norm - (c == label ? scale : 0.0F);
  return margin + logf(total);
}

// 0 if the label is the first choice. A tie goes to the lower class. NaN ranks last, as does a
// label that is not among the classes.
WINDING_HD int rank_of(const float* scores, int classes, int label) {
  if (label < 0 || label >= classes) return classes - 1;
  int rank = 0;
  for (int c = 0; c < classes; ++c) {
    const bool beaten = c < label ? scores[c] < scores[label] : scores[c] <= scores[label];
    if (c != label && !beaten) ++rank;
  }
  return rank;
}

// The loss that finds a charge with no labels: two views of a ring, one mirrored, must cancel.
//
// A sample's outputs are (2, sites), and each view's z is the sum over its sites. The loss is
// mean |z + z′| over the root mean square of z and z′, both taken over the batch. The scale of z
// drops out, so z = 0 is no solution.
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
