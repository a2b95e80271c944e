// Sums and maxima that vectorise, in an order that is the same on every target. Included once for
// each target.
#if defined(WINDING_FOLDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WINDING_FOLDS_INL
#undef WINDING_FOLDS_INL
#else
#define WINDING_FOLDS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace winding::cpu::HWY_NAMESPACE {

inline constexpr int kFoldLanes = 16;

// Of term(i), for i from 0 to count − 1.
template <class Term>
HWY_INLINE float sum_of(int count, const Term& term) {
  std::array<float, kFoldLanes> lanes{};
  int i = 0;
  for (; i + kFoldLanes <= count; i += kFoldLanes) {
#pragma GCC unroll 1
    for (int j = 0; j < kFoldLanes; ++j) lanes[j] += term(i + j);
  }
  float sum = 0;
  for (; i < count; ++i) sum += term(i);
  for (int j = 0; j < kFoldLanes; j += 4) {
    sum += (lanes[j] + lanes[j + 1]) + (lanes[j + 2] + lanes[j + 3]);
  }
  return sum;
}

// The first place of the largest.
HWY_INLINE int place_of_largest(const float* values, int count) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<float> tag;
  const auto lanes = static_cast<int>(hn::Lanes(tag));
  if (count < lanes) return static_cast<int>(std::max_element(values, values + count) - values);
  auto largest = hn::LoadU(tag, values + count - lanes);
  for (int i = 0; i + lanes < count; i += lanes) {
    largest = hn::Max(largest, hn::LoadU(tag, values + i));
  }
  largest = hn::MaxOfLanes(tag, largest);
  for (int i = 0; i < count; i += lanes) {
    const int first = std::min(i, count - lanes);
    const auto lane = hn::FindFirstTrue(tag, hn::Eq(hn::LoadU(tag, values + first), largest));
    if (lane >= 0) return first + static_cast<int>(lane);
  }
  return 0;
}

}  // namespace winding::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
