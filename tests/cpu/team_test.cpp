// Threads do each piece of work once, and in its phase.
#include "host/engines/cpu/team.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>
#include <vector>

namespace winding::cpu {
namespace {

TEST(Team, APhaseStartsWhenEveryShareOfTheLastHasEnded) {
  constexpr int kPhases = 300;
  for (const int shares : {1, 2, 3, 16}) {
    std::vector<std::int64_t> next(shares);
    std::atomic<std::int64_t> ended = 0;
    std::atomic<int> out_of_turn = 0;
    run_phases(shares, kPhases, [&](std::int64_t phase, int share) {
      if (ended / shares != phase || next[share]++ != phase) ++out_of_turn;
      // A slow share makes the others nap, and take over its thread's remaining shares.
      if (phase % 50 == share) std::this_thread::sleep_for(std::chrono::microseconds(300));
      ++ended;
    });
    EXPECT_EQ(out_of_turn, 0);
    EXPECT_EQ(next, std::vector<std::int64_t>(shares, kPhases));
  }
}

TEST(Team, EveryItemIsDoneOnce) {
  for (const int items : {0, 1, 5, 1001}) {
    std::vector<int> visits(items);
    run_items(3, items, [&](std::int64_t item, int /*share*/) { ++visits[item]; });
    EXPECT_EQ(visits, std::vector<int>(items, 1));
  }
}

TEST(Team, WhatAnyThreadThrowsReachesTheCaller) {
  const auto fail = [](std::int64_t phase, int share) {
    if (phase == 3 && share == 1) throw std::bad_alloc();
  };
  // In a thread that has no reason to work alone.
  EXPECT_THROW(std::async(std::launch::async, run_phases, 2, 10, fail).get(), std::bad_alloc);
}

}  // namespace
}  // namespace winding::cpu
