// The vector type and the helpers that the kernels share. Highway includes it once for each target.
#if defined(WINDING_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WINDING_VECTORS_INL
#undef WINDING_VECTORS_INL
#else
#define WINDING_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <array>

#include "kernels/cpu/kernels.hpp"

// An array of vectors stays in registers only if every loop over it is unrolled.
#define WINDING_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace winding::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Words = hn::RebindToUnsigned<Floats>;
using Vector = hn::Vec<Floats>;
template <int N>
using Vectors = std::array<Vector, N>;

inline constexpr Index kLanes = hn::MaxLanes(Floats());
inline constexpr bool kIsAvx = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2;
inline constexpr bool kHas32Registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;

HWY_INLINE Vector zero() { return hn::Zero(Floats()); }
HWY_INLINE Vector all(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, Floats(), to); }
HWY_INLINE float total(Vector value) { return hn::GetLane(hn::SumOfLanes(Floats(), value)); }

#if HWY_TARGET == HWY_SCALAR
HWY_INLINE void store_totals(const Vector* four, const float* bias, float* to) {
  for (int i = 0; i < 4; ++i) to[i] = total(four[i]) + bias[i];
}
#else
// Adds a vector's blocks of four lanes together.
template <class Tag>
HWY_INLINE auto fold_blocks(Tag tag, hn::Vec<Tag> value) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return value;
  } else {
    const hn::Half<decltype(tag)> half;
    return fold_blocks(half, hn::Add(hn::LowerHalf(half, value), hn::UpperHalf(half, value)));
  }
}

HWY_INLINE Vector fold_pair(Vector a, Vector b) {
  return hn::Add(hn::InterleaveLower(Floats(), a, b), hn::InterleaveUpper(Floats(), a, b));
}

// to[i] = total(four[i]) + bias[i], in less than half the shuffles of four totals.
HWY_INLINE void store_totals(const Vector* four, const float* bias, float* to) {
  const hn::Full128<float> block;
  const Vector mixed = fold_pair(fold_pair(four[0], four[2]), fold_pair(four[1], four[3]));
  hn::StoreU(hn::Add(fold_blocks(Floats(), mixed), hn::LoadU(block, bias)), block, to);
}
#endif

inline constexpr std::array<float, 4> kNoBias{};

// GCC would otherwise load a value again for each multiply-add that uses it.
HWY_INLINE Vector in_register(Vector value) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  asm("" : "+v"(value.raw));
#endif
  return value;
}

template <int Rows, int Columns>
HWY_INLINE void clear(std::array<Vectors<Columns>, Rows>& sums) {
  WINDING_UNROLL
  for (int i = 0; i < Rows * Columns; ++i) sums[i / Columns][i % Columns] = zero();
}

// sums[i][j] += left(i)·right(j), holding the shorter side in registers.
template <int Rows, int Columns, class Left, class Right>
HWY_INLINE void add_outer_product(std::array<Vectors<Columns>, Rows>& sums, Left left,
                                  Right right) {
  constexpr bool kHoldLeft = Rows < Columns;
  constexpr int kHeld = kHoldLeft ? Rows : Columns;
  Vectors<kHeld> held;
  WINDING_UNROLL
  for (int h = 0; h < kHeld; ++h) held[h] = kHoldLeft ? left(h) : right(h);
  WINDING_UNROLL
  for (int p = 0; p < Rows * Columns / kHeld; ++p) {
    const Vector passing = in_register(kHoldLeft ? right(p) : left(p));
    WINDING_UNROLL
    for (int h = 0; h < kHeld; ++h) {
      Vector& sum = kHoldLeft ? sums[h][p] : sums[p][h];
      sum = hn::MulAdd(held[h], passing, sum);
    }
  }
}

}  // namespace winding::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
