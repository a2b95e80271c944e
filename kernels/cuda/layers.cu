#include "kernels/cuda/layers.hpp"

#include "kernels/cuda/launch.cuh"

namespace winding {
namespace {

// One of a joint's inputs, after the bias, the dropout and the ReLU.
struct Unit {
  float value;
  float slope;  // by the input
  int tap;      // its place in the pool's window
};

__device__ __forceinline__ Unit unit_of(const Joint& joint, TensorPoint pooled, int tap) {
  const TensorLayout& from = joint.from;
  const Divisor::Parts within = joint.pool_width.divide(tap);
  const int y = pooled.y * joint.pool_height + within.quotient;
  const int x = pooled.x * joint.pool_width + within.remainder;
  float value = joint.in[from.index({pooled.row, pooled.channel, y, x})];
  if (joint.biases != nullptr) value += joint.biases[pooled.channel * from.x.phases];
  float slope = 1;
  if (joint.step != nullptr) {
    const int unit = (pooled.channel * from.y.length + y) * from.x.length + x;
    const RandomBits mask = joint.dropout.kept(*joint.step, pooled.row, unit / kUnitsPerMask);
    if (!is_kept(mask, unit)) return {0, 0, tap};
    slope = joint.dropout.scale();
  }
  return joint.rectifies && value <= 0 ? Unit{0, 0, tap} : Unit{value * slope, slope, tap};
}

__device__ __forceinline__ Unit winner_of(const Joint& joint, TensorPoint pooled) {
  Unit winner{};
  WINDING_UNROLL_BY(1)
  for (int tap = 0; tap < joint.pool_height * joint.pool_width; ++tap) {
    const Unit rival = unit_of(joint, pooled, tap);
    if (tap == 0 || rival.value > winner.value || std::isnan(rival.value)) winner = rival;
  }
  return winner;
}

// A warp takes it together.
__device__ __forceinline__ float sum_of(const Joint& joint, TensorPoint pooled) {
  float sum = 0;
  const auto lane = static_cast<int>(threadIdx.x % kWarpSize);
  for (int tap = lane; tap < joint.pool_height * joint.pool_width; tap += kWarpSize) {
    sum += unit_of(joint, pooled, tap).value;
  }
  return warp_sum(sum);
}

// −1 for a padded site that holds zero.
__device__ __forceinline__ int source_of(CellAxis axis, bool circular, int padded_site) {
  const int site = padded_site - axis.before;
  if (site >= 0 && site < axis.length) return site;
  return circular ? (site % axis.length + axis.length) % axis.length : -1;
}

__device__ __forceinline__ float output_at(const Joint& joint, TensorPoint point) {
  if (point.channel >= joint.to.channels) return 1;
  const int y = source_of(joint.to.y, joint.to.circular, point.y);
  const int x = source_of(joint.to.x, joint.to.circular, point.x);
  if (y < 0 || x < 0) return 0;
  const Divisor::Parts across = joint.spread.divide(x);
  const TensorPoint pooled{point.row, point.channel * joint.spread + across.remainder, y,
                           across.quotient};
  return joint.sums ? sum_of(joint, pooled) : winner_of(joint, pooled).value;
}

// A thread for each output, or a warp for each sum. Without dropout it needs fewer registers.
template <bool kDrops>
__global__ void join_kernel(Joint joint, float* out) {
  if constexpr (!kDrops) joint.step = nullptr;
  const std::int64_t i = joint.sums ? flat_thread() / kWarpSize : flat_thread();
  if (i >= joint.to.size) return;
  const float value = output_at(joint, joint.to.point(static_cast<int>(i)));
  if (!joint.sums || threadIdx.x % kWarpSize == 0) out[i] = value;
}

// The padded sites first, first + stride, … that stand for one site.
struct Copies {
  int first;
  int stride;
};

__device__ __forceinline__ Copies copies_of(CellAxis axis, bool circular, int site) {
  if (circular) return {(site + axis.before) % axis.length, axis.length};
  return {site + axis.before, axis.padded()};
}

__device__ __forceinline__ float gradient_at(const Joint& joint, const float* d_out,
                                             TensorPoint point) {
  const TensorLayout& to = joint.to;
  const Divisor::Parts y = joint.pool_height.divide(point.y);
  const Divisor::Parts x = joint.pool_width.divide(point.x);
  // What a pool leaves over, and the cells that only fill up the tall image, feed nothing.
  if (y.quotient >= to.y.length || x.quotient * joint.spread >= to.x.length) return 0;
  const TensorPoint pooled{point.row, point.channel, y.quotient, x.quotient};
  const int tap = y.remainder * joint.pool_width + x.remainder;
  const Unit unit = joint.sums ? unit_of(joint, pooled, tap) : winner_of(joint, pooled);
  if (unit.tap != tap || unit.slope == 0) return 0;

  const Divisor::Parts channel = joint.spread.divide(point.channel);
  const Copies down = copies_of(to.y, to.circular, y.quotient);
  const Copies across = copies_of(to.x, to.circular, x.quotient * joint.spread + channel.remainder);
  float sum = 0;
  WINDING_UNROLL_BY(1)
  for (int line = down.first; line < to.y.padded(); line += down.stride) {
    WINDING_UNROLL_BY(1)
    for (int site = across.first; site < to.x.padded(); site += across.stride) {
      sum += d_out[to.index({point.row, channel.quotient, line, site})];
    }
  }
  return sum * unit.slope;
}

// Copies one element of the image into each window that covers it.
__device__ __forceinline__ void unfold(const Unfolding& unfolding, int i) {
  const Unfolding::Axis& down = unfolding.y;
  const Unfolding::Axis& across = unfolding.x;
  const Divisor::Parts cell = across.cells.divide(i);
  const Divisor::Parts line = down.cells.divide(cell.quotient);
  const float value = unfolding.image[i];
  std::int64_t row = std::int64_t{line.quotient} * down.taps * across.taps;
  for (int r = 0; r < down.taps; ++r) {
    for (int s = 0; s < across.taps && row <= unfolding.depth; ++s, ++row) {
      const int y = line.remainder - r * down.dilation;
      const int x = cell.remainder - s * across.dilation;
      if (y < 0 || y >= down.outputs() || x < 0 || x >= across.outputs()) continue;
      unfolding.windows[(row * down.outputs() + y) * across.outputs() + x] = value;
    }
  }
}

// A thread for each of the joint's inputs, and then one for each element of the image.
template <bool kDrops>
__global__ void join_backward_kernel(Joint joint, const float* d_out, float* d_in,
                                     Unfolding unfolding) {
  if constexpr (!kDrops) joint.step = nullptr;
  const std::int64_t i = flat_thread();
  if (i < joint.from.size) {
    d_in[i] = gradient_at(joint, d_out, joint.from.point(static_cast<int>(i)));
  } else if (i - joint.from.size < unfolding.size) {
    unfold(unfolding, static_cast<int>(i - joint.from.size));
  }
}

// A thread for each element that it writes. A mixture is a sum over the taps, for one channel, and
// an overlap a sum over the channels, for one tap.
template <bool kMixes>
__global__ void neighbours_kernel(NeighbourRows in, int planes, float* out) {
  const int sites = in.around.sites();
  if (flat_thread() >= in.rows * planes * sites) return;
  const auto i = static_cast<int>(flat_thread());
  const int row = i / sites / planes;
  const int plane = i / sites % planes;
  const int site = i % sites;
  const float* field = in.field + row * in.field_pitch;
  float sum = 0;
  for (int k = 0; k < (kMixes ? in.around.taps() : in.around.channels); ++k) {
    const float left = kMixes && in.left == nullptr
                           ? in.around.blur_weight(k)
                           : in.left[row * in.left_pitch + k * sites + site];
    const int neighbour = in.around.neighbour(site, kMixes ? k : plane);
    sum = fmaf(left, field[(kMixes ? plane : k) * sites + neighbour], sum);
  }
  out[i] = sum;
}

}  // namespace

void join(cudaStream_t stream, const Joint& joint, float* out) {
  const std::int64_t lanes = joint.sums ? kWarpSize : 1;
  launch(joint.step != nullptr ? join_kernel<true> : join_kernel<false>,
         flat_grid(joint.to.size * lanes), stream, joint, out);
}

void join_backward(cudaStream_t stream, const Joint& joint, const float* d_out, float* d_in,
                   const Unfolding& unfolding) {
  launch(joint.step != nullptr ? join_backward_kernel<true> : join_backward_kernel<false>,
         flat_grid(std::int64_t{joint.from.size} + unfolding.size), stream, joint, d_out, d_in,
         unfolding);
}

void sum_neighbours(cudaStream_t stream, const NeighbourRows& in, float* out) {
  const int planes = in.mixes ? in.around.channels : in.around.taps();
  launch(in.mixes ? neighbours_kernel<true> : neighbours_kernel<false>,
         flat_grid(in.rows * planes * in.around.sites()), stream, in, planes, out);
}

}  // namespace winding
