// A dense layer's three products on a tile, in shared memory.
//
// Shared memory serves a warp's 16-byte loads in two passes, not four, when lanes pair up on one
// address. So bit 0 of a lane picks the row and bit 1 the column: each operand is then in pairs.
#pragma once

#include "kernels/fused/block.cuh"

namespace winding::fused {

// The rows of a thread's tile that it still holds: first … first + count − 1.
struct HeldRows {
  int first;
  int count;
};

// Sums over the lanes that differ in the bits from kMask up. At each stage two lanes swap halves of
// their rows, so the work halves too, and each row's total ends in one lane.
template <int kRows, int kMask>
WINDING_DEVICE void fold_lanes(int lane, float4* sums, HeldRows& held) {
  if constexpr (kMask < kWarpSize) {
    constexpr int kHalf = ceil_div(kRows, 2);
    const bool upper = (lane & kMask) != 0;
    WINDING_UNROLL
    for (int i = 0; i < kHalf; ++i) {
      const float4 low = sums[i];
      const float4 high = sums[i + kHalf < kRows ? i + kHalf : i];
      sums[i] = (upper ? high : low) + swapped(upper ? low : high, kMask);
    }
    held = upper ? HeldRows{held.first + kHalf, held.count - kHalf}
                 : HeldRows{held.first, lesser(held.count, kHalf)};
    fold_lanes<kHalf, 2 * kMask>(lane, sums, held);
  }
}

enum class Pass { forward, backward };

// Calls emit(row, column chunk, value) once for each chunk of in·Wᵀ (forward) or in·W (backward).
template <int kThreads, int kRows, Tiling kTiling, Pass kPass, class Emit>
WINDING_DEVICE void multiply(int thread, const float4* shared, const Matrix& matrix, int in,
                             int in_stride, Emit emit) {
  constexpr bool kForward = kPass == Pass::forward;
  constexpr int kMine = kTiling.rows;
  constexpr int kSplit = kTiling.split;
  constexpr int kColumnLanes = kWarpSize / 2 / kSplit;
  constexpr int kRowTiles = ceil_div(kRows, 2 * kMine);
  const int columns = kForward ? matrix.out_chunks : matrix.in_chunks;
  const int depth = kForward ? matrix.in_chunks : matrix.out_chunks;
  const int lane = thread % kWarpSize;
  const int part = lane / 2 / kColumnLanes;
  // Eight parts put the even chunks in one half of the warp, which avoids bank conflicts.
  const int first_depth = kSplit == 8 ? part % 4 * 2 + part / 4 : part;

  const int tiles = kRowTiles * ceil_div(columns, kColumnLanes);
  for (int tile = thread / kWarpSize; tile < tiles; tile += kThreads / kWarpSize) {
    const int first_row = tile % kRowTiles * 2 * kMine + lane % 2;
    const int column = tile / kRowTiles * kColumnLanes + lane / 2 % kColumnLanes;
    const int read_column = columns % kColumnLanes == 0 ? column : lesser(column, columns - 1);
    float4 sums[kMine] = {};
    WINDING_UNROLL_4
    for (int start = 0; start < depth; start += kSplit) {
      const int d = start + first_depth;
      if (depth % kSplit != 0 && d >= depth) continue;
      float4 w[4];
      WINDING_UNROLL
      for (int j = 0; j < 4; ++j) {
        w[j] = shared[kForward ? matrix.at(j, read_column, d) : matrix.at(j, d, read_column)];
      }
      WINDING_UNROLL
      for (int i = 0; i < kMine; ++i) {
        const int row = first_row + 2 * i;
        const float4 a =
            shared[in + (kRows % (2 * kMine) == 0 ? row : lesser(row, kRows - 1)) * in_stride + d];
        if constexpr (kForward) {
          add_dot(sums[i].x, a, w[0]);
          add_dot(sums[i].y, a, w[1]);
          add_dot(sums[i].z, a, w[2]);
          add_dot(sums[i].w, a, w[3]);
        } else {
          WINDING_UNROLL
          for (int j = 0; j < 4; ++j) add_scaled(sums[i], element(a, j), w[j]);
        }
      }
    }
    HeldRows held{0, kMine};
    fold_lanes<kMine, 2 * kColumnLanes>(lane, sums, held);
    WINDING_UNROLL
    for (int i = 0; i < ceil_div(kMine, kSplit); ++i) {
      const int row = first_row + 2 * (held.first + i);
      if (i < held.count && row < kRows && column < columns) emit(row, column, sums[i]);
    }
  }
}

// The two operands of a weight gradient, each (rows, stride).
struct GradientOperands {
  int errors;
  int error_stride;
  int in;
};

// Gives `sink` each chunk of errorsᵀ·in and of the biases' gradient. A thread takes one chunk of
// inputs and kMine of outputs.
template <int kThreads, int kRows, int kMine, class Sink>
WINDING_DEVICE void dense_gradient(int thread, const float4* shared, const Matrix& matrix,
                                   GradientOperands from, const Sink& sink) {
  const int lane = thread % kWarpSize;
  const int lane_in = (lane & 6) + lane / 8 % 2 + lane / 16 * 8;  // a quarter warp on 8 banks
  const Count in_tiles = matrix.in_tiles;
  const int tiles = in_tiles * ceil_div<int>(matrix.out_chunks, 2 * kMine);
  for (int tile = thread / kWarpSize; tile < tiles; tile += kThreads / kWarpSize) {
    const int in_chunk = tile % in_tiles * 16 + lane_in;
    const int first_out = tile / in_tiles * 2 * kMine + lane % 2;
    if (in_chunk >= matrix.in_chunks) continue;
    const bool whole = matrix.out_chunks % (2 * kMine) == 0;
    float4 sums[kMine][4] = {};
    WINDING_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const float4 input = shared[from.in + row * matrix.stride + in_chunk];
      WINDING_UNROLL
      for (int i = 0; i < kMine; ++i) {
        const int out =
            whole ? first_out + 2 * i : lesser(first_out + 2 * i, matrix.out_chunks - 1);
        const float4 error = shared[from.errors + row * from.error_stride + out];
        WINDING_UNROLL
        for (int j = 0; j < 4; ++j) add_scaled(sums[i][j], element(error, j), input);
      }
    }
    WINDING_UNROLL
    for (int i = 0; i < kMine; ++i) {
      if (!whole && first_out + 2 * i >= matrix.out_chunks) continue;
      WINDING_UNROLL
      for (int j = 0; j < 4; ++j) sink(matrix.at(j, first_out + 2 * i, in_chunk), sums[i][j]);
    }
  }
  for (int out = kThreads - 1 - thread; out < matrix.out_chunks; out += kThreads) {
    sink(matrix.biases + out, sum_chunks<kRows>(shared + from.errors + out, from.error_stride));
  }
}

}  // namespace winding::fused
