// What the GPU engines promise beyond the engine suite: little traffic, threads, and clear limits.
#include "tests/gpu/device_suite.hpp"

#include <future>

#include "host/engines/gpu/gpu_engine.hpp"
#include "host/engines/registry.hpp"
#include "host/nn/models.hpp"
#include "host/system/profile_range.hpp"

namespace winding::test {
namespace {

std::vector<EngineUnderTest> gpu_engines() {
  std::vector<EngineUnderTest> engines = engines_under_test();
  std::erase_if(engines, [](const EngineUnderTest& one) { return !runs_on_gpu(one.name); });
  return engines;
}

TrainerState after_an_epoch(Engine& engine, const Case& setup) {
  const Job job = setup.job_on(engine);
  const auto trainer = engine.open(job, setup.start());
  trainer->run(job.batches().per_epoch());
  return trainer->state();
}

TEST_P(EveryGpuEngine, CountsTheBytesOfUploadsAndDownloads) {
  const Dataset data = engine->upload(reference::trial_samples({.input = {2, 1, 8}}, 10, 1));
  EXPECT_EQ(engine->traffic().to_device, 10 * (16 + 1) * 4);
  EXPECT_EQ(engine->traffic().to_host, 0);
  engine->download(data.slice(0, 3));
  EXPECT_EQ(engine->traffic().to_host, 3 * (16 + 1) * 4);
}

TEST_P(EveryGpuEngine, OnlyLossesCrossToTheHostWhileItTrains) {
  const Case setup = small_paper_case();
  Job job = setup.job_on(*engine);
  const Traffic at_start = engine->traffic();
  job.source.stored = engine->draw({.recipe = RingRecipe{.max_segments = 2, .per_pattern = 2}}, 0);
  EXPECT_EQ(engine->traffic().to_device, at_start.to_device);
  EXPECT_EQ(engine->traffic().to_host, 0);

  const auto trainer = engine->open(job, setup.start());
  const Traffic opened = engine->traffic();
  trainer->run(job.batches().per_epoch());
  trainer->evaluate(*job.source.stored);
  EXPECT_LT(engine->traffic().to_device - opened.to_device, 1024);  // less than a sample
  EXPECT_LT(engine->traffic().to_host - opened.to_host, 1024);
}

TEST_P(EveryGpuEngine, EnginesInSeveralThreadsGiveTheBitsOfOneAlone) {
  const Case setup = small_paper_case();
  const auto devices = static_cast<int>(list_gpus().size());
  std::vector<std::future<TrainerState>> results;
  for (int thread = 0; thread < (GetParam().slow ? 3 : 8); ++thread) {
    results.push_back(std::async(std::launch::async, [&, thread] {
      return after_an_epoch(*GetParam().make({.device = thread % devices}), setup);
    }));
  }
  const TrainerState alone = after_an_epoch(*engine, setup);
  for (auto& result : results) EXPECT_TRUE(same_bits(result.get(), alone));
}

TEST_P(EveryGpuEngine, ProfilingChangesNoBits) {
  const Case setup = small_paper_case();
  const TrainerState plain = after_an_epoch(*engine, setup);
  const ProfileCapture capture(*engine);
  EXPECT_TRUE(same_bits(after_an_epoch(*engine, setup), plain));
}

TEST_P(EveryGpuEngine, TheTableOfRatesMatchesTheHosts) {
  auto& gpu = dynamic_cast<GpuEngine&>(*engine);
  const Optimizer optimizer{Method::adam, Schedule::one_cycle, 0.01, 400};
  constexpr int kFirst = 15;
  constexpr int kCount = 300;
  const DeviceBuffer<StepScalars> table(gpu.stream(), kCount);
  const DeviceBuffer<std::int64_t> first(gpu.stream(), 1);
  const Feed feed =
      Source{.recipe = RingRecipe{.sites = 8, .max_segments = 0, .per_pattern = kCount}}.feed(0);
  const DeviceBuffer<float> rows(gpu.stream(), kCount * feed.sample_size);
  gather_rows(
      gpu.stream().get(), feed,
      {.rows = kCount, .timetable = {optimizer, kFirst, kCount, table.data(), first.data()}},
      rows.data(), nullptr);
  EXPECT_EQ(first.download().front(), kFirst);
  const auto scalars = table.download();
  for (int i = 0; i < kCount; ++i) {
    ASSERT_FLOAT_EQ(scalars[i].step_size, step_scalars(optimizer, kFirst + i).step_size);
    ASSERT_FLOAT_EQ(scalars[i].root_scale, step_scalars(optimizer, kFirst + i).root_scale);
  }
}

TEST_P(EveryGpuEngine, DataLargerThanTheGpuIsAnErrorThatGivesTheSizeAndDoesNoHarm) {
  const Source huge{.recipe =
                        RingRecipe{.sites = 1250, .max_segments = 0, .per_pattern = 1'000'000'000}};
  EXPECT_TRUE(fails_saying("out of memory while allocating 10000000000000 bytes",
                           [&] { engine->draw(huge, 0); }));
  EXPECT_EQ(engine->moments(engine->upload({{1, 1, 1}, {1, 3}})).mean, std::vector<double>{2});
}

// A ReLU of its own, layers before the first weights, and windows that skip sites.
TEST_P(EveryGpuEngine, UnusualOrdersOfLayersMatchTheReference) {
  Plan plan{.input = {2, 5, 70}, .loss = Loss::cross_entropy};
  plan.dropout(0.3F).max_pool({1, 2}).convolution("a", 4, {.size = {1, 2}}).max_pool({2, 1}).relu();
  plan.convolution("b", 6, {.size = {1, 2}, .stride = {2, 4}}).spread(2).dense("c", {3}).relu();
  const Case setup{"unusual", plan, 5, {}, Origin::stored};
  const auto trainer = engine->open(setup.job_on(*engine), setup.start());
  const double loss_sum = trainer->run(1);
  EXPECT_TRUE(agrees(reference::compare_step(setup.job_on(*reference_engine), setup.start(),
                                             trainer->state(), loss_sum)));
}

// The first channel is the same at every site and the second has weight 0, so that weight's
// gradient shows which site won.
TEST_P(EveryGpuEngine, ThePoolsGradientGoesToTheFirstOfTiedValues) {
  Plan plan{.input = {2, 1, 5}, .loss = Loss::charge_error};
  plan.convolution("a", 1, {}).max_pool({1, 4});
  const Samples sample{plan.input, {1, 1, 1, 1, 1, 1, 2, 4, 8, 16}, {0}};
  const Job job{
      plan, {.stored = engine->upload(sample)}, 1, {Method::sgd, Schedule::constant, 0.5}};
  const auto trainer = engine->open(job, TrainerState::starting_from({1, 0, 0}));
  trainer->run(1);
  EXPECT_EQ(trainer->state().weights, (std::vector<float>{0, -1, -1}));
}

// cuDNN gets the batch as one image, here with more lines than a grid may have blocks along y.
TEST_P(EveryGpuEngine, ABatchOfVeryManyRowsMatchesTheReference) {
  Plan plan{.input = {1, 1, 3}, .loss = Loss::charge_error};
  plan.convolution("a", 2, ring_window(2)).convolution("b", 1, ring_window(2, 3));
  const Case setup{"tall", plan, GetParam().slow ? 700 : 70000, {}, Origin::stored};
  const auto trainer = engine->open(setup.job_on(*engine), setup.start());
  const double loss_sum = trainer->run(1);
  EXPECT_TRUE(agrees(reference::compare_step(setup.job_on(*reference_engine), setup.start(),
                                             trainer->state(), loss_sum)));
}

TEST_P(EveryGpuEngine, DataOfSeveralChunksMatchesTheReference) {
  const Case setup = case_named("single_layer");
  const Samples samples = reference::trial_samples(setup.plan, 2 * 8192 + 3, 2);
  const auto outputs_on = [&](Engine& owner) {
    return owner.download(owner.apply(setup.plan, setup.start().weights, owner.upload(samples)));
  };
  const auto loss_on = [&](Engine& owner) {
    return owner.open(setup.job_on(owner), setup.start())->evaluate(owner.upload(samples));
  };
  EXPECT_TRUE(
      agrees(reference::compare("the output", outputs_on(*engine), outputs_on(*reference_engine))));
  EXPECT_TRUE(agrees(reference::compare("the loss", loss_on(*engine), loss_on(*reference_engine))));
}

TEST_P(EveryGpuEngine, ABatchPastTheLargestTensorIsRefusedWithTheLimit) {
  const auto open = [&](const Case& setup, int batch) {
    const RingRecipe rings{.sites = setup.plan.input.width, .per_pattern = 1'000'000};
    engine->open({setup.plan, {.recipe = rings}, batch}, setup.start());
  };
  EXPECT_TRUE(fails_saying<InputError>("this model allows at most", [&] {
    open(case_named("summing_probe_on_rings"), 60'000'000);
  }));
  if (engine->name() != "cudnn") return;
  EXPECT_TRUE(
      fails_saying<InputError>("at most 7230584", [&] { open(small_paper_case(), 8'000'000); }));
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Device, EveryGpuEngine, testing::ValuesIn(gpu_engines()),
                         testing::PrintToStringParamName());

}  // namespace winding::test
