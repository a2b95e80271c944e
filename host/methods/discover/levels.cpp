#include "host/methods/discover/levels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "host/methods/scoring/controls.hpp"

namespace winding {
namespace {

constexpr double kLeastContrast = 0.35;
constexpr double kLeastSteady = 0.7;
// Fewer rings off the fullest level than this share may be a single sector's misreadings.
constexpr double kLeastOthers = 0.01;
// Evenly spread values reach a contrast of this many standard errors about once in 4,000 tries.
constexpr double kLeastSignificance = 3.5;

std::vector<double> divided(std::span<const double> z, double unit) {
  std::vector<double> scaled(z.begin(), z.end());
  for (double& value : scaled) value /= unit;
  return scaled;
}

// The median change of z when a ring is given one more anticlockwise turn.
double step_of(const ChargeModel& model, const Samples& rings, std::span<const double> z) {
  std::vector<double> steps = model.z(twisted(rings, std::vector<std::int32_t>(z.size(), 1)));
  for (std::size_t n = 0; n < z.size(); ++n) steps[n] -= z[n];
  const auto middle = steps.begin() + std::ssize(steps) / 2;
  std::nth_element(steps.begin(), middle, steps.end());
  return *middle;
}

}  // namespace

std::string Levels::doubt() const {
  const auto count = static_cast<double>(others);
  if (spacing == 0)
    return "z does not respond to a turn of the phase, as for a single sector or pure noise";
  if (count < kLeastOthers * static_cast<double>(rings)) {
    return fmt::format("{} of {} rings lie on one level, as for a single sector", rings - others,
                       rings);
  }
  if (!(contrast >= kLeastContrast)) {
    return fmt::format(
        "z is spread out between the levels, as for a single sector or too much noise (contrast "
        "{:.2f}, where {} is needed)",
        contrast, kLeastContrast);
  }
  if (contrast * std::sqrt(2 * count) < kLeastSignificance) {
    return fmt::format("too few rings ({}) lie off the fullest level to tell levels from chance",
                       others);
  }
  if (!(steady >= kLeastSteady)) {
    return fmt::format(
        "only {:.0f}% of the rings off the fullest level keep their level under fresh noise, as "
        "for a single sector or too much noise",
        100 * steady);
  }
  return "";
}

double fit_spacing(std::span<const double> z, double step) {
  constexpr int kTries = 160;           // on each side of the step
  constexpr double kFarthest = 0.32;    // ln(spacing/step): under half way to the next harmonic
  constexpr double kDoubtOfStep = 0.5;  // wide, so that it only decides between equal peaks
  double best = step;
  double highest = -INFINITY;
  for (int i = -kTries; i <= kTries; ++i) {
    const double offset = kFarthest * i / kTries;
    const double spacing = step * std::exp(offset);
    double sum = 0;
    for (const double value : z) {
      if (std::abs(value) > std::abs(step) / 2) sum += std::cos(2 * kPi * value / spacing);
    }
    const double score = sum * (1 - offset * offset / (2 * kDoubtOfStep * kDoubtOfStep));
    if (score > highest || (score == highest && i <= 0)) {
      highest = score;
      best = spacing;
    }
  }
  return best;
}

Levels levels_of(std::span<const double> z, double spacing) {
  Levels found{spacing, std::ssize(z)};
  if (spacing == 0) return found;
  const std::vector<double> scaled = divided(z, spacing);
  const std::vector<std::int32_t> levels = nearest_levels(scaled);
  const std::int32_t fullest = commonest(levels);
  for (std::size_t n = 0; n < z.size(); ++n) {
    if (levels[n] == fullest) continue;
    ++found.others;
    found.contrast += std::cos(2 * kPi * scaled[n]);
  }
  found.contrast /= static_cast<double>(std::max<std::int64_t>(found.others, 1));
  return found;
}

Levels find_levels(ChargeModel model, const Samples& rings, float noise, std::uint64_t seed) {
  constexpr double kFaintestStep = 1e-6;  // z starts near 1, and is summed in float32
  const std::vector<double> z = model.z(rings);
  const double step = step_of(model, rings, z);
  Levels found = levels_of(z, std::abs(step) < kFaintestStep ? 0 : fit_spacing(z, step));
  if (found.others == 0) return found;

  // Unwinding first also shows whether the levels are counted rightly from zero.
  model.divide_by(found.spacing);
  const std::vector<std::int32_t> undoing = nearest_levels(divided(z, found.spacing), -1);
  Engine& engine = model.engine();
  const Source shaken{.stored = engine.upload(twisted(rings, undoing)),
                      .deformation = {.global_phase = true, .site_noise = noise}};
  const std::vector<std::int32_t> left =
      nearest_levels(model.z(engine.download(engine.draw(shaken, seed))));
  const std::int32_t fullest = commonest(undoing);
  for (std::size_t n = 0; n < z.size(); ++n) {
    if (undoing[n] != fullest && left[n] == 0) ++found.steady;
  }
  found.steady /= static_cast<double>(found.others);
  return found;
}

Json histogram_of(std::span<const double> z) {
  constexpr double kBinsPerLevel = 20;
  constexpr double kMostBins = 600;
  const auto [lowest, highest] = std::minmax_element(z.begin(), z.end());
  const double first = std::floor(*lowest + 0.5) - 0.5;
  const double span = std::floor(*highest + 0.5) + 0.5 - first;
  const double bins = std::clamp(span * kBinsPerLevel, kBinsPerLevel, kMostBins);
  const double width = std::max(span, 1.0) / bins;
  std::vector<std::int64_t> counts(static_cast<std::size_t>(bins) + 1);
  for (const double value : z) {
    ++counts[static_cast<std::size_t>(std::clamp(std::round((value - first) / width), 0.0, bins))];
  }
  std::vector<double> centres;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    centres.push_back(first + static_cast<double>(i) * width);
  }
  return Json::object({{"z", centres}, {"rings", counts}});
}

}  // namespace winding
