#include "host/cli/signals.hpp"

#include <malloc.h>
#include <semaphore.h>
#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <set>
#include <thread>

#include "host/cli/terminal.hpp"
#include "host/runs/sweep_folder.hpp"
#include "host/system/context.hpp"

namespace winding {
namespace {

std::atomic<int> received{0};
sem_t arrival;

struct Exit {
  std::mutex mutex;
  std::condition_variable drafts_changed;
  std::set<fs::path> drafts;
  fs::path folder;  // of the run or the sweep
};

// Never destroyed, since the watcher outlives main.
Exit& exit_state() {
  static auto* const state = new Exit;
  return *state;
}

void on_signal(int number) {
  received = number;
  sem_post(&arrival);
}

void watch() {
  while (sem_wait(&arrival) != 0) {
  }
  Exit& state = exit_state();
  std::unique_lock lock(state.mutex);
  std::error_code ignored;
  if (!state.folder.empty()) {
    state.drafts_changed.wait_for(lock, std::chrono::seconds(1), [] { return false; });
    state.drafts_changed.wait(lock, [&] { return state.drafts.empty(); });
    const RunFolder run{state.folder};
    const bool has_begun =
        fs::exists(run.config(), ignored) || fs::exists(Sweep::config_in(run.path), ignored);
    print_message("winding: stopped" +
                  (has_begun ? "; to carry on: " + run.command_line("resume") : ""));
  }
  for (const fs::path& draft : state.drafts) fs::remove_all(draft, ignored);
  std::_Exit(stop_status());
}

void note_draft(const fs::path& draft, bool exists) {
  Exit& state = exit_state();
  const std::lock_guard lock(state.mutex);
  if (exists) {
    state.drafts.insert(draft);
  } else {
    state.drafts.erase(draft);
  }
  state.drafts_changed.notify_all();
}

}  // namespace

void watch_for_signals() {
  // A closed pipe or a limit on file sizes must fail a write, and not kill a run unsaved.
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
  context().on_draft = note_draft;
  sem_init(&arrival, 0, 0);
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  std::thread(watch).detach();
}

int say_out_of_memory() {
  static_cast<void>(
      std::fputs("winding: out of memory; ask for more, or take less input at once\n", stderr));
  return 1;
}

void watch_memory() {
  // Each thread's own heap would reserve 64 MB of the addresses that `ulimit -v` counts.
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    mallopt(M_ARENA_MAX, 1);
  }
  static std::atomic<bool> has_run_out = false;
  std::set_new_handler([] {
    has_run_out = true;
    throw std::bad_alloc();
  });
  static const std::terminate_handler usual = std::set_terminate([] {
    if (has_run_out) std::_Exit(say_out_of_memory());
    usual();
  });
}

void allow_time_to_save(const fs::path& folder) {
  const std::lock_guard lock(exit_state().mutex);
  exit_state().folder = folder;
}

int stop_signal() { return received; }

int stop_status() { return 128 + received; }

}  // namespace winding
