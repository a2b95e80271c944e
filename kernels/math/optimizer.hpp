// Rate schedules and the weight updates of SGD and Adam, with PyTorch's formulas and defaults.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/elementary.hpp"

namespace winding {

enum class Method { adam, sgd };
enum class Schedule { constant, one_cycle };

inline constexpr double kBeta1 = 0.9;
inline constexpr double kBeta2 = 0.999;
inline constexpr double kEpsilon = 1e-8;

struct Optimizer {
  Method method = Method::adam;
  Schedule schedule = Schedule::constant;
  double rate = 1e-3;            // the peak, for one_cycle
  std::int64_t total_steps = 1;  // the length of the cycle
};

// Steps count from 0. one_cycle is OneCycleLR with cycle_momentum off: a half cosine from rate/25
// up to the rate over the first 30% of the steps, then another down to rate/250,000.
WINDING_HD double rate_at(const Optimizer& optimizer, std::int64_t step) {
  if (optimizer.schedule == Schedule::constant) return optimizer.rate;
  const double peak_step = 0.3 * static_cast<double>(optimizer.total_steps) - 1;
  const auto last_step = static_cast<double>(optimizer.total_steps - 1);
  const auto now = static_cast<double>(step);
  const bool rising = now <= peak_step;
  const double floor = optimizer.rate / (rising ? 25 : 25e4);
  const double from_peak = (now - peak_step) / (rising ? peak_step : last_step - peak_step);
  return floor + (optimizer.rate - floor) * (1 + cos(kPi * from_peak)) / 2;
}

// What one step's update needs beside the gradient.
struct StepScalars {
  float step_size;   // the rate; for Adam, over 1 − β1^t
  float root_scale;  // 1/√(1 − β2^t)
};

WINDING_HD StepScalars step_scalars(const Optimizer& optimizer, std::int64_t step) {
  const double rate = rate_at(optimizer, step);
  if (optimizer.method == Method::sgd) return {static_cast<float>(rate), 1.0F};
  const auto t = static_cast<double>(step + 1);
  return {static_cast<float>(rate / (1 - pow(kBeta1, t))),
          static_cast<float>(1 / sqrt(1 - pow(kBeta2, t)))};
}

WINDING_HD void sgd_update(StepScalars scalars, float gradient, float& weight) {
  weight = fmaf(-scalars.step_size, gradient, weight);
}

WINDING_HD void adam_update(StepScalars scalars, float gradient, float& weight, float& mean,
                            float& square) {
  mean = fmaf(static_cast<float>(1 - kBeta1), gradient - mean, mean);
  square = fmaf(static_cast<float>(1 - kBeta2) * gradient, gradient,
                static_cast<float>(kBeta2) * square);
#ifdef __CUDA_ARCH__
  // The hardware's root and reciprocal, good to 2 ulp, take a fifth of the IEEE forms' time.
  float root;
  float inverse;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(square));
  asm("rcp.approx.ftz.f32 %0, %1;"
      : "=f"(inverse)
      : "f"(fmaf(root, scalars.root_scale, static_cast<float>(kEpsilon))));
#else
  const float inverse = 1 / fmaf(sqrtf(square), scalars.root_scale, static_cast<float>(kEpsilon));
#endif
  weight = fmaf(-scalars.step_size * mean, inverse, weight);
}

}  // namespace winding
