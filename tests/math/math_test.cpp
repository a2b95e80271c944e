// Properties of the formulas in kernels/math, on seeded inputs.
#include <gtest/gtest.h>

#include <array>
#include <set>

#include "kernels/math/batches.hpp"
#include "kernels/math/dropout.hpp"
#include "kernels/math/losses.hpp"
#include "kernels/math/optimizer.hpp"
#include "tests/math/statistics.hpp"

namespace winding::test {
namespace {

using Words = std::array<std::uint32_t, 4>;
Words words(RandomBits bits) { return {bits.x, bits.y, bits.z, bits.w}; }
RandomBits draw(int i) { return random_bits(1, Purpose::weights, i, 0); }

// The known answers of Salmon, Moraes, Dror and Shaw's Philox4x32-10.
TEST(Random, PhiloxGivesItsKnownAnswers) {
  EXPECT_EQ(words(philox({}, 0)), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(words(philox({~0U, ~0U, ~0U, ~0U}, ~0ULL)),
            (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(words(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822)),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Random, EveryPartOfAnAddressChangesTheBits) {
  constexpr std::uint64_t kHigh = 1ULL << 32;
  constexpr Purpose kFirst = Purpose::train_boundaries;
  const std::set<Words> seen{
      words(random_bits(0, kFirst, 0, 0)),     words(random_bits(1, kFirst, 0, 0)),
      words(random_bits(kHigh, kFirst, 0, 0)), words(random_bits(0, Purpose::train_noise, 0, 0)),
      words(random_bits(0, kFirst, 1, 0)),     words(random_bits(0, kFirst, kHigh, 0)),
      words(random_bits(0, kFirst, 0, 1)),     words(random_bits(0, kFirst, 0, 0, 1))};
  EXPECT_EQ(seen.size(), 8U);
}

TEST(Random, UniformNumbersNeverReachTheirEnds) {
  EXPECT_GT(uniform(0), 0);
  EXPECT_LT(uniform(~0U), 1);
  EXPECT_EQ(symmetric_uniform(0), -symmetric_uniform(~0U));
  EXPECT_LT(symmetric_uniform(~0U), 1);
  EXPECT_EQ(uniform_below(~0U, 37), 36U);
  EXPECT_TRUE(std::isfinite(normal({0, 0})) && std::isfinite(normal({~0U, 0})));
}

TEST(Random, NormalNumbersHaveTheNormalMoments) {
  std::vector<double> values(200'000);
  for (int i = 0; i < 200'000; ++i) values[i] = normal(draw(i));
  EXPECT_NEAR(mean_power(values, 1), 0, 0.009);  // each bound is four standard errors
  EXPECT_NEAR(mean_power(values, 2), 1, 0.013);
  EXPECT_NEAR(mean_power(values, 3), 0, 0.035);
  EXPECT_NEAR(mean_power(values, 4), 3, 0.088);
}

TEST(Elementary, PhasorsAreGoodToTwoPartsInTenMillion) {
  for (int i = 0; i < 100'000; ++i) {
    const float turns = (i % 2 == 0 ? 1.0F : 40.0F) * symmetric_uniform(draw(i).x);
    ASSERT_NEAR(phasor_of(turns).re, std::cos(2 * kPi * turns), 2e-7) << turns;
    ASSERT_NEAR(phasor_of(turns).im, std::sin(2 * kPi * turns), 2e-7) << turns;
  }
}

TEST(Elementary, LogarithmsAreGoodToThreePartsInTenMillion) {
  for (int i = 0; i < 100'000; ++i) {
    const float x = std::ldexp(1 + uniform(draw(i).x), i % 2 == 0 ? -1 : i % 241 - 120);
    const double exact = std::log(static_cast<double>(x));
    ASSERT_NEAR(natural_log(x), exact, 3e-7 * std::abs(exact)) << x;
  }
}

TEST(Shuffle, VisitsEverySampleOnce) {
  for (const int count : {1, 2, 3, 4, 5, 63, 64, 65, 1000, 63000}) {
    std::vector<int> visits(count);
    const Shuffle shuffle(count, 3, count);
    for (int position = 0; position < count; ++position) ++visits.at(shuffle(position));
    EXPECT_EQ(visits, std::vector<int>(count, 1)) << count;
  }
}

TEST(Shuffle, SendsEachPositionAnywhereEquallyOften) {
  for (const int count : {3, 7, 20, 63, 100}) {
    for (const int position : {0, count - 1}) {
      std::vector<int> landings(count);
      for (int epoch = 0; epoch < 100 * count; ++epoch) {
        ++landings[Shuffle(5, epoch, count)(position)];
      }
      EXPECT_LT(unevenness(landings), 4) << count;
    }
  }
}

// The paper's samples stand in order of their 63 patterns.
TEST(Shuffle, NeighboursInABatchHaveIndependentPatterns) {
  for (int epoch = 0; epoch < 5; ++epoch) {
    const Shuffle shuffle(0, epoch, 63000);
    std::vector<int> pairs(std::size_t{63} * 63);
    for (int p = 0; p < 63000; p += 2) ++pairs[shuffle(p) / 1000 * 63 + shuffle(p + 1) / 1000];
    EXPECT_LT(std::abs(unevenness(pairs)), 4) << epoch;
  }
}

TEST(Dropout, DropsItsShareOfEachUnit) {
  constexpr int kRows = 2000;
  for (const float share : {0.0F, 0.1F, 0.25F, 0.5F, 0.9F}) {
    std::vector<double> dropped(kUnitsPerMask);
    for (int row = 0; row < kRows; ++row) {
      const RandomBits mask = Dropout{3, 7, share}.kept(row / 10, row % 10, 0);
      for (int u = 0; u < kUnitsPerMask; ++u) dropped[u] += is_kept(mask, u) ? 0 : 1.0 / kRows;
    }
    const double error = std::sqrt(share * (1.0 - share) / kRows);
    for (const double found : dropped) ASSERT_NEAR(found, share, 4.5 * error);
    EXPECT_NEAR(mean_power(dropped, 1), share, 4 * error / std::sqrt(kUnitsPerMask));
  }
}

TEST(Dropout, MasksDifferBySeedLayerStepRowAndGroup) {
  const Dropout dropout{0, 0, 0.5F};
  const std::set<Words> seen{words(dropout.kept(0, 0, 0)),
                             words(dropout.kept(1, 0, 0)),
                             words(dropout.kept(0, 1, 0)),
                             words(dropout.kept(0, 0, 1)),
                             words(Dropout{1, 0, 0.5F}.kept(0, 0, 0)),
                             words(Dropout{0, 1, 0.5F}.kept(0, 0, 0))};
  EXPECT_EQ(seen.size(), 6U);
}

TEST(Batches, AnEpochEndsInAShortBatchAndStartsAgain) {
  const Batches batches{25, 10};
  EXPECT_EQ(batches.per_epoch(), 3);
  EXPECT_EQ(batches.rows(1), 10);
  EXPECT_EQ(batches.rows(5), 5);
  EXPECT_EQ(batches.epoch(5), 1);
  EXPECT_EQ(batches.first_position(5), 20);
  EXPECT_EQ(batches.first_position(6), 0);
}

TEST(Schedule, OneCycleRisesToItsPeakThenFalls) {
  const Optimizer cycle{Method::adam, Schedule::one_cycle, 0.01, 1000};
  EXPECT_NEAR(rate_at(cycle, 0), 0.01 / 25, 1e-15);
  EXPECT_NEAR(rate_at(cycle, 299), 0.01, 1e-15);
  EXPECT_NEAR(rate_at(cycle, 999), 0.01 / 25e4, 1e-15);
  for (int step = 1; step < 1000; ++step) {
    ASSERT_EQ(rate_at(cycle, step) > rate_at(cycle, step - 1), step < 300) << step;
  }
}

TEST(Schedule, EveryShortCycleHasPositiveRatesUpToThePeak) {
  for (int total = 1; total < 40; ++total) {
    for (int step = 0; step < total; ++step) {
      const double rate = rate_at({Method::sgd, Schedule::one_cycle, 1, total}, step);
      ASSERT_TRUE(rate > 0 && rate <= 1) << step << " of " << total << ": " << rate;
    }
  }
}

TEST(Losses, CrossEntropySurvivesHugeScores) {
  std::array<float, 3> scores{1e4F, -1e4F, 1e4F};
  EXPECT_FLOAT_EQ(cross_entropy(scores.data(), 3, 0, 2, scores.data()), std::log(2.0F));
  EXPECT_EQ(scores, (std::array<float, 3>{-1, 0, 1}));
}

}  // namespace
}  // namespace winding::test
