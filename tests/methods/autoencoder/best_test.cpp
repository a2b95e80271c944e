// The `best` preset's networks, and a small run of them.
#include <algorithm>

#include "host/engines/registry.hpp"
#include "host/methods/autoencoder/probes.hpp"
#include "host/methods/autoencoder/settings.hpp"
#include "host/runs/runs.hpp"
#include "tests/support/support.hpp"

namespace winding::test {
namespace {

using Best = InScratchFolder;

Settings best(const std::string& toml = "") { return settings_of("run", "preset = 'best'", toml); }

TEST_F(Best, KeepsSixtyFourFeaturesAndItsProbeSeesNothingElse) {
  const Shape features = encoder_of(autoencoder_for(best())).output();
  EXPECT_EQ(features, (Shape{4, 1, 16}));
  EXPECT_EQ(probe_plan(best(), features).input, features);
  EXPECT_TRUE(
      refuses<InputError>("multiple of 8", [] { (void)autoencoder_for(best("sites = 100")); }));
}

TEST_F(Best, AShiftByEightSitesShiftsTheFeaturesByOneAndLeavesTheScores) {
  const auto engine = make_cpu_engine({});
  const Plan encoder = encoder_of(autoencoder_for(best()));
  const Plan probe = probe_plan(best(), encoder.output());
  const auto through = [&](const Plan& plan, const Samples& set) {
    return engine->download(engine->apply(plan, initial_weights(plan, 3), engine->upload(set)));
  };
  const auto shifted = [](Samples set, int sites) {
    for (auto row = set.values.begin(); row != set.values.end(); row += set.shape.width) {
      std::rotate(row, row + sites, row + set.shape.width);
    }
    return set;
  };
  const Samples rings = engine->download(engine->draw({.recipe = RingRecipe{.per_pattern = 1}}, 0));
  const Samples features = through(encoder, rings);
  ASSERT_EQ(through(encoder, shifted(rings, 8)).values, shifted(features, 1).values);
  const std::vector<float> scores = through(probe, features).values;
  const std::vector<float> moved = through(probe, shifted(features, 1)).values;
  for (std::size_t i = 0; i < scores.size(); ++i) ASSERT_NEAR(scores[i], moved[i], 1e-3);
}

TEST_F(Best, ReadsTurnedAndShiftedRingsAsWellAsPlainOnes) {
  const Json results =
      start_run({"a"},
                best("sites = 48\nmax-segments = 2\nper-pattern = 100\nnoise = 0.05\nbatch = 16\n"
                     "probe-width = 24\nprobe-batch = 32\nprobe-epochs = 5\nno-controls = "
                     "true\nengine = 'cpu'"),
                false)
          .results;
  EXPECT_GT(results.at("accuracy").at("4").number(), 0.95);
  EXPECT_GT(results.at("shortcuts").at("global_phase").number(), 0.95);
  EXPECT_GT(results.at("shortcuts").at("cyclic_shift").number(), 0.95);
  EXPECT_EQ(read_model("a").probes.size(), 4U);
}

}  // namespace
}  // namespace winding::test
