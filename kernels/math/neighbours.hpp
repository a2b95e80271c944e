// A site's neighbours, for the sums over them that commute with any rotation of a field's
// components.
#pragma once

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
};

}  // namespace winding
