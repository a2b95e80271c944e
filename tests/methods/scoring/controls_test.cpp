// Intervals, the smoothers, the controls that use them, and the shortcut tests' changes.
#include "host/methods/scoring/controls.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "host/engines/registry.hpp"
#include "host/methods/scoring/pieces.hpp"
#include "host/methods/scoring/shortcuts.hpp"

namespace winding::test {
namespace {

class Controls : public testing::Test {
 protected:
  Dataset draw(const RingRecipe& recipe) { return engine_->draw({.recipe = recipe}, 0); }

  std::unique_ptr<Engine> engine_ = make_cpu_engine({});
};

TEST(Shares, WilsonsIntervalCoversTheTruthNineteenTimesInTwenty) {
  constexpr int kTrials = 200;
  for (const double truth : {0.22, 0.5, 0.93}) {
    double covered = 0;
    double chance = std::pow(1 - truth, kTrials);  // of each count in turn
    for (int right = 0; right <= kTrials; ++right) {
      const std::vector<double> ends = Share{right, kTrials}.interval();
      if (ends[0] <= truth && truth <= ends[1]) covered += chance;
      chance *= truth / (1 - truth) * (kTrials - right) / (right + 1);
    }
    EXPECT_NEAR(covered, 0.95, 0.015) << truth;
  }
}

TEST(Shares, APerfectScoreStillHasAnInterval) {
  const std::vector<double> ends = Share{100, 100}.interval();
  EXPECT_NEAR(ends[0], 100 / (100 + 1.96 * 1.96), 1e-5);
  EXPECT_EQ(ends[1], 1);
}

TEST(Smoothers, SmearingSpreadsOneSiteBinomiallyRoundTheRing) {
  Samples ring{{2, 1, 8}, {64, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 64}};
  charges_after({Smoother::smear, 3}, ring, 1);
  EXPECT_EQ(ring.values,
            (std::vector<float>{20, 15, 6, 1, 0, 1, 6, 15, 15, 6, 1, 0, 1, 6, 15, 20}));
}

TEST_F(Controls, CoolingEvensOutAWindingOnRingsOfOddAndEvenLength) {
  for (const int sites : {11, 12}) {
    Samples ring = engine_->download(draw({sites, 1, 1, 0.03F}).slice(1, 1));
    float* re = ring.values.data();
    float* im = re + sites;
    charges_after({Smoother::cooling, 100}, ring, 1);
    for (int i = 0; i < sites; ++i) {
      const int next = (i + 1) % sites;
      const Phasor step = product({re[next], im[next]}, {re[i], -im[i]});
      EXPECT_NEAR(step.re, std::cos(2 * kPi / sites), 1e-4);
      EXPECT_NEAR(step.im, std::sin(2 * kPi / sites), 1e-4);
    }
  }
}

TEST(Smoothers, CoolingLeavesASiteWhoseNeighboursCancel) {
  const std::vector<float> values{1, 0, -1, 0, 0, 1, 0, -1};
  Samples ring{{2, 1, 4}, values};
  charges_after({Smoother::cooling, 2}, ring, 1);
  EXPECT_EQ(ring.values, values);
}

// The search for the best amount relies on this.
TEST_F(Controls, SmoothingInTwoPartsIsSmoothingAtOnce) {
  for (const Smoother method : {Smoother::smear, Smoother::cooling}) {
    Samples whole = engine_->download(draw({33, 2, 3, 0.2F}));
    Samples parts = whole;
    charges_after({method, 3}, parts, 1);
    EXPECT_EQ(charges_after({method, 2}, parts, 2), charges_after({method, 5}, whole, 1));
    EXPECT_EQ(parts.values, whole.values);
  }
}

TEST_F(Controls, ASpreadIsEvenAndTakesNoSampleTwice) {
  Samples numbered{{}, std::vector<float>(5000)};
  std::iota(numbered.values.begin(), numbered.values.end(), 0.0F);
  const Dataset data = engine_->upload(numbered);
  for (const int wanted : {1, 50, 2500, 4999, 5000, 9000}) {
    std::vector<float> seen;
    visit_spread(*engine_, data, wanted, 64, [&](const Samples& piece) {
      EXPECT_LE(piece.count(), 64);
      seen.insert(seen.end(), piece.values.begin(), piece.values.end());
    });
    ASSERT_EQ(std::ssize(seen), std::min(wanted, 5000));
    for (std::size_t i = 0; i < seen.size(); ++i) {
      ASSERT_NEAR(seen[i], 5000.0 * i / seen.size(), 5);
      ASSERT_TRUE(i == 0 || seen[i] > seen[i - 1]);
    }
  }
}

TEST_F(Controls, OnThePapersRingsSmoothingRepairsTheFormula) {
  const ControlChoices choices = choose_controls(*engine_, draw({.per_pattern = 20}), 2);
  const PlainControls scores =
      score_controls(*engine_, choices, draw({.per_pattern = 40, .split = Split::test}), 2);
  EXPECT_EQ(scores.majority.right, 14 * 40);
  EXPECT_NEAR(scores.lattice_formula.value(), 0.93, 0.02);
  EXPECT_GT(scores.best_smoothing.value(), 0.99);
}

TEST_F(Controls, TheSearchOutlastsTheFlatStartOnLongNoisyRings) {
  const Dataset train = draw({2048, 1, 3, 0.25F});
  const ControlChoices choices = choose_controls(*engine_, train, 1);
  EXPECT_GE(score_controls(*engine_, choices, train, 1).best_smoothing.right, 8);
}

TEST_F(Controls, TheChoicesFollowTheTrainingSetWhateverTheTestSetHolds) {
  // Four noiseless rings of (+,+), and one of (+,−).
  const Dataset clean = draw({.per_pattern = 4, .noise = 0}).slice(12, 5);
  const ControlChoices choices = choose_controls(*engine_, clean, 1);
  EXPECT_EQ(choices.commonest_charge, 2);
  EXPECT_EQ(choices.smoothing.steps, 0);
  const PlainControls scores =
      score_controls(*engine_, choices, draw({.per_pattern = 4, .noise = 0.15F}), 1);
  EXPECT_EQ(scores.majority.right, 5 * 4);
  EXPECT_EQ(scores.best_smoothing.right, scores.lattice_formula.right);
  EXPECT_LT(scores.best_smoothing.value(), 0.5);
}

TEST_F(Controls, TheChoicesReadABoundedPartOfALargeTrainingSet) {
  EXPECT_EQ(choose_controls(*engine_, draw({8, 1, 10'000, 0}), 1).rings, 63 * 256);
}

TEST_F(Controls, TheShortcutTestsChangeTheRingsAndKeepTheirWindingNumbers) {
  const Dataset test = draw({.per_pattern = 5, .noise = 0});
  const Samples before = engine_->download(test);
  const auto formula = [&](const Dataset& changed) {
    Samples after = engine_->download(changed);
    double squares = 0;
    for (std::size_t i = 0; i < after.values.size(); ++i) {
      squares += std::pow(after.values[i] - before.values[i], 2);
    }
    EXPECT_GT(squares / after.values.size(), 0.1);
    Share share;
    share.tally(charges_after({}, after, 1), after.charges);
    return share;
  };
  const std::vector<NamedShare> tests = shortcut_tests(*engine_, test, 1, formula);
  ASSERT_EQ(tests.size(), 3U);
  for (const auto& [name, share] : tests) EXPECT_EQ(share.right, test.count) << name;
}

}  // namespace
}  // namespace winding::test
