#include "host/engines/reference/network.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "kernels/math/shuffle.hpp"

namespace winding::reference {
namespace {

// Of the layer's largest input: about ten times the rounding error of a float32 dot product.
constexpr double kTieWidth = 2e-6;

struct Row {
  Vector values;
  int charge = 0;
  std::optional<MaskAddress> mask;
  BatchMeans batch;
};

// Replaces one input of one layer, so that a near tie falls the other way.
struct Nudge {
  std::size_t layer;
  int unit;
  double value;
};

// `values` holds the inputs of the layers up to this one, at least.
BoundLayer bound_layer(const Plan& plan, std::size_t place, View parameters, const Row& row,
                       const std::vector<Vector>& values) {
  const bool mixes = plan.layers[place].kind == LayerKind::mix;
  return {plan.layers[place], place, parameters, row.mask,
          mixes ? View(values[plan.place_of(LayerKind::overlaps)]) : View()};
}

// Each layer's input, then the plan's output.
std::vector<Vector> activations(const Plan& plan, View parameters, const Row& row,
                                const Nudge* nudge = nullptr) {
  std::vector<Vector> all{row.values};
  for (std::size_t l = 0; l < plan.layers.size(); ++l) {
    if (nudge != nullptr && nudge->layer == l) all.back()[nudge->unit] = nudge->value;
    all.push_back(forward(bound_layer(plan, l, parameters, row, all), all.back()));
  }
  return all;
}

// Adds the gradient of the row's loss, and returns that loss.
double propagate_back(const Plan& plan, View parameters, const Row& row,
                      const std::vector<Vector>& values, Vector& gradient) {
  SampleLoss loss = loss_of(plan, row.values, values.back(), row.charge, row.batch);
  Vector derivative = std::move(loss.by_out);
  for (std::size_t l = plan.layers.size(); l-- > 0;) {
    derivative =
        backward(bound_layer(plan, l, parameters, row, values), values[l], derivative, gradient);
  }
  return loss.value;
}

// Exact ties are left out: they come from zeros and biases, which are exact on every engine.
std::vector<Nudge> near_ties(const Layer& layer, std::size_t place, const Vector& in) {
  std::vector<Nudge> nudges;
  double width = 0;
  for (const double value : in) width = std::max(width, kTieWidth * std::abs(value));
  const auto consider = [&](int unit, double threshold) {
    const double gap = threshold - in[unit];
    if (gap != 0 && std::abs(gap) < width) nudges.push_back({place, unit, threshold + gap});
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

void add_slack(const Plan& plan, View parameters, const Row& row, const std::vector<Vector>& values,
               Vector& slack) {
  for (std::size_t l = 0; l < plan.layers.size(); ++l) {
    for (const Nudge& nudge : near_ties(plan.layers[l], l, values[l])) {
      Vector plain(slack.size());
      Vector nudged(slack.size());
      propagate_back(plan, parameters, row, values, plain);
      propagate_back(plan, parameters, row, activations(plan, parameters, row, &nudge), nudged);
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
  return activations(plan, parameters, {in}).back();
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
  BatchMeans batch;
  const auto row_at = [&](int r) {
    const std::int64_t index = shuffle(first + r);
    fill_sample(feed, epoch, index, {}, sample.data());
    return Row{{sample.begin(), sample.end()},
               feed.charge(epoch, index),
               MaskAddress{job.seed, step, r},
               batch};
  };
  for (int r = 0; r < rows && plan.loss == Loss::mirrored_pair; ++r) {
    batch.add(activations(plan, parameters, row_at(r)).back(), 1.0 / rows);
  }
  for (int r = 0; r < rows; ++r) {
    const Row row = row_at(r);
    const std::vector<Vector> values = activations(plan, parameters, row);
    result.loss_sum += propagate_back(plan, parameters, row, values, result.gradient);
    if (ties == Ties::measure) add_slack(plan, parameters, row, values, result.slack);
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
