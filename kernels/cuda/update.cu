#include "kernels/cuda/update.hpp"

#include "kernels/cuda/launch.cuh"

namespace winding {
namespace {

// A layer's blocks, in which `lanes` neighbouring threads share a parameter.
struct Share {
  GradientParts parts;
  int lanes = 1;
  int end_block = 0;
};

// As many layers as one launch's arguments have room for.
struct Shares {
  static constexpr int kMost = 12;
  Share layers[kMost];  // NOLINT(modernize-avoid-c-arrays): device code indexes it
  bool ends_step = false;
};

// One lane for each copy, and more where few parameters have many parts.
int lanes_for(const GradientParts& parts) {
  constexpr int kBusyThreads = 1 << 16;
  const int copies = parts.matrix.x.strip;
  int lanes = copies;
  while (lanes < lesser(kWarpSize, copies * parts.count) &&
         parts.matrix.parameters() < kBusyThreads / lanes) {
    lanes *= 2;
  }
  return lanes;
}

__device__ __forceinline__ void advance(const Learner& learner, int steps) {
  const std::int64_t step = learner.clock->step + steps;
  *learner.clock = {step, step_scalars(learner.optimizer, step)};
}

__global__ void advance_kernel(Learner learner, int steps) { advance(learner, steps); }

// Every thread of a warp calls it, even those past the last parameter.
__device__ __forceinline__ void update(const Learner& learner, const Share& share, int block) {
  const WeightMatrix& matrix = share.parts.matrix;
  const auto thread = static_cast<int>(threadIdx.x);
  const int own = block * (kFlatBlock / share.lanes) + thread / share.lanes;
  const bool live = own < matrix.parameters();
  const int lane = thread % share.lanes;
  const int copies = matrix.x.strip;
  const WeightMatrix::Entry entry = matrix.entry(live ? own : 0, lane % copies);

  const std::int64_t pitch = matrix.pitch();
  const float* terms = share.parts.values + entry.row * pitch + entry.column;
  float gradient = 0;
  WINDING_UNROLL_BY(8)
  for (int part = lane / copies; part < share.parts.count; part += share.lanes / copies) {
    gradient += terms[part * pitch * matrix.rows()];
  }
  for (int distance = share.lanes / 2; distance > 0; distance /= 2) {
    gradient += __shfl_xor_sync(kWholeWarp, gradient, distance);
  }

  float* stored = learner.weights + matrix.place(entry);
  float weight = 0;
  if (live && lane == 0) {
    weight = *stored;
    if (learner.optimizer.method == Method::sgd) {
      sgd_update(learner.clock->scalars, gradient, weight);
    } else {
      const std::int64_t i = matrix.planned + own;
      adam_update(learner.clock->scalars, gradient, weight, learner.mean[i], learner.square[i]);
    }
  }
  if (copies > 1) weight = __shfl_sync(kWholeWarp, weight, 0, share.lanes);
  if (live && lane < copies) *stored = weight;
}

__global__ void update_kernel(Learner learner, Shares shares) {
  const auto block = static_cast<int>(blockIdx.x);
  int layer = 0;
  int first_block = 0;
  while (block >= shares.layers[layer].end_block) first_block = shares.layers[layer++].end_block;
  update(learner, shares.layers[layer], block - first_block);
  if (!shares.ends_step) return;
  // The last block to finish knows that no other still reads the clock.
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence();
  if (atomicAdd(&learner.clock->finished_blocks, 1U) == gridDim.x - 1) advance(learner, 1);
}

}  // namespace

void set_clock(cudaStream_t stream, const Learner& learner) {
  launch(advance_kernel, {1, 1}, stream, learner, 0);
}

void update_weights(cudaStream_t stream, const Learner& learner,
                    std::span<const GradientParts> layers) {
  if (layers.empty()) launch(advance_kernel, {1, 1}, stream, learner, 1);
  for (std::size_t next = 0; next < layers.size();) {
    Shares shares;
    int blocks = 0;
    for (int i = 0; i < Shares::kMost && next < layers.size(); ++i, ++next) {
      const int lanes = lanes_for(layers[next]);
      blocks += flat_grid(std::int64_t{layers[next].matrix.parameters()} * lanes).blocks;
      shares.layers[i] = {layers[next], lanes, blocks};
    }
    shares.ends_step = next == layers.size();
    launch(update_kernel, {blocks, kFlatBlock}, stream, learner, shares);
  }
}

}  // namespace winding
