// Sums and maps over whole datasets, by Thrust and CUB.
#include <cuda_runtime.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include <cub/device/device_reduce.cuh>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/datasets.hpp"
#include "kernels/math/losses.hpp"

namespace winding {
namespace {

// Calls work(0) … work(count − 1) on the device.
template <class Work>
void for_each_index(cudaStream_t stream, std::int64_t count, Work work) {
  try {
    thrust::for_each_n(thrust::cuda::par_nosync.on(stream),
                       thrust::counting_iterator<std::int64_t>(0), count, work);
  } catch (const thrust::system_error& error) {
    check(static_cast<cudaError_t>(error.code().value()), "going through a dataset");
  }
}

}  // namespace

void scale_columns(cudaStream_t stream, Rows rows, int kept, const float* mean, const float* scale,
                   float* out) {
  for_each_index(stream, rows.count * kept, [=] __device__(std::int64_t i) {
    const std::int64_t column = i % kept;
    out[i] = (rows.values[i / kept * rows.size + column] - mean[column]) * scale[column];
  });
}

void column_means(cudaStream_t stream, Rows rows, const double* centre, int parts, double* partial,
                  double* means) {
  const std::int64_t stride = std::int64_t{parts} * rows.size;
  for_each_index(stream, stride, [=] __device__(std::int64_t first) {
    const double origin = centre != nullptr ? centre[first % rows.size] : 0.0;
    double sum = 0;
    for (std::int64_t i = first; i < rows.count * rows.size; i += stride) {
      const double distance = rows.values[i] - origin;
      sum += centre != nullptr ? distance * distance : distance;
    }
    partial[first] = sum;
  });
  for_each_index(stream, rows.size, [=] __device__(std::int64_t column) {
    double sum = 0;
    for (std::int64_t i = column; i < stride; i += rows.size) sum += partial[i];
    means[column] = sum / static_cast<double>(rows.count);
  });
}

void count_ranks(cudaStream_t stream, Rows scores, const std::int32_t* charges, int lowest_charge,
                 unsigned long long* counts) {
  for_each_index(stream, scores.count, [=] __device__(std::int64_t row) {
    const int label = charges[row] - lowest_charge;
    atomicAdd(&counts[rank_of(scores.values + row * scores.size, scores.size, label)], 1ULL);
  });
}

void sum_values(cudaStream_t stream, const double* values, int count, void* scratch,
                std::size_t& scratch_bytes, double* sum) {
  check(cub::DeviceReduce::Sum(scratch, scratch_bytes, values, sum, count, stream),
        "adding up losses");
}

}  // namespace winding
