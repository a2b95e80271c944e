// Holds the cpu engine to the reference on random plans, and where it cuts work into pieces.
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <thread>

#include "host/engines/registry.hpp"
#include "host/nn/models.hpp"
#include "tests/engines/fixture.hpp"

namespace winding::test {
namespace {

class Dice {
 public:
  explicit Dice(int seed) : seed_(seed) {}
  int between(int lowest, int highest) {
    const std::uint32_t bits = random_bits(seed_, Purpose::weights, throws_++, 0).x;
    return lowest + static_cast<int>(uniform_below(bits, highest - lowest + 1));
  }
  bool one_in(int count) { return between(1, count) == 1; }

 private:
  int seed_;
  int throws_ = 0;
};

void add_random_layer(Plan& plan, Dice& dice) {
  const Shape in = plan.output();
  const std::string name = "layer" + std::to_string(plan.layers.size());
  const auto extent = [&](int tallest, int widest) {
    return Extent{in.height > 1 ? dice.between(1, tallest) : 1, dice.between(1, widest),
                  in.depth > 1 ? dice.between(1, tallest) : 1};
  };
  const int kind = dice.between(0, 11);
  if (kind < 5) {
    const Window window{extent(3, 9), dice.one_in(2) ? extent(3, 8) : Extent{}, extent(2, 3),
                        dice.one_in(2) ? Padding::circular : Padding::zero};
    plan.convolution(name, dice.between(1, 13), window);
  } else if (kind < 7) {
    plan.dense(name, {dice.between(1, 2), 1, dice.between(1, 150)});
  } else if (kind < 9) {
    plan.max_pool(extent(2, std::min(in.width, 4)));
  } else if (kind == 9) {
    plan.spread(in.channels % 3 == 0 ? 3 : 2 - in.channels % 2);
  } else if (kind == 10) {
    plan.dropout(0.25F);
  } else {
    plan.sum_sites();
  }
  if (dice.one_in(3)) plan.dropout(0.5F);
  if (dice.one_in(2)) plan.relu();
}

Plan random_plan(Dice& dice, bool is_volume) {
  Plan plan;
  if (is_volume) plan.input.depth = dice.between(2, 7);
  plan.input.channels = dice.between(1, 3);
  plan.input.height = dice.one_in(is_volume ? 1 : 3) ? dice.between(2, 7) : 1;
  plan.input.width = dice.one_in(3) ? 16 * dice.between(1, 4) : dice.between(1, 50);
  for (int count = dice.between(1, 4); count > 0; --count) add_random_layer(plan, dice);
  if (dice.one_in(2)) {
    plan.loss = Loss::cross_entropy;
    return plan.dense("last", {dice.between(2, 40)});
  }
  plan.dense("last", plan.input);
  return dice.one_in(4) ? plan.relu() : plan;
}

Job job_of(Engine& engine, const Plan& plan, int batch, int count) {
  return {
      plan, {engine.upload(reference::trial_samples(plan, count, 3))}, batch, {.rate = 3e-3}, 5};
}

TrainerState start_of(const Plan& plan) {
  return TrainerState::starting_from(reference::trial_weights(plan, 4));
}

void expect_outputs_like_the_reference(const Plan& plan, int count) {
  const auto outputs = [&](const std::unique_ptr<Engine>& engine) {
    const Dataset data = engine->upload(reference::trial_samples(plan, count, 3));
    return engine->download(engine->apply(plan, start_of(plan).weights, data));
  };
  EXPECT_TRUE(agrees(reference::compare("the outputs", outputs(make_cpu_engine({.threads = 3})),
                                        outputs(make_reference_engine({})))));
}

TEST(CpuEngine, RandomPlansMatchTheReference) {
  for (int seed = 0; seed < 180; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const bool is_volume = seed >= 120;
    Plan plan = random_plan(dice, is_volume);
    // The reference is slow.
    while (plan.forward_flop() > 40'000) plan = random_plan(dice, is_volume);
    expect_outputs_like_the_reference(plan, 3);
    const auto engine = make_cpu_engine({.threads = 2});
    const int batch = dice.between(2, dice.one_in(10) ? 70 : 5);
    const Job job = job_of(*engine, plan, batch, batch + 1);
    const auto trainer = engine->open(job, start_of(plan));
    for (int step = 0; step < 2; ++step) {
      const TrainerState before = trainer->state();
      const double loss = trainer->run(1);
      ASSERT_TRUE(agrees(reference::compare_step(job, before, trainer->state(), loss)));
    }
  }
}

TEST(CpuEngine, LargeSamplesCutIntoPatchesMatchTheReference) {
  for (const Padding padding : {Padding::zero, Padding::circular}) {
    for (const Shape shape : {Shape{1, 135, 420}, Shape{1, 1, 40'001}, Shape{1, 1700, 20}}) {
      SCOPED_TRACE(std::to_string(shape.height) +
                   (padding == Padding::zero ? " zero" : " circular"));
      Plan plan{.input = shape};
      plan.convolution("a", 2, {.size = {2, 3}, .dilation = {3, 2}, .padding = padding}).relu();
      plan.convolution("b", 2, {}).convolution("c", 1, {.size = {3, 2}, .padding = padding});
      expect_outputs_like_the_reference(plan, shape.height == 1 ? 2 : 1);
    }
  }
}

TEST(CpuEngine, ANanSpoilsItsOwnSampleAlone) {
  const Plan plan = autoencoder_plan({.sites = 50, .decoder_width = 50});
  Samples samples = reference::trial_samples(plan, 70, 3);
  samples.values[7] = std::nanf("");
  const auto engine = make_cpu_engine({});
  const Samples out =
      engine->download(engine->apply(plan, start_of(plan).weights, engine->upload(samples)));
  for (int i = 0; i < 70 * 100; ++i) ASSERT_EQ(std::isnan(out.values[i]), i < 100) << i;
}

struct Outcome {
  TrainerState state;
  double loss;
  double test_loss;
};

// The last batch has fewer tiles than there may be threads.
Outcome trained_with(int threads, int batch) {
  const Plan plan = autoencoder_plan({.sites = 64, .decoder_width = 48});
  const auto engine = make_cpu_engine({.threads = threads});
  const Job job = job_of(*engine, plan, batch, batch + 70);
  const auto trainer = engine->open(job, start_of(plan));
  const double loss = trainer->run(2);
  return {trainer->state(), loss, trainer->evaluate(*job.source.stored)};
}

TEST(CpuEngine, EnginesAtOnceOnAnyThreadCountsGiveTheSameBits) {
  const std::vector<int> counts{2, 3, 5, 7, 16, 64};
  for (const int batch : {100, 430, 1050}) {
    const Outcome alone = trained_with(1, batch);
    std::vector<Outcome> outcomes(counts.size());
    std::vector<std::thread> users;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      users.emplace_back([&, i] { outcomes[i] = trained_with(counts[i], batch); });
    }
    for (std::thread& user : users) user.join();
    for (const Outcome& outcome : outcomes) {
      EXPECT_TRUE(same_bits(outcome.state, alone.state));
      EXPECT_EQ(outcome.loss, alone.loss);
      EXPECT_EQ(outcome.test_loss, alone.test_loss);
    }
  }
}

TEST(CpuEngine, ANanInASkippedUnitShowsInTheLoss) {
  const Plan plan = autoencoder_plan({});
  TrainerState state = start_of(plan);
  const Layer& hidden = plan.layers[encoder_of(plan).layers.size()];
  state.weights[hidden.bias_offset()] = -1e6F;  // the first unit is always dead
  state.weights[plan.layers.back().offset] = std::nanf("");
  const auto engine = make_cpu_engine({});
  EXPECT_FALSE(std::isfinite(engine->open(job_of(*engine, plan, 10, 10), state)->run(1)));
}

}  // namespace
}  // namespace winding::test
