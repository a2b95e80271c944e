// A plan as the general kernels see it: a list of operations on tensors, and their launch.
//
// Sizes and offsets count chunks of four floats, unless they say otherwise.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>

#include "kernels/math/divisor.hpp"
#include "kernels/math/optimizer.hpp"

namespace winding::fused::general {

inline constexpr int kNone = -1;

// A layer's values for one sample, channels last. Channels that only fill the last chunk hold 0.
// A flat tensor has one site, whose channels are all the values in C order.
struct Tensor {
  int offset = 0;  // within a row of the arena
  int pitch = 0;   // from a site to the next
  int channels = 0;
  Divisor chunks;  // of a site
  Divisor sites;
};

// A table of the site that each tap of a window reads, for each site of an output (stencils.hpp).
struct Taps {
  int table = 0;  // in ints
  int pitch = 0;  // from a tap to the next, a multiple of 4
  int count = 1;
};

// A layer's weights as a matrix. Its rows are (tap, input channel), then the biases and three rows
// of zeros. It lies in panels of eight chunks' width, so a warp reads whole cache lines and a
// thread finds each next row at a constant distance.
inline constexpr int kPanel = 8;
inline constexpr int kQuadsAhead = 2;  // fours of rows, which a product may read past a matrix

struct Weights {
  int offset = 0;
  int rows = 0;
  int size = 0;

  [[nodiscard]] WINDING_HD int at(int row, int chunk) const {
    const auto column = static_cast<unsigned>(chunk);
    return offset + static_cast<int>(column / kPanel * rows + row) * kPanel +
           static_cast<int>(column % kPanel);
  }
};

// How a block shares out sums: `lanes` at a time, each cut into `splits` parts for as many threads.
struct Split {
  Divisor lanes;
  Divisor pieces;  // of a row's sites
  int splits = 1;
  int span = 1;  // of a part: a product's quads of weights, or a gradient's sites in a piece
};

// The most chunks that a thread sums at once.
inline constexpr int kTileChunks = 4;

// A block's scratch has a plane for each of them, with some room for padding, and then the sums'
// targets and an idle float for each thread. The planes start two banks apart.
inline constexpr int kThreads = 256;
inline constexpr int kScratchPlane = kThreads + 66;
inline constexpr int kScratchChunks = kTileChunks * kScratchPlane + kThreads / 2 + kThreads / 4;

enum class OpKind {
  // Moves.
  load,          // the samples, from C order
  load_blurred,  // the same, through a hide and a blur
  store,         // the outputs, to C order
  save,          // from shared memory to the global arena
  restore,       // and back
  transpose,     // the values in C order, as (any, rows, columns) to (any, columns, rows)
  // Layers with weights, and their gradients.
  product,       // a convolution or a dense layer, or its gradient by the input
  tile_product,  // the same, with kTileChunks sites for each thread
  weight_gradient,
  // Layers with none.
  dropout,
  max_pool,
  unpool,  // max_pool's gradient; `side` is its input
  sum_sites,
  broadcast,
  hide,
  mix,  // the neighbours in `side`, weighted by `in`
  blur,
  overlaps,  // of `in` with the neighbours in `side`
  // Losses, which replace `out` by its gradient.
  reconstruction_loss,
  masked_loss,
  cross_entropy_loss,
  charge_loss,
  pair_loss,
  // The optimizer's step, on weight_gradient's parts or on a gradient that it takes itself.
  update_from_parts,
  update_from_rows,
};

// What products read comes first, so that a few wide loads fetch it.
struct alignas(16) Op {
  OpKind kind = OpKind::load;
  int rectifies = 0;  // whether a ReLU follows
  int gate = kNone;   // offset of a ReLU's output, shaped like `out`, through which a gradient goes
  float gain = 1;     // of what the gate lets through
  Taps taps;
  int is_dense = 0;  // its sites are the rows of the batch
  Weights weights;
  int next_weights = kNone;  // the next product's, which this one brings into the L1 cache
  Split split;
  Tensor in;
  Tensor out;       // of a weight gradient, the gradient by the layer's output
  Divisor phases;   // of a product, each with weights of its own (stencils.hpp)
  Divisor rows;     // of a transpose; or of the weights, in quads
  Divisor columns;  // of a transpose; or of a weight gradient, that neighbouring threads take
  std::int64_t first_part = 0;  // of a weight gradient
  int parts = 0;
  int next_weights_end = 0;
  Tensor side;
  Taps back_taps;  // of an unpool: the windows that read each site
  int layer = 0;   // dropout's place in the plan
  float drop_share = 0;
  int first_block = 0;  // where it has blocks of its own
  int blocks = 0;
};

// One model's memory in a launch. Every pointer is to device memory.
struct Member {
  const float* inputs = nullptr;             // (rows, sample), for every step of the timetable
  const std::int32_t* charges = nullptr;     // (rows)
  float* outputs = nullptr;                  // (rows, outputs)
  float4* arena = nullptr;                   // zeros, and then each row's tensors
  float4* weights = nullptr;                 // (3, Launch::weight_chunks): they and both moments
  float4* parts = nullptr;                   // of the weights' gradients
  double* losses = nullptr;                  // (blocks, threads), added to
  const StepScalars* scalars = nullptr;      // (steps)
  const std::int64_t* first_step = nullptr;  // null outside training
  std::uint64_t seed = 0;
  Method method = Method::adam;
  int lowest_charge = 0;
  bool operator==(const Member&) const = default;
};

// Rows of tensors, after some chunks of zeros that stand for padding.
struct Arena {
  int zeros = 0;
  int row = 0;

  [[nodiscard]] WINDING_HD std::int64_t size(int rows) const {
    return zeros + std::int64_t{rows} * row;
  }
};

enum class Kernel {
  resident,  // a block takes some rows through the operations, in shared memory
  by_rows,   // the same, in the global arena
  by_layer,  // each operation has blocks of its own, which share all the rows
  update,    // the same, for the optimizer
};

inline constexpr int kMostMembers = 16;

struct Launch {
  const Op* ops = nullptr;        // followed by other kernels' operations, and then the tables
  const int4* mirrors = nullptr;  // for each float of the weights, its transposed copy's, or kNone
  int op_count = 0;
  int ops_before_tables = 0;
  int table_chunks = 0;
  int weight_chunks = 0;
  Arena shared;
  Arena global;
  Divisor blocks;  // for each member
  int tile_rows = 1;
  int views = 1;  // rows for each sample
  int sample_floats = 0;
  int step = 0;          // in the timetable
  int first_sample = 0;  // of the step, among the inputs
  int samples = 0;
  int member_count = 1;
  std::array<Member, kMostMembers> members;
};
static_assert(sizeof(Launch) <= 4096);  // CUDA 12.0's limit on a kernel's arguments

inline constexpr int kOpChunks = sizeof(Op) / sizeof(float4);

// A block's shared memory holds the scratch and the operations, and then a resident kernel's tables
// and arena.
inline std::int64_t shared_bytes(int ops, std::int64_t resident_chunks) {
  return (kScratchChunks + ops * kOpChunks + resident_chunks) * std::int64_t{sizeof(float4)};
}

void enqueue(cudaStream_t stream, Kernel kernel, const Launch& launch);

}  // namespace winding::fused::general
