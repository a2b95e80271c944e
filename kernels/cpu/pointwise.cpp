// ReLU, dropout, pooling, sums and losses: the kernels that pass over their values once.
#include <cmath>
#include <limits>

#include "kernels/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pointwise.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes before Highway's other headers.
#include <hwy/contrib/math/math-inl.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winding::cpu::HWY_NAMESPACE {
namespace {

// Unlike a maximum, it keeps NaN on every target.
HWY_INLINE Vector relu(Vector value) { return hn::IfThenZeroElse(hn::Lt(value, zero()), value); }

// Writes dropout of value(i), for every vector i of the tile.
template <class Value>
HWY_INLINE void drop(const Gate gate, float* out, Value value) {
  if (gate.kept == nullptr) {
    for (Index i = 0; i < gate.rows * gate.pitch; i += kLanes) store(value(i), out + i);
    return;
  }
  const auto lane_bits = hn::Shl(hn::Set(Words(), 1), hn::Iota(Words(), 0));
  for (Index r = 0; r < gate.rows; ++r) {
    for (Index u = 0; u < gate.pitch; u += kLanes) {
      const auto bits = hn::Set(Words(), gate.kept[r * gate.words + (u >> 5)] >> (u & 31));
      const auto kept = hn::RebindMask(Floats(), hn::TestBit(bits, lane_bits));
      const Index i = r * gate.pitch + u;
      store(hn::IfThenElseZero(kept, hn::Mul(value(i), all(gate.scale))), out + i);
    }
  }
}

void gate(const Gate& how, const float* in, float* out) {
  const bool rectify = how.rectify;
  drop(how, out, [=](Index i) HWY_ATTR { return rectify ? relu(load(in + i)) : load(in + i); });
}

void gate_gradient(const Gate& how, const float* out, float* gradient) {
  if (!how.rectify) return gate(how, gradient, gradient);
  // A dropped unit's output is zero, so the masks are not needed again.
  const Vector scale = all(how.scale);
  const Index size = how.rows * how.pitch;
  for (Index i = 0; i < size; i += kLanes) {
    store(hn::IfThenElseZero(hn::Gt(load(out + i), zero()), hn::Mul(load(gradient + i), scale)),
          gradient + i);
  }
}

struct Winner {
  Vector value;
  Vector number;
};

// The first of tied values wins, and so does NaN.
HWY_INLINE Winner better(Winner first, Winner second) {
  const auto overtaken = hn::Or(hn::Gt(second.value, first.value), hn::IsNaN(second.value));
  return {hn::IfThenElse(overtaken, second.value, first.value),
          hn::IfThenElse(overtaken, second.number, first.number)};
}

template <class Contest>
HWY_INLINE void pool_with(const Pooling p, float* out, float* choices, Contest contest) {
  for (Index i = 0; i < p.size; i += kLanes) {
    Winner best = contest(i);
    if (p.rectify) {
      best = {relu(best.value), hn::IfThenElse(hn::Gt(best.value, zero()), best.number, all(-1))};
    }
    store(best.value, out + i);
    store(best.number, choices + i);
  }
}

// The even and the odd lanes of two vectors in a row.
HWY_INLINE Vectors<2> unzip(Vector first, Vector second) {
#if HWY_TARGET == HWY_SCALAR
  return {first, second};
#else
  return {hn::ConcatEven(Floats(), second, first), hn::ConcatOdd(Floats(), second, first)};
#endif
}

void pool(const Pooling& how, const float* candidates, float* out, float* choices) {
  const Pooling p = how;
  const auto unzipped = [=](Index i) HWY_ATTR {
    return unzip(load(candidates + i), load(candidates + i + kLanes));
  };
  if (!p.adjacent) {
    pool_with(p, out, choices, [=](Index i) HWY_ATTR {
      Winner best{load(candidates + i), zero()};
      for (int k = 1; k < p.window; ++k) {
        best = better(best, {load(candidates + k * p.size + i), all(static_cast<float>(k))});
      }
      return best;
    });
  } else if (p.window == 2) {
    pool_with(p, out, choices, [=](Index i) HWY_ATTR {
      const Vectors<2> pair = unzipped(2 * i);
      return better({pair[0], zero()}, {pair[1], all(1)});
    });
  } else {
    pool_with(p, out, choices, [=](Index i) HWY_ATTR {
      const Vectors<2> low = unzipped(4 * i);
      const Vectors<2> high = unzipped(4 * i + 2 * kLanes);
      const Vectors<2> even = unzip(low[0], high[0]);
      const Vectors<2> odd = unzip(low[1], high[1]);
      return better(better({even[0], zero()}, {odd[0], all(1)}),
                    better({even[1], all(2)}, {odd[1], all(3)}));
    });
  }
}

template <int Window>
void unpool_adjacent(Index size, const float* choices, const float* out_gradient, float* gradient) {
  for (Index i = 0; i < size; i += kLanes) {
    const Vector chosen = load(choices + i);
    const Vector passed = load(out_gradient + i);
    WINDING_UNROLL
    for (int part = 0; part < Window; ++part) {
      const auto site = hn::Iota(Ints(), part * kLanes);
      const auto owner = hn::IndicesFromVec(Floats(), hn::ShiftRight<Window / 2>(site));
      const Vector number = hn::ConvertTo(Floats(), hn::And(site, hn::Set(Ints(), Window - 1)));
      store(hn::IfThenElseZero(hn::Eq(hn::TableLookupLanes(chosen, owner), number),
                               hn::TableLookupLanes(passed, owner)),
            gradient + Window * i + part * kLanes);
    }
  }
}

void pool_gradient(const Pooling& how, const float* choices, const float* out_gradient,
                   float* gradient) {
  const Pooling p = how;
  if (p.adjacent) {
    return (p.window == 2 ? unpool_adjacent<2> : unpool_adjacent<4>)(p.size, choices, out_gradient,
                                                                     gradient);
  }
  for (int k = 0; k < p.window; ++k) {
    for (Index i = 0; i < p.size; i += kLanes) {
      const auto won = hn::Eq(load(choices + i), all(static_cast<float>(k)));
      store(hn::IfThenElseZero(won, load(out_gradient + i)), gradient + k * p.size + i);
    }
  }
}

float sum(const float* values, Index size) {
  Vector sums = zero();
  Index i = 0;
  for (; i + kLanes <= size; i += kLanes) sums = hn::Add(sums, load(values + i));
  float result = total(sums);
  for (; i < size; ++i) result += values[i];
  return result;
}

void add(const float* a, const float* b, Index size, float* out) {
  for (Index i = 0; i < size; i += kLanes) store(hn::Add(load(a + i), load(b + i)), out + i);
}

float squared_error(const float* out, const float* target, Index size, float scale,
                    float* gradient) {
  Vector squares = zero();
  for (Index i = 0; i < size; i += kLanes) {
    const Vector error = hn::Sub(load(out + i), load(target + i));
    squares = hn::Add(squares, hn::Mul(error, error));  // a shorter chain than MulAdd's
    store(hn::Mul(error, all(scale)), gradient + i);
  }
  return total(squares);
}

// Each pass takes all the rows, whose long chains of operations then overlap.
double softmax_loss(const float* scores, int rows, Index pitch, int classes,
                    const std::int32_t* labels, float scale, float* gradient) {
  constexpr float kLowest = -std::numeric_limits<float>::infinity();
  std::array<float, kMostRows> tops;
  std::array<float, kMostRows> totals;
  const auto real = [=](Index c)
                        HWY_ATTR { return hn::FirstN(Floats(), lesser(classes - c, kLanes)); };
  double loss = 0;
  for (Index r = 0; r < rows; ++r) {
    Vector top = all(kLowest);
    for (Index c = 0; c < classes; c += kLanes) {
      top = hn::Max(top, hn::IfThenElse(real(c), load(scores + r * pitch + c), all(kLowest)));
    }
    tops[r] = hn::GetLane(hn::MaxOfLanes(Floats(), top));
    loss += tops[r] - scores[r * pitch + labels[r]];
  }
  for (Index r = 0; r < rows; ++r) {
    Vector sums = zero();
    for (Index c = 0; c < classes; c += kLanes) {
      const Vector lag = hn::Sub(load(scores + r * pitch + c), all(tops[r]));
      const Vector power = hn::IfThenElse(hn::IsNaN(lag), lag, hn::Exp(Floats(), lag));
      store(hn::IfThenElseZero(real(c), power), gradient + r * pitch + c);
      sums = hn::Add(sums, hn::IfThenElseZero(real(c), power));
    }
    totals[r] = total(sums);
  }
  for (Index r = 0; r < rows; ++r) {
    float* row = gradient + r * pitch;
    for (Index c = 0; c < classes; c += kLanes) {
      store(hn::Mul(load(row + c), all(scale / totals[r])), row + c);
    }
    row[labels[r]] -= scale;
    loss += std::log(totals[r]);
  }
  return loss;
}

}  // namespace

PointwiseKernels pointwise_table() {
  return {gate, gate_gradient, pool, pool_gradient, sum, add, squared_error, softmax_loss};
}

}  // namespace winding::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winding::cpu {
HWY_EXPORT(pointwise_table);
PointwiseKernels pointwise_kernels() { return HWY_DYNAMIC_DISPATCH(pointwise_table)(); }
}  // namespace winding::cpu
#endif
