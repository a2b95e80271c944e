// Matrix products that can skip dead units, with the optimizer fused into the weight gradient.
#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winding::cpu::HWY_NAMESPACE {
namespace {

// 2·√square + offset
HWY_INLINE Vector twice_root_plus(Vector square, Vector offset) {
  if constexpr (kIsAvx) {
    // An estimate and a Newton step are good to 3e-7, and leave the slow divider one job, not two.
    const Vector inverse = hn::ApproximateReciprocalSqrt(hn::Add(square, all(1e-37F)));
    const Vector root = hn::Mul(square, inverse);
    return hn::MulAdd(root, hn::NegMulAdd(root, inverse, all(3)), offset);
  }
  return hn::MulAdd(hn::Sqrt(square), all(2), offset);
}

// sgd_update or adam_update, on the parameters from `at` on.
template <int N>
HWY_INLINE void update(const Sink& sink, Index at, const Vectors<N>& gradients) {
  const Vector step = all(sink.step);
  float* const weights = sink.weights + at;
  const auto descend = [=](Index i, Vector slope) HWY_ATTR {
    store(hn::NegMulAdd(step, slope, load(weights + i)), weights + i);
  };
  if (sink.mean == nullptr) {
    WINDING_UNROLL
    for (int n = 0; n < N; ++n) descend(n * kLanes, gradients[n]);
    return;
  }
  const Vector epsilon = all(sink.epsilon);
  float* const means = sink.mean + at;
  float* const squares = sink.square + at;
  WINDING_UNROLL
  for (int n = 0; n < N; ++n) {
    const Index i = n * kLanes;
    const Vector gradient = gradients[n];
    const Vector old_mean = in_register(load(means + i));
    const Vector mean = hn::MulAdd(all(1 - kBeta1), hn::Sub(gradient, old_mean), old_mean);
    const Vector square = hn::MulAdd(hn::Mul(all(1 - kBeta2), gradient), gradient,
                                     hn::Mul(all(kBeta2), load(squares + i)));
    store(mean, means + i);
    store(square, squares + i);
    descend(i, hn::Div(mean, twice_root_plus(square, epsilon)));
  }
}

template <int N, bool kMayUpdate = true>
HWY_INLINE void deliver(const Sink& sink, Index at, Vectors<N>& sums) {
  for (int addend = sink.addends - 1; addend >= 0; --addend) {
    const float* partial = sink.partials + addend * sink.stride + at;
    WINDING_UNROLL
    for (int n = 0; n < N; ++n) sums[n] = hn::Add(sums[n], load(partial + n * kLanes));
  }
  if (kMayUpdate && sink.weights != nullptr) return update<N>(sink, at, sums);
  WINDING_UNROLL
  for (int n = 0; n < N; ++n) store(sums[n], sink.partials + at + n * kLanes);
}

void settle(const float* gradient, Index size, const Sink& to, Index offset) {
  const Sink sink = to;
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

// Sums vectors across their lanes some time after they were made, many at once. One at a time, the
// long chains of shuffles would stall the multiply-adds behind them.
class LateTotals {
 public:
  explicit LateTotals(bool adds) : adds_(adds) {}

  HWY_INLINE void push(Vector value, float* to) {
    store(value, &values_[count_ * kLanes]);
    targets_[count_++] = to;
  }
  [[nodiscard]] HWY_INLINE bool is_full() const { return count_ >= kMostRows; }

  HWY_INLINE void flush() {
    for (Index i = count_; i < count_ + 3; ++i) store(zero(), &values_[i * kLanes]);
    std::array<float, kCapacity> totals;
    for (Index i = 0; i < count_; i += 4) {
      Vectors<4> four;
      start_from<4>(values_.data(), i * kLanes, four);
      store_totals(four.data(), kNoBias.data(), &totals[i]);
    }
    for (Index i = 0; i < count_; ++i) *targets_[i] = adds_ ? *targets_[i] + totals[i] : totals[i];
    count_ = 0;
  }

 private:
  static constexpr Index kCapacity = 2 * kMostRows + 4;
  HWY_ALIGN std::array<float, kCapacity * kLanes> values_;
  std::array<float*, kCapacity> targets_;
  Index count_ = 0;
  bool adds_;
};

// Adds the terms whose bits are set, counting from the term `first`.
template <int N>
HWY_INLINE void add_terms(const Combination& c, Index result, Index first, std::uint64_t bits,
                          Index column, Vectors<N>& sums) {
  const float* coefficients = c.coefficients + result * c.per_result + first * c.per_term;
  const float* terms = c.terms + first * c.pitch + column;
  const auto add_next = [&](Vectors<N>& to) HWY_ATTR {
    const Index k = std::countr_zero(bits);
    const Vector coefficient = all(coefficients[k * c.per_term]);
    const float* term = terms + k * c.pitch;
    WINDING_UNROLL
    for (int n = 0; n < N; ++n) to[n] = hn::MulAdd(coefficient, load(term + n * kLanes), to[n]);
  };
  if constexpr (N > 4) {
    for (; bits != 0; bits &= bits - 1) add_next(sums);
  } else {
    // So few sums would each wait for their last multiply-add.
    Vectors<N> others;
    start_from<N>(nullptr, 0, others);
    for (; bits != 0; bits &= bits - 1) {
      add_next(sums);
      bits &= bits - 1;
      if (bits == 0) break;
      add_next(others);
    }
    WINDING_UNROLL
    for (int n = 0; n < N; ++n) sums[n] = hn::Add(sums[n], others[n]);
  }
}

// Each of these panels covers N vectors of every row, from `column` on.
template <int N>
HWY_NOINLINE void combine_alive(const Combination c, const Sink sink, Index offset, Index column) {
  // All the results take their turn at one word of terms, which meanwhile stay in the first cache.
  const Index words = ceil_div(c.term_count, 64);
  for (Index word = 0; word < words; ++word) {
    for (Index i = 0; i < c.result_count; ++i) {
      const Index at = offset + i * c.pitch + column;
      Vectors<N> sums;
      start_from<N>(word == 0 ? c.bias : sink.partials, word == 0 ? column : at, sums);
      add_terms<N>(c, i, 64 * word, c.alive[i * words + word], column, sums);
      deliver<N>(sink, at, sums);
    }
  }
}

// Both products share each term's loads.
template <int N, bool kUpdates>
HWY_NOINLINE void combine_with_products(const Combination c, const Sink sink, Index offset,
                                        Index column) {
  constexpr int kChains = lesser(N, 2);
  // The spare registers hold the partner, unless the optimizer needs them for its constants.
  constexpr int kHeld = kUpdates ? 0 : std::clamp((kHas32Registers ? 32 : 16) - N - 5, 0, N);
  LateTotals totals(column > 0);
  for (Index i = 0; i < c.result_count; ++i) {
    Vectors<N> sums;
    start_from<N>(nullptr, 0, sums);
    const float* partner = c.partners + i * c.pitch + column;
    Vectors<kHeld> held;
    start_from<kHeld>(partner, 0, held);
    for (std::uint64_t bits = c.alive[i]; bits != 0; bits &= bits - 1) {
      const Index k = std::countr_zero(bits);
      const Index at = i * c.per_result + k * c.per_term;
      const Vector coefficient = all(c.coefficients[at]);
      const float* terms = c.terms + k * c.pitch + column;
      Vectors<2> product{zero(), zero()};
      asm("" : "+r"(partner));  // keeps its other loads in this loop
      WINDING_UNROLL
      for (int n = 0; n < N; ++n) {
        const Vector term = in_register(load(terms + n * kLanes));
        sums[n] = hn::MulAdd(coefficient, term, sums[n]);
        product[n % kChains] = hn::MulAdd(n < kHeld ? held[n] : load(partner + n * kLanes), term,
                                          product[n % kChains]);
      }
      totals.push(hn::Add(product[0], product[1]), c.products + at);
    }
    deliver<N, kUpdates>(sink, offset + i * c.pitch + column, sums);
    if (totals.is_full()) totals.flush();
  }
  totals.flush();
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

using Panel = void (*)(Combination, Sink, Index offset, Index column);

// Covers the row with the fewest panels, of nearly equal widths. panels[i] is i + 1 lines wide.
template <std::size_t Count>
void cover(const std::array<Panel, Count>& panels, const Combination& c, const Sink& sink,
           Index offset) {
  Index lines = c.pitch / kLine;
  for (auto left = ceil_div<Index>(lines, Count); left > 0; --left) {
    const Index width = left == 1 ? lines : ceil_div(lines, left);
    panels[width - 1](c, sink, offset, c.pitch - lines * kLine);
    lines -= width;
  }
}

template <int... Lines>
void combine_sparse(const Combination& c, const Sink& sink, Index offset,
                    std::integer_sequence<int, Lines...> /*widths*/) {
  using Panels = std::array<Panel, sizeof...(Lines)>;
  static constexpr Panels kPlain{combine_alive<(Lines + 1) * kLine / kLanes>...};
  static constexpr Panels kWithProducts{
      combine_with_products<(Lines + 1) * kLine / kLanes, false>...};
  static constexpr Panels kUpdating{combine_with_products<(Lines + 1) * kLine / kLanes, true>...};
  cover(c.products == nullptr     ? kPlain
        : sink.weights == nullptr ? kWithProducts
                                  : kUpdating,
        c, sink, offset);
}

template <int N = kHas32Registers ? 4 : 2>
void combine_dense(const Combination& c, const Sink& sink, Index offset, Index column = 0) {
  for (; column + N * kLanes <= c.pitch; column += N * kLanes)
    combine_all<N>(c, sink, offset, column);
  if constexpr (N * kLanes > kLine) combine_dense<N / 2>(c, sink, offset, column);
}

void combine(const Combination& c, const Sink& sink, Index offset) {
  if (c.alive == nullptr) return combine_dense(c, sink, offset);
  constexpr int kMostLines = greater<int>((kHas32Registers ? 16 : 8) * kLanes / kLine, 1);
  combine_sparse(c, sink, offset, std::make_integer_sequence<int, kMostLines>());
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

void products(const Products& p) { products_all(p); }

int mark_alive(const float* values, int rows, int units, std::uint64_t* by_row,
               std::uint64_t* by_unit) {
  const auto pitch = round_up<Index>(units, kLine);
  const auto words = ceil_div<Index>(pitch, 64);
  constexpr int kPerWord = 64 / kLanes;
  int count = 0;
  for (Index word = 0; word < words; ++word) {
    const Index first = 64 * word;
    const Index vectors = lesser<Index>((pitch - first) / kLanes, kPerWord);
    // NaN is alive, except in the padding, where it may have spread.
    const std::uint64_t real = ~0ULL >> (64 - lesser<Index>(units - first, 64));
    std::array<hn::Vec<Words>, kPerWord> live_rows;
    live_rows.fill(hn::Zero(Words()));
    auto row_bit = hn::Set(Words(), 1);
    for (Index r = 0; r < rows; ++r, row_bit = hn::Add(row_bit, row_bit)) {
      std::uint64_t bits = 0;
      WINDING_UNROLL
      for (int v = 0; v < kPerWord; ++v) {
        if (v >= vectors) break;
        const auto alive = hn::Not(hn::Eq(load(values + r * pitch + first + v * kLanes), zero()));
        live_rows[v] = hn::IfThenElse(hn::RebindMask(Words(), alive), hn::Or(live_rows[v], row_bit),
                                      live_rows[v]);
        std::array<std::uint8_t, 8> bytes{};
        hn::StoreMaskBits(Floats(), alive, bytes.data());
        bits |= (bytes[0] | std::uint64_t{bytes[1]} << 8) << (v * kLanes);
      }
      by_row[r * words + word] = bits & real;
      count += std::popcount(bits & real);
    }
    std::array<std::uint32_t, 64> narrow;
    WINDING_UNROLL
    for (int v = 0; v < kPerWord; ++v) hn::StoreU(live_rows[v], Words(), &narrow[v * kLanes]);
    std::copy_n(narrow.begin(), lesser<Index>(units - first, 64), by_unit + first);
  }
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
