// What runs the passes and the lattice formulas of kernels/fields/: the CPU or a GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/fields/lattice.hpp"

namespace winding {

struct Pass;
struct Tally;

// All give the same bits. One thread at a time may use a processor.
class FieldProcessor {
 public:
  using Memory = std::shared_ptr<float>;

  virtual ~FieldProcessor() = default;

  virtual Memory allocate(std::int64_t floats) = 0;
  // The CPU's is the host's array itself, and a GPU's is a copy of it.
  virtual Memory lend(std::span<float> values) = 0;
  virtual void fetch(std::span<float> target, const float* values) = 0;

  virtual void run(const Pass& pass) = 0;
  // The same number of parts for each field, in order. `density` is (count, height, width), or
  // null.
  virtual std::vector<Tally> tally(const Lattice& lattice, std::int64_t count, const float* fields,
                                   float* density) = 0;
};

// From this many sites on, threads share a field.
inline constexpr std::int64_t kLargeField = 1 << 18;

struct FieldWorkers {
  std::string engine;
  std::function<std::unique_ptr<FieldProcessor>(int threads)> make;
  int threads = 1;
  std::int64_t block_bytes = 1 << 17;  // of the fields that go through all their steps together
};

// Those of an engine, by its name. Throws RunError, with the cause, if it cannot run here.
FieldWorkers field_workers(const std::string& engine, int threads, int device);

FieldWorkers cpu_workers(int threads);
// One site at a time, as a GPU's threads go.
FieldWorkers reference_workers(int threads);
// Only in a build with CUDA.
FieldWorkers gpu_workers(const std::string& engine, int device);

}  // namespace winding
