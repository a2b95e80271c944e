#include "host/engines/cpu/team.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "host/engines/cpu/processor.hpp"

namespace winding::cpu {
namespace {

using Clock = std::chrono::steady_clock;

// A thread that has waited this long takes the shares that no other has begun.
constexpr std::chrono::microseconds kPatience{20};
// It spins for half as long as it worked, or at least this long, and then naps. OpenMP's barrier
// spins for milliseconds, on a core that the awaited thread may need. Yielding is no better: it
// gives any other busy process a whole time slice.
constexpr std::chrono::microseconds kShortestSpin{100};
constexpr std::chrono::microseconds kNap{50};

struct alignas(128) Counter {
  std::atomic<std::int64_t> value{0};
};

}  // namespace

void run_phases(int shares, std::int64_t phases,
                const std::function<void(std::int64_t, int)>& work) {
  if (shares == 1) {
    const FlushDenormals flush;
    for (std::int64_t phase = 0; phase < phases; ++phase) work(phase, 0);
    return;
  }
  std::vector<Counter> begun(shares);  // phases, for each share
  Counter ended;                       // shares, over all phases
#pragma omp parallel num_threads(std::min(shares, omp_get_num_procs()))
  {
    const FlushDenormals flush;
    for (std::int64_t phase = 0; phase < phases; phase = ended.value / shares) {
      const auto take = [&](int first, int stride) {
        for (int share = first; share < shares; share += stride) {
          std::int64_t expected = phase;
          if (begun[share].value != phase ||
              !begun[share].value.compare_exchange_strong(expected, phase + 1)) {
            continue;
          }
          work(phase, share);
          ++ended.value;
        }
      };
      const Clock::time_point start = Clock::now();
      take(omp_get_thread_num(), omp_get_num_threads());
      const Clock::time_point since = Clock::now();
      const auto spin = std::max<Clock::duration>((since - start) / 2, kShortestSpin);
      while (ended.value < (phase + 1) * shares) {
        const Clock::duration waited = Clock::now() - since;
        if (waited > spin) std::this_thread::sleep_for(kNap);
        if (waited > kPatience) take(0, 1);
      }
    }
  }
}

void run_items(int shares, std::int64_t items, const std::function<void(std::int64_t, int)>& work) {
  shares = static_cast<int>(std::clamp<std::int64_t>(items, 1, shares));
  const std::int64_t run = std::max<std::int64_t>(items / (std::int64_t{64} * shares), 1);
  Counter taken;
  run_phases(shares, 1, [&](std::int64_t /*phase*/, int share) {
    for (std::int64_t first = 0; (first = taken.value.fetch_add(run)) < items;) {
      for (auto item = first; item < std::min(first + run, items); ++item) work(item, share);
    }
  });
}

}  // namespace winding::cpu
