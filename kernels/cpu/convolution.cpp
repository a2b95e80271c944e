// Convolutions as register-blocked sums over tables of taps and places, with lanes along a row.
#include <algorithm>

#include "kernels/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/convolution.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winding::cpu::HWY_NAMESPACE {
namespace {

struct Operands {
  const float* weights;
  const float* bias;
  const float* in;
  float* out;
};

// M channels from `channel` on, at the places begin … end. A short last block repeats a place.
template <int M>
HWY_NOINLINE void correlate_channels(const Stencil s, const Operands o, Index channel, Index begin,
                                     Index end) {
  constexpr int N = (M > 2 ? 2 : 4) * (kHas32Registers || M == 1 ? 2 : 1);
  for (Index first = begin; first < end; first += N) {
    std::array<Vectors<N>, M> sums;
    std::array<const float*, N> windows;
    WINDING_UNROLL
    for (int n = 0; n < N; ++n) {
      windows[n] = o.in + s.places[lesser(first + n, end - 1)].in;
      WINDING_UNROLL
      for (int m = 0; m < M; ++m) sums[m][n] = all(o.bias != nullptr ? o.bias[channel + m] : 0);
    }
    const float* weights = o.weights + channel;
    for (const Index tap : s.taps) {
      add_outer_product<M, N>(
          sums, [&](int m) HWY_ATTR { return all(weights[m]); },
          [&](int n) HWY_ATTR { return load(windows[n] + tap); });
      weights += s.channels;
    }
    WINDING_UNROLL
    for (int n = 0; n < N; ++n) {
      float* out = o.out + channel * s.plane + s.places[lesser(first + n, end - 1)].out;
      WINDING_UNROLL
      for (int m = 0; m < M; ++m) store(sums[m][n], out + m * s.plane);
    }
  }
}

void correlate(const Stencil& s, const float* weights, const float* bias, const float* in,
               float* out) {
  const Operands operands{weights, bias, in, out};
  const auto places = std::ssize(s.places);
  // Every channel takes its turn at a few places, whose inputs then stay in the first cache.
  const Index span = s.channels <= 2 || s.channels == 4 ? places : 8;
  for (Index begin = 0; begin < places; begin += span) {
    const Index end = lesser(begin + span, places);
    Index c = 0;
    for (; s.channels - c >= 6 && s.channels - c != 8; c += 6) {
      correlate_channels<6>(s, operands, c, begin, end);
    }
    for (; s.channels - c >= 4; c += 4) correlate_channels<4>(s, operands, c, begin, end);
    for (; s.channels - c >= 2; c += 2) correlate_channels<2>(s, operands, c, begin, end);
    if (c < s.channels) correlate_channels<1>(s, operands, c, begin, end);
  }
}

// M channels by N taps at a time. A short last block repeats a tap.
template <int M, int N>
HWY_NOINLINE void gradient_of_channels(const Stencil s, const float* in, const float* out_gradient,
                                       Index channel, float* gradient) {
  static_assert(M * N % 4 == 0);
  const auto taps = std::ssize(s.taps);
  out_gradient += channel * s.plane;
  for (Index first = 0; first < taps; first += N) {
    std::array<Vectors<M>, N> sums;
    clear<N, M>(sums);
    std::array<const float*, N> shifted;
    WINDING_UNROLL
    for (int n = 0; n < N; ++n) shifted[n] = in + s.taps[lesser(first + n, taps - 1)];
    for (const Place place : s.places) {
      const float* outs = out_gradient + place.out;
      add_outer_product<N, M>(
          sums, [&](int n) HWY_ATTR { return load(shifted[n] + place.in); },
          [&](int m) HWY_ATTR { return load(outs + m * s.plane); });
    }
    const auto of_tap = [&](Index n) {
      return gradient + lesser(first + n, taps - 1) * s.channels + channel;
    };
    WINDING_UNROLL
    for (int i = 0; i < M * N; i += 4) {
      Vectors<4> four;
      WINDING_UNROLL
      for (int j = 0; j < 4; ++j) four[j] = sums[(i + j) / M][(i + j) % M];
      std::array<float, 4> totals;
      store_totals(four.data(), kNoBias.data(), totals.data());
      WINDING_UNROLL
      for (int j = 0; j < 4; j += M) std::copy_n(&totals[j], M, of_tap((i + j) / M));
    }
  }
  Vectors<M> sums;
  sums.fill(zero());
  for (const Place place : s.places) {
    WINDING_UNROLL
    for (int m = 0; m < M; ++m)
      sums[m] = hn::Add(sums[m], load(out_gradient + place.out + m * s.plane));
  }
  WINDING_UNROLL
  for (int m = 0; m < M; ++m) gradient[taps * s.channels + channel + m] = total(sums[m]);
}

void weight_gradient(const Stencil& s, const float* in, const float* out_gradient,
                     float* gradient) {
  Index c = 0;
  for (; s.channels - c >= 4; c += 4) {
    if (kHas32Registers && s.taps.size() % 6 != 0 && s.taps.size() < 48) {
      gradient_of_channels<4, 4>(s, in, out_gradient, c, gradient);
    } else {
      gradient_of_channels<4, kHas32Registers ? 6 : 3>(s, in, out_gradient, c, gradient);
    }
  }
  for (; s.channels - c >= 2; c += 2) {
    gradient_of_channels<2, kHas32Registers ? 8 : 4>(s, in, out_gradient, c, gradient);
  }
  if (c < s.channels) gradient_of_channels<1, 8>(s, in, out_gradient, c, gradient);
}

// Four planes share each piece's pattern. A short last group repeats a plane.
void rearrange(const Rearrangement& how, int rows, const float* from, float* to) {
  constexpr int kGroup = 4;
  const Rearrangement r = how;
  Index row = 0;
  Index channel = 0;
  for (Index left = Index{rows} * r.channels; left > 0;) {
    std::array<const float*, kGroup> sources;
    std::array<float*, kGroup> targets;
    WINDING_UNROLL
    for (int g = 0; g < kGroup; ++g) {
      sources[g] = from + row * r.from.pitch + channel * r.from.size;
      targets[g] = to + row * r.to.pitch + channel * r.to.size;
      if (--left > 0 && ++channel == r.channels) channel = 0, ++row;
    }
    const Piece* piece = r.pieces;
    const Stretch* next = r.stretches;
    for (Index at = 0; at < r.to.size; at += kLanes) {
      const Stretch stretch = *next++;
      for (Index i = stretch.source; i < stretch.source + stretch.copied;
           i += kLanes, at += kLanes) {
        Vectors<kGroup> copies;
        WINDING_UNROLL
        for (int g = 0; g < kGroup; ++g) copies[g] = load(sources[g] + i);
        WINDING_UNROLL
        for (int g = 0; g < kGroup; ++g) store(copies[g], targets[g] + at);
      }
      Vectors<kGroup> values{zero(), zero(), zero(), zero()};
      for (const Piece* last = piece + stretch.pieces; piece != last; ++piece) {
        const auto pattern = hn::LoadU(Ints(), r.patterns + piece->pattern);
        const auto taken = hn::RebindMask(Floats(), hn::Gt(pattern, hn::Set(Ints(), -1)));
        const auto lanes =
            hn::IndicesFromVec(Floats(), hn::And(pattern, hn::Set(Ints(), kLanes - 1)));
        WINDING_UNROLL
        for (int g = 0; g < kGroup; ++g) {
          const Vector picked = hn::TableLookupLanes(load(sources[g] + piece->source), lanes);
          values[g] = hn::IfThenElse(taken, picked, values[g]);
        }
      }
      WINDING_UNROLL
      for (int g = 0; g < kGroup; ++g) {
        if (at + kLanes <= r.to.size) {
          store(values[g], targets[g] + at);
        } else {
          hn::BlendedStore(values[g], hn::FirstN(Floats(), r.to.size - at), Floats(),
                           targets[g] + at);
        }
      }
    }
  }
}

// Three results at a time. A short last block repeats one.
void sum_neighbours(const NeighbourSum& how, const float* left, const float* field, float* out) {
  constexpr int kBlock = 3;
  const NeighbourSum s = how;
  const Index plane = s.height * s.width;
  const Index last = std::ssize(s.results) - 1;
  for (Index first = 0; first <= last; first += kBlock) {
    for (Index y = 0; y < s.height; ++y) {
      for (Index x = 0; x < s.width; x += kLanes) {
        Vectors<kBlock> sums{zero(), zero(), zero()};
        const float* factor = left + y * s.width + x;
        for (const Index term : s.terms) {
          const float* window = field + y * s.line + x + term;
          WINDING_UNROLL
          for (int b = 0; b < kBlock; ++b) {
            const Vector neighbour = load(window + s.results[lesser(first + b, last)]);
            sums[b] = hn::MulAdd(load(factor), neighbour, sums[b]);
          }
          factor += plane;
        }
        WINDING_UNROLL
        for (int b = 0; b < kBlock; ++b) {
          hn::BlendedStore(sums[b], hn::FirstN(Floats(), lesser(s.width - x, kLanes)), Floats(),
                           out + lesser(first + b, last) * plane + y * s.width + x);
        }
      }
    }
  }
}

}  // namespace

ConvolutionKernels convolution_table() {
  return {correlate, weight_gradient, rearrange, sum_neighbours};
}

}  // namespace winding::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winding::cpu {
HWY_EXPORT(convolution_table);
ConvolutionKernels convolution_kernels() { return HWY_DYNAMIC_DISPATCH(convolution_table)(); }
}  // namespace winding::cpu
#endif
