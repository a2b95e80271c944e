// The emulated GPUs as a test sees them: what they look like, and the faults that it can inject.
#pragma once

#include <driver_types.h>

#include <cstddef>
#include <cstdint>

namespace winding::emulation {

// Small devices of compute capability 9.0.
struct Machine {
  int devices = 2;
  int driver_version = 13000;  // 0 for no driver
  int major = 9;
  int multiprocessors = 16;
  int shared_bytes = 227 << 10;  // the most that a block may ask for
  std::size_t memory_bytes = std::size_t{2} << 30;

  // Each call that a GPU could fail counts this down, and the one that finds it 0 fails.
  std::int64_t calls_until_fault = -1;
  cudaError_t fault = cudaErrorIllegalAddress;  // it sticks, unless it is cudaErrorMemoryAllocation

  float gemm_gain = 1;  // anything else makes cuBLAS quietly wrong
};

Machine& machine();

// Puts the machine back as it was.
class ScopedMachine {
 public:
  ScopedMachine() = default;
  ~ScopedMachine() { machine() = saved_; }
  ScopedMachine(const ScopedMachine&) = delete;
  ScopedMachine& operator=(const ScopedMachine&) = delete;

 private:
  Machine saved_ = machine();
};

struct Ledger {
  std::int64_t live_objects = 0;  // allocations, streams, graphs, handles and descriptors
  std::int64_t live_bytes = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t bytes_to_device = 0;
  std::int64_t bytes_to_host = 0;
  std::int64_t launches = 0;  // of kernels or graphs, by the host
};

Ledger& ledger();

}  // namespace winding::emulation
