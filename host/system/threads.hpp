// Runs one function on several threads at once.
#pragma once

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

}  // namespace winding
