// The paper's rings (equations 4 to 6): sign patterns, segment boundaries and noise.
#pragma once

#include <cstdint>

#include "kernels/math/random.hpp"

namespace winding {

enum class Split { train, test };

// Patterns are numbered by length, then with + before −: (), (+), (−), (+,+), (+,−), …
// So the binary digits of number + 1, after the leading one, are the signs, with 1 for −.
struct Pattern {
  std::int32_t number;

  [[nodiscard]] WINDING_HD int segments() const {
    int count = 0;
    while (((number + 1) >> (count + 1)) != 0) ++count;
    return count;
  }
  // Segments count from 0.
  [[nodiscard]] WINDING_HD int sign(int segment) const {
    return 1 - 2 * (((number + 1) >> (segments() - 1 - segment)) & 1);
  }
  [[nodiscard]] WINDING_HD int charge() const {
    int sum = 0;
    for (int bits = number + 1; bits > 1; bits >>= 1) sum += 1 - 2 * (bits & 1);
    return sum;
  }
};

inline constexpr float kBoundaryJitter = 0.4F;  // in mean segment lengths, equation 5

// Equation 5 lets a segment shrink to a fifth of the mean length, and it must keep one site.
constexpr int fewest_sites(int max_segments) { return greater(5 * max_segments + 1, 2); }

// An endless stream of rings, in which each pattern in turn takes `per_pattern` places.
struct RingRecipe {
  int sites = 128;
  int max_segments = 5;
  std::int64_t per_pattern = 1000;
  float noise = 0.1F;  // σ, in turns
  std::uint64_t seed = 0;
  Split split = Split::train;

  [[nodiscard]] WINDING_HD std::int64_t patterns() const {
    return (std::int64_t{2} << max_segments) - 1;
  }
  [[nodiscard]] WINDING_HD std::int64_t count() const { return patterns() * per_pattern; }
  [[nodiscard]] WINDING_HD Pattern pattern_of(std::int64_t ring) const {
    return {static_cast<std::int32_t>(ring / per_pattern % patterns())};
  }

  // The site b_m where segment m ends, for m = 0 … segments.
  [[nodiscard]] WINDING_HD int boundary(std::int64_t ring, int segments, int m) const {
    if (m == 0) return 0;
    if (m >= segments) return sites - 1;
    const Purpose purpose =
        split == Split::train ? Purpose::train_boundaries : Purpose::test_boundaries;
    const float xi = symmetric_uniform(
        random_bits(seed, purpose, static_cast<std::uint64_t>(ring), static_cast<std::uint32_t>(m))
            .x);
    const float mean_length = static_cast<float>(sites - 1) / static_cast<float>(segments);
    return static_cast<int>(rintf(mean_length * fmaf(kBoundaryJitter, xi, static_cast<float>(m))));
  }

  // ζ of equation 6.
  [[nodiscard]] WINDING_HD float site_noise(std::int64_t ring, int site) const {
    const Purpose purpose = split == Split::train ? Purpose::train_noise : Purpose::test_noise;
    return normal(random_bits(seed, purpose, static_cast<std::uint64_t>(ring),
                              static_cast<std::uint32_t>(site)));
  }
};

// One ring's noiseless phase. It keeps its segment, so sites are cheapest in rising order.
class CleanRing {
 public:
  WINDING_HD CleanRing(const RingRecipe& recipe, std::int64_t ring)
      : recipe_(recipe), ring_(ring), pattern_(recipe.pattern_of(ring)) {}

  // θ/2π at a site below sites − 1.
  WINDING_HD float turns(int site) {
    if (pattern_.number == 0) return 0;
    if (site < begin_) segment_ = begin_ = end_ = 0;
    while (site >= end_) {
      begin_ = end_;
      end_ = recipe_.boundary(ring_, pattern_.segments(), segment_ + 1);
      sign_ = pattern_.sign(segment_++);
    }
    return static_cast<float>(sign_ * (site - begin_)) / static_cast<float>(end_ - begin_);
  }

 private:
  RingRecipe recipe_;
  std::int64_t ring_;
  Pattern pattern_;
  int segment_ = 0;
  int begin_ = 0;
  int end_ = 0;
  int sign_ = 0;
};

}  // namespace winding
