// The `cpu` engine: Highway kernels chosen at run time, on OpenMP threads.
#include <algorithm>
#include <utility>

#include "host/engines/cpu/network.hpp"
#include "host/engines/cpu/team.hpp"
#include "host/engines/registry.hpp"
#include "host/system/context.hpp"
#include "kernels/math/losses.hpp"

namespace winding {
namespace {

// Calls work(first, count) on some 64 MB of samples at a time, so that a long pass can be stopped.
template <class Work>
void in_stretches(std::int64_t count, std::int64_t sample_size, int multiple, const Work& work) {
  const std::int64_t most = ((1 << 24) / sample_size / multiple + 1) * multiple;
  for (std::int64_t first = 0; first < count; first += most) {
    if (first > 0) stop_if_asked();
    work(first, std::min(most, count - first));
  }
}

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(int threads) : threads_(std::max(threads, 1)), kernels_(cpu::kernels()) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }

  Dataset draw(const Source& source, std::uint64_t seed) override {
    const Feed feed = source.feed(seed);
    const std::shared_ptr<float> values = cpu::allocate(feed.count * feed.sample_size);
    std::vector<std::int32_t> charges(source.keeps_charges() ? 0 : feed.count);
    in_stretches(feed.count, feed.sample_size, threads_,
                 [&](std::int64_t first, std::int64_t count) {
                   cpu::run_items(threads_, count, [&](std::int64_t item, int /*share*/) {
                     const std::int64_t n = first + item;
                     kernels_.fill(feed, 0, n, values.get() + n * feed.sample_size);
                     if (!charges.empty()) charges[n] = feed.charge(0, n);
                   });
                 });
    return {source.shape(), feed.count, values,
            source.keeps_charges() ? source.stored->charges : adopt(std::move(charges))};
  }

  Dataset apply(const Plan& plan, std::span<const float> weights, const Dataset& data) override {
    const std::shared_ptr<float> outputs = cpu::allocate(data.count * plan.output().size());
    const int whole_tiles = cpu::tile_rows(plan) * threads_;
    in_stretches(data.count, data.shape.size(), whole_tiles,
                 [&](std::int64_t first, std::int64_t count) {
                   cpu::apply_plan(plan, weights, data.slice(first, count), threads_,
                                   outputs.get() + first * plan.output().size());
                 });
    return {plan.output(), data.count, outputs, data.charges};
  }

  // Two passes at the speed of memory, on one thread, which fixes the order of the sums.
  Moments moments(const Dataset& data) override {
    const std::int64_t size = data.shape.size();
    Moments result{std::vector<double>(size), std::vector<double>(size)};
    const float* const end = data.values.get() + data.count * size;
    for (const float* sample = data.values.get(); sample != end; sample += size) {
      for (int i = 0; i < size; ++i) result.mean[i] += sample[i];
    }
    for (double& sum : result.mean) sum /= static_cast<double>(data.count);
    for (const float* sample = data.values.get(); sample != end; sample += size) {
      for (int i = 0; i < size; ++i) {
        result.variance[i] += (sample[i] - result.mean[i]) * (sample[i] - result.mean[i]);
      }
    }
    for (double& sum : result.variance) sum /= static_cast<double>(data.count);
    return result;
  }

  Dataset scaled(const Dataset& data, const Scaling& scaling) override {
    const int size = scaling.shape.size();
    const std::shared_ptr<float> values = cpu::allocate(data.count * size);
    cpu::run_items(threads_, data.count, [&](std::int64_t n, int /*share*/) {
      const float* in = data.values.get() + n * data.shape.size();
      float* out = values.get() + n * size;
      for (int i = 0; i < size; ++i) out[i] = (in[i] - scaling.mean[i]) * scaling.scale[i];
    });
    return {scaling.shape, data.count, values, data.charges};
  }

  std::vector<std::int64_t> rank_counts(const Dataset& scores, int lowest_charge) override {
    const int classes = scores.shape.size();
    std::vector<std::int64_t> counts(classes);
    for (std::int64_t n = 0; n < scores.count; ++n) {
      ++counts[rank_of(scores.values.get() + n * classes, classes,
                       scores.charges.get()[n] - lowest_charge)];
    }
    return counts;
  }

  std::unique_ptr<Trainer> open(const Job& job, const TrainerState& state) override {
    return cpu::make_trainer(job, state, threads_);
  }

 private:
  int threads_;
  const cpu::Kernels& kernels_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(const EngineOptions& options) {
  return std::make_unique<CpuEngine>(options.threads);
}

}  // namespace winding
