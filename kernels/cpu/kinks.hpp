// A noisy ring's winding after a light blur, and the narrow kink that the blur may have removed.
#pragma once

#include "kernels/fields/lattice.hpp"

namespace winding::cpu {

struct BlurredRing {
  double turns = 0;  // the lattice formula after two steps of smearing
  // A smooth phase φ with those turns fits the ring by Σ cos(θ − φ). This is the most that the fit
  // gains if φ takes one more turn, either way, in a kink 4 atan exp(x − site).
  float kink_gain = 0;
  int site = 0;
  float misfit = 0;  // the mean of 1 − cos(θ − φ): 0.16 at a noise of 0.1 turns
  // Where the ring may pass through zero, the noise is loud and the blurred ring short. This is the
  // largest of: the misfit of 9 sites, less 5 times the length after 4 steps, each over its mean.
  float faintness = 0;
  int faintest_site = 0;
};

// `ring` is (2, sites), of finite unit vectors.
BlurredRing blur_ring(const Lattice& lattice, const float* ring);

}  // namespace winding::cpu
