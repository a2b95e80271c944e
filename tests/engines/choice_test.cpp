// Plants faults in stand-in GPU engines, and checks what the start-up check and `auto` do.
#include <limits>

#include "host/engines/registry.hpp"
#include "host/nn/models.hpp"
#include "tests/engines/fixture.hpp"
#include "tests/engines/flawed_engine.hpp"
#include "winding/errors.hpp"

namespace winding::test {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

Need need_of(int batch) { return {autoencoder_plan({.sites = 32, .decoder_width = 16}), batch}; }

std::string fault_of(const Flaws& flaws, int batch = 10) {
  FlawedEngine engine("flawed", flaws);
  return startup_fault(engine, need_of(batch)).value_or("none");
}

testing::AssertionResult mentions(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.find(part) != std::string::npos) << "in: " << text;
}

TEST(StartUpCheck, PassesASoundEngine) { EXPECT_EQ(fault_of({}, 1050), "none"); }

TEST(StartUpCheck, NamesTheArrayWithAWrongGradient) {
  const auto skew = [](TrainerState& state) {
    for (int i = 0; i < 32; ++i) state.mean[i] *= 1.01F;
  };
  EXPECT_TRUE(mentions(fault_of({.in_state = skew}), "gradient of conv1.weight"));
}

TEST(StartUpCheck, CatchesAWrongRateAndAWrongSecondMoment) {
  EXPECT_TRUE(
      mentions(fault_of({.in_job = [](Job& job) { job.optimizer.rate *= 1.01; }}), "update"));
  EXPECT_TRUE(mentions(fault_of({.in_state = [](TrainerState& s) { s.square.back() *= 2; }}),
                       "square of dense2.bias"));
}

TEST(StartUpCheck, CatchesAFaultThatOnlyLargeBatchesHave) {
  const Flaws drops_rows{.in_job = [](Job& job) { job.batch = std::min(job.batch, 256); }};
  EXPECT_EQ(fault_of(drops_rows, 10), "none");
  EXPECT_TRUE(mentions(fault_of(drops_rows, 10500), "at batch 640"));
}

TEST(StartUpCheck, FailsOnNanAnywhere) {
  EXPECT_TRUE(mentions(fault_of({.output_error = kNan}, 0), "output"));
  for (const auto array : {&TrainerState::weights, &TrainerState::mean, &TrainerState::square}) {
    EXPECT_NE(fault_of({.in_state = [=](TrainerState& s) { (s.*array)[40] = kNan; }}), "none");
  }
}

Candidate stand_in(const std::string& name, bool on_gpu, const Flaws& flaws = {}) {
  return {name, on_gpu, [=](const EngineOptions&) -> std::unique_ptr<Engine> {
            return std::make_unique<FlawedEngine>(name, flaws);
          }};
}

class Choice : public testing::Test {
 protected:
  EngineChoice choose(const std::string& name) {
    const std::vector<Need> needs{need_of(10)};
    return choose_among(engines, name, {}, needs);
  }

  template <class Error>
  std::string error_of(const std::string& name) {
    try {
      return "chose " + choose(name).engine->name();
    } catch (const Error& error) {
      return error.what();
    }
  }

  std::vector<Candidate> engines{stand_in("fused", true), stand_in("cudnn", true),
                                 stand_in("cpu", false)};
};

TEST_F(Choice, AutoTakesTheFastestAndANameIsObeyed) {
  EXPECT_EQ(choose("auto").engine->name(), "fused");
  EXPECT_TRUE(choose("auto").passed_over.empty());
  EXPECT_EQ(choose("cpu").engine->name(), "cpu");
}

TEST_F(Choice, WithNoGpuAutoSaysSoAndANamedGpuEngineFails) {
  engines[0].absence = engines[1].absence = "no GPU";
  EXPECT_EQ(choose("auto").engine->name(), "cpu");
  EXPECT_EQ(choose("auto").passed_over,
            (std::vector<std::string>{"fused: no GPU", "cudnn: no GPU"}));
  EXPECT_TRUE(mentions(error_of<RunError>("cudnn"), "no GPU"));
}

TEST_F(Choice, ARefusedPlanGoesToTheNextEngineUnlessItWasNamed) {
  engines[0] = stand_in("fused", true, {.refusal = "too wide"});
  EXPECT_EQ(choose("auto").passed_over, std::vector<std::string>{"fused: too wide"});
  EXPECT_TRUE(mentions(error_of<InputError>("fused"), "too wide"));
}

TEST_F(Choice, AFailingFusedEngineGivesWayToCudnn) {
  engines[0] = stand_in("fused", true, {.output_error = 1});
  const EngineChoice choice = choose("auto");
  EXPECT_EQ(choice.engine->name(), "cudnn");
  EXPECT_TRUE(mentions(choice.passed_over.at(0), "start-up check"));
  EXPECT_TRUE(mentions(error_of<RunError>("fused"), "start-up check"));
}

TEST_F(Choice, AFailingCudnnEngineStopsTheRun) {
  engines[0] = stand_in("fused", true, {.refusal = "too wide"});
  engines[1] = stand_in("cudnn", true, {.output_error = 1});
  EXPECT_TRUE(mentions(error_of<RunError>("auto"), "the cudnn engine failed its start-up check"));
}

TEST_F(Choice, AnUnknownNameIsAnsweredWithTheKnownOnes) {
  EXPECT_TRUE(mentions(error_of<InputError>("cuda"), "auto, fused, cudnn, cpu"));
}

TEST(Registry, AGpuEngineThatCannotRunSaysThatItNeedsAGpu) {
  try {
    make_engine("cudnn", {.device = static_cast<int>(list_gpus().size())});
    FAIL() << "it started on a GPU that does not exist";
  } catch (const RunError& error) {
    EXPECT_TRUE(mentions(error.what(), "GPU"));
  }
}

}  // namespace
}  // namespace winding::test
