// The masked autoencoders as plans: one for each means of keeping the global symmetry.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/nn/plan.hpp"

namespace winding {

enum class Symmetry {
  own_frame,  // convolutions on a field that was turned to axes of its own
  invariant,  // convolutions on dot products, which give the weights of an average
};

// As the setting `way` names it.
std::string name_of(Symmetry symmetry);
Symmetry symmetry_of(const Plan& denoiser);

// `sample` is a masked one: the vectors' channels and the gains. Rings have height 1.
Plan denoiser_plan(Symmetry symmetry, Shape sample, int width);

// The invariant network starts as a blur, so that even a few steps leave a fair smoother.
std::vector<float> first_denoiser_weights(const Plan& denoiser, std::uint64_t seed);

// With these the invariant network is its fixed binomial blur, and nothing more.
std::vector<float> blurring_weights(const Plan& invariant);

// No output depends on a site further away than this, along an axis.
int reach_of(const Plan& denoiser);

}  // namespace winding
