#include "host/engines/cpu/team.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <ctime>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "host/engines/cpu/processor.hpp"
#include "host/system/threads.hpp"

namespace winding::cpu {
namespace {

using Clock = std::chrono::steady_clock;

using namespace std::chrono_literals;

struct alignas(kUnsharedBytes) Counter {
  std::atomic<std::int64_t> value{0};
};

// Measures the time that this thread wanted its core and did not have it.
class LostTime {
 public:
  // What was lost in the last millisecond or more, if that is over a quarter of it.
  Clock::duration take(Clock::time_point now) {
    const Clock::duration window = now - since_;
    if (window < 1ms) return {};
    const Clock::duration used = cpu_time();
    const Clock::duration lost = window - (used - used_);
    since_ = now;
    used_ = used;
    return lost > window / 4 ? lost : Clock::duration{};
  }
  void excuse(Clock::duration asleep) { since_ += asleep; }

 private:
  static Clock::duration cpu_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  Clock::time_point since_ = Clock::now();
  Clock::duration used_ = cpu_time();
};

// OpenMP's barrier needs every thread, and spins for milliseconds on a core that a late one may
// need. Here a phase needs only its shares, whoever does them. On two cores shared with other
// programs, the paper's step at batch 63 took 0.22 ms this way, and 2 ms or more with `omp for`.
class Team {
 public:
  Team(int shares, std::int64_t phases, const Work& work)
      : shares_(shares), phases_(phases), work_(work), begun_(shares) {}

  // Returns the time that this thread lost to others.
  Clock::duration join(int member, int members) {
    Clock::duration all_lost{};
    const FlushDenormals flush;
    LostTime lost_time;
    for (std::int64_t phase = 0; phase < phases_; phase = ended_.value / shares_) {
      const Clock::time_point start = Clock::now();
      take_shares(phase, member, members);
      const Clock::time_point done = Clock::now();
      // A thread that keeps losing its core holds up the rest, so it sits out for a while.
      if (const Clock::duration lost = lost_time.take(done); lost > 0s) {
        all_lost += lost;
        if (++resting_ < members)
          lost_time.excuse(sleep(std::min<Clock::duration>(8 * lost, 30ms)));
        --resting_;
      }
      if (!spin(phase, done + 2us)) take_shares(phase, 0, 1);
      if (spin(phase, done + std::max<Clock::duration>((done - start) / 2, 100us))) continue;
      while (!has_ended(phase)) lost_time.excuse(sleep(50us));
    }
    const std::lock_guard lock(mutex_);
    finish_.notify_all();
    return all_lost;
  }

  // Once every thread has left.
  void throw_any_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  [[nodiscard]] bool has_ended(std::int64_t phase) const {
    return ended_.value >= (phase + 1) * shares_;
  }

  void take_shares(std::int64_t phase, int first, int stride) {
    for (int share = first; share < shares_; share += stride) {
      std::atomic<std::int64_t>& begun = begun_[share].value;
      std::int64_t expected = phase;
      if (begun != phase || !begun.compare_exchange_strong(expected, phase + 1)) continue;
      try {
        if (!has_failed_) work_(phase, share);
      } catch (...) {  // nothing may unwind through OpenMP
        if (!has_failed_.exchange(true)) failure_ = std::current_exception();
      }
      ++ended_.value;
    }
  }

  // Returns whether the phase has ended.
  [[nodiscard]] bool spin(std::int64_t phase, Clock::time_point until) const {
    while (!has_ended(phase)) {
      if (Clock::now() > until) return false;
    }
    return true;
  }

  // Wakes early if the last phase ends, and returns how long it slept.
  Clock::duration sleep(Clock::duration length) {
    const Clock::time_point start = Clock::now();
    std::unique_lock lock(mutex_);
    finish_.wait_for(lock, length, [&] { return has_ended(phases_ - 1); });
    return Clock::now() - start;
  }

  Counter ended_;  // shares, over all phases
  int shares_;
  std::int64_t phases_;
  const Work& work_;
  std::atomic<bool> has_failed_{false};
  std::exception_ptr failure_;
  std::vector<Counter> begun_;  // phases, for each share
  std::atomic<int> resting_{0};
  std::mutex mutex_;
  std::condition_variable finish_;
};

// OpenMP's fork and join do wait for every thread. After a slow one, the caller works alone for a
// while, or a run of short calls on a crowded machine would do little but wait.
thread_local Clock::time_point alone_until;
thread_local Clock::duration alone_for;  // doubles with each slow call in a row

// A forked process lacks OpenMP's threads, and the thread that forked would wait for them for ever.
[[maybe_unused]] const int kAloneAfterFork =
    pthread_atfork(nullptr, nullptr, [] { alone_until = Clock::time_point::max(); });

// OpenMP ends the process if it cannot start a thread, so as many are tried first.
int team_size(int shares) {
  thread_local int started = 1;
  const int wanted = std::min(shares, std::max(omp_get_num_procs(), usable_cores()));
  if (wanted > started) {
    std::atomic<int> more = -1;
    on_threads(wanted - started + 1, [&] { ++more; });
    started += more;
  }
  return std::min(wanted, started);
}

void run_as_team(int shares, std::int64_t phases, const Work& work) {
  Team team(shares, phases, work);
  Clock::duration useful{};
  const int members = team_size(shares);
  const Clock::time_point fork = Clock::now();
#pragma omp parallel num_threads(members)
  {
    // OpenMP's places would put the teams of a sweep's members all on the same cores.
    thread_local bool is_unbound = false;
    if (!std::exchange(is_unbound, true)) unbind_thread();
    const Clock::time_point start = Clock::now();
    const Clock::duration lost = team.join(omp_get_thread_num(), omp_get_num_threads());
    if (omp_get_thread_num() == 0) useful = Clock::now() - start - lost;
  }
  team.throw_any_failure();
  const Clock::time_point end = Clock::now();
  const Clock::duration wasted = end - fork - useful;
  const bool is_slow = wasted > 1ms && wasted > useful / 3;
  alone_for = is_slow ? std::min<Clock::duration>(std::max(4 * wasted, 2 * alone_for), 500ms)
                      : alone_for / 2;
  if (is_slow) alone_until = end + alone_for;
}

// Calls work(0), work(1), … for as long as the caller is to work alone, and returns how many.
template <class Piece>
std::int64_t run_alone(int shares, std::int64_t count, Piece work) {
  const FlushDenormals flush;
  std::int64_t done = 0;
  while (done < count && (shares == 1 || Clock::now() < alone_until)) work(done++);
  return done;
}

}  // namespace

void run_phases(int shares, std::int64_t phases, const Work& work) {
  const std::int64_t done = run_alone(shares, phases, [&](std::int64_t phase) {
    for (int share = 0; share < shares; ++share) work(phase, share);
  });
  if (done == phases) return;
  run_as_team(shares, phases - done,
              [&](std::int64_t phase, int share) { work(done + phase, share); });
}

void run_items(int shares, std::int64_t items, const Work& work) {
  shares = static_cast<int>(std::clamp<std::int64_t>(items, 1, shares));
  const std::int64_t run = std::max<std::int64_t>(items / (std::int64_t{64} * shares), 1);
  Counter taken{run_alone(shares, items, [&](std::int64_t item) { work(item, 0); })};
  if (taken.value == items) return;
  run_as_team(shares, 1, [&](std::int64_t /*phase*/, int share) {
    for (std::int64_t first = 0; (first = taken.value.fetch_add(run)) < items;) {
      for (auto item = first; item < std::min(first + run, items); ++item) work(item, share);
    }
  });
}

}  // namespace winding::cpu
