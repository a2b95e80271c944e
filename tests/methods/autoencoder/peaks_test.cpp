// The test of equation 3, on feature maps with planted peaks.
#include "host/methods/autoencoder/peaks.hpp"

#include <gtest/gtest.h>

#include "host/engines/registry.hpp"

namespace winding::test {
namespace {

using Order = std::array<std::size_t, 4>;

// Two rings of each pattern. Filter 0 is dead; filter 1 peaks at each junction, at the pair's
// height, `scatter` above it in one ring and below it in the other.
PatternMaps planted(const std::array<float, 4>& heights, float scatter) {
  const RingRecipe recipe{.per_pattern = 2};
  Samples features{{2, 1, 16}, std::vector<float>(recipe.count() * 32)};
  for (std::int64_t ring = 0; ring < recipe.count(); ++ring) {
    const Pattern pattern = recipe.pattern_of(ring);
    for (int m = 0; m + 1 < pattern.segments(); ++m) {
      const int pair = (pattern.sign(m) < 0 ? 2 : 0) + (pattern.sign(m + 1) < 0 ? 1 : 0);
      features.values[ring * 32 + 16 + 3 * (m + 1)] =
          heights.at(pair) + (ring % 2 == 0 ? scatter : -scatter);
    }
  }
  const auto engine = make_cpu_engine({});
  return average_by_pattern(*engine, recipe, engine->upload(features));
}

TEST(Peaks, PlantedHeightsAreFoundInTheirOrder) {
  const PeakTest paper = test_peaks(planted({1, 2, 3, 4}, 0.125F), 1);
  EXPECT_EQ(paper.order, (Order{0, 1, 2, 3}));
  EXPECT_EQ(paper.cells, (std::vector{3, 6, 9, 12}));
  EXPECT_EQ(paper.separated, 4);
  EXPECT_NEAR(paper.explained, 1, 1e-12);
  EXPECT_NEAR(paper.pairs[2].mean, 3, 1e-12);
  EXPECT_EQ(test_peaks(planted({3, 1, 4, 2}, 0.125F), 1).order, (Order{1, 3, 0, 2}));
}

TEST(Peaks, PairsThatTieOrLieWithinTheirIntervalsDoNotSeparate) {
  EXPECT_EQ(test_peaks(planted({1, 2, 2, 4}, 0), 1).separated, 0);
  EXPECT_EQ(test_peaks(planted({1, 2, 3, 4}, 0.5F), 1).separated, 0);
}

TEST(Peaks, AHeightThatDependsOnOtherSignsSpoilsItsJunction) {
  PatternMaps maps = planted({1, 2, 3, 4}, 0);
  maps.maps[1].mean[16 + 3] = 3.5;  // the first peak of (+,+,+,+,−)
  const PeakTest test = test_peaks(maps, 1);
  EXPECT_EQ(test.separated, 3);
  EXPECT_LT(test.explained, 0.98);
  EXPECT_EQ(test.pairs[0].highest, 3.5);
}

TEST(Peaks, ADeadFilterSeparatesNothing) {
  const PeakTest dead = test_peaks(planted({1, 2, 3, 4}, 0), 0);
  EXPECT_EQ(dead.separated, 0);
  EXPECT_EQ(dead.explained, 0);
}

}  // namespace
}  // namespace winding::test
