// A model's wrong answers are not trusted, and its right ones on ordinary fields are.
#include <array>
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

// The blur follows smooth noise round zero, and so does a model.
TEST(Trust, ATurnThatSmoothNoiseAddsIsNotBelieved) {
  constexpr int kCount = 3000;
  constexpr int kReach = 7;
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> rings(kCount * kRing.size());
  for (int i = 0; i < std::ssize(rings); ++i) {
    const float smooth = 0.4F * normal(random) / std::sqrt(float{kReach});
    for (int k = 0; k < kReach; ++k) rings[i / kSites * kSites + (i + k) % kSites] += smooth;
    rings[i] += 0.4F * normal(random) + (i / kSites % 2 == 0 ? 1.0F : 0.0F);
  }
  normalize_fields(cpu_workers(1), kRing, rings);
  EXPECT_LE(trusted_share(rings, std::vector(kCount, 1.0)) +
                trusted_share(rings, std::vector(kCount, -1.0)),
            0.01);
}

TEST(Trust, RightAnswersOnThePapersRingsAreBelieved) {
  const Generated made = generate({{"per_pattern", 50}, {"engine", "cpu"}}, Set::test);
  EXPECT_GT(trusted_share(made.fields.x.values(), {made.charge.begin(), made.charge.end()}), 0.9);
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

// Rings go through a model a piece at a time.
TEST(Trust, ARingsAnswerDoesNotDependOnItsPlaceInALongInput) {
  const Options tiny{{"per_pattern", 10}, {"epochs", 1},  {"probe_epochs", 3},  {"filters", 2},
                     {"engine", "cpu"},   {"threads", 1}, {"no_controls", true}};
  Rings some = rings_with(7, 1, 0, 0.1);
  some.values.back() = NAN;
  std::vector<float> many;
  for (int copy = 0; copy < 400; ++copy)
    many.insert(many.end(), some.values.begin(), some.values.end());
  const Predictions found =
      start("run", tiny)
          .model.predict(
              ArrayView{std::span<const float>(many), {2800, 2, kSites}, {}, {{"field", "ring"}}},
              {{"engine", "cpu"}, {"threads", 1}});
  ASSERT_EQ(found.charge.size(), 2800);
  EXPECT_TRUE(contains(found.trust.reason(6), "NaN"));
  for (int i = 7; i < 2800; ++i) {
    ASSERT_EQ(found.charge[i], found.charge[i % 7]) << i;
    ASSERT_EQ(found.trust.reason(i), found.trust.reason(i % 7)) << i;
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

// This keeps smooth noise, as a trained model does.
TrainedModel blur() {
  const Plan plan = denoiser_plan(Symmetry::invariant, {4, 32, 32}, 2);
  return {std::make_shared<Model>(Model{{plan, blurring_weights(plan)}}), "blur"};
}

int count_of(const Trust& trust, int fields, const std::string& reason) {
  int count = 0;
  for (int i = 0; i < fields; ++i) count += contains(trust.reason(i), reason) ? 1 : 0;
  return count;
}

TEST(Trust, ADenoiserDoubtsSmoothNoiseUnderIndependentNoise) {
  std::vector<float> planes = noisy_planes(60, 0.5F, 1);
  EXPECT_GE(count_of(blur().predict(view_of(planes), on_cpu()).trust, 60, "ok"), 45);
  std::mt19937 random(1);
  std::normal_distribution<float> normal(0, 0.4F / 7);
  for (int i = 0; i < std::ssize(planes); ++i) {
    const float drawn = normal(random);
    for (int k = 0; k < 49; ++k) {
      planes[i / 1024 * 1024 + (i / 32 + k / 7) % 32 * 32 + (i + k % 7) % 32] += drawn;
    }
  }
  EXPECT_LE(count_of(blur().predict(view_of(planes), on_cpu()).trust, 60, "ok"), 3);
}

TEST(Trust, NoiseSeldomHidesASkyrmionOfRadiusTwo) {
  std::vector<float> planes = noisy_planes(200, 0.5F, 1);
  EXPECT_GE(count_of(eraser().predict(view_of(planes), on_cpu()).trust, 200, "ok"), 180);
  for (int i = 0; i < std::ssize(planes); ++i) {
    const int row = i / 32 % 32;
    const std::complex<double> place(i % 32 - 9.3, row - 20.4);
    const double polar = kPi * std::max(1 - std::abs(place) / 2, 0.0);
    const std::complex<double> across = std::polar(std::sin(polar), std::arg(place));
    planes[i] += static_cast<float>(
        std::array{across.real(), across.imag(), std::cos(polar) - 1}[i / 1024 % 3]);
  }
  const Trust trust = eraser().predict(view_of(planes), on_cpu()).trust;
  EXPECT_LE(count_of(trust, 200, "ok"), 20);
  EXPECT_GE(count_of(trust, 200, "could hide a turn at site x=9 y=20"), 50);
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

TEST(Trust, AModelThatErasesALoneSkyrmionDoubtsAUniformBackground) {
  for (const std::string field : {"o3", "cpn"}) {
    const int channels = field == "o3" ? 3 : 9;
    const Plan plan = denoiser_plan(Symmetry::invariant, {channels + 1, 32, 32}, 2);
    const auto doubts = [&](const std::vector<float>& weights, const char* texture) {
      const Generated made = generate({{"field", field},
                                       {"texture", texture},
                                       {"count", 20},
                                       {"noise", channels == 3 ? 0.5 : 0.28},
                                       {"engine", "cpu"}});
      const TrainedModel model(std::make_shared<Model>(Model{{plan, weights}}), "it");
      return count_of(model.predict(made.view(), on_cpu()).trust, 20, "uniform background");
    };
    std::vector<float> wide(plan.parameter_count());  // the plain mean of 5×5 sites
    const Layer& taps = plan.layers.rbegin()[1];
    std::fill_n(&wide[taps.bias_offset()], taps.bias_count(), 1.0F);
    EXPECT_GT(doubts(wide, "sparse"), 0) << field;
    EXPECT_EQ(doubts(wide, "dense"), 0) << field;
    EXPECT_EQ(doubts(blurring_weights(plan), "sparse"), 0) << field;
  }
}

}  // namespace
}  // namespace winding::test
