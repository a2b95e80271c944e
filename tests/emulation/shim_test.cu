// The emulation's own tests: right kernels pass, and each kind of wrong kernel is caught.
#include <cooperative_groups.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "host/engines/gpu/stream.hpp"
#include "kernels/cuda/launch.cuh"
#include "tests/emulation/machine.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

namespace cg = cooperative_groups;

// Runs the kernel with one output for each thread, which starts as 0.
template <class... Arguments>
std::vector<int> outputs(void (*kernel)(int*, Arguments...), const Grid& grid,
                         Arguments... arguments) {
  const auto stream = std::make_shared<Stream>(0);
  DeviceBuffer<int> out(*stream, static_cast<std::size_t>(grid.blocks) * grid.threads);
  out.zero();
  launch(kernel, grid, stream->get(), out.data(), arguments...);
  return out.download();
}

bool all_ones(const std::vector<int>& values) {
  return std::all_of(values.begin(), values.end(), [](int value) { return value == 1; });
}

enum class Scope { warp, block, cluster };

// Twice, each thread writes, meets the others, reads a neighbour's value and meets them again.
// The meeting numbered `skipped` is left out.
__global__ void pass_round(int* out, Scope scope, int skipped) {
  const auto cluster = cg::this_cluster();
  int meeting = 0;
  const auto meet = [&] {
    if (meeting++ == skipped) return;
    if (scope == Scope::warp) __syncwarp();
    if (scope == Scope::block) __syncthreads();
    if (scope == Scope::cluster) cluster.sync();
  };
  int* own = dynamic_shared<int>() + threadIdx.x;
  const int* other = scope == Scope::cluster
                         ? cluster.map_shared_rank(own, static_cast<int>(cluster.block_rank() ^ 1))
                         : dynamic_shared<int>() + (threadIdx.x ^ (scope == Scope::warp ? 1 : 32));
  bool right = true;
  for (int turn = 0; turn < 2; ++turn) {
    *own = turn;
    meet();
    right = right && *other == turn;
    meet();
  }
  cluster.sync();
  out[flat_thread()] = right ? 1 : 0;
}

TEST(Emulation, AMissingBarrierChangesTheResult) {
  const Grid grid{4, 64, 64 * sizeof(int), 2};
  for (const Scope scope : {Scope::warp, Scope::block, Scope::cluster}) {
    EXPECT_TRUE(all_ones(outputs(pass_round, grid, scope, -1)));
    for (int skipped = 0; skipped < 3; ++skipped) {
      EXPECT_FALSE(all_ones(outputs(pass_round, grid, scope, skipped))) << skipped;
    }
  }
}

__global__ void shuffle_every_way(int* out) {
  const auto lane = static_cast<int>(threadIdx.x % 32);
  const unsigned half = lane < 16 ? 0xFFFFU : 0xFFFF0000U;
  int right = __shfl_sync(kWholeWarp, lane, 3, 8) == lane / 8 * 8 + 3 ? 1 : 0;
  right &= __shfl_xor_sync(half, lane, 5) == (lane ^ 5) ? 1 : 0;
  right &= __shfl_down_sync(kWholeWarp, lane, 2, 16) == (lane % 16 < 14 ? lane + 2 : lane) ? 1 : 0;
  right &= __shfl_up_sync(kWholeWarp, 0.5 * lane, 1) == 0.5 * std::max(lane - 1, 0) ? 1 : 0;
  right &= __ballot_sync(half, lane % 2) == (half & 0xAAAAAAAAU) ? 1 : 0;
  right &= __syncthreads_count(lane == 0 ? 1 : 0) == 2 ? 1 : 0;
  out[flat_thread()] = right;
}

TEST(Emulation, ShufflesAndVotesFollowCuda) {
  EXPECT_TRUE(all_ones(outputs(shuffle_every_way, {2, 64})));
}

__global__ void read_fresh_memory(int* out, const float* fresh) {
  out[0] = std::isnan(*dynamic_shared<float>()) && std::isnan(*fresh) ? 1 : 0;
}

TEST(Emulation, FreshMemoryHoldsNaN) {
  const auto stream = std::make_shared<Stream>(0);
  const DeviceBuffer<float> fresh(*stream, 1);
  EXPECT_TRUE(all_ones(outputs<const float*>(read_fresh_memory, {1, 1, 4}, fresh.data())));
}

// Each block reads what the one after it wrote.
__global__ void hand_down(int* out, int* notes) {
  if (threadIdx.x == 0) notes[blockIdx.x] = 1;
  cg::this_grid().sync();
  out[flat_thread()] = __ldcg(notes + (blockIdx.x + 1) % gridDim.x) == 1 ? 1 : 0;
}

__global__ void wait_apart(int* /*out*/) { threadIdx.x == 0 ? __syncwarp() : __syncthreads(); }

TEST(Emulation, OnlyACooperativeGridMeetsAndADeadlockIsReported) {
  const auto stream = std::make_shared<Stream>(0);
  const DeviceBuffer<int> notes(*stream, 16);
  EXPECT_TRUE(all_ones(outputs(hand_down, {16, 512, 0, 0, true}, notes.data())));
  EXPECT_THROW(outputs(hand_down, {1, 32}, notes.data()), RunError);
  EXPECT_THROW(outputs(wait_apart, {1, 32}), RunError);
}

TEST(Emulation, LaunchesPastTheDevicesLimitsAreRefused) {
  const auto most = static_cast<std::size_t>(emulation::machine().shared_bytes);
  EXPECT_TRUE(all_ones(outputs(shuffle_every_way, {16, 64, most, 8})));
  EXPECT_THROW(outputs(shuffle_every_way, {1, 64, most + 1}), RunError);
  EXPECT_THROW(outputs(shuffle_every_way, {3, 64, 0, 2}), RunError);
  EXPECT_THROW(outputs(shuffle_every_way, {17, 64, most, 0, true}), RunError);
  EXPECT_EQ(resident_clusters(shuffle_every_way, {8, 64, most, 8}), 2);
}

}  // namespace
}  // namespace winding
