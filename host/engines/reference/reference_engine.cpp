// The engine that the others are held to: slow, plain, and in double precision.
#include <utility>

#include "host/engines/reference/network.hpp"
#include "host/engines/registry.hpp"

namespace winding {
namespace {

using namespace reference;

Vector sample_of(const Dataset& data, std::int64_t index) {
  const float* first = data.values.get() + index * data.shape.size();
  return {first, first + data.shape.size()};
}

// Gives each sample of `data` the first shape.size() values of change(sample).
template <class Change>
Dataset mapped(const Dataset& data, Shape shape, Change change) {
  std::vector<float> values;
  values.reserve(data.count * shape.size());
  for (std::int64_t n = 0; n < data.count; ++n) {
    const Vector changed = change(sample_of(data, n));
    for (int i = 0; i < shape.size(); ++i) values.push_back(static_cast<float>(changed[i]));
  }
  return {shape, data.count, adopt(std::move(values)), data.charges};
}

// A rival stands ahead unless the label beats it, so NaN never helps the label.
int rank_among(const Vector& scores, int label) {
  const auto classes = static_cast<int>(scores.size());
  if (label < 0 || label >= classes) return classes - 1;
  int beaten = 0;
  for (int c = 0; c < classes; ++c) {
    if (scores[label] > scores[c] || (scores[label] == scores[c] && label < c)) ++beaten;
  }
  return classes - 1 - beaten;
}

class ReferenceTrainer final : public Trainer {
 public:
  ReferenceTrainer(Job job, TrainerState state) : job_(std::move(job)), state_(std::move(state)) {}

  double run(std::int64_t steps) override {
    double loss_sum = 0;
    for (std::int64_t i = 0; i < steps; ++i) {
      const StepGradient step = step_gradient(job_, parameters(), state_.step, Ties::ignore);
      update(job_.optimizer, step.gradient, state_);
      loss_sum += step.loss_sum;
    }
    return loss_sum;
  }

  double evaluate(const Dataset& data) override {
    const Vector weights = parameters();
    BatchMeans batch;
    for (std::int64_t n = 0; n < data.count && job_.plan.loss == Loss::mirrored_pair; ++n) {
      batch.add(outputs(job_.plan, weights, sample_of(data, n)),
                1 / static_cast<double>(data.count));
    }
    double sum = 0;
    for (std::int64_t n = 0; n < data.count; ++n) {
      const Vector in = sample_of(data, n);
      const int charge = data.charges ? data.charges.get()[n] : 0;
      sum += loss_of(job_.plan, in, outputs(job_.plan, weights, in), charge, batch).value;
    }
    return sum / static_cast<double>(data.count);
  }

  TrainerState state() override { return state_; }

 private:
  [[nodiscard]] Vector parameters() const { return {state_.weights.begin(), state_.weights.end()}; }

  Job job_;
  TrainerState state_;
};

class ReferenceEngine final : public Engine {
 public:
  [[nodiscard]] std::string name() const override { return "reference"; }

  Dataset draw(const Source& source, std::uint64_t seed) override {
    const Feed feed = source.feed(seed);
    Samples samples{source.shape(), std::vector<float>(feed.count * feed.sample_size), {}};
    for (std::int64_t n = 0; n < feed.count; ++n) {
      fill_sample(feed, 0, n, {}, &samples.values[n * feed.sample_size]);
      if (!source.stored || source.stored->charges) samples.charges.push_back(feed.charge(0, n));
    }
    return upload(std::move(samples));
  }

  Dataset apply(const Plan& plan, std::span<const float> weights, const Dataset& data) override {
    const Vector parameters(weights.begin(), weights.end());
    return mapped(data, plan.output(),
                  [&](const Vector& in) { return outputs(plan, parameters, in); });
  }

  Moments moments(const Dataset& data) override {
    const int size = data.shape.size();
    const auto count = static_cast<double>(data.count);
    const auto mean_of = [&](auto term) {
      Vector sum(size);
      for (std::int64_t n = 0; n < data.count; ++n) {
        for (int i = 0; i < size; ++i) sum[i] += term(data.values.get()[n * size + i], i);
      }
      for (double& element : sum) element /= count;
      return sum;
    };
    const Vector mean = mean_of([](double value, int /*i*/) { return value; });
    return {mean,
            mean_of([&](double value, int i) { return (value - mean[i]) * (value - mean[i]); })};
  }

  Dataset scaled(const Dataset& data, const Scaling& scaling) override {
    return mapped(data, scaling.shape, [&](Vector sample) {
      for (int i = 0; i < scaling.shape.size(); ++i) {
        sample[i] = (sample[i] - scaling.mean[i]) * scaling.scale[i];
      }
      return sample;
    });
  }

  std::vector<std::int64_t> rank_counts(const Dataset& scores, int lowest_charge) override {
    std::vector<std::int64_t> counts(scores.shape.size());
    for (std::int64_t n = 0; n < scores.count; ++n) {
      ++counts[rank_among(sample_of(scores, n), scores.charges.get()[n] - lowest_charge)];
    }
    return counts;
  }

  std::unique_ptr<Trainer> open(const Job& job, const TrainerState& state) override {
    return std::make_unique<ReferenceTrainer>(job, state);
  }
};

}  // namespace

std::unique_ptr<Engine> make_reference_engine(const EngineOptions& /*options*/) {
  return std::make_unique<ReferenceEngine>();
}

}  // namespace winding
