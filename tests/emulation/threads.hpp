// CUDA's threads as fibers: what a kernel may ask of the scheduler, and how a grid is run.
//
// A thread runs until it must wait, and a warp or a block runs as far ahead of the others as its
// barriers let it. The order changes at every turn, so a missing barrier changes the result.
#pragma once

#include <vector_types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

// Those of the running thread. One grid runs at a time.
inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;

namespace winding::emulation {

// Grids and blocks are one-dimensional.
struct Launch {
  int blocks = 1;
  int threads = 1;
  std::size_t shared_bytes = 0;
  int cluster_blocks = 1;
  bool cooperative = false;
};

// Runs `kernel` in every thread. Returns why the grid stopped early, or an empty string.
std::string run_grid(const Launch& launch, const std::function<void()>& kernel);

// The rest is for the threads of a running grid.

const Launch& this_launch();
// Stops the grid.
void trap(const char* reason);

// Of exactly the launch's size, NaN when the block starts, and freed when it ends.
void* shared_memory();
// The same place in the shared memory of another block of the cluster.
void* map_shared(const void* address, int rank);

// Returns how many threads came with `vote` set.
int sync_block(bool vote = false);
// A numbered barrier for that many of the block's threads.
void sync_team(int team, int threads);
void sleep_until_changed(const std::uint64_t& counter);
void arrive_at_cluster();
void wait_for_cluster();
void sync_grid();

// What each lane brought. A lane that is outside the mask, or has ended, shows all ones.
struct Exchange {
  std::array<std::uint64_t, 32> values;
  std::uint32_t lanes;  // those that came
};

// Waits for the lanes in `mask`. The result lasts until this thread's next exchange.
const Exchange& exchange_in_warp(std::uint32_t mask, std::uint64_t value);

}  // namespace winding::emulation
