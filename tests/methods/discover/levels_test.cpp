// Finding levels in z, and the changes to rings that the model makes.
#include "host/methods/discover/levels.hpp"

#include <numeric>

#include "host/engines/registry.hpp"
#include "host/methods/scoring/formula.hpp"
#include "host/nn/models.hpp"
#include "tests/support/support.hpp"

namespace winding::test {
namespace {

constexpr double kSpacing = -3.7;

// `counts[i]` values about the level `levels[i]`; `width` is in spacings.
std::vector<double> comb(const std::vector<int>& levels, const std::vector<int>& counts,
                         double width) {
  std::vector<double> z;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    for (int n = 0; n < counts[i]; ++n) {
      const double blur = normal(random_bits(1, Purpose::train_noise, z.size(), 0));
      z.push_back(kSpacing * (levels[i] + width * blur));
    }
  }
  return z;
}

std::string doubt_of(const std::vector<double>& z, double steady = 1) {
  Levels levels = levels_of(z, fit_spacing(z, kSpacing));
  levels.steady = steady;
  return levels.doubt();
}

TEST(Levels, TheSpacingComesFromTheDataEvenWithNoSectorZeroOrEveryOtherSectorEmpty) {
  for (const std::vector<int>& sectors : {std::vector{0, 1}, {2, 3}, {0, 2}, {-1, 1}, {4, 5}}) {
    for (const double error : {0.85, 1.15}) {
      const std::vector<double> z = comb(sectors, {200, 200}, 0.05);
      EXPECT_NEAR(fit_spacing(z, error * kSpacing) / kSpacing, 1, 0.02) << sectors[1];
    }
  }
}

TEST(Levels, BroadUnbalancedOrFewRingsStillMakeClearLevels) {
  EXPECT_EQ(doubt_of(comb({-1, 0, 1, 2}, {300, 300, 300, 300}, 0.18)), "");
  EXPECT_EQ(doubt_of(comb({0, 1}, {1960, 40}, 0.05)), "");
  EXPECT_EQ(doubt_of(comb({0, 1}, {10, 10}, 0.05)), "");
}

TEST(Levels, OneSectorASmearAHandfulOrUnsteadyRingsMakeNone) {
  EXPECT_TRUE(contains(doubt_of(comb({2}, {1000}, 0.05)), "lie on one level"));
  EXPECT_TRUE(contains(doubt_of(comb({0, 1}, {1995, 5}, 0.05)), "lie on one level"));
  EXPECT_TRUE(contains(doubt_of(comb({2}, {1000}, 0.3)), "spread out"));
  EXPECT_TRUE(contains(doubt_of(comb({0}, {1000}, 3)), "spread out"));
  EXPECT_TRUE(contains(doubt_of(comb({0, 1}, {5, 3}, 0.05)), "too few"));
  EXPECT_TRUE(contains(doubt_of(comb({0, 1}, {900, 100}, 0.05), 0.5), "fresh noise"));
  EXPECT_TRUE(contains(levels_of(comb({0}, {9}, 0), 0).doubt(), "does not respond"));
}

TEST(Levels, AHistogramCountsEveryValueInBoundedBins) {
  for (const double width : {0.0, 0.3, 1e12}) {
    const std::vector<double> counts = histogram_of(comb({0}, {500}, width)).at("rings").numbers();
    EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), 0.0), 500);
    EXPECT_LE(counts.size(), 601U);
  }
}

class Meters : public testing::Test {
 protected:
  Samples smooth_rings(int sites) {
    const RingRecipe recipe{.sites = sites, .max_segments = 1, .per_pattern = 2, .noise = 0.01F};
    return engine->download(engine->draw({.recipe = recipe}, 0));
  }

  std::unique_ptr<Engine> engine = make_cpu_engine({});
  Plan plan = discovery_plan(32, 6);
  ChargeModel model{*engine, cpu_workers(1), {plan, initial_weights(plan, 1)}};
};

TEST_F(Meters, StretchingKeepsTheWindingNumberAndTwistingAddsToIt) {
  const std::vector<std::int32_t> turns{0, 1, -2, 2, 1, -1};
  for (const int sites : {13, 32, 101}) {
    const Samples rings = smooth_rings(sites);
    Samples longer = stretched(twisted(rings, turns));
    ASSERT_EQ(longer.shape.width, sites < 101 ? 32 : 104);
    std::vector<std::int32_t> expected = rings.charges;
    for (std::size_t n = 0; n < turns.size(); ++n) expected[n] += turns[n];
    EXPECT_EQ(charges_after({}, longer, 1), expected);
  }
}

TEST_F(Meters, AConstantRingReadsExactlyZeroAtAnyLength) {
  for (const int sites : {2, 37, 5000}) {
    const Samples constant{{2, 1, sites}, std::vector<float>(std::size_t{2} * sites, 0.7071F)};
    EXPECT_EQ(model.z(constant).at(0), 0);
  }
}

TEST_F(Meters, OtherLayersAreRefused) {
  const Plan other = autoencoder_plan({});
  EXPECT_THROW(ChargeModel(*engine, cpu_workers(1), {other, initial_weights(other, 1)}),
               InputError);
}

}  // namespace
}  // namespace winding::test
