#include "host/bench/tasks.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <thread>

#include "host/engines/cpu/processor.hpp"
#include "host/engines/reference/comparison.hpp"
#include "host/engines/registry.hpp"
#include "host/io/model_file.hpp"

namespace winding {
namespace {

constexpr std::int64_t kCheckedSamples = 16;

Dataset tail_of(const Dataset& data) {
  const std::int64_t count = std::min(kCheckedSamples, data.count);
  return data.slice(data.count - count, count);
}

// Each public function times one kind of work, and checks its answers.
class Bench {
 public:
  Bench(Engine& engine, const BenchCase& setup, double seconds)
      : engine_(engine), setup_(setup), seconds_(seconds), result_{setup, engine.name()} {}

  Measurement generate() {
    const Source source{.recipe = setup_.rings};
    const Samples found = engine_.download(time_passes(0, [&] { return engine_.draw(source, 0); }));
    const Feed feed = source.feed(0);
    Samples expected = found;
    for (std::int64_t n = 0; n < found.count(); ++n) {
      const std::int64_t index = feed.count - found.count() + n;
      fill_sample(feed, 0, index, {}, &expected.values[n * feed.sample_size]);
      expected.charges.at(n) = feed.charge(0, index);
    }
    result_.fault = reference::compare("the last rings", found, expected);
    return result_;
  }

  // Through each of the networks in turn.
  Measurement apply(const std::vector<TrainedNetwork>& networks, const Dataset& rings) {
    std::int64_t flop = 0;
    for (const TrainedNetwork& network : networks) flop += network.plan.forward_flop();
    const auto through = [&](Engine& on, Dataset data) {
      for (const auto& [plan, weights] : networks) data = on.apply(plan, weights, data);
      return data;
    };
    const Dataset found = time_passes(flop, [&] { return through(engine_, rings); });
    const Dataset expected = through(*reference_, reference_copy(tail_of(rings)));
    result_.fault =
        reference::compare("the output", engine_.download(found), reference_->download(expected));
    return result_;
  }

  Measurement train(Job job, const std::vector<float>& weights) {
    const std::uint64_t seed = job.seed;
    const Batches batches = job.batches();
    std::vector<std::unique_ptr<Trainer>> trainers;
    std::vector<StepRequest> requests;
    for (int model = 0; model < setup_.models; ++model) {
      job.seed = derived_seed(seed, model);
      trainers.push_back(engine_.open(job, TrainerState::starting_from(weights)));
      requests.push_back({trainers.back().get()});
    }

    std::int64_t step = 0;
    double loss_sum = 0;
    const auto take_steps = [&](std::int64_t steps) {
      const std::int64_t per_epoch = batches.per_epoch();
      for (const std::int64_t end = step + steps; step < end; step += requests.front().steps) {
        for (StepRequest& request : requests)
          request.steps = std::min(end - step, per_epoch - step % per_epoch);
        engine_.run_together(requests);
        for (const StepRequest& request : requests) loss_sum += request.loss_sum;
      }
    };
    time(std::int64_t{batches.size} * setup_.models, job.plan.training_flop(), take_steps);
    count_kernels(*trainers.front(), take_steps);
    result_.fault = std::isfinite(loss_sum) ? training_fault(job, *trainers.back(), step)
                                            : "the loss is not finite";
    return result_;
  }

 private:
  Dataset reference_copy(const Dataset& data) { return reference_->upload(engine_.download(data)); }

  void time(std::int64_t samples, std::int64_t flop_per_sample,
            const std::function<void(std::int64_t)>& work) {
    const Traffic before = engine_.traffic();
    result_.timing = time_work(work, seconds_);
    const auto units = static_cast<double>(result_.timing.units_done);
    const Traffic after = engine_.traffic();
    result_.bytes_to_device = static_cast<double>(after.to_device - before.to_device) / units;
    result_.bytes_to_host = static_cast<double>(after.to_host - before.to_host) / units;
    result_.samples = static_cast<double>(samples);
    result_.flop = result_.samples * static_cast<double>(flop_per_sample);
  }

