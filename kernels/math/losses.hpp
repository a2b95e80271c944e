// The losses on one sample's scores, and the rank of its right class.
#pragma once

#include <cmath>

#include "kernels/math/portable.hpp"

namespace winding {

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

}  // namespace winding
