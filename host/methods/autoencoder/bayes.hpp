// The Bayes classifier for the ring generator: on average, no method reads more charges rightly.
#pragma once

#include <array>
#include <vector>

#include "host/nn/engine.hpp"

namespace winding {

// What the generator's recipe says about any one of its rings.
struct RingLaw {
  // The sites first, first + 1, … where a segment may end, with the log of each one's chance.
  struct Boundary {
    int first = 0;
    std::vector<float> log_chances;
  };

  explicit RingLaw(const RingRecipe& recipe);

  [[nodiscard]] int classes() const { return 2 * max_segments + 1; }
  // The site likelihoods that one ring takes. It grows as the cube of the sites.
  [[nodiscard]] double terms() const;

  int sites;
  int max_segments;
  std::vector<std::vector<Boundary>> boundaries;  // [segments − 1][0 … segments]
  // The log of the wrapped normal at d turns, less a constant, as a polynomial in d² − 1/8 with the
  // highest power first. From noise 0.1 up it is right to 0.001.
  std::array<float, 12> log_density{};
};

// (count, classes): the log of the chance of each charge −max_segments … max_segments together with
// the ring, less a constant. It reads no label.
std::vector<float> bayes_scores(const RingLaw& law, const Samples& rings, int threads);

}  // namespace winding
