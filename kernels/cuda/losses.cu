// The losses of the cudnn engine.
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/layers.hpp"
#include "kernels/math/losses.hpp"
#include "kernels/math/masking.hpp"

namespace winding {
namespace {

// A warp for each row.
__global__ void reconstruction_kernel(LossRows loss) {
  const std::int64_t row = flat_thread() / kWarpSize;
  if (row >= loss.rows) return;
  const auto lane = static_cast<int>(threadIdx.x % kWarpSize);
  const float scale = 2.0F / static_cast<float>(loss.rows * loss.size);
  float sum = 0;
  for (std::int64_t i = row * loss.size + lane; i < (row + 1) * loss.size; i += kWarpSize) {
    const float error = loss.outputs[i] - loss.inputs[i];
    loss.gradient[i] = scale * error;
    sum = fmaf(error, error, sum);
  }
  sum = warp_sum(sum);
  if (lane == 0) loss.totals[row] += sum / static_cast<float>(loss.size);
}

// A block for each row.
__global__ void masked_kernel(LossRows loss) {
  auto* parts = dynamic_shared<float>();  // (warps)
  const auto first = static_cast<int>(threadIdx.x);
  const auto block_sum = [&](float own) {
    own = warp_sum(own);
    __syncthreads();
    if (first % kWarpSize == 0) parts[first / kWarpSize] = own;
    __syncthreads();
    float sum = 0;
    for (int warp = 0; warp < kFlatBlock / kWarpSize; ++warp) sum += parts[warp];
    return sum;
  };
  const std::int64_t row = blockIdx.x;
  const MaskedSample sample{loss.inputs + row * (loss.size + loss.sites), loss.size / loss.sites,
                            loss.sites};
  const float hidden = block_sum(static_cast<float>(sample.hidden_sites(first, kFlatBlock)));
  const float error = block_sum(sample.error(
      loss.outputs + row * loss.size, static_cast<int>(hidden), 1 / static_cast<float>(loss.rows),
      first, kFlatBlock, loss.gradient + row * loss.size));
  if (first == 0) loss.totals[row] += error;
}

// A thread for each row, here and in the next.
__global__ void cross_entropy_kernel(LossRows loss) {
  const std::int64_t row = flat_thread();
  if (row >= loss.rows) return;
  const std::int64_t label = std::int64_t{loss.charges[row]} - loss.lowest_charge;
  const bool known = label >= 0 && label < loss.size;
  const float value =
      cross_entropy(loss.outputs + row * loss.size, loss.size, known ? static_cast<int>(label) : 0,
                    1.0F / static_cast<float>(loss.rows), loss.gradient + row * loss.size);
  loss.totals[row] += known ? value : NAN;
}

__global__ void charge_error_kernel(LossRows loss) {
  const std::int64_t row = flat_thread();
  if (row >= loss.rows) return;
  const float error = loss.outputs[row] - static_cast<float>(loss.charges[row]);
  loss.gradient[row] = 2.0F * error / static_cast<float>(loss.rows);
  loss.totals[row] += error * error;
}

// One block, since every row needs the totals of them all. Threads take the rows in turn.
__global__ void mirrored_pair_kernel(LossRows loss) {
  auto* parts = dynamic_shared<PairTotals>();  // (threads)
  PairTotals own;
  for (std::int64_t row = threadIdx.x; row < loss.rows; row += blockDim.x) {
    own.add(Pair::of(loss.outputs + row * loss.size, loss.size));
  }
  parts[threadIdx.x] = own;
  __syncthreads();
  const PairTotals batch = PairTotals::of(parts, blockDim.x);
  for (std::int64_t row = threadIdx.x; row < loss.rows; row += blockDim.x) {
    loss.totals[row] += pair_loss(loss.outputs + row * loss.size, loss.size, batch,
                                  loss.gradient + row * loss.size);
  }
}

}  // namespace

void take_loss(cudaStream_t stream, Loss kind, const LossRows& loss) {
  const int rows = loss.rows;
  switch (kind) {
    case Loss::reconstruction:
      return launch(reconstruction_kernel, flat_grid(std::int64_t{rows} * kWarpSize), stream, loss);
    case Loss::masked:
      return launch(masked_kernel, {rows, kFlatBlock, kFlatBlock / kWarpSize * sizeof(float)},
                    stream, loss);
    case Loss::cross_entropy:
      return launch(cross_entropy_kernel, flat_grid(rows), stream, loss);
    case Loss::charge_error:
      return launch(charge_error_kernel, flat_grid(rows), stream, loss);
    case Loss::mirrored_pair:
      const int threads = lesser(rows, kFlatBlock);
      return launch(mirrored_pair_kernel, {1, threads, threads * sizeof(PairTotals)}, stream, loss);
  }
}

}  // namespace winding
