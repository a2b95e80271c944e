// The lengths of a plane's vectors, which only the reader sees.
#include "tests/support/reading.hpp"

namespace winding::test {
namespace {

// Of a skyrmion on the plane (y, x, 3), whose vectors have these lengths.
std::string reason_with(int side, const std::function<double(int x, int y)>& length,
                        const std::string& flags = "") {
  Fields field = skyrmion(side, side, 10, 10, 6);
  std::vector<double> numbers;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      for (int c = 0; c < 3; ++c) numbers.push_back(length(x, y) * field.at(c, x, y));
    }
  }
  FieldReader reader(ArrayView{std::span<const double>(numbers), {side, side, 3}},
                     reading_with(flags));
  return reason_of(read_verdicts(reader, cpu_workers(2)).at(0));
}

TEST(Gaps, AVectorThatNearlyVanishesIsDoubtedInAnyUnitOrderOrSize) {
  const auto dip = [](double depth, double unit = 1) {
    return [=](int x, int y) { return unit * (x == 0 && y == 7 ? depth : 1); };
  };
  const std::string doubt = "amplitude nearly vanishes at site x=0 y=7";
  EXPECT_EQ(reason_with(20, dip(0.11)), "ok");
  EXPECT_EQ(reason_with(20, dip(0.09)), doubt);
  EXPECT_EQ(reason_with(20, dip(0.09, 8e5)), doubt);
  EXPECT_EQ(reason_with(20, dip(1e-200)), doubt);
  EXPECT_EQ(reason_with(512, dip(0.09)), doubt);
  EXPECT_EQ(reason_with(20, dip(0.09), "axes = 'x,y,c'"),
            "amplitude nearly vanishes at site x=7 y=0");
}

TEST(Gaps, AFadingEnvelopeOrAPartlyFilledRimIsNoGap) {
  EXPECT_EQ(reason_with(20, [](int x, int y) { return std::exp(-std::hypot(x - 10, y - 10)); }),
            "ok");
  EXPECT_EQ(
      reason_with(
          20, [](int x, int y) { return std::clamp(9.02 - std::hypot(x - 10, y - 10), 0.0, 1.0); }),
      "ok");
}

}  // namespace
}  // namespace winding::test
