// The maps between standardized fields and a network's samples (see Tiling).
#pragma once

#include "kernels/denoise/vectors.hpp"
#include "kernels/math/masking.hpp"

namespace winding::maps {

// A view is an augmentation: a mirror image or a half turn that leaves the field's mean alone. View
// 0 changes nothing.
WINDING_HD int view_count(int channels) { return channels == 2 ? 2 : 4; }

WINDING_HD float sign_in_view(const Lattice& lattice, int channel, int view) {
  const bool is_projector = facts_of(lattice.kind).site == Site::complex_vector;
  const int row = channel / lattice.components();
  const int column = channel % lattice.components();
  const bool is_mirrored = is_projector ? row > column : channel == 1;
  const bool is_across = is_projector ? (row == 0) != (column == 0) : channel < 2;
  return (is_mirrored && view % 2 == 1) == (is_across && view / 2 == 1) ? 1.0F : -1.0F;
}

// How one axis of a field lies in samples.
struct TileAxis {
  int length;
  int size;        // of a sample
  int margin = 0;  // at each end of a patch

  [[nodiscard]] WINDING_HD int kept() const { return size - 2 * margin; }
  [[nodiscard]] WINDING_HD int count() const { return ceil_div(length, kept()); }

  // Of a place in a patch: the site that it shows, or −1 beyond an open edge.
  [[nodiscard]] WINDING_HD int site(int patch, int place, bool open) const {
    const int site = patch * kept() + place - margin;
    return open & ((site < 0) | (site >= length)) ? -1 : wrapped(site, length);
  }
  [[nodiscard]] WINDING_HD bool is_own(int patch, int place) const {
    return (place >= margin) & (place < size - margin) & (patch * kept() + place - margin < length);
  }
};

// The same sites in every field, so that a field's place in its file changes nothing. An item is
// the four sites of one random draw.
struct DrawGains {
  Masking masking;
  int draw;
  float* gains;

  [[nodiscard]] WINDING_HD Items items() const { return {1, ceil_div(masking.sites, 4)}; }

  template <int kSites>
  WINDING_HD void run(Span span) const {
    const int end = lesser(4 * (span.first + span.sites), masking.sites);
    for (int site = 4 * span.first; site < end; ++site) gains[site] = 1;
    Masking{masking.share, end}.draw_gains(0, draw, gains, span.first, 1, gains);
  }
};

// Writes masked samples, (count, patches, channels + 1, y.size, x.size).
struct WriteSamples {
  Chosen chosen;
  TileAxis y;
  TileAxis x;
  const float* vectors;
  const float* scales;  // (count)
  In gains;             // with a channel for each field
  float outside;        // the gain of the sites that belong to another patch, or to none
  int view;             // of the first sample
  int view_step;        // from each sample to the next
  float* samples;

  [[nodiscard]] Items items() const {
    return {chosen.count * y.count() * x.count() * y.size, x.size};
  }

  template <int kSites>
  WINDING_HD void run(Span span) const {
    const Planes shape = chosen.vectors();
    const std::int64_t sample = span.row / y.size;
    const auto line = static_cast<int>(span.row % y.size);
    const auto across = static_cast<int>(sample % x.count());
    const auto down = static_cast<int>(sample / x.count() % y.count());
    const auto field = static_cast<int>(sample / x.count() / y.count());
    const auto seen = static_cast<int>((view + sample * view_step) % view_count(shape.channels));
    const int row = y.site(down, line, chosen.lattice.open);
    const In in = shape.at(vectors, {field});
    const Out out = Planes{0, shape.channels + 1, y.size * x.size}.at(
        samples, {sample, line * x.size + span.first});
    int sites[kSites];  // NOLINT(modernize-avoid-c-arrays)
    WINDING_EACH_SITE(i, span.sites) {
      const int column = x.site(across, span.first + i, chosen.lattice.open);
      sites[i] = (row < 0) | (column < 0) ? -1 : row * x.length + column;
    }
    for (int c = 0; c < shape.channels; ++c) {
      const float factor = sign_in_view(chosen.lattice, c, seen) * scales[field];
      WINDING_EACH_SITE(i, span.sites) out(c, i) = sites[i] < 0 ? 0 : factor * in(c, sites[i]);
    }
    const bool is_own_row = y.is_own(down, line);
    WINDING_EACH_SITE(i, span.sites) {
      const bool is_own = is_own_row & x.is_own(across, span.first + i);
      out(shape.channels, i) = is_own ? gains(field, sites[i]) : outside;
    }
  }
};

// The way back, from a network's outputs on whole fields: adds one view to the mean over all.
struct AddView {
  Chosen chosen;
  TileAxis y;
  TileAxis x;
  const float* outputs;  // (count, channels, y.size, x.size)
  int view;              // view 0 starts the mean
  int views;
  float* mean;

  [[nodiscard]] Items items() const { return {chosen.count * y.length, x.length}; }

  template <int kSites>
  WINDING_HD void run(Span span) const {
    const Planes shape = chosen.vectors();
    const std::int64_t field = span.row / y.length;
    const auto line = static_cast<int>(span.row % y.length);
    const In in =
        Planes{0, shape.channels, y.size * x.size}.at(outputs, {field, line * x.size + span.first});
    const Out out = shape.at(mean, {field, line * x.length + span.first});
    for (int c = 0; c < shape.channels; ++c) {
      const float factor = sign_in_view(chosen.lattice, c, view) / static_cast<float>(views);
      WINDING_EACH_SITE(i, span.sites) out(c, i) = fmaf(factor, in(c, i), view > 0 ? out(c, i) : 0);
    }
  }
};

}  // namespace winding::maps
