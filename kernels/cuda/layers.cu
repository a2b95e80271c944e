#include "kernels/cuda/layers.hpp"

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp.cuh"

namespace winding {
namespace {

// Unless its comment says otherwise, a kernel has a thread for each element that it writes.

// −1 for a padded site that holds zero.
__device__ int source_of(PaddedAxis axis, bool circular, int padded_site) {
  const int site = padded_site - axis.before;
  if (site >= 0 && site < axis.length) return site;
  return circular ? (site % axis.length + axis.length) % axis.length : -1;
}

__global__ void pad_kernel(int size, Border border, const float* in, float* padded) {
  if (flat_thread() >= size) return;
  const auto i = static_cast<int>(flat_thread());
  const int line = i / border.x.padded;
  const int x = source_of(border.x, border.circular, i % border.x.padded);
  const int y = source_of(border.y, border.circular, line % border.y.padded);
  const int plane = line / border.y.padded;
  padded[i] = x < 0 || y < 0 ? 0.0F : in[(plane * border.y.length + y) * border.x.length + x];
}

// The padded sites first, first + stride, … that stand for one site.
struct Copies {
  int first;
  int stride;
};

__device__ Copies copies_of(PaddedAxis axis, bool circular, int site) {
  if (circular) return {(site + axis.before) % axis.length, axis.length};
  return {site + axis.before, axis.padded};
}

__global__ void fold_kernel(int size, Border border, const float* padded, float* out) {
  if (flat_thread() >= size) return;
  const auto i = static_cast<int>(flat_thread());
  const int line = i / border.x.length;
  const Copies across = copies_of(border.x, border.circular, i % border.x.length);
  const Copies down = copies_of(border.y, border.circular, line % border.y.length);
  const int top = line / border.y.length * border.y.padded;
  float sum = 0;
  for (int y = down.first; y < border.y.padded; y += down.stride) {
    for (int x = across.first; x < border.x.padded; x += across.stride) {
      sum += padded[(top + y) * border.x.padded + x];
    }
  }
  out[i] = sum;
}

__global__ void add_bias_kernel(Maps maps, const float* bias, bool rectify, float* values) {
  if (flat_thread() >= maps.size()) return;
  const auto i = static_cast<int>(flat_thread());
  const float value = values[i] + bias[i / maps.sites % maps.channels];
  values[i] = rectify && value <= 0 ? 0.0F : value;
}

// Row r of `out` is the sum of the rows r, r + out_rows, … of `in`.
__global__ void merge_rows_kernel(int in_size, int out_size, const float* in, float* out) {
  if (flat_thread() >= out_size) return;
  float sum = 0;
  for (std::int64_t i = flat_thread(); i < in_size; i += out_size) sum += in[i];
  out[flat_thread()] = sum;
}

// A block for each channel, with a float of shared memory for each warp.
__global__ void sum_channels_kernel(Maps maps, const float* values, float* sums) {
  const auto channel = static_cast<int>(blockIdx.x);
  const auto threads = static_cast<int>(blockDim.x);
  const auto thread = static_cast<int>(threadIdx.x);
  float sum = 0;
  for (int i = thread; i < maps.rows * maps.sites; i += threads) {
    sum += values[(i / maps.sites * maps.channels + channel) * maps.sites + i % maps.sites];
  }
  sum = warp_sum(sum);
  auto* warp_sums = dynamic_shared<float>();
  if (thread % kWarpSize == 0) warp_sums[thread / kWarpSize] = sum;
  __syncthreads();
  if (thread != 0) return;
  for (int warp = 1; warp < threads / kWarpSize; ++warp) sum += warp_sums[warp];
  sums[channel] = sum;
}

// Few channels would leave most of the GPU idle, so many rows are first merged into this many.
int merged_rows(Maps maps) {
  constexpr int kFewRows = 64;
  constexpr int kFewTerms = 1 << 13;
  constexpr int kBusyThreads = 1 << 15;
  if (maps.rows <= kFewRows && maps.rows * maps.sites <= kFewTerms) return maps.rows;
  return lesser(ceil_div(maps.rows, 8), kBusyThreads / (maps.channels * maps.sites) + 1);
}

__global__ void repeat_kernel(Maps maps, const float* in, float* out) {
  if (flat_thread() >= maps.size()) return;
  const auto i = static_cast<int>(flat_thread());
  out[i] = in[i / maps.sites];
}

__global__ void pass_positive_kernel(int size, const float* gate, const float* in, float* out) {
  const std::int64_t i = flat_thread();
  if (i < size) out[i] = gate[i] <= 0 ? 0.0F : in[i];
}

// A warp for each mask, which covers 128 units of one row.
__global__ void drop_kernel(int rows, int units, Dropout dropout, const std::int64_t* step,
                            const float* in, float* out) {
  const int groups = ceil_div(units, kUnitsPerMask);
  const std::int64_t warp = flat_thread() / kWarpSize;
  if (warp >= std::int64_t{rows} * groups) return;
  const auto row = static_cast<int>(warp / groups);
  const auto group = static_cast<int>(warp % groups);
  const RandomBits mask = dropout.kept(*step, row, group);
  const int end = lesser(units, (group + 1) * kUnitsPerMask);
  const auto lane = static_cast<int>(threadIdx.x % kWarpSize);
  for (int unit = group * kUnitsPerMask + lane; unit < end; unit += kWarpSize) {
    const int i = row * units + unit;
    out[i] = is_kept(mask, unit) ? in[i] * dropout.scale() : 0.0F;
  }
}

__global__ void transpose_kernel(Maps maps, const float* in, float* out) {
  if (flat_thread() >= maps.size()) return;
  const auto i = static_cast<int>(flat_thread());
  const int place = i % (maps.channels * maps.sites);
  out[i] = in[i - place + place % maps.channels * maps.sites + place / maps.channels];
}

}  // namespace

cudaError_t pad(cudaStream_t stream, int planes, Border border, const float* in, float* padded) {
  const int size = planes * border.y.padded * border.x.padded;
  return launch(pad_kernel, flat_grid(size), stream, size, border, in, padded);
}

cudaError_t fold(cudaStream_t stream, int planes, Border border, const float* padded, float* out) {
  const int size = planes * border.y.length * border.x.length;
  return launch(fold_kernel, flat_grid(size), stream, size, border, padded, out);
}

cudaError_t add_bias(cudaStream_t stream, Maps maps, const float* bias, bool rectify,
                     float* values) {
  return launch(add_bias_kernel, flat_grid(maps.size()), stream, maps, bias, rectify, values);
}

std::size_t channel_sum_scratch(Maps maps) {
  const Maps merged{merged_rows(maps), maps.channels, maps.sites};
  return merged.rows < maps.rows ? merged.size() : 0;
}

cudaError_t sum_channels(cudaStream_t stream, Maps maps, const float* values, float* scratch,
                         float* sums) {
  const Maps merged{merged_rows(maps), maps.channels, maps.sites};
  if (merged.rows < maps.rows) {
    const cudaError_t status = launch(merge_rows_kernel, flat_grid(merged.size()), stream,
                                      maps.size(), merged.size(), values, scratch);
    if (status != cudaSuccess) return status;
    values = scratch;
  }
  const int warps = lesser(ceil_div(merged.rows * merged.sites, 4 * kWarpSize), 16);
  return launch(sum_channels_kernel, {maps.channels, warps * kWarpSize, warps * sizeof(float)},
                stream, merged, values, sums);
}

cudaError_t repeat_over_sites(cudaStream_t stream, Maps maps, const float* in, float* out) {
  return launch(repeat_kernel, flat_grid(maps.size()), stream, maps, in, out);
}

cudaError_t pass_positive(cudaStream_t stream, int size, const float* gate, const float* in,
                          float* out) {
  return launch(pass_positive_kernel, flat_grid(size), stream, size, gate, in, out);
}

cudaError_t drop_units(cudaStream_t stream, int rows, int units, Dropout dropout,
                       const std::int64_t* step, const float* in, float* out) {
  const std::int64_t masks = std::int64_t{rows} * ceil_div(units, kUnitsPerMask);
  return launch(drop_kernel, flat_grid(masks * kWarpSize), stream, rows, units, dropout, step, in,
                out);
}

cudaError_t transpose(cudaStream_t stream, Maps maps, const float* in, float* out) {
  return launch(transpose_kernel, flat_grid(maps.size()), stream, maps, in, out);
}

}  // namespace winding
