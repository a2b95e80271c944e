// What both teams of a block work with: its memory, the tile in hand and the weight update.
#pragma once

#include "kernels/fused/chunk.cuh"
#include "kernels/fused/fused.hpp"
#include "kernels/fused/hopper.cuh"

namespace winding::fused {

struct Block {
  const Layout& at;
  const Member& member;
  float4* shared;
  int rank;  // in its cluster

  [[nodiscard]] WINDING_DEVICE float4* mailbox(int which) const {
    return shared + at.mailboxes + which;
  }
  WINDING_DEVICE void send_to(int receiver, int place, int which, float4 value) const {
    send(receiver, shared + place, mailbox(which), value);
  }
  // `thread` counts within the team that waits.
  WINDING_DEVICE void receive(int thread, int which, int delivery, int chunks) const {
    if (thread == 0) expect_bytes(mailbox(which), chunks * kChunkBytes);
    await_delivery(mailbox(which), delivery);
  }
  // Rows past the end repeat the last one, and count for nothing.
  [[nodiscard]] WINDING_DEVICE std::int64_t stored_row(int row) const {
    return lesser(row, member.rows - 1);
  }
};

// Form::rows samples that pass through a cluster together.
struct Tile {
  int serial = 0;    // among this cluster's tiles in the launch
  int first = 0;     // row of the member's inputs
  int next = 0;      // the next tile's first row
  int live = 0;      // rows that belong to the batch; may exceed the tile
  int in_batch = 0;  // the place of its first row in the batch
  int batch = 0;     // rows in this step
  int step = 0;      // within the launch
};

WINDING_DEVICE void update_chunk(Method method, StepScalars scalars, float4 gradient,
                                 float4* weights, float4* means, float4* squares) {
  float4 weight = *weights;
  if (method == Method::adam) {
    float4 mean = *means;
    float4 square = *squares;
    adam_update(scalars, gradient.x, weight.x, mean.x, square.x);
    adam_update(scalars, gradient.y, weight.y, mean.y, square.y);
    adam_update(scalars, gradient.z, weight.z, mean.z, square.z);
    adam_update(scalars, gradient.w, weight.w, mean.w, square.w);
    *means = mean;
    *squares = square;
  } else {
    sgd_update(scalars, gradient.x, weight.x);
    sgd_update(scalars, gradient.y, weight.y);
    sgd_update(scalars, gradient.z, weight.z);
    sgd_update(scalars, gradient.w, weight.w);
  }
  *weights = weight;
}

// Takes a tile's gradient for a chunk of the shard. A cluster that trains alone has the whole
// batch's gradient there and then; otherwise the step ends with a sum over the clusters.
template <Role kRole>
struct GradientSink {
  float4* shared;
  int shard;
  Method method;
  StepScalars scalars;

  WINDING_DEVICE void operator()(int chunk, float4 gradient) const {
    float4* weights = shared + chunk;
    if constexpr (kRole == Role::train_alone) {
      update_chunk(method, scalars, gradient, weights, weights + shard, weights + 2 * shard);
    } else {
      weights[shard] = weights[shard] + gradient;
    }
  }
};

}  // namespace winding::fused
