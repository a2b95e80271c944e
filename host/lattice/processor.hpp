// What finds the charges of fields, smooths them and runs maps: the CPU, a GPU or the reference.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/fields/kinds.hpp"

namespace winding {

namespace maps {
struct Map;
}

struct Smoothing {
  Smoother method = Smoother::flow;
  int steps = 1;
  // The flow time t of a step of flow or smearing; 0 for 1/(4 × axes). Smearing is
  // linear until its last step, and n steps blur like a Gaussian of width √(2nt) sites.
  float step_size = 0;
};

// The CPU and a GPU give the same bits. One thread at a time may use a processor. Its memory is
// that of its engine's datasets.
class FieldProcessor {
 public:
  using Memory = std::shared_ptr<float>;

  virtual ~FieldProcessor() = default;

  // Not initialised.
  template <class T = float>
  std::shared_ptr<T> allocate(std::int64_t count) {
    return std::static_pointer_cast<T>(allocate_bytes(count * sizeof(T)));
  }
  // The CPU's is the host's array itself, and a GPU's is a copy of it.
  template <class T>
  std::shared_ptr<T> lend(std::span<T> values) {
    return std::static_pointer_cast<T>(lend_bytes(std::as_bytes(values)));
  }
  template <class T>
  void fetch(std::span<T> target, const T* values) {
    fetch_bytes(std::as_writable_bytes(target), values);
  }
  template <class T>
  std::vector<T> fetched(const T* values, std::int64_t count) {
    std::vector<T> copy(count);
    fetch<T>(copy, values);
    return copy;
  }

  // These two may return before their work is done. Later calls, and the release of the processor's
  // own memory, take their turn after it.
  virtual void run(const Pass& pass) = 0;
  virtual void map(const maps::Map& map) = 0;
  // Waits for that work, as it must before an engine reads or releases memory that the work uses.
  virtual void finish() {}

  // One for each field. `density` is null, or (count, sites) and takes each cell's charge.
  virtual std::vector<Verdict> verdicts(const Lattice& lattice, std::int64_t count,
                                        const float* fields, float* density) = 0;
  // The sums of those densities alone.
  virtual std::vector<double> charges(const Lattice& lattice, std::int64_t count,
                                      const float* fields) = 0;
  // In place, in the host's memory. `history` is (count, steps + 1), and takes the charges.
  virtual void smooth(const Lattice& lattice, const Smoothing& smoothing, std::span<float> fields,
                      std::span<double> history) = 0;

 private:
  virtual std::shared_ptr<void> allocate_bytes(std::size_t bytes) = 0;
  // As written, these two serve a processor that works in the host's memory.
  virtual std::shared_ptr<void> lend_bytes(std::span<const std::byte> bytes) {
    return {Memory(), const_cast<std::byte*>(bytes.data())};  // lend() gives the const back
  }
  virtual void fetch_bytes(std::span<std::byte> target, const void* bytes) {
    if (bytes != target.data()) std::memcpy(target.data(), bytes, target.size());
  }
};

// From this many sites on, threads share a field.
inline constexpr std::int64_t kLargeField = 1 << 18;

struct FieldWorkers {
  std::string engine;
  std::function<std::unique_ptr<FieldProcessor>(int threads)> make;
  int threads = 1;
  std::int64_t block_bytes = 1 << 17;  // of the fields that go through all their steps together
  // A few threads keep up with the one that reads a file, each on a batch that fits its cache.
  int reading_threads = std::min(threads, 8);
  std::int64_t batch_bytes = 1 << 19;
};

// Those of an engine, by its name. Throws RunError, with the cause, if it cannot run here.
FieldWorkers field_workers(const std::string& engine, int threads, int device);

FieldWorkers cpu_workers(int threads);
FieldWorkers reference_workers(int threads);
// Only in a build with CUDA.
FieldWorkers gpu_workers(const std::string& engine, int threads, int device);

}  // namespace winding
