// Times a piece of work, and the kernels that it runs on a GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "host/system/stopwatch.hpp"

namespace winding {

// Seconds for one unit of work.
struct Timing {
  double median = 0;
  double fastest = 0;
  double slowest = 0;
  std::int64_t units_done = 0;  // in all, with the warm-up
  std::int64_t units_per_repeat = 0;

  // Of the repeats, as a share of the median.
  [[nodiscard]] double spread() const { return (slowest - fastest) / median; }
};

using Clock = std::function<double()>;

// work(n) does n units and returns when they have finished. A warm-up sets n. The repeats take
// about `seconds` together, or longer if single units do.
Timing time_work(const std::function<void(std::int64_t)>& work, double seconds,
                 const Clock& clock = std::bind_front(&Stopwatch::seconds, Stopwatch()));

// All the launches of one kernel in one shape.
struct KernelTime {
  std::string name;
  std::int64_t blocks = 0;
  int threads = 0;       // in a block
  int registers = 0;     // of a thread
  int shared_bytes = 0;  // of a block
  double launches = 0;
  double seconds = 0;
};

// Traces until the process ends, which slows every launch. Call it before a graph is made, since
// CUPTI may miss the kernels of an earlier one. Throws RunError.
void start_kernel_trace();

// The kernels that have finished since the last call, longest first, with their launches and
// seconds divided by `units`. Empty where no trace was started.
std::vector<KernelTime> take_kernel_times(double units = 1);

}  // namespace winding
