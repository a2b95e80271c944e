// The verdict on a smoothed field remembers the field that was given.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>

#include "winding/winding.hpp"

namespace winding {
namespace {

using std::numbers::pi;

Verdicts smoothed_ring(int sites, const std::function<double(int)>& angle, const Options& options) {
  std::vector<double> angles(sites);
  for (int i = 0; i < sites; ++i) angles[i] = std::remainder(angle(i), 2 * pi);
  return smooth(ArrayView{std::span<const double>(angles), {sites}}, options).verdicts;
}

TEST(Smoothing, DoubtsATrustedChargeThatItHasChanged) {
  const auto eight_turns = [](int i) { return 2 * pi * 8 * i / 30; };
  const Verdicts cooled = smoothed_ring(30, eight_turns, {{"method", "cooling"}});
  EXPECT_NE(cooled.charge(0), 8);
  EXPECT_EQ(cooled.reason(0), "smoothing has changed a trusted charge of 8");
  const auto two_turns = [](int i) { return 2 * pi * 2 * i / 30; };
  EXPECT_EQ(smoothed_ring(30, two_turns, {{"method", "cooling"}}).reason(0), "ok");
}

TEST(Smoothing, KeepsTheDoubtAboutAKinkThatNoNoiseMade) {
  const auto kink = [](int i) { return 4 * std::atan(std::exp((i - 15.5) / 0.25)); };
  const Verdicts flowed = smoothed_ring(32, kink, {{"unit", "rad"}, {"steps", 32}});
  EXPECT_EQ(flowed.charge(0), 0);
  EXPECT_LT(flowed.largest_step(0), 0.1);
  EXPECT_FALSE(flowed.trusted(0));
}

TEST(Smoothing, TrustsNoisyRingsOnlyWhereABlurAgrees) {
  const Generated rings = generate({{"per_pattern", 20}});
  const Verdicts cooled = smooth(rings.fields.view(), {{"method", "cooling"}}).verdicts;
  int wrong = 0;
  int trusted = 0;
  int both = 0;
  for (std::int64_t i = 0; i < cooled.size(); ++i) {
    wrong += cooled.charge(i) != rings.charge[i] ? 1 : 0;
    trusted += cooled.trusted(i) ? 1 : 0;
    both += cooled.charge(i) != rings.charge[i] && cooled.trusted(i) ? 1 : 0;
  }
  EXPECT_GT(wrong, 50);
  EXPECT_GT(trusted, 1000);
  EXPECT_LE(both, 5);
}

}  // namespace
}  // namespace winding
