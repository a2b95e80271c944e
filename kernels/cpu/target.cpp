// A target's name and peak, and the shared generator and masked loss compiled for its instructions.
#include "kernels/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/target.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winding::cpu::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void fill(const Feed& feed, std::int64_t epoch, std::int64_t index,
                      float* HWY_RESTRICT sample) {
  fill_sample(feed, epoch, index, Lane{}, sample);
}

HWY_FLATTEN float masked_error(const MaskedSample& masked, const float* out, float scale,
                               float* gradient) {
  const MaskedSample sample = masked;
  return sample.error(out, sample.hidden_sites(0, 1), scale, 0, 1, gradient);
}

double multiply_adds(int rounds) {
  constexpr int kChains = kHas32Registers ? 24 : 12;
  volatile float opaque = 0.5F;  // so that the compiler can neither fold nor drop the chains
  const Vector half = all(opaque);
  Vectors<kChains> chains;
  WINDING_UNROLL
  for (int c = 0; c < kChains; ++c) chains[c] = all(opaque);
  for (int round = 0; round < rounds; ++round) {
    WINDING_UNROLL
    for (int c = 0; c < kChains; ++c) chains[c] = hn::MulAdd(chains[c], half, half);
  }
  WINDING_UNROLL
  for (int c = 0; c < kChains; ++c) opaque = total(chains[c]);
  return 2.0 * kChains * kLanes * rounds;
}

}  // namespace

TargetKernels target_table() {
  return {hwy::TargetName(HWY_TARGET), kLanes, fill, masked_error, multiply_adds};
}

}  // namespace winding::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winding::cpu {
HWY_EXPORT(target_table);
TargetKernels target_kernels() { return HWY_DYNAMIC_DISPATCH(target_table)(); }
}  // namespace winding::cpu
#endif
