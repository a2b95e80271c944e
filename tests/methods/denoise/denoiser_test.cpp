// What holds for a denoiser whatever its weights: symmetries, edges, empty cells and masks.
#include "host/methods/denoise/denoiser.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "host/engines/registry.hpp"
#include "host/methods/denoise/vectors.hpp"
#include "host/nn/models.hpp"
#include "tests/support/support.hpp"

namespace winding::test {
namespace {

using Values = std::vector<float>;

struct Field {
  Lattice lattice;
  Values values;

  float& at(int channel, int y, int x) {
    return values[(channel * lattice.height + y) * lattice.width + x];
  }
};

testing::AssertionResult near(const Values& found, const Values& expected) {
  if (found.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (std::abs(found[i] - expected[i]) < 1e-3) continue;
    return testing::AssertionFailure() << i << ": " << found[i] << " against " << expected[i];
  }
  return testing::AssertionSuccess();
}

// Site (y, x) takes the value at (y + down, x + across), round the torus.
Field window_of(Field from, Lattice lattice, int down, int across) {
  Field to{lattice, Values(lattice.size())};
  for (int i = 0; i < lattice.size(); ++i) {
    const int y = i / lattice.width % lattice.height + down;
    to.values[i] = from.at(static_cast<int>(i / lattice.sites()), y % from.lattice.height,
                           (i % lattice.width + across) % from.lattice.width);
  }
  return to;
}

void turn(Field& field, int first, int second, float turns, float turns_per_site = 0) {
  const std::int64_t sites = field.lattice.sites();
  for (int i = 0; i < sites; ++i) {
    float& a = field.values[first * sites + i];
    float& b = field.values[second * sites + i];
    const Phasor z = product({a, b}, phasor_of(turns + turns_per_site * static_cast<float>(i)));
    a = z.re;
    b = z.im;
  }
}

// A mirror image, a global rotation and, for cpn, a gauge transformation.
Field rotated(Field field) {
  for (std::size_t i = 0; i < field.values.size(); ++i) {
    if (i / field.lattice.sites() % 2 == 1) field.values[i] *= -1;
  }
  turn(field, 0, 1, 0.31F);
  if (field.lattice.kind == FieldKind::o3) turn(field, 1, 2, 0.17F);
  if (field.lattice.kind != FieldKind::cpn) return field;
  for (int c = 0; c < 4; ++c) turn(field, c, c + 2, c < 2 ? 0.1F : 0.4F);
  for (int c = 0; c < 6; c += 2) turn(field, c, c + 1, 0, 0.37F);
  return field;
}

class EachSymmetry : public testing::TestWithParam<Symmetry> {
 protected:
  Field noisy(FieldKind kind) {
    const Source source{
        .recipe = kind == FieldKind::ring
                      ? Recipe(RingRecipe{.sites = 40, .max_segments = 2, .per_pattern = 1})
                      : Recipe{.kind = kind, .side = 24, .count = 1, .noise = 0.2F}};
    const Dataset all = engine->draw(source, 0);
    return {lattice_of(kind, all.shape), engine->download(all.slice(all.count - 1, 1)).values};
  }

  Denoiser untrained(const Lattice& lattice) {
    const Plan plan = denoiser_plan(GetParam(), Tiling::in_patches(lattice).shape(), 4);
    Values weights = initial_weights(plan, 5);
    for (float& weight : weights) weight *= 2;
    return {*engine, workers, {{plan, weights}}};
  }

  Field smoothed(Field field) {
    untrained(field.lattice).smooth(field.lattice, 1, field.values);
    return field;
  }

  [[nodiscard]] Values vectors(const Field& field) const {
    return vectors_of(workers, field.lattice, field.values);
  }

