// Matrix products that can skip dead units, with the optimizer fused into the weight gradient.
#include <bit>
#include <cstring>

#include "kernels/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winding::cpu::HWY_NAMESPACE {
namespace {

// adam_update on a vector.
HWY_INLINE void adam(const Sink& sink, Index at, Vector gradient) {
  const Vector old_mean = load(sink.mean + at);
  const Vector mean = hn::MulAdd(all(1 - kBeta1), hn::Sub(gradient, old_mean), old_mean);
  const Vector square = hn::MulAdd(hn::Mul(all(1 - kBeta2), gradient), gradient,
                                   hn::Mul(all(kBeta2), load(sink.square + at)));
  const Vector root = hn::MulAdd(hn::Sqrt(square), all(sink.scalars.root_scale), all(kEpsilon));
  const Vector weight =
      hn::NegMulAdd(all(sink.scalars.step_size), hn::Div(mean, root), load(sink.weights + at));
  store(mean, sink.mean + at);
  store(square, sink.square + at);
  store(weight, sink.weights + at);
}

template <int N>
HWY_INLINE void deliver(const Sink& sink, Index at, Vectors<N>& sums) {
  for (int addend = sink.addends - 1; addend >= 0; --addend) {
    const float* partial = sink.partials + addend * sink.stride + at;
    WINDING_UNROLL
    for (int n = 0; n < N; ++n) sums[n] = hn::Add(sums[n], load(partial + n * kLanes));
  }
  if (sink.weights == nullptr) {
    WINDING_UNROLL
    for (int n = 0; n < N; ++n) store(sums[n], sink.partials + at + n * kLanes);
    return;
  }
  // A rolled loop keeps the code small, and the registers free for the optimizer's constants.
  HWY_ALIGN std::array<float, N * kLanes> gradient;
  WINDING_UNROLL
  for (int n = 0; n < N; ++n) store(sums[n], &gradient[n * kLanes]);
  _Pragma("GCC unroll 1") for (Index i = 0; i < N * kLanes; i += kLanes) {
    if (sink.mean != nullptr) {
      adam(sink, at + i, load(&gradient[i]));
    } else {
      float* weights = sink.weights + at + i;
      store(hn::NegMulAdd(all(sink.scalars.step_size), load(&gradient[i]), load(weights)), weights);
    }
  }
}

void settle(const float* gradient, Index size, const Sink& target, Index offset) {
  const Sink sink = target;
  for (Index i = 0; i < size; i += kLanes) {
    Vectors<1> sums{load(gradient + i)};
    deliver<1>(sink, offset + i, sums);
  }
}

template <int N>
HWY_INLINE void start_from(const float* bias, Index column, Vectors<N>& sums) {
  WINDING_UNROLL
  for (int n = 0; n < N; ++n) sums[n] = bias != nullptr ? load(bias + column + n * kLanes) : zero();
}

// Each of these panels covers N vectors of every row, from `column` on.
template <int N>
HWY_NOINLINE void combine_alive(const Combination c, const Sink sink, Index offset, Index column) {
  const int words = ceil_div(c.term_count, 64);
  for (Index i = 0; i < c.result_count; ++i) {
    Vectors<N> sums;
    start_from<N>(c.bias, column, sums);
    for (Index word = 0; word < words; ++word) {
      const float* coefficients = c.coefficients + i * c.per_result + 64 * word * c.per_term;
      const float* terms = c.terms + 64 * word * c.pitch + column;
      for (std::uint64_t bits = c.alive[i * words + word]; bits != 0; bits &= bits - 1) {
        const Index k = std::countr_zero(bits);
        const Vector coefficient = all(coefficients[k * c.per_term]);
        const float* term = terms + k * c.pitch;
        WINDING_UNROLL
        for (int n = 0; n < N; ++n) {
          sums[n] = hn::MulAdd(coefficient, load(term + n * kLanes), sums[n]);
        }
      }
    }
    deliver<N>(sink, offset + i * c.pitch + column, sums);
  }
}

// Takes the results from `first` on, M at a time, and leaves the rest to smaller blocks.
template <int N, int M = 6>
HWY_NOINLINE void combine_all(const Combination c, const Sink sink, Index offset, Index column,
                              Index first = 0) {
  for (; first + M <= c.result_count; first += M) {
    std::array<Vectors<N>, M> sums;
    WINDING_UNROLL
    for (int m = 0; m < M; ++m) start_from<N>(c.bias, column, sums[m]);
    const float* coefficients = c.coefficients + first * c.per_result;
    const float* term = c.terms + column;
    for (int k = 0; k < c.term_count; ++k, coefficients += c.per_term, term += c.pitch) {
      add_outer_product<M, N>(
          sums, [&](int m) HWY_ATTR { return all(coefficients[m * c.per_result]); },
          [&](int n) HWY_ATTR { return load(term + n * kLanes); });
    }
    WINDING_UNROLL
    for (int m = 0; m < M; ++m) deliver<N>(sink, offset + (first + m) * c.pitch + column, sums[m]);
  }
  if constexpr (M > 1) {
    if (first < c.result_count) combine_all<N, M == 6 ? 4 : M / 2>(c, sink, offset, column, first);
  }
}

// Calls panel(N, column) for panels of N vectors, then of half as many, until the row is covered.
template <int N, class Panel>
HWY_INLINE void for_panels(Index pitch, Panel panel, Index column = 0) {
  for (; column + N * kLanes <= pitch; column += N * kLanes) {
    panel(std::integral_constant<int, N>(), column);
  }
  if constexpr (N > 1 && N * kLanes > kLine) for_panels<N / 2>(pitch, panel, column);
}

constexpr int kSparsePanel = kHas32Registers ? 16 : 8;
constexpr int kDensePanel = kHas32Registers ? 4 : 2;

void combine(const Combination& c, const Sink& sink, Index offset) {
  if (c.alive != nullptr) {
    for_panels<kSparsePanel>(
        c.pitch, [&](auto n, Index column) { combine_alive<n()>(c, sink, offset, column); });
  } else {
    for_panels<kDensePanel>(
        c.pitch, [&](auto n, Index column) { combine_all<n()>(c, sink, offset, column); });
  }
}

// A unit's weights stay in registers while its live rows pass by.
template <int N>
HWY_NOINLINE void products_alive(const Products p, Index column) {
  constexpr int kChains = lesser(N, 2);
  for (Index u = 0; u < p.unit_count; ++u) {
    if (p.alive[u] == 0) continue;
    Vectors<N> unit;
    start_from<N>(p.units + u * p.pitch, column, unit);
    for (std::uint64_t bits = p.alive[u]; bits != 0; bits &= bits - 1) {
      const Index r = std::countr_zero(bits);
      const float* row = p.rows + r * p.pitch + column;
      Vectors<2> sums{zero(), zero()};
      WINDING_UNROLL
      for (int n = 0; n < N; ++n) {
        sums[n % kChains] = hn::MulAdd(unit[n], load(row + n * kLanes), sums[n % kChains]);
      }
      const float product = total(hn::Add(sums[0], sums[1]));
      float& out = p.out[r * p.out_pitch + u];
      out = column == 0 ? product : out + product;
    }
  }
}

template <int M = kHas32Registers ? 4 : 3>
HWY_NOINLINE void products_all(const Products p, Index first = 0) {
  for (; first + M <= p.row_count; first += M) {
    for (Index u = 0; u < p.unit_count; u += 4) {
      std::array<Vectors<4>, M> sums;
      clear<M, 4>(sums);
      const float* rows = p.rows + first * p.pitch;
      const float* units = p.units + u * p.pitch;
      const float* const end = rows + p.pitch;
      do {
        add_outer_product<M, 4>(
            sums, [&](int m) HWY_ATTR { return load(rows + m * p.pitch); },
            [&](int n) HWY_ATTR { return load(units + n * p.pitch); });
        rows += kLanes;
        units += kLanes;
      } while (rows != end);
      const float* bias = p.bias != nullptr ? p.bias + u : kNoBias.data();
      WINDING_UNROLL
      for (int m = 0; m < M; ++m) {
        store_totals(sums[m].data(), bias, p.out + (first + m) * p.out_pitch + u);
      }
    }
  }
  if constexpr (M > 1) products_all<M / 2>(p, first);
}

void products(const Products& p) {
  if (p.alive == nullptr) return products_all(p);
  for_panels<kSparsePanel>(p.pitch, [&](auto n, Index column) { products_alive<n()>(p, column); });
}

int mark_alive(const float* values, int rows, Index pitch, std::uint64_t* by_row,
               std::uint64_t* by_unit) {
  const auto words = ceil_div<Index>(pitch, 64);
  std::memset(by_row, 0, rows * words * sizeof *by_row);
  for (Index u = 0; u < pitch; u += kLanes) {
    auto live_rows = hn::Zero(Words());
    auto row_bit = hn::Set(Words(), 1);
    for (Index r = 0; r < rows; ++r, row_bit = hn::Add(row_bit, row_bit)) {
      const auto alive = hn::Not(hn::Eq(load(values + r * pitch + u), zero()));  // NaN is alive
      live_rows =
          hn::IfThenElse(hn::RebindMask(Words(), alive), hn::Or(live_rows, row_bit), live_rows);
      std::array<std::uint8_t, 8> bytes{};
      hn::StoreMaskBits(Floats(), alive, bytes.data());
      by_row[r * words + (u >> 6)] |= (bytes[0] | std::uint64_t{bytes[1]} << 8) << (u & 63);
    }
    std::array<std::uint32_t, kLanes> narrow;
    hn::StoreU(live_rows, Words(), narrow.data());
    for (Index i = 0; i < kLanes; ++i) by_unit[u + i] = narrow[i];
  }
  int count = 0;
  for (Index i = 0; i < rows * words; ++i) count += std::popcount(by_row[i]);
  return count;
}

}  // namespace

DenseKernels dense_table() { return {combine, products, mark_alive, settle}; }

}  // namespace winding::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winding::cpu {
HWY_EXPORT(dense_table);
DenseKernels dense_kernels() { return HWY_DYNAMIC_DISPATCH(dense_table)(); }
}  // namespace winding::cpu
#endif
