// Fits a plan's operations to a device: their kernels, their blocks, and their tensors' places.
#pragma once

#include <cstdint>
#include <vector>

#include "host/engines/fused/general/lowering.hpp"
#include "host/engines/gpu/gpu_engine.hpp"

namespace winding::fused::general {

// The variants of this path, which only a GPU can choose among.
inline constexpr const char* kByLayer = "by-layer";  // every operation counts as heavy
inline constexpr const char* kNoGraph = "no-graph";

// Of an arena, whose offsets count bytes in 32 bits; and of the weights and of the tables, whose
// offsets are ints that count floats.
inline constexpr std::int64_t kMostArenaChunks = 1 << 28;
inline constexpr std::int64_t kMostWeightChunks = 1 << 29;

// One kernel.
struct Phase {
  Kernel kernel = Kernel::resident;
  int first_op = 0;
  int op_count = 0;
  int blocks = 0;

  [[nodiscard]] bool goes_by_rows() const {
    return kernel == Kernel::resident || kernel == Kernel::by_rows;
  }
};

struct KernelSchedule {
  std::vector<Op> ops;
  std::vector<Phase> phases;
  Arena shared;
  Arena global;
  int tile_rows = 1;
  int row_blocks = 1;  // of the kernels that go by rows
  std::int64_t part_chunks = 0;
};

// Sets the split of an operation whose tensors are set, and may make a product a tile_product.
// It plans for `blocks` blocks that share its `rows`, and returns how many could have work.
std::int64_t choose_split(Op& op, int rows, int blocks);

// What a row takes if all its tensors are in global memory.
std::int64_t row_chunks(const Lowered& lowered);

// For up to `rows` rows. It depends on the plan, the device and the variant alone, and so do the
// results' bits.
KernelSchedule schedule(Lowered lowered, int rows, const GpuEngine& engine);

}  // namespace winding::fused::general
