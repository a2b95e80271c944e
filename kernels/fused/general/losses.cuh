// The losses. Each replaces a block's rows of the outputs by the gradient of the batch's mean,
// and returns this thread's part of the sum of their losses.
#pragma once

#include "kernels/fused/general/layers.cuh"
#include "kernels/math/losses.hpp"
#include "kernels/math/masking.hpp"

namespace winding::fused::general {

WINDING_DEVICE float share_of_batch(const Work& work) {
  return 1 / static_cast<float>(work.launch.samples);
}

// The mean of (output − sample)² over `count` values of each row: those at the sites where
// counts(sample, site).
template <class Counts>
WINDING_DEVICE float squared_error(const Op& op, const Work& work, int count, Counts counts) {
  const int sites = op.out.sites.value;
  const float share = 1 / static_cast<float>(count);
  const float scale = 2 * share * share_of_batch(work);
  float sum = 0;
  work.fill(op, [&](Place place) {
    const float* sample = sample_of(work, place.row);
    const float4 wanted = channels_of(op.out, place.chunk, [&](int channel) {
      return __ldg(sample + channel * sites + place.site);
    });
    const float4 error =
        (work.at(op.out, place) - wanted) * splat(counts(sample, place.site) ? 1 : 0);
    add_dot(sum, error, error);
    return error * splat(scale);
  });
  return sum * share;
}

WINDING_DEVICE float reconstruction_loss(const Op& op, const Work& work) {
  return squared_error(op, work, op.out.channels * op.out.sites.value,
                       [](const float* /*sample*/, int /*site*/) { return true; });
}

WINDING_DEVICE float masked_loss(const Op& op, const Work& work) {
  const int sites = op.out.sites.value;
  const auto is_hidden = [&](const float* sample, int site) {
    return site < sites && MaskedSample{sample, op.out.channels, sites}.is_hidden(site);
  };
  float sum = 0;
  Work one = work;
  for (one.rows = 1; one.first_row < work.first_row + work.rows; ++one.first_row) {
    int hidden = 0;
    for (int first = 0; first < sites; first += kThreads) {
      hidden += __syncthreads_count(is_hidden(sample_of(one, 0), first + thread()) ? 1 : 0);
    }
    sum += squared_error(op, one, greater(hidden, 1) * op.out.channels, is_hidden);
    one.origin += work.row_chunks;
  }
  return sum;
}

// Calls loss(row, its outputs) with a thread for each row.
template <class Loss>
WINDING_DEVICE float sum_over_rows(const Op& op, const Work& work, Loss loss) {
  float sum = 0;
  for (int row = thread(); row < work.rows; row += kThreads) {
    sum += loss(work.first_row + row, work.values(op.out, row));
  }
  return sum;
}

// A charge that no output stands for gives NaN.
WINDING_DEVICE float cross_entropy_loss(const Op& op, const Work& work) {
  const std::int32_t* charges = work.member.charges + work.launch.first_sample;
  return sum_over_rows(op, work, [&](int row, float* scores) {
    const std::int64_t label = std::int64_t{charges[row]} - work.member.lowest_charge;
    if (label < 0 || label >= op.out.channels) return NAN;
    return cross_entropy(scores, op.out.channels, static_cast<int>(label), share_of_batch(work),
                         scores);
  });
}

WINDING_DEVICE float charge_loss(const Op& op, const Work& work) {
  const std::int32_t* charges = work.member.charges + work.launch.first_sample;
  return sum_over_rows(op, work, [&](int row, float* out) {
    const float error = *out - static_cast<float>(charges[row]);
    *out = 2 * error * share_of_batch(work);
    return error * error;
  });
}

// An earlier kernel has stored both views' z of every sample.
WINDING_DEVICE float mirrored_pair_loss(const Op& op, const Work& work) {
  // Near the batch's square root, since the parts are summed one after another too.
  const int part_count = work.launch.samples < 256 ? 8 : work.launch.samples < 4096 ? 32 : 128;
  const float* z = work.member.outputs;  // (samples, 2)
  auto* parts = reinterpret_cast<PairTotals*>(work.scratch);
  if (thread() < part_count) {
    PairTotals own;
    WINDING_UNROLL_BY(4)
    for (int i = thread(); i < work.launch.samples; i += part_count) {
      own.add(Pair::of(z + 2 * i, 2));
    }
    parts[threadIdx.x] = own;
  }
  __syncthreads();  // the batch's totals are in
  const int views = work.launch.views;
  return sum_over_rows(op, work, [&](int row, float* out) {
    std::array<float, 2> gradient{};
    const double loss = pair_loss(z + 2 * (row >> (views - 1)), 2,
                                  PairTotals::of(parts, part_count), gradient.data());
    out[0] = (row & (views - 1)) == 0 ? gradient[0] : gradient[1];
    if (views == 1) out[1] = gradient[1];
    return static_cast<float>(loss) / static_cast<float>(views);
  });
}

}  // namespace winding::fused::general
