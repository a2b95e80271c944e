// The benchmark's arithmetic, on a clock that the tests set, and its checks of answers.
#include <gtest/gtest.h>

#include <cmath>

#include "host/bench/tasks.hpp"
#include "host/engines/registry.hpp"
#include "tests/engines/flawed_engine.hpp"

namespace winding::test {
namespace {

TEST(Timing, IgnoresTheFirstCallAndOneSlowRepeat) {
  double now = 0;
  int long_calls = 0;
  std::int64_t units_done = 0;
  const auto work = [&](std::int64_t units) {
    const bool disturbed = units > 64 && ++long_calls == 2;
    now += (units_done == 0 ? 30 : 0) + static_cast<double>(units) * (disturbed ? 3e-3 : 1e-3);
    units_done += units;
  };
  const Timing timing = time_work(work, 0.5, [&] { return now; });
  EXPECT_NEAR(timing.median, 1e-3, 1e-12);
  EXPECT_NEAR(timing.spread(), 2, 1e-9);
  EXPECT_EQ(timing.units_done, units_done);
  EXPECT_LT(now, 31);
}

BenchCase small_case(Task task) {
  return {task, {.sites = 32, .decoder_width = 8}, {.sites = 32, .per_pattern = 1}, 8,
          25,   task == Task::ensemble ? 2 : 1};
}

TEST(Bench, EveryTaskTellsRightAnswersFromWrongOnes) {
  const auto sound = make_reference_engine({});
  FlawedEngine flawed("flawed", {.output_error = 0.1F});
  for (std::size_t task = 0; task < kTaskNames.size(); ++task) {
    const BenchCase setup = small_case(static_cast<Task>(task));
    EXPECT_EQ(measure(*sound, setup, 1e-6).fault, std::nullopt) << kTaskNames[task];
    EXPECT_NE(measure(flawed, setup, 1e-6).fault, std::nullopt) << kTaskNames[task];
  }
}

TEST(Bench, RatiosAndSharesComeFromMatchingRows) {
  BenchCase other_batch = small_case(Task::train);
  other_batch.batch = 50;
  const BenchSummary summary{{{other_batch, "cpu", {1, 1, 1}, 50, 10},
                              {small_case(Task::train), "cpu", {8, 8, 8}, 25, 400},
                              {small_case(Task::train), "fused", {2, 2, 2}, 25, 400},
                              {small_case(Task::ensemble), "fused", {2, 2, 2}, 50, 800}},
                             {{"cpu", 100}, {"fused", 1000}}};
  const std::vector<Json> rows = summary.json().items();
  EXPECT_TRUE(std::isnan(rows[1].at("ratio_to_cpu").number()));
  EXPECT_EQ(rows[1].at("share_of_peak").number(), 0.5);
  EXPECT_EQ(rows[2].at("share_of_peak").number(), 0.2);
  EXPECT_EQ(rows[2].at("ratio_to_cpu").number(), 4);
  EXPECT_EQ(rows[3].at("ratio_to_cpu").number(), 8);
}

}  // namespace
}  // namespace winding::test