  // Returns the end of the last pass's result. Each pass frees the one before, as a program would.
  Dataset time_passes(std::int64_t flop_per_sample, const std::function<Dataset()>& make) {
    Dataset made;
    time(setup_.rings.count(), flop_per_sample, [&](std::int64_t passes) {
      for (std::int64_t i = 0; i < passes; ++i) {
        made = {};
        made = make();
      }
    });
    return tail_of(made);
  }

  // In one more repeat, which leaves out the warm-up's kernels.
  void count_kernels(const Trainer& trainer, const std::function<void(std::int64_t)>& take_steps) {
    const std::int64_t before = trainer.launches();
    take_kernel_times();
    take_steps(result_.timing.units_per_repeat);
    const auto steps = static_cast<double>(result_.timing.units_per_repeat);
    result_.kernels = take_kernel_times(steps);
    result_.launches = static_cast<double>(trainer.launches() - before) / steps;
  }

  reference::Fault training_fault(Job job, Trainer& trainer, std::int64_t steps) {
    const TrainerState state = trainer.state();
    if (state.step != steps) return "the step count is wrong";
    if (auto fault = startup_fault(engine_, {job.plan, job.batch})) return fault;
    if (job.source.stored) job.source.stored = tail_of(*job.source.stored);
    const Dataset test = tail_of(engine_.draw(job.source, job.seed));
    job.source = {reference_copy(test)};
    const double found = trainer.evaluate(test);
    const double expected = reference_->open(job, state)->evaluate(*job.source.stored);
    constexpr double kRounding = 1e-5;  // a loss that has fallen to near 0 has few sound digits
    if (std::abs(found - expected) < kRounding) return std::nullopt;
    return reference::compare("the trained loss", found, expected);
  }

  Engine& engine_;
  BenchCase setup_;
  double seconds_;
  Measurement result_;
  std::unique_ptr<Engine> reference_ = make_reference_engine({});
};

}  // namespace

std::vector<Need> BenchCase::needs() const {
  if (task == Task::generate) return {};
  const Plan autoencoder = autoencoder_plan(model);
  if (task != Task::probe && task != Task::predict) return {{autoencoder}};
  const int top = rings.max_segments;
  return {{autoencoder}, {probe_plan(encoder_of(autoencoder).output(), probe_width, -top, top)}};
}

Measurement measure(Engine& engine, const BenchCase& setup, double seconds) {
  Bench bench(engine, setup, seconds);
  if (setup.task == Task::generate) return bench.generate();
  const auto untrained = [&](const Plan& plan) {
    return TrainedNetwork{plan, initial_weights(plan, setup.rings.seed)};
  };
  const TrainedNetwork encoder = untrained(encoder_of(autoencoder_plan(setup.model)));
  Dataset data = engine.draw({.recipe = setup.rings}, 0);
  if (setup.task == Task::encode) return bench.apply({encoder}, data);
  const TrainedNetwork last = untrained(setup.needs().back().plan);
  if (setup.task == Task::predict) return bench.apply({encoder, last}, data);
  if (setup.task == Task::probe) data = engine.apply(encoder.plan, encoder.weights, data);
  Job job{.plan = last.plan, .batch = setup.batch, .seed = setup.rings.seed};
  job.source.stored = data.slice(0, data.count / setup.batch * setup.batch);  // full batches only
  return bench.train(job, last.weights);
}

Measurement measure(Engine& engine, const ShippedPlan& plan, const StartingJob& start,
                    double seconds) {
  const Job& job = start.job;
  const BenchCase setup{.task = plan.models > 1 ? Task::ensemble : Task::train,
                        .rings = {.sites = job.plan.input.sites() / job.source.deformation.views()},
                        .batch = job.batches().size,
                        .models = plan.models,
                        .plan = plan.name};
  return Bench(engine, setup, seconds).train(job, start.weights);
}

double cpu_peak_flops(int threads) {
  constexpr int kRounds = 100'000;
  const auto multiply_adds = cpu::kernels().multiply_adds;
  const auto on_every_thread = [&](std::int64_t units) {
    std::vector<std::jthread> workers(threads);
    for (std::jthread& worker : workers) {
      worker = std::jthread([=] {
        for (std::int64_t unit = 0; unit < units; ++unit) multiply_adds(kRounds);
      });
    }
  };
  return threads * multiply_adds(kRounds) / time_work(on_every_thread, 0.15).fastest;
}

}  // namespace winding
