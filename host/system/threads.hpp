// Runs one function on several threads at once.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <future>
#include <system_error>
#include <vector>

#include "host/system/context.hpp"
#include "host/system/machine.hpp"

namespace winding {

// On up to `count` threads, as far as the system allows. The caller is one of them. What any of
// them throws is thrown here, once all have ended.
template <class Work>
void on_threads(std::int64_t count, const Work& work) {
  std::atomic<bool> has_thrown = false;  // the caller, which alone asks its callbacks about a stop
  const auto help = [&] {
    const CallScope scope({.should_stop = [&] { return has_thrown.load(); }});
    unbind_thread();
    work();
  };
  std::vector<std::future<void>> others;
  try {
    for (std::int64_t i = 1; i < count; ++i) others.push_back(std::async(std::launch::async, help));
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
  }
  try {
    work();
  } catch (...) {
    has_thrown = true;
    throw;
  }
  for (std::future<void>& other : others) other.get();
}

// Calls work(item) for each of `count` items. A thread takes `most` at a time.
template <class Work>
void on_items(std::int64_t threads, std::int64_t count, std::int64_t most, const Work& work) {
  std::atomic<std::int64_t> next = 0;
  on_threads(std::min(threads, (count + most - 1) / most), [&] {
    for (std::int64_t first = 0; (first = next.fetch_add(most)) < count; stop_if_asked()) {
      for (std::int64_t i = first; i < std::min(first + most, count); ++i) work(i);
    }
  });
}

}  // namespace winding
