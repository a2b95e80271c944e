// The maps that gather what a field's own frame is made from, and turn the field into it and back.
#pragma once

#include "kernels/denoise/vectors.hpp"

namespace winding::maps {

// The terms of the skew (see frame_axes). A row is one channel of one field.
struct Skews {
  using Total = double;
  int channels;
  const float* vectors;
  const float* alignments;  // (count, sites)

  [[nodiscard]] WINDING_HD auto of(std::int64_t row, std::int64_t sites) const {
    return [values = vectors + row * sites, along = alignments + row / channels * sites](
               std::int64_t i) { return double{along[i] * along[i]} * values[i]; };
  }
};

// Each vector's dot product with the sum of its field's.
struct Align {
  Planes shape;
  const float* vectors;
  const double* sums;  // (count, channels)
  float* alignments;

  [[nodiscard]] Items items() const { return shape.items(); }

  template <int kSites>
  WINDING_HD void run(Span span) const {
    const In in = shape.at(vectors, span);
    Reals<kSites> along(span.sites, 0);
    for (int c = 0; c < shape.channels; ++c) {
      const auto part = static_cast<float>(sums[span.row * shape.channels + c]);
      WINDING_EACH_SITE(i, span.sites) along[i] = fmaf(part, in(c, i), along[i]);
    }
    WINDING_EACH_SITE(i, span.sites) shape.with(1).at(alignments, span)(0, i) = along[i];
  }
};

// A frame is (channels + 2, channels): its axes, and then these rows.
enum FrameRow {
  kBackground,  // the field's mean vector, scaled
  kOffset,      // minus its mean vector as it is, in the frame's axes
  kFrameRows
};

// Into each field's frame, where its full cells lose their mean; or out of it, once
// scaled, where every cell gains the background.
struct Turn {
  Planes shape;
  bool enters;
  const float* frames;
  const float* vectors;
  float* turned;

  [[nodiscard]] Items items() const { return shape.items(); }

  template <int kSites>
  WINDING_HD void run(Span span) const {
    const int channels = shape.channels;
    const In frame{frames + span.row * channels * (channels + kFrameRows), channels};
    const In in = shape.at(vectors, span);
    const Out out = shape.at(turned, span);
    const DotProducts<kSites> square(in, in, enters ? channels : 0, span.sites);
    for (int to = 0; to < channels; ++to) {
      const float shift = frame(channels + (enters ? kOffset : kBackground), to);
      const float elsewhere = enters ? 0 : shift;
      Reals<kSites> sum(span.sites, 0);
      for (int from = 0; from < channels; ++from) {
        const float factor = enters ? frame(to, from) : frame(from, to);
        WINDING_EACH_SITE(i, span.sites) sum[i] = fmaf(factor, in(from, i), sum[i]);
      }
      WINDING_EACH_SITE(i, span.sites) out(to, i) = sum[i] + (square[i] > 0 ? shift : elsewhere);
    }
  }
};

}  // namespace winding::maps
