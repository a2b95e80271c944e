#include "host/engines/reference/network.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "kernels/math/batches.hpp"

namespace winding::reference {
namespace {

// Of the layer's largest input: about ten times the rounding error of a float32 dot product.
constexpr double kTieWidth = 2e-6;

// Adds the gradient of the sample's loss, and returns that loss.
double add_gradient(const Trace& trace, const BatchMeans& batch, Vector& gradient) {
  const SampleLoss loss =
      loss_of(trace.plan, trace.values.front(), trace.values.back(), trace.charge, batch);
  backward(trace, loss.by_out, gradient);
  return loss.value;
}

// Inputs of the layer, each with a value that makes its near tie fall the other way.
// Exact ties are left out: they come from zeros and biases, which are exact on every engine.
std::vector<std::pair<int, double>> near_ties(const Layer& layer, const Vector& in) {
  std::vector<std::pair<int, double>> nudges;
  double width = 0;
  for (const double value : in) width = std::max(width, kTieWidth * std::abs(value));
  const auto consider = [&](int unit, double threshold) {
    const double gap = threshold - in[unit];
    if (gap != 0 && std::abs(gap) < width) nudges.emplace_back(unit, threshold + gap);
  };
  for (int unit = 0; unit < layer.out.size(); ++unit) {
    if (layer.kind == LayerKind::relu) consider(unit, 0);
    if (layer.kind != LayerKind::max_pool) continue;
    const std::vector<int> window = pool_window(layer, unit);
    double top = in[window.front()];
    for (const int rival : window) top = std::max(top, in[rival]);
    for (const int rival : window) consider(rival, top);
  }
  return nudges;
}

void add_slack(const Trace& trace, const BatchMeans& batch, Vector& slack) {
  for (std::size_t l = 0; l < trace.plan.layers.size(); ++l) {
    for (const auto& [unit, value] : near_ties(trace.plan.layers[l], trace.values[l])) {
      Trace other = trace;
      other.values.resize(l + 1);
      other.values[l][unit] = value;
      Vector plain(slack.size());
      Vector nudged(slack.size());
      add_gradient(trace, batch, plain);
      add_gradient(forward(other), batch, nudged);
      for (std::size_t i = 0; i < slack.size(); ++i) slack[i] += std::abs(nudged[i] - plain[i]);
    }
  }
}

// From `from` at share 0 to `to` at share 1.
double half_cosine(double from, double to, double share) {
  return to + (from - to) * (1 + std::cos(std::numbers::pi * share)) / 2;
}

}  // namespace

Vector outputs(const Plan& plan, View parameters, const Vector& in) {
  return forward({plan, parameters, {in}}).values.back();
}

StepGradient step_gradient(const Job& job, View parameters, std::int64_t step, Ties ties) {
  const Plan& plan = job.plan;
  const Feed feed = job.source.feed(job.seed);
  const std::int64_t steps_per_epoch = (feed.count + job.batch - 1) / job.batch;
  const std::int64_t epoch = step / steps_per_epoch;
  const std::int64_t first = step % steps_per_epoch * job.batch;
  const auto rows = static_cast<int>(std::min<std::int64_t>(job.batch, feed.count - first));
  const Shuffle shuffle(job.seed, epoch, feed.count);

  StepGradient result{0, Vector(plan.parameter_count()), Vector(plan.parameter_count())};
  std::vector<float> sample(feed.sample_size);
  const auto trace_of = [&](int r) {
    const std::int64_t index = shuffle(first + r);
    fill_sample(feed, epoch, index, {}, sample.data());
    const Vector in(sample.begin(), sample.end());
    return forward({plan, parameters, {in}, feed.charge(epoch, index), {{job.seed, step, r}}});
  };
  BatchMeans batch;
  for (int r = 0; r < rows && plan.loss == Loss::mirrored_pair; ++r) {
    batch.add(trace_of(r).values.back(), 1.0 / rows);
  }
  for (int r = 0; r < rows; ++r) {
    const Trace trace = trace_of(r);
    result.loss_sum += add_gradient(trace, batch, result.gradient);
    if (ties == Ties::measure) add_slack(trace, batch, result.slack);
  }
  for (double& element : result.gradient) element /= rows;
  for (double& element : result.slack) element /= rows;
  return result;
}

double learning_rate(const Optimizer& optimizer, std::int64_t step) {
  if (optimizer.schedule == Schedule::constant) return optimizer.rate;
  const auto now = static_cast<double>(step);
  const auto total = static_cast<double>(optimizer.total_steps);
  const double peak = 0.3 * total - 1;
  const double first = optimizer.rate / 25;
  if (now <= peak) return half_cosine(first, optimizer.rate, now / peak);
  return half_cosine(optimizer.rate, first / 1e4, (now - peak) / (total - 1 - peak));
}

void update(const Optimizer& optimizer, View gradient, TrainerState& state) {
  const double rate = learning_rate(optimizer, state.step);
  const auto t = static_cast<double>(++state.step);
  const double mean_bias = 1 - std::pow(0.9, t);
  const double square_bias = 1 - std::pow(0.999, t);
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    double direction = gradient[i];
    if (optimizer.method == Method::adam) {
      const double mean = 0.9 * state.mean[i] + 0.1 * gradient[i];
      const double square = 0.999 * state.square[i] + 0.001 * gradient[i] * gradient[i];
      direction = mean / mean_bias / (std::sqrt(square / square_bias) + 1e-8);
      state.mean[i] = static_cast<float>(mean);
      state.square[i] = static_cast<float>(square);
    }
    state.weights[i] = static_cast<float>(state.weights[i] - rate * direction);
  }
}

}  // namespace winding::reference
