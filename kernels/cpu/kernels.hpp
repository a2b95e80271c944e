// The CPU's vector kernels, as tables of functions for the instruction set chosen at run time.
//
// Buffers are aligned to kLine floats. A pitch is the floats from one row to the next: a multiple
// of kLine, with zeros after the row's values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/fields/feed.hpp"
#include "kernels/math/optimizer.hpp"

namespace winding::cpu {

using Index = std::ptrdiff_t;

inline constexpr Index kLine = 16;    // floats in a cache line, and in the widest vector
inline constexpr int kMostRows = 32;  // of a tile, so that a unit's rows fit one 32-bit lane

// Where a gradient goes. The partial sums are added to it, the last first. Then it updates the
// weights or, if there are none, replaces the first partial sum.
struct Sink {
  float* partials = nullptr;
  Index stride = 0;  // from one partial sum to the next
  int addends = 0;
  float* weights = nullptr;
  float* mean = nullptr;  // null for SGD
  float* square = nullptr;
  // SGD moves a weight by step·gradient, and Adam by step·mean/(2·√square + epsilon).
  float step = 0;
  float epsilon = 0;
};

// Result i = bias + Σ_k coefficients[i·per_result + k·per_term] · terms[k], on rows of one pitch.
struct Combination {
  const float* coefficients;
  Index per_result;
  Index per_term;
  int result_count;
  int term_count;
  const float* terms;
  Index pitch;
  const float* bias = nullptr;
  // The terms to take, as bits (results, ⌈terms/64⌉); null for all. Past kMostRows terms, the sink
  // must only store.
  const std::uint64_t* alive = nullptr;
  // With `alive`, at most kMostRows terms and no bias, it can also write partners[i] · terms[k] for
  // each term taken, laid out like the coefficients. The sink may then update the partners.
  const float* partners = nullptr;
  float* products = nullptr;
};

// out[r][u] = bias[u] + rows[r] · units[u]. `units` is padded with zero rows to a multiple of 4.
struct Products {
  const float* rows;
  const float* units;
  Index pitch;  // of both
  int row_count;
  int unit_count;
  float* out;
  Index out_pitch;
  const float* bias = nullptr;
};

struct DenseKernels {
  // Result i goes to the sink at offset + i·pitch.
  void (*combine)(const Combination&, const Sink&, Index offset);
  void (*products)(const Products&);
  // Marks the values that are not zero, in by_row (rows, ⌈units/64⌉) and by_unit (pitch), and
  // returns their number.
  int (*mark_alive)(const float* values, int rows, int units, std::uint64_t* by_row,
                    std::uint64_t* by_unit);
  // Passes `size` gradients to the sink at `offset`.
  void (*settle)(const float* gradient, Index size, const Sink&, Index offset);
};

// One vector of neighbouring outputs: where its window starts, and where its first channel lies.
struct Place {
  std::int32_t in;
  std::int32_t out;
};

// The geometry of out[c·plane + place.out] = Σ_t weights[t][c] · in[taps[t] + place.in].
struct Stencil {
  std::span<const std::int32_t> taps;
  std::span<const Place> places;
  int channels;
  Index plane;
};

// A vector of the source, of which a pattern picks lanes for a vector of the destination.
struct Piece {
  std::int32_t source;
  std::int32_t pattern;  // offset of its lane numbers, which are negative where it gives nothing
};

// A stretch of the destination: whole vectors copied as they are, and then one made of pieces.
struct Stretch {
  std::int32_t source;  // of the copy
  std::int32_t copied;  // floats
  std::int32_t pieces;
};

// Planes in a tile: plane c of row r starts at r·pitch + c·size.
struct Planes {
  Index pitch;
  Index size;
};

// Copies values to new places, in the same way within every plane. Other places become zero.
struct Rearrangement {
  const Piece* pieces;
  const Stretch* stretches;
  const std::int32_t* patterns;
  int channels;
  Planes from;
  Planes to;
};

// The geometry of out[i] = Σ_j left[j] · (field from results[i] + terms[j] on), site by site.
struct NeighbourSum {
  std::span<const Index> results;
  std::span<const Index> terms;
  Index height;  // of the planes of `left` and `out`
  Index width;
  Index line;  // of the field: at least the width, rounded up to whole vectors
};

struct ConvolutionKernels {
  // `bias` may be null.
  void (*correlate)(const Stencil&, const float* weights, const float* bias, const float* in,
                    float* out);
  // Writes the gradients of the weights (taps, channels) and, after them, of the biases.
  void (*weight_gradient)(const Stencil&, const float* in, const float* out_gradient,
                          float* gradient);
  // May read a vector past the source's end.
  void (*rearrange)(const Rearrangement&, int rows, const float* from, float* to);
  // May read a vector past the end of `left`.
  void (*sum_neighbours)(const NeighbourSum&, const float* left, const float* field, float* out);
};

// ReLU, dropout, or both.
struct Gate {
  bool rectify;
  const std::uint32_t* kept;  // (rows, words): a bit for each unit; null with no dropout
  Index words;
  float scale;
  int rows;
  Index pitch;
};

// The largest of `window` candidates for each of `size` outputs, then ReLU if asked.
struct Pooling {
  int window;
  bool adjacent;  // candidates are (size, window), for a window of 2 or 4; else (window, size)
  bool rectify;
  Index size;
};

struct PointwiseKernels {
  // `in` may be `out`.
  void (*gate)(const Gate&, const float* in, float* out);
  void (*gate_gradient)(const Gate&, const float* out, float* gradient);
  // A choice is the winner's number, or −1 where ReLU passes no gradient.
  void (*pool)(const Pooling&, const float* candidates, float* out, float* choices);
  void (*pool_gradient)(const Pooling&, const float* choices, const float* out_gradient,
                        float* gradient);
  float (*sum)(const float* values, Index size);  // of any size and alignment
  void (*add)(const float* a, const float* b, Index size, float* out);
  // Returns Σ (out − target)², and writes scale·(out − target), which may be in place.
  float (*squared_error)(const float* out, const float* target, Index size, float scale,
                         float* gradient);
  // As cross_entropy on each row, summed. Labels are among the classes.
  double (*softmax_loss)(const float* scores, int rows, Index pitch, int classes,
                         const std::int32_t* labels, float scale, float* gradient);
};

struct TargetKernels {
  const char* name;
  int lanes;
  void (*fill)(const Feed&, std::int64_t epoch, std::int64_t index, float* sample);
  // MaskedSample::error over the whole sample.
  float (*masked_error)(const MaskedSample&, const float* out, float scale, float* gradient);
  // Runs independent multiply-adds in registers, and returns the FLOP done.
  double (*multiply_adds)(int rounds);
};

struct Kernels : DenseKernels, ConvolutionKernels, PointwiseKernels, TargetKernels {};

// Each is for the best target that Highway has not been told to disable.
DenseKernels dense_kernels();
ConvolutionKernels convolution_kernels();
PointwiseKernels pointwise_kernels();
TargetKernels target_kernels();

}  // namespace winding::cpu
