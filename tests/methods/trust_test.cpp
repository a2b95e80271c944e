// A model's wrong answers are not trusted, and its right ones on ordinary fields are.
#include <cmath>
#include <complex>
#include <random>

#include "host/methods/doubts.hpp"
#include "tests/methods/denoise/two_networks.hpp"
#include "tests/support/support.hpp"
#include "winding/winding.hpp"

namespace winding::test {
namespace {

constexpr int kSites = 128;
constexpr Lattice kRing{FieldKind::ring, 2, 1, kSites};

struct Rings {
  std::vector<float> values;
  std::vector<double> charges;
};

// From any phase, with `turns` even turns, and one more in a kink if that has a width. The noise
// is in turns.
Rings rings_with(int count, int turns, double kink, double noise) {
  std::mt19937 random(turns);
  std::normal_distribution<double> normal;
  Rings rings{std::vector<float>(count * kRing.size())};
  for (int n = 0; n < count; ++n) {
    const double start = 4 * normal(random);
    const double centre = 64 + 8 * normal(random);
    const int sign = n % 2 == 0 ? 1 : -1;
    for (int i = 0; i < kSites; ++i) {
      const double phase = start + 2 * kPi * (1.0 * turns * i / kSites + noise * normal(random)) +
                           (kink > 0 ? 4 * sign * std::atan(std::exp((i - centre) / kink)) : 0);
      rings.values[n * kRing.size() + i] = static_cast<float>(std::cos(phase));
      rings.values[n * kRing.size() + kSites + i] = static_cast<float>(std::sin(phase));
    }
    rings.charges.push_back(turns + (kink > 0 ? sign : 0));
  }
  return rings;
}

// For a model that gives these answers.
double trusted_share(std::span<const float> rings, const std::vector<double>& charges) {
  std::vector<Verdict> answers(charges.size());
  for (std::size_t i = 0; i < charges.size(); ++i) answers[i].raw = charges[i];
  require_second_opinion(2, kRing, rings, verdicts_of(cpu_workers(1), kRing, rings), answers);
  return static_cast<double>(std::ranges::count(answers, Doubt::none, &Verdict::doubt)) /
         static_cast<double>(answers.size());
}

TEST(Trust, AModelThatMissesEveryKinkIsNotBelieved) {
  for (const auto& [width, noise] :
       {std::pair{0.5, 0.0}, {0.8, 0.0}, {0.8, 0.04}, {1.5, 0.04}, {1.5, 0.1}, {3.0, 0.1}}) {
    const Rings rings = rings_with(1000, 1, width, noise);
    EXPECT_LE(trusted_share(rings.values, std::vector(1000, 1.0)), 0.01) << width << " " << noise;
  }
}

TEST(Trust, AChargeThatIsOffByOneIsNotBelievedAtAnySlope) {
  for (const int turns : {0, 6, 20, 40}) {
    for (const double noise : {0.0, 0.04, 0.1}) {
      const Rings rings = rings_with(500, turns, 0, noise);
      EXPECT_LE(trusted_share(rings.values, std::vector(500, turns - 1.0)), 0.01)
          << turns << " " << noise;
    }
  }
}

TEST(Trust, RightAnswersOnThePapersRingsAreBelieved) {
  const Generated made = generate({{"per_pattern", 50}, {"engine", "cpu"}}, Set::test);
  EXPECT_GT(trusted_share(made.fields.x.values(), {made.charge.begin(), made.charge.end()}), 0.91);
}

TEST(Trust, AProbeKeepsItsWrongReadingOfATurnedRingWithNoConfidence) {
  const Options tiny{{"per_pattern", 10}, {"epochs", 1},  {"probe_epochs", 3},  {"filters", 2},
                     {"engine", "cpu"},   {"threads", 1}, {"no_controls", true}};
  const Rings rings = rings_with(60, 1, 0, 0);
  const Predictions found =
      start("run", tiny)
          .model.predict(ArrayView{
              std::span<const float>(rings.values), {60, 2, kSites}, {}, {{"field", "ring"}}});
  const auto right = std::ranges::count(found.charge, 1);
  ASSERT_TRUE(right > 0 && right < 60) << right;
  for (int i = 0; i < 60; ++i) {
    EXPECT_EQ(found.trust.reason(i),
              found.charge[i] == 1 ? "ok" : "the lattice formula gives a trusted 1");
    EXPECT_EQ(found.confidence[i] > 0, found.charge[i] == 1);
  }
}

TEST(Trust, AModelKeepsTheDoubtAboutAClosingGap) {
  const Plan plan = denoiser_plan(Symmetry::invariant, {3, 1, kSites}, 2);
  const TrainedModel blur(std::make_shared<Model>(Model{{plan, blurring_weights(plan)}}), "blur");
  Rings rings = rings_with(2, 1, 0, 0);
  for (const int part : {5, kSites + 5}) rings.values[part] *= 0.01F;
  const ArrayView view{
      std::span<const float>(rings.values), {2, 2, kSites}, {}, {{"field", "ring"}}};
  for (const Trust& trust : {blur.predict(view, {{"engine", "cpu"}}).trust,
                             Trust(blur.smooth(view, {{"engine", "cpu"}}).verdicts)}) {
    EXPECT_EQ(trust.reason(0), "amplitude nearly vanishes at site 5");
    EXPECT_EQ(trust.reason(1), "ok");
  }
}

constexpr Lattice kPlane{FieldKind::o3, 3, 32, 32};

// Along z, with noise of that width, which each site draws from `reach` neighbouring columns.
std::vector<float> noisy_planes(int count, float noise, int reach) {
  std::mt19937 random(reach);
  std::normal_distribution<float> normal(0, noise / std::sqrt(static_cast<float>(reach)));
  std::vector<float> values(count * kPlane.size());
  for (int i = 0; i < std::ssize(values); ++i) {
    const float drawn = normal(random);
    for (int k = 0; k < reach; ++k) values[i / 32 * 32 + (i + k) % 32] += drawn;
    if (i / kPlane.sites() % 3 == 2) values[i] += 1;
  }
  return values;
}

ArrayView view_of(const std::vector<float>& planes) {
  return {std::span<const float>(planes),
          {std::ssize(planes) / kPlane.size(), 3, 32, 32},
          {},
          {{"field", "o3"}, {"boundary", "periodic"}}};
}

// With no weights, the own frame gives the background everywhere.
TrainedModel eraser() {
  const Plan plan = denoiser_plan(Symmetry::own_frame, {4, 32, 32}, 2);
  return {std::make_shared<Model>(Model{{plan, std::vector<float>(plan.parameter_count())}}), "it"};
}

Options on_cpu() { return {{"engine", "cpu"}, {"threads", 2}}; }

TEST(Trust, ADenoiserDoubtsCorrelatedNoiseAndNotIndependentNoise) {
  for (const int reach : {1, 2, 4}) {
    const Trust trust = eraser().predict(view_of(noisy_planes(20, 0.2F, reach)), on_cpu()).trust;
    for (int i = 0; i < 20; ++i) {
      EXPECT_TRUE(contains(trust.reason(i), reach == 1 ? "ok" : "correlated")) << reach;
    }
  }
}

// So much is removed that no place stands out.
TEST(Trust, ErasingAWholeLatticeOfSkyrmionsGoesAgainstTheFormula) {
  const Generated made = generate(
      {{"field", "o3"}, {"texture", "dense"}, {"count", 1}, {"noise", 0}, {"engine", "cpu"}});
  const Predictions found = eraser().predict(made.view(), on_cpu());
  EXPECT_EQ(found.trust.reason(0),
            "the lattice formula gives a trusted " + std::to_string(made.charge[0]));
  EXPECT_EQ(found.confidence[0], 0);
}

TEST(Trust, SmoothingByAModelHasTheDoubtsOfPredict) {
  const Generated made =
      generate({{"field", "o3"}, {"count", 24}, {"noise", 0.4}, {"engine", "cpu"}});
  const Predictions found = eraser().predict(made.view(), on_cpu());
  for (const int steps : {1, 2}) {
    const Smoothed smoothed = eraser().smooth(made.view(), {{"engine", "cpu"}, {"steps", steps}});
    for (int i = 0; i < 24; ++i) EXPECT_EQ(smoothed.verdicts.reason(i), found.trust.reason(i));
  }
  int trusted = 0;
  for (int i = 0; i < 24; ++i) {
    trusted += found.trust.trusted(i) ? 1 : 0;
    EXPECT_TRUE(found.trust.trusted(i) ? made.charge[i] == 0 : found.confidence[i] == 0) << i;
  }
  EXPECT_TRUE(trusted > 0 && trusted < 24);
}

class TrustInFolder : public InScratchFolder {};

TEST_F(TrustInFolder, AModelOfDenseLatticesDoubtsAUniformBackground) {
  for (const std::string texture : {"sparse", "dense"}) {
    start("denoise",
          {{"field", "o3"}, {"texture", texture}, {"count", 8}, {"epochs", 0}, {"engine", "cpu"}})
        .model.save("model.npz");
    const Trust trust =
        TrainedModel::load("model.npz").predict(view_of(noisy_planes(1, 0.2F, 1)), on_cpu()).trust;
    EXPECT_TRUE(contains(trust.reason(0), texture == "dense" ? "uniform background" : "ok"));
  }
}

}  // namespace
}  // namespace winding::test
