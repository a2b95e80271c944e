// The fused kernels as the host sees them: their forms, their arguments and their launch.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>

#include "kernels/fused/cluster/layout.hpp"
#include "kernels/math/dropout.hpp"
#include "kernels/math/optimizer.hpp"

namespace winding::fused {

// One model's work in a launch. Every pointer is to device memory.
struct Member {
  const float* inputs = nullptr;          // (rows, inputs), in the order of the steps
  const float* targets = nullptr;         // (rows, outputs), for the squared error
  const std::int32_t* charges = nullptr;  // (rows), for the softmax
  float* outputs = nullptr;               // (rows, outputs), for the forward roles; may be null
  float* state = nullptr;                 // (3, cluster, shard): the weights and both moments
  float* gradients = nullptr;             // (clusters, cluster, shard), for train_together
  double* losses = nullptr;               // (clusters, cluster, dense warps), added to; may be null
  const StepScalars* scalars = nullptr;   // (steps)
  std::int64_t first_step = 0;
  Dropout dropout;
  int rows = 0;
  int batch = 0;
  int lowest_charge = 0;
  Method method = Method::adam;
};

// As many as fit the 4 KB of a kernel's arguments.
inline constexpr int kMostMembers = 30;

struct Launch {
  Layout layout;
  int clusters = 1;  // for each member; with more than one, all members have the same steps
  int member_count = 1;
  std::array<Member, kMostMembers> members;
};
static_assert(sizeof(Launch) <= 4096);

struct Kernel {
  Form form;
  void (*entry)(Launch) = nullptr;
  bool operator==(const Kernel& other) const { return entry == other.entry; }
};

// The wide tasks have clusters of four blocks, and the others with dense layers of eight.
enum class Task { one_tile, narrow_tiles, wide_tiles, encode, narrow_decode, wide_decode };

// Any dims run. The paper's have kernels of their own, with every offset a constant.
Kernel kernel_for(Task task, const Dims& dims);

// How many of the kernel's clusters the current device holds at once.
int capacity(const Kernel& kernel, const Layout& layout);

void enqueue(cudaStream_t stream, const Kernel& kernel, const Launch& work);

}  // namespace winding::fused