  std::unique_ptr<Engine> engine = make_cpu_engine({});
  FieldWorkers workers = cpu_workers(1);
};

TEST_P(EachSymmetry, SmoothingCommutesWithMirrorsRotationsGaugeTransformationsAndShifts) {
  for (const FieldKind kind : {FieldKind::ring, FieldKind::o3, FieldKind::cpn}) {
    const auto moved = [](const Field& f) { return window_of(rotated(f), f.lattice, 5, 3); };
    const Field field = noisy(kind);
    EXPECT_FALSE(near(vectors(smoothed(field)), vectors(field)));
    EXPECT_TRUE(near(vectors(smoothed(moved(field))), vectors(moved(smoothed(field)))))
        << name_of(kind);
  }
}

// The large lattice is one that the cpu engine cuts into patches.
TEST_P(EachSymmetry, ARepeatedFieldOnALargeLatticeIsSmoothedLikeTheSmallOne) {
  const Field field = noisy(FieldKind::o3);
  const Lattice large{FieldKind::o3, 3, 144, 240};
  EXPECT_TRUE(near(smoothed(window_of(field, large, 0, 0)).values,
                   window_of(smoothed(field), large, 0, 0).values));
}

TEST_P(EachSymmetry, AnOpenEdgeIsLikeEmptyCellsWhichStayEmpty) {
  const Field open = window_of(noisy(FieldKind::o3), {FieldKind::o3, 3, 9, 14, true}, 0, 0);
  const auto framed = [](Field inner) {
    Field outer{{FieldKind::o3, 3, 24, 30}, Values(std::size_t{3} * 24 * 30)};
    for (int i = 0; i < inner.lattice.size(); ++i) {
      outer.at(i / (9 * 14), i / 14 % 9, i % 14) = inner.values[i];
    }
    return outer;
  };
  EXPECT_TRUE(near(smoothed(framed(open)).values, framed(smoothed(open)).values));
}

TEST_P(EachSymmetry, ANanSpreadsNowhereAndLeavesNoConfidence) {
  for (const FieldKind kind : {FieldKind::ring, FieldKind::o3, FieldKind::cpn}) {
    Field field = noisy(kind);
    field.at(1, 0, 7) = NAN;
    const DenoisedCharge charge = untrained(field.lattice).read(field.lattice, field.values).at(0);
    EXPECT_EQ(charge.verdict.doubt, Doubt::not_finite);
    EXPECT_EQ(charge.confidence, 0);
    const auto is_nan = [](float value) { return std::isnan(value); };
    EXPECT_EQ(std::count_if(field.values.begin(), field.values.end(), is_nan), 1);
  }
}

TEST_P(EachSymmetry, FieldsOfAnotherKindAreRefusedByName) {
  EXPECT_TRUE(refuses<InputError>("trained on o3 fields, and these are cpn fields of 3", [&] {
    Field field = noisy(FieldKind::cpn);
    untrained(noisy(FieldKind::o3).lattice).smooth(field.lattice, 1, field.values);
  }));
}

TEST_P(EachSymmetry, OutputsThatOverflowAreRefused) {
  Field field = noisy(FieldKind::o3);
  const Plan plan = denoiser_plan(GetParam(), {4, 32, 32}, 4);
  const Denoiser huge(*engine, workers, {{plan, Values(plan.parameter_count(), 1e20F)}});
  EXPECT_TRUE(
      refuses<InputError>("overflow", [&] { huge.smooth(field.lattice, 1, field.values); }));
}

TEST_P(EachSymmetry, PatchesMayHideEachFullCellOnceAndMasksTakeTheirShareOfThose) {
  for (const bool open : {false, true}) {
    Field field = window_of(noisy(FieldKind::o3), {FieldKind::o3, 3, 90, 70, open}, 0, 0);
    for (int c = 0; c < 3; ++c) field.at(c, 40, 40) = 0;
    const Samples stored = masked_samples(workers, field.lattice, GetParam(), field.values);
    const Samples drawn = engine->download(
        engine->draw({.stored = engine->upload(stored), .hidden_share = 0.25F}, 1));
    EXPECT_EQ(stored.count(), 6);
    double candidates = 0;
    double hidden = 0;
    for (std::size_t i = 0; i < stored.values.size(); ++i) {
      const bool is_gain = i / stored.shape.sites() % 4 == 3;
      const bool is_hidden = is_gain && stored.values[i] > 0 && drawn.values[i] == 0;
      ASSERT_EQ(drawn.values[i], !is_gain    ? stored.values[i]
                                 : is_hidden ? 0
                                             : 1 / std::sqrt(0.75F));
      candidates += is_gain ? stored.values[i] : 0;
      hidden += is_hidden ? 1 : 0;
    }
    EXPECT_EQ(candidates, 90 * 70 - 1);
    EXPECT_NEAR(hidden / candidates, 0.25, 0.02);
  }
}

INSTANTIATE_TEST_SUITE_P(Denoiser, EachSymmetry,
                         testing::Values(Symmetry::own_frame, Symmetry::invariant));

// A vector's parts along the axes.
Values in_frame(const Values& axes, const std::vector<double>& vector) {
  Values parts;
  for (auto axis = axes.begin(); axis != axes.end(); axis += std::ssize(vector)) {
    parts.push_back(
        static_cast<float>(std::inner_product(vector.begin(), vector.end(), axis, 0.0)));
  }
  return parts;
}

TEST(Denoiser, AFramesAxesAreOrthonormalEvenForAFieldWithNoMean) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  for (const int channels : {2, 3, 4, 9, 256}) {
    for (const double size : {0, 1}) {
      std::vector<double> sum(channels);
      for (double& part : sum) part = size * normal(random);
      const Values axes = frame_axes(sum, sum);
      for (int k = 0; k < channels; ++k) {
        const auto axis = axes.begin() + std::int64_t{k} * channels;
        Values unit(channels);
        unit[k] = 1;
        ASSERT_TRUE(near(in_frame(axes, {axis, axis + channels}), unit)) << channels << " " << size;
      }
    }
  }
}

TEST(Denoiser, FramesKeepTheOrderAndSignsThatStoredModelsExpect) {
  EXPECT_TRUE(near(frame_axes(std::vector{3.0, 4.0}, {}), {0.6, 0.8, -0.8, 0.6}));
  EXPECT_TRUE(near(frame_axes(std::vector{2.0, 0.0, 0.0}, std::vector{5.0, 3.0, 0.0}),
                   {0, 1, 0, 0, 0, 1, 1, 0, 0}));
  // The mean becomes diagonal, from its largest eigenvalue down, and the skew's first column
  // positive.
  const std::vector<double> sum{-2, 0, 0, 0, 1, 0, 0, 2 * std::sqrt(2.0), 1};
  const std::vector<double> skew{0.3, -0.7, 0.2, 0.9, -0.1, 0.4, -0.5, 0.8, -0.2};
  const Values axes = frame_axes(sum, skew);
  const Values mean = in_frame(axes, sum);
  EXPECT_TRUE(near(mean, {3, 0, 0, 0, -1, 0, 0, 0, -2}));
  const Values turned = in_frame(axes, skew);
  EXPECT_GT(turned[1], 0);
  EXPECT_GT(turned[2], 0);
  EXPECT_TRUE(near({turned[3], turned[6]}, {0, 0}));
}

TEST(Denoiser, AFieldThatTheOwnFrameGetsWrongFallsBackOnTheInvariantNetwork) {
  const auto engine = make_cpu_engine({});
  const Recipe crystal{.kind = FieldKind::o3, .dense = true, .count = 1, .noise = 0.1F};
  const auto charge_under = [&](bool has_both) {
    const auto network = [](Symmetry symmetry) {
      const Plan plan = denoiser_plan(symmetry, {4, 32, 32}, 4);
      // With no weights, the own frame gives the background everywhere.
      return TrainedNetwork{plan, symmetry == Symmetry::own_frame
                                      ? Values(plan.parameter_count())
                                      : first_denoiser_weights(plan, 0)};
    };
    Model model{network(Symmetry::own_frame)};
    if (has_both) model.other = network(Symmetry::invariant);
    Values field = engine->download(engine->draw({.recipe = crystal}, 0)).values;
    const Denoiser denoiser(*engine, cpu_workers(1), model);
    return std::lround(denoiser.smooth(crystal.lattice(), 1, field).back());
  };
  ASSERT_NE(crystal.charge(0), 0);
  EXPECT_EQ(charge_under(false), 0);
  EXPECT_EQ(charge_under(true), crystal.charge(0));
}

TEST(Denoiser, ARingWithAHalfTurnInOneStepIsTrustedOnlyIfItIsCutThere) {
  const auto engine = make_cpu_engine({});
  const Plan plan = denoiser_plan(Symmetry::invariant, {3, 1, 40}, 4);
  const Denoiser denoiser(*engine, cpu_workers(1), {{plan, first_denoiser_weights(plan, 0)}});
  for (const bool open : {false, true}) {
    Field ring{{FieldKind::ring, 2, 1, 40, open}, Values(80)};
    std::fill_n(ring.values.begin(), 40, 1.0F);
    turn(ring, 0, 1, 0, 0.5F / 39);
    const Verdict verdict = denoiser.read(ring.lattice, ring.values).at(0).verdict;
    EXPECT_GT(verdict.largest_step, 0);
    EXPECT_EQ(verdict.doubt == Doubt::none, open) << verdict.largest_step;
  }
}

TEST(Denoiser, ErasingATrustedChargeLeavesNoConfidence) {
  const auto engine = make_cpu_engine({});
  const Recipe clean{.kind = FieldKind::o3, .count = 8, .noise = 0};
  const Plan plan = denoiser_plan(Symmetry::own_frame, {4, 32, 32}, 4);
  const Denoiser eraser(*engine, cpu_workers(1), {{plan, Values(plan.parameter_count())}});
  Values fields = engine->download(engine->draw({.recipe = clean}, 0)).values;
  int number = 0;
  const std::vector<Verdict> given = verdicts_of(cpu_workers(1), clean.lattice(), fields);
  for (const DenoisedCharge& charge : eraser.read(clean.lattice(), fields)) {
    const bool was_uniform = given[number++].largest_step < 0.01;
    EXPECT_EQ(charge.verdict.doubt, was_uniform ? Doubt::none : Doubt::erased_texture);
    EXPECT_EQ(charge.confidence, was_uniform ? 1 : 0);
  }
}

// Along z, with skyrmions of radius 1.5 in the first `count` squares of 8×8 sites.
Field tiny_skyrmions(const Lattice& lattice, int count, float noise) {
  Field field{lattice, Values(lattice.size())};
  std::mt19937 random(count);
  std::normal_distribution<float> normal(0, noise);
  for (int y = 0; y < lattice.height; ++y) {
    for (int x = 0; x < lattice.width; ++x) {
      const float dx = static_cast<float>(x % 8) - 3.2F;
      const float dy = static_cast<float>(y % 8) - 4.3F;
      const float r = std::hypot(dx, dy);
      const bool is_inside = r < 1.5 && y / 8 * (lattice.width / 8) + x / 8 < count;
      const Phasor polar = phasor_of(is_inside ? 0.5F - r / 3 : 0);
      int channel = 0;
      for (const float part : {polar.im * dx / r, polar.im * dy / r, polar.re}) {
        field.at(channel++, y, x) = part + normal(random);
      }
    }
  }
  normalize_fields(cpu_workers(1), lattice, field.values);
  return field;
}

// By a model that gives the background everywhere.
DenoisedCharge erased(Field field) {
  const auto engine = make_cpu_engine({});
  const Plan plan = denoiser_plan(Symmetry::own_frame, {4, 32, 32}, 4);
  const Denoiser eraser(*engine, cpu_workers(1), {{plan, Values(plan.parameter_count())}});
  return eraser.read(field.lattice, field.values).at(0);
}

TEST(Denoiser, ATinySkyrmionErasedFromANoisyFieldIsDoubtedWhereItWas) {
  for (const bool open : {false, true}) {
    for (const float noise : {0.05F, 0.15F, 0.25F}) {
      const Field field = tiny_skyrmions({FieldKind::o3, 3, 24, 40, open}, 1, noise);
      const auto [verdict, confidence] = erased(field);
      EXPECT_EQ(verdict.doubt, Doubt::erased_texture);
      EXPECT_NEAR(verdict.site, 3.2, 1);
      EXPECT_NEAR(verdict.row, 4.3, 1);
      EXPECT_EQ(confidence, 0);
    }
  }
}

TEST(Denoiser, ASkyrmionThatOnlyMovedIsNoErasureEvenAcrossTheEdge) {
  const Lattice lattice{FieldKind::o3, 3, 40, 48};
  const auto density = [&](const Field& field) {
    Values values(lattice.sites());
    verdicts_of(cpu_workers(1), lattice, field.values, values);
    return values;
  };
  const auto erases = [&](const Field& from, const Field& to) {
    return find_erasures(*cpu_workers(1).make(1), {lattice, 1},
                         {from.values.data(), density(from).data()},
                         {to.values.data(), density(to).data()})
               .at(0)
               .site >= 0;
  };
  const Field one = tiny_skyrmions(lattice, 1, 0.01F);
  EXPECT_FALSE(erases(one, window_of(one, lattice, 3, 3)));
  EXPECT_TRUE(erases(one, tiny_skyrmions(lattice, 0, 0.01F)));
  EXPECT_TRUE(erases(tiny_skyrmions(lattice, 2, 0.01F), window_of(one, lattice, 0, 44)));
}

TEST(Denoiser, ManyErasedSkyrmionsDoNotPassForNoise) {
  EXPECT_EQ(erased(tiny_skyrmions({FieldKind::o3, 3, 32, 32}, 16, 0.1F)).verdict.doubt,
            Doubt::erased_texture);
}

TEST(Denoiser, RemovingNoiseAloneLeavesFullConfidenceAtAnySizeAndBesideEmptyCells) {
  for (const int side : {32, 256}) {
    for (const float noise : {0.05F, 0.3F, 0.7F}) {
      Field field = tiny_skyrmions({FieldKind::o3, 3, side, side, true}, 0, noise);
      EXPECT_EQ(erased(field).confidence, 1) << side << " " << noise;
      for (int i = 0; i < 3 * side; ++i) std::fill_n(&field.values[i * side], side * 5 / 8, 0.0F);
      EXPECT_EQ(erased(field).confidence, 1) << side << " " << noise;
    }
  }
}

TEST(Denoiser, OnlyADenseLatticeHasNoDominantDirection) {
  const auto engine = make_cpu_engine({});
  for (const FieldKind kind : {FieldKind::o3, FieldKind::cpn}) {
    for (const bool dense : {false, true}) {
      Recipe recipe{.kind = kind, .side = 32, .count = 8, .noise = 0.3F};
      recipe.dense = dense;
      const Samples fields = engine->download(engine->draw({.recipe = recipe}, 0));
      EXPECT_EQ(has_dominant_direction(cpu_workers(1), recipe.lattice(), fields.values), !dense);
    }
  }
}

TEST(Denoiser, APlanRefusesNeighbourSumsThatNoEngineCouldTrain) {
  const auto refused = [](const std::string& words, const std::function<void(Plan&)>& build) {
    Plan plan{.input = {3, 8, 8}};
    return refuses<InputError>(words, [&] { build(plan); });
  };
  EXPECT_TRUE(refused("odd size", [](Plan& plan) { plan.blur({2, 3}); }));
  EXPECT_TRUE(refused("must come before", [](Plan& plan) { plan.convolution("a", 3, {}).hide(); }));
  EXPECT_TRUE(refused("one weight for each", [](Plan& plan) { plan.mix(); }));
}

}  // namespace
}  // namespace winding::test
