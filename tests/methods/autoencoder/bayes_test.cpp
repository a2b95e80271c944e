// The Bayes classifier, against a sum over every pattern and boundary in double precision.
#include "host/methods/autoencoder/bayes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "host/engines/registry.hpp"
#include "host/methods/scoring/controls.hpp"

namespace winding::test {
namespace {

// Equation 5, integrated over ξ by the midpoint rule.
std::map<int, double> boundary_chances(int sites, int segments, int m) {
  constexpr int kPoints = 20'000;
  if (m == segments) return {{sites - 1, 1}};
  std::map<int, double> chances;
  for (int k = 0; k < kPoints; ++k) {
    const double xi = 2 * (k + 0.5) / kPoints - 1;
    chances[static_cast<int>(std::lround((sites - 1.0) / segments * (m + 0.4 * xi)))] +=
        1.0 / kPoints;
  }
  return chances;
}

// Shares no code with the classifier, and keeps no partial sums.
class BruteForce {
 public:
  explicit BruteForce(const RingRecipe& recipe) : recipe_(recipe) {
    for (int segments = 1; segments <= recipe.max_segments; ++segments) {
      for (int m = 1; m <= segments; ++m) {
        ends_[{segments, m}] = boundary_chances(recipe.sites, segments, m);
      }
    }
  }

  std::vector<double> posterior(const float* ring) {
    ring_ = ring;
    joint_.assign(2 * recipe_.max_segments + 1, 0);
    joint_[recipe_.max_segments] = likelihood(0, recipe_.sites - 1, 0);
    for (int segments = 1; segments <= recipe_.max_segments; ++segments) walk(segments, 1, 0, 0, 1);
    const double total = std::accumulate(joint_.begin(), joint_.end(), 0.0);
    for (double& chance : joint_) chance /= total;
    return joint_;
  }

 private:
  [[nodiscard]] double likelihood(int begin, int end, int sign) const {
    double product = 1;
    for (int i = begin; i < end; ++i) {
      const double miss = std::atan2(ring_[recipe_.sites + i], ring_[i]) / (2 * kPi) -
                          sign * static_cast<double>(i - begin) / (end - begin);
      double density = 0;
      for (int k = -4; k <= 4; ++k)
        density += std::exp(-std::pow((miss + k) / recipe_.noise, 2) / 2);
      product *= density;
    }
    return product;
  }

  void walk(int segments, int m, int begin, int charge, double weight) {
    if (m > segments) {
      joint_[charge + recipe_.max_segments] += weight;
      return;
    }
    for (const auto& [end, chance] : ends_.at({segments, m})) {
      for (const int sign : {1, -1}) {
        walk(segments, m + 1, end, charge + sign, weight * chance * likelihood(begin, end, sign));
      }
    }
  }

  RingRecipe recipe_;
  std::map<std::pair<int, int>, std::map<int, double>> ends_;
  const float* ring_ = nullptr;
  std::vector<double> joint_;
};

Samples rings_of(const RingRecipe& recipe) {
  const auto engine = make_cpu_engine({});
  return engine->download(engine->draw({.recipe = recipe}, 0));
}

std::vector<double> softmax(const float* scores, int classes) {
  std::vector<double> chances(scores, scores + classes);
  const double top = *std::max_element(chances.begin(), chances.end());
  double total = 0;
  for (double& chance : chances) total += chance = std::exp(chance - top);
  for (double& chance : chances) chance /= total;
  return chances;
}

TEST(Bayes, ThePosteriorIsThatOfBruteForceOnShortRings) {
  for (const RingRecipe recipe : {RingRecipe{11, 2, 5, 0.1F, 1}, RingRecipe{16, 3, 2, 0.15F, 2},
                                  RingRecipe{19, 3, 2, 0.25F, 3}, RingRecipe{21, 4, 1, 0.2F, 4},
                                  RingRecipe{6, 1, 7, 0.4F, 5}, RingRecipe{4, 0, 2, 0.1F, 6}}) {
    const Samples rings = rings_of(recipe);
    const RingLaw law(recipe);
    const std::vector<float> scores = bayes_scores(law, rings, 1);
    BruteForce brute_force(recipe);
    for (std::int64_t n = 0; n < rings.count(); ++n) {
      const std::vector<double> wanted = brute_force.posterior(&rings.values[n * 2 * recipe.sites]);
      const std::vector<double> found = softmax(&scores[n * law.classes()], law.classes());
      for (int c = 0; c < law.classes(); ++c) {
        ASSERT_NEAR(std::log(found[c] + 1e-15), std::log(wanted[c] + 1e-15), 5e-3)
            << recipe.sites << " sites, ring " << n << ", class " << c;
      }
    }
  }
}

TEST(Bayes, ThePriorIsThatOfTheGeneratorsBoundaries) {
  constexpr int kRings = 20'000;
  const RingRecipe recipe;
  const RingLaw::Boundary law = RingLaw(recipe).boundaries[4][2];
  std::vector<int> counts(law.log_chances.size());
  for (int ring = 0; ring < kRings; ++ring) ++counts.at(recipe.boundary(ring, 5, 2) - law.first);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double expected = kRings * std::exp(law.log_chances[i]);
    EXPECT_NEAR(counts[i], expected, 4 * std::sqrt(expected));
  }
}

// The true posterior is right as often as it says it is.
TEST(Bayes, ItsConfidenceIsItsAccuracy) {
  const RingRecipe recipe{32, 3, 300, 0.22F, 7};
  const Samples rings = rings_of(recipe);
  const RingLaw law(recipe);
  const std::vector<float> scores = bayes_scores(law, rings, 2);
  double confidence = 0;
  for (std::int64_t n = 0; n < rings.count(); ++n) {
    const std::vector<double> chances = softmax(&scores[n * law.classes()], law.classes());
    confidence += *std::max_element(chances.begin(), chances.end()) / recipe.count();
  }
  const auto engine = make_cpu_engine({});
  const double accuracy = bayes_ceiling(*engine, recipe, engine->upload(rings), 1).value().value();
  EXPECT_NEAR(accuracy, confidence, 0.025);
  EXPECT_LT(accuracy, 0.9);
}

TEST(Bayes, ReadsEveryNoiselessRing) {
  const RingRecipe recipe{.per_pattern = 1, .noise = 0};
  const auto engine = make_cpu_engine({});
  EXPECT_EQ(bayes_ceiling(*engine, recipe, engine->upload(rings_of(recipe)), 1).value().right, 63);
}

TEST(Bayes, DependsOnNeitherTheLabelsNorTheThreads) {
  const RingRecipe recipe{24, 2, 9, 0.2F};
  Samples rings = rings_of(recipe);
  const std::vector<float> scores = bayes_scores(RingLaw(recipe), rings, 1);
  rings.charges.clear();
  EXPECT_EQ(bayes_scores(RingLaw(recipe), rings, 3), scores);
}

TEST(Bayes, IsLeftOutForRingsTooLongToScore) {
  const RingRecipe recipe{.sites = 8192, .per_pattern = 1};
  const auto engine = make_cpu_engine({});
  EXPECT_FALSE(bayes_ceiling(*engine, recipe, engine->draw({.recipe = recipe}, 0), 1));
}

}  // namespace
}  // namespace winding::test
