// The kernels that lay out samples, and that sum and map whole datasets. Every pointer is to device
// memory, every call only enqueues its work, and every result has the same bits each time.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/fields/feed.hpp"
#include "kernels/math/batches.hpp"
#include "kernels/math/optimizer.hpp"

namespace winding {

// What some steps need beside their samples. The pointers are to device memory.
struct Timetable {
  Optimizer optimizer;
  std::int64_t first = 0;
  int steps = 0;                       // at most one for each row
  StepScalars* scalars = nullptr;      // (steps), of the steps from `first` on
  std::int64_t* first_step = nullptr;  // takes `first`, which a graph would freeze
};

// `rows` positions of an epoch, from `first` on.
struct Selection {
  std::int64_t epoch = 0;
  std::int64_t first = 0;
  std::int64_t rows = 0;
  bool shuffled = true;  // by Shuffle(feed.seed, epoch, feed.count)
  // If set, the epoch and the first position are those of this step, read as the kernel runs.
  const std::int64_t* step = nullptr;
  Batches batches;
  Timetable timetable;  // written by the same kernel
};

// values is (rows, feed.sample_size); charges is (rows), or null.
void gather_rows(cudaStream_t stream, const Feed& feed, const Selection& selection, float* values,
                 std::int32_t* charges);

// A row-major matrix.
struct Rows {
  const float* values = nullptr;
  std::int64_t count = 0;
  int size = 0;
};

// out (rows.count, kept) = (value − mean)·scale, of each row's first `kept` values.
void scale_columns(cudaStream_t stream, Rows rows, int kept, const float* mean, const float* scale,
                   float* out);

// The mean down each column of its values or, given `centre` (rows.size), of their squared
// distances from it. `partial` (parts, rows.size) is scratch.
void column_means(cudaStream_t stream, Rows rows, const double* centre, int parts, double* partial,
                  double* means);

// Adds each row to counts[rank_of(its charge)].
void count_ranks(cudaStream_t stream, Rows scores, const std::int32_t* charges, int lowest_charge,
                 unsigned long long* counts);

// With null `scratch`, only sets `scratch_bytes`.
void sum_values(cudaStream_t stream, const double* values, int count, void* scratch,
                std::size_t& scratch_bytes, double* sum);

}  // namespace winding
