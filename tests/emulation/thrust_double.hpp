// Doubles of the Thrust and CUB calls that kernels/cuda/tables.cu makes.
#pragma once

#include <cuda_runtime.h>

#include <numeric>
#include <system_error>

namespace thrust {

using std::system_error;

template <class T>
struct counting_iterator {
  explicit counting_iterator(T start) : first(start) {}
  T first;
};

namespace cuda {
struct Policy {
  cudaStream_t stream = nullptr;
  static Policy on(cudaStream_t stream) { return {stream}; }
};
inline constexpr Policy par_nosync;
}  // namespace cuda

// Thrust promises no order, so this takes the items backwards. Like Thrust, it reports any error
// that the thread has left uncleared.
template <class T, class Work>
void for_each_n(cuda::Policy policy, counting_iterator<T> items, T count, Work work) {
  winding::emulation::enqueue(policy.stream, [=] {
    for (T i = count - 1; i >= 0; --i) work(items.first + i);
    return "";
  });
  const cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) throw system_error(status, std::generic_category());
}

}  // namespace thrust

namespace cub {

struct DeviceReduce {
  static cudaError_t Sum(void* scratch, std::size_t& scratch_bytes, const double* values,
                         double* sum, int count, cudaStream_t stream) {
    constexpr std::size_t kNeeded = 512;
    if (scratch == nullptr) {
      scratch_bytes = kNeeded;
      return cudaSuccess;
    }
    if (!winding::emulation::on_device(scratch, kNeeded)) return cudaErrorInvalidValue;
    return winding::emulation::enqueue(stream, [=] {
      *sum = std::accumulate(values, values + count, 0.0);
      return "";
    });
  }
};

}  // namespace cub
