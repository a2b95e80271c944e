// Holds each engine's trainers to their contract: long and late runs, ensembles and divergence.
#include <cmath>
#include <limits>

#include "host/engines/registry.hpp"
#include "host/nn/models.hpp"
#include "tests/engines/cases.hpp"
#include "tests/engines/fixture.hpp"

namespace winding::test {

INSTANTIATE_TEST_SUITE_P(Suite, EveryEngine, testing::ValuesIn(engines_under_test()),
                         testing::PrintToStringParamName());

namespace {

// An autoencoder and a probe that every engine supports, at batch 2.
std::vector<Case> both_models() {
  std::vector<Case> cases{case_named("paper_batch10"), case_named("probe_filters4")};
  for (Case& setup : cases) setup.batch = 2;
  return cases;
}

// A job whose epoch has `steps` steps.
Job long_job(Engine& engine, const Case& setup, int steps) {
  Job job = setup.job_on(engine);
  job.source.stored =
      engine.upload(reference::trial_samples(setup.plan, std::int64_t{steps} * setup.batch, 5));
  job.optimizer.total_steps = steps;
  return job;
}

TEST_P(EveryEngine, PassesTheStartUpCheck) {
  const int batch = GetParam().slow ? 2 : 1050;
  for (const Case& setup : both_models()) {
    EXPECT_TRUE(agrees(startup_fault(*engine, {setup.plan, batch}))) << setup.name;
  }
}

TEST_P(EveryEngine, OpeningAndReadingATrainerKeepsItsState) {
  const Case setup = case_named("paper_batch10");
  TrainerState state = setup.start();
  state.step = 12345;
  state.mean = setup.start(1).weights;
  state.square = setup.start(2).weights;
  for (float& square : state.square) square *= square;
  EXPECT_TRUE(same_bits(engine->open(setup.job_on(*engine), state)->state(), state));
}

TEST_P(EveryEngine, SeveralStepsInOneCallEndWhereTheReferenceDoes) {
  constexpr int kSteps = 6;
  Case setup = case_named("probe_filters1");
  setup.batch = 4;
  const TrainerState start = setup.start();
  for (const Method method : {Method::adam, Method::sgd}) {
    for (const Schedule schedule : {Schedule::constant, Schedule::one_cycle}) {
      setup.optimizer = {method, schedule, method == Method::adam ? 0.01 : 0.5};
      const auto change_on = [&](Engine& owner) {
        const auto trainer = owner.open(long_job(owner, setup, 2 * kSteps), start);
        trainer->run(kSteps);
        const std::vector<float> weights = trainer->state().weights;
        reference::Vector change(weights.begin(), weights.end());
        for (std::size_t i = 0; i < change.size(); ++i) change[i] -= start.weights[i];
        return change;
      };
      EXPECT_TRUE(agrees(reference::compare("the change", setup.plan, change_on(*engine),
                                            change_on(*reference_engine), {})));
    }
  }
}

TEST_P(EveryEngine, ALongCallHasTheBitsOfUnevenShortOnes) {
  const int steps = GetParam().slow ? 9 : 300;
  for (const Case& setup : both_models()) {
    const Job job = long_job(*engine, setup, steps);
    const auto whole = engine->open(job, setup.start());
    const double loss_sum = whole->run(steps);
    const auto pieces = engine->open(job, setup.start());
    double pieces_sum = 0;
    for (int done = 0, size = 1; done < steps; done += size, size += 2) {
      pieces_sum += pieces->run(std::min(size, steps - done));
    }
    EXPECT_TRUE(same_bits(pieces->state(), whole->state())) << setup.name;
    EXPECT_TRUE(agrees(reference::compare("the loss", pieces_sum, loss_sum))) << setup.name;
  }
}

TEST_P(EveryEngine, StepsBeyondTwoToThe32MatchTheReference) {
  Case setup = case_named("paper_generated_deformed");
  setup.batch = 2;
  TrainerState before = setup.start();
  before.step = (std::int64_t{1} << 32) + 6;
  setup.optimizer = {Method::adam, Schedule::one_cycle, 1e-3, 2 * before.step};
  const auto trainer = engine->open(setup.job_on(*engine), before);
  const double loss_sum = trainer->run(1);
  EXPECT_TRUE(agrees(reference::compare_step(setup.job_on(*reference_engine), before,
                                             trainer->state(), loss_sum)));
}

TEST_P(EveryEngine, ABatchLargerThanTheDataTakesAllOfIt) {
  const Case setup = both_models().back();
  const auto job_on = [&](Engine& owner) {
    Job job = setup.job_on(owner);
    job.batch = 1'000'000'000;
    return job;
  };
  const auto trainer = engine->open(job_on(*engine), setup.start());
  const double loss_sum = trainer->run(1);
  EXPECT_TRUE(agrees(reference::compare_step(job_on(*reference_engine), setup.start(),
                                             trainer->state(), loss_sum)));
}

TEST_P(EveryEngine, ManySamplesAreAppliedAndEvaluatedLikeTheReference) {
  const Case setup = case_named("probe_filters1");
  const Samples samples = reference::trial_samples(setup.plan, GetParam().slow ? 150 : 20011, 2);
  const auto results_on = [&](Engine& owner) {
    const Dataset data = owner.upload(samples);
    return std::pair(owner.download(owner.apply(setup.plan, setup.start().weights, data)),
                     owner.open(setup.job_on(owner), setup.start())->evaluate(data));
  };
  const auto [outputs, loss] = results_on(*engine);
  const auto [expected_outputs, expected_loss] = results_on(*reference_engine);
  EXPECT_TRUE(agrees(reference::compare("the output", outputs, expected_outputs)));
  EXPECT_TRUE(agrees(reference::compare("the loss", loss, expected_loss)));
}

// The members differ in model, batch, seed, rate and steps, and one comes from a second engine.
TEST_P(EveryEngine, ModelsRunTogetherHaveTheBitsOfSingleRuns) {
  std::vector<Case> members = both_models();
  members.insert(members.end(), GetParam().slow ? 1 : 20, members.front());
  members.back().batch = 3;
  if (!GetParam().slow) members.push_back(case_named("paper_batch300"));
  const auto other = GetParam().make({});

  std::vector<std::unique_ptr<Trainer>> together;
  std::vector<std::unique_ptr<Trainer>> single;
  std::vector<StepRequest> requests;
  for (std::size_t m = 0; m < members.size(); ++m) {
    Case& setup = members[m];
    setup.optimizer.rate /= static_cast<double>(m + 1);
    Engine& owner = m == 2 ? *other : *engine;
    together.push_back(owner.open(setup.job_on(owner, m), setup.start(m)));
    single.push_back(engine->open(setup.job_on(*engine, m), setup.start(m)));
    requests.push_back({together.back().get(), 3 - static_cast<std::int64_t>(m % 3)});
  }
  engine->run_together(requests);
  for (std::size_t m = 0; m < members.size(); ++m) {
    EXPECT_EQ(requests[m].loss_sum, single[m]->run(requests[m].steps)) << "member " << m;
    EXPECT_TRUE(same_bits(together[m]->state(), single[m]->state())) << "member " << m;
  }
}

TEST_P(EveryEngine, DivergenceShowsInTheLoss) {
  constexpr int kSteps = 5;
  for (Case setup : both_models()) {
    setup.optimizer = {Method::sgd, Schedule::constant, 1e30};
    const auto trainer = engine->open(long_job(*engine, setup, kSteps), setup.start());
    EXPECT_FALSE(std::isfinite(trainer->run(kSteps))) << setup.name;
  }
}

TEST_P(EveryEngine, ANanInTheFirstLayerShowsInTheLoss) {
  for (const Case& setup : both_models()) {
    TrainerState state = setup.start();
    state.weights[0] = std::numeric_limits<float>::quiet_NaN();
    EXPECT_FALSE(std::isfinite(engine->open(setup.job_on(*engine), state)->run(3))) << setup.name;
  }
}

}  // namespace
}  // namespace winding::test
