// Sums over a site's neighbours that commute with any rotation of the field's components.
#pragma once

#include <cmath>

#include "kernels/math/portable.hpp"

namespace winding {

// One axis of a periodic lattice, and the odd window that is centred on each site.
struct Reach {
  int length = 1;
  int size = 1;
  int dilation = 1;

  [[nodiscard]] WINDING_HD int neighbour(int site, int tap) const {
    return ((site + (tap - size / 2) * dilation) % length + length) % length;
  }
  // The binomial distribution over the window: ¼, ½, ¼ for three taps.
  [[nodiscard]] WINDING_HD float blur_weight(int tap) const {
    float weight = 1;
    for (int i = 1; i < size; ++i) weight *= 0.5F;
    for (int i = 0; i < tap; ++i) {
      weight = weight * static_cast<float>(size - 1 - i) / static_cast<float>(i + 1);
    }
    return weight;
  }
};

// A field is (channels, sites). Taps count along x first.
struct Neighbourhood {
  int channels = 1;
  Reach y;
  Reach x;

  [[nodiscard]] WINDING_HD int sites() const { return y.length * x.length; }
  [[nodiscard]] WINDING_HD int taps() const { return y.size * x.size; }
  [[nodiscard]] WINDING_HD int neighbour(int site, int tap) const {
    return y.neighbour(site / x.length, tap / x.size) * x.length +
           x.neighbour(site % x.length, tap % x.size);
  }
  [[nodiscard]] WINDING_HD float blur_weight(int tap) const {
    return y.blur_weight(tap / x.size) * x.blur_weight(tap % x.size);
  }

  // The dot product of `query` at a site with `field` at one of its neighbours.
  [[nodiscard]] WINDING_HD float overlap(const float* query, const float* field, int tap,
                                         int site) const {
    const int other = neighbour(site, tap);
    float sum = 0;
    for (int c = 0; c < channels; ++c) {
      sum = fmaf(query[c * sites() + site], field[c * sites() + other], sum);
    }
    return sum;
  }

  // The sum of a site's neighbours under `weights` (taps, sites), or the blur's if they are null.
  // Its gradient by the weights is an overlap.
  [[nodiscard]] WINDING_HD float mixture(const float* weights, const float* field, int channel,
                                         int site) const {
    float sum = 0;
    for (int tap = 0; tap < taps(); ++tap) {
      sum = fmaf(weights != nullptr ? weights[tap * sites() + site] : blur_weight(tap),
                 field[channel * sites() + neighbour(site, tap)], sum);
    }
    return sum;
  }
};

}  // namespace winding
