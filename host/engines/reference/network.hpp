// A plan in plain loops and double precision: its layers and losses on one sample (layers.cpp), and
// a step's gradient and the optimizers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "host/nn/engine.hpp"

namespace winding::reference {

using Vector = std::vector<double>;
using View = std::span<const double>;

// The place in training that a sample's dropout masks are addressed by.
struct MaskAddress {
  std::uint64_t seed = 0;
  std::int64_t step = 0;
  int row = 0;
};

// One sample on its way through a plan.
struct Trace {
  const Plan& plan;
  View parameters;
  std::vector<Vector> values;  // the input of each layer that it has reached, then the output
  int charge = 0;
  std::optional<MaskAddress> mask;  // none: dropout is off
};

// Takes it through the layers that are left.
Trace forward(Trace trace);

// Adds to `gradient`, given the loss's derivative by the plan's outputs.
void backward(const Trace& trace, Vector by_out, Vector& gradient);

// The places in the input that a max_pool's output `unit` chooses from, in C order.
std::vector<int> pool_window(const Layer& layer, int unit);

struct SampleLoss {
  double value = 0;
  Vector by_out;  // its derivative by the plan's outputs
};

// Means over a batch, which Loss::mirrored_pair alone needs.
struct BatchMeans {
  double gap = 0;     // |z + z′|
  double square = 0;  // (z² + z′²)/2

  // Adds `share` of one sample, from its outputs.
  void add(const Vector& out, double share);
};

SampleLoss loss_of(const Plan& plan, const Vector& in, const Vector& out, int charge,
                   const BatchMeans& batch = {});

// With dropout off.
Vector outputs(const Plan& plan, View parameters, const Vector& in);

struct StepGradient {
  double loss_sum = 0;  // over the step's rows
  Vector gradient;      // of their mean loss
  // A ReLU or a pool that is within float32's rounding of a tie may fall either way on another
  // engine. This is how far those choices can move each element of the gradient.
  Vector slack;
};

enum class Ties { ignore, measure };

// The job's stored samples must be in the host's memory.
StepGradient step_gradient(const Job& job, View parameters, std::int64_t step, Ties ties);

double learning_rate(const Optimizer& optimizer, std::int64_t step);

// Takes one step. The arithmetic is double, and the new state is rounded to float32.
void update(const Optimizer& optimizer, View gradient, TrainerState& state);

}  // namespace winding::reference
