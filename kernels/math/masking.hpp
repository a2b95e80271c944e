// Hiding sites from a network, and its error at those sites.
//
// A masked sample is a field (channels, sites), and then a gain for each site, which is 0 where the
// site is hidden. As stored, the gains are positive at the sites that may be hidden.
#pragma once

#include <cstdint>

#include "kernels/math/random.hpp"

namespace winding {

// Each function takes the items first, first + stride, … of its work.
struct Masking {
  float share = 0;  // of the sites, hidden anew in every epoch
  int sites = 0;

  // The visible sites' gain keeps the mean square that of a whole field. Keeping the mean instead
  // makes whole fields look faint, and repeated passes then wear small textures away.
  WINDING_HD void draw_gains(std::uint64_t seed, std::int64_t serial, const float* stored,
                             int first, int stride, float* gains) const {
    const float gain = 1 / sqrtf(1 - share);
    for (int site = 4 * first; site < sites; site += 4 * stride) {
      const RandomBits bits =
          random_bits(seed, Purpose::masking, static_cast<std::uint64_t>(serial),
                      static_cast<std::uint32_t>(site / 4));
      const auto draw = [&](int i, std::uint32_t word) {
        if (i < sites) gains[i] = ((stored[i] > 0) & (uniform(word) < share)) ? 0.0F : gain;
      };
      draw(site, bits.x);
      draw(site + 1, bits.y);
      draw(site + 2, bits.z);
      draw(site + 3, bits.w);
    }
  }
};

struct MaskedSample {
  const float* values;  // (channels + 1, sites)
  int channels;
  int sites;

  [[nodiscard]] WINDING_HD bool is_hidden(int site) const {
    return values[channels * sites + site] <= 0;
  }

  [[nodiscard]] WINDING_HD int hidden_sites(int first, int stride) const {
    int count = 0;
    for (int site = first; site < sites; site += stride) count += is_hidden(site) ? 1 : 0;
    return count;
  }

  // The mean of (out − field)² over the values at the `hidden` sites, or 0 if there are none.
  // Writes `scale` times its gradient, which may be in place.
  WINDING_HD float error(const float* out, int hidden, float scale, int first, int stride,
                         float* gradient) const {
    const float share = 1 / static_cast<float>(greater(hidden, 1) * channels);
    float sum = 0;
    for (int c = 0; c < channels; ++c) {
      for (int site = first; site < sites; site += stride) {
        const int i = c * sites + site;
        const float miss = (out[i] - values[i]) * (is_hidden(site) ? 1.0F : 0.0F);
        gradient[i] = 2 * scale * share * miss;
        sum += miss * miss;
      }
    }
    return sum * share;
  }
};

}  // namespace winding
