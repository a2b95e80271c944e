// When the fused engine is chosen, and how few launches it makes.
#include <array>

#include "host/core/models.hpp"
#include "host/engines/registry.hpp"
#include "tests/emulation/machine.hpp"
#include "tests/gpu/device_suite.hpp"

namespace winding::test {
namespace {

using emulation::ledger;

EngineChoice auto_choice(const Plan& plan) {
  return choose_engine("auto", {}, std::array{Need{plan, 2}});
}

void expect_cudnn_because(const std::string& words, const EngineChoice& choice) {
  EXPECT_EQ(choice.engine->name(), "cudnn");
  ASSERT_EQ(choice.passed_over.size(), 1U);
  EXPECT_NE(choice.passed_over[0].find(words), std::string::npos) << choice.passed_over[0];
}

TEST(FusedChoice, AutoTakesItForThePapersModel) {
  const EngineChoice choice = auto_choice(autoencoder_plan({}));
  EXPECT_EQ(choice.engine->name(), "fused");
  EXPECT_TRUE(choice.passed_over.empty());
}

TEST(FusedChoice, AutoSaysWhyItTakesCudnnInstead) {
  expect_cudnn_because("layers", auto_choice(case_named("summed_charge").plan));
  expect_cudnn_because("shared memory", auto_choice(autoencoder_plan({.sites = 1280})));
  const emulation::ScopedMachine scope;
  emulation::machine().major = 8;
  expect_cudnn_because("compute capability 9.0", auto_choice(autoencoder_plan({})));
}

TEST(FusedChoice, ItTakesEverySizeThatTheDocsPromise) {
  const auto engine = make_engine("fused", {});
  for (const AutoencoderSpec& spec : {AutoencoderSpec{.sites = 384},
                                      {.decoder_width = 256},
                                      {.conv1_filters = 16, .filters = 8}}) {
    EXPECT_EQ(engine->refusal(autoencoder_plan(spec)), std::nullopt);
  }
  EXPECT_NE(engine->refusal(autoencoder_plan({.sites = 1'000'000})), std::nullopt);
}

// The launches that it takes `models` trainers to go `steps` steps together.
std::int64_t launches(int models, std::int64_t steps) {
  const auto engine = make_engine("fused", {});
  const Case setup = case_named("tiny_batch1_sgd");
  std::vector<std::unique_ptr<Trainer>> trainers;
  std::vector<Leg> legs;
  for (int seed = 0; seed < models; ++seed) {
    trainers.push_back(engine->open(setup.job_on(*engine, seed), setup.start()));
    legs.push_back({trainers.back().get(), steps});
  }
  const std::int64_t before = ledger().launches;
  engine->run_together(legs);
  return ledger().launches - before;
}

TEST(FusedLaunches, MoreStepsTakeNoMoreLaunches) { EXPECT_EQ(launches(1, 3), launches(1, 1)); }

TEST(FusedLaunches, TwoModelsShareTheirTrainingLaunch) {
  EXPECT_EQ(launches(2, 1), 2 * launches(1, 1) - 1);
}

}  // namespace
}  // namespace winding::test
