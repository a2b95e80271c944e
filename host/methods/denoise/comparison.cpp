// The learned smoother against its controls and the classical ones, on fields of known charge.
#include <algorithm>
#include <cmath>
#include <functional>

#include "host/methods/denoise/denoise.hpp"
#include "host/methods/scoring/share.hpp"
#include "host/system/context.hpp"
#include "host/system/profile_range.hpp"

namespace winding {
namespace {

struct ComparedSmoother {
  std::string name;
  int steps;
  int shown_steps;  // unless the test charges pick a better number
  float step_size;  // flow time; 0 where a step has none
  std::function<std::vector<double>(int steps, std::span<float> fields)> smooth;
};

// The shares of right charges, from step 0.
std::vector<Share> shares_by_step(const ComparedSmoother& smoother, const Samples& test) {
  const int steps = smoother.steps;
  constexpr std::int64_t kSitesAtOnce = 1 << 19;
  const auto most = ceil_div<std::int64_t>(kSitesAtOnce, test.shape.sites());
  std::vector<Share> shares(steps + 1, {0, test.count()});
  for (std::int64_t first = 0; first < test.count(); first += most) {
    stop_if_asked();
    const float* begin = &test.values[first * test.shape.size()];
    std::vector<float> fields(begin,
                              begin + std::min(most, test.count() - first) * test.shape.size());
    const std::vector<double> charges = smoother.smooth(steps, fields);
    for (std::int64_t i = 0; i < std::ssize(charges); ++i) {
      shares[i % (steps + 1)].right +=
          std::round(charges[i]) == test.charges[first + i / (steps + 1)];
    }
  }
  return shares;
}

Json score_of(const ComparedSmoother& smoother, const std::vector<Share>& shares) {
  Json by_step = Json::array();
  for (const Share& share : shares) by_step.push(share.value());
  const Share& shown = shares[smoother.shown_steps];
  Json score = Json::object({{"steps", smoother.shown_steps},
                             {"share", shown.value()},
                             {"interval", shown.interval()},
                             {"by_step", by_step}});
  if (smoother.step_size > 0) score.set("step_size", smoother.step_size);
  return score;
}

Json corner_of(const Lattice& lattice, const std::vector<float>& values) {
  constexpr int kSide = 64;
  std::vector rows(std::min(lattice.height, kSide),
                   std::vector<double>(std::min(lattice.width, kSide)));
  for (std::size_t y = 0; y < rows.size(); ++y) {
    for (std::size_t x = 0; x < rows[y].size(); ++x) {
      rows[y][x] = std::round(values[y * lattice.width + x] * 1e4) / 1e4;
    }
  }
  return rows;
}

std::vector<float> mean_direction(const std::vector<float>& vectors, std::size_t sites) {
  std::vector<float> mean(vectors.size() / sites);
  for (std::size_t i = 0; i < vectors.size(); ++i) mean[i / sites] += vectors[i];
  float square = 0;
  for (const float part : mean) square += part * part;
  for (float& part : mean) part = square > 0 ? part / std::sqrt(square) : 0;
  return mean;
}

// A corner of the field after smoothing: its part along the mean direction, and its density.
Json picture_of(const ComparedSmoother& smoother, const FieldWorkers& workers,
                const Lattice& lattice, std::span<const float> given) {
  const auto axis = mean_direction(vectors_of(workers, lattice, given), lattice.sites());
  std::vector<float> field(given.begin(), given.end());
  if (smoother.smooth) smoother.smooth(smoother.shown_steps, field);
  const std::vector<float> vectors = vectors_of(workers, lattice, field);
  std::vector<float> along(lattice.sites());
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    along[i % along.size()] += axis[i / along.size()] * vectors[i];
  }
  std::vector<float> density(lattice.sites());
  const double charge = verdicts_of(workers, lattice, field, density).front().raw;
  return Json::object({{"charge", charge},
                       {"field", corner_of(lattice, along)},
                       {"density", corner_of(lattice, density)},
                       {"steps", smoother.shown_steps}});
}

// The first field with a charge of 2 or more that the formula gets wrong with no smoothing.
std::int64_t shown_field(const FieldWorkers& workers, const Lattice& lattice, const Samples& test) {
  const std::vector<Verdict> verdicts = verdicts_of(workers, lattice, test.values);
  for (std::int64_t i = 0; i < std::ssize(test.charges); ++i) {
    if (std::abs(test.charges[i]) >= 2 && std::round(verdicts[i].raw) != test.charges[i]) return i;
  }
  return 0;
}

}  // namespace

void compare_smoothers(const std::vector<ComparedNetwork>& networks, const FieldWorkers& workers,
                       const Lattice& lattice, const Samples& test, int steps, Outcome& outcome) {
  const ProfileRange range("compare");
  const bool is_ring = facts_of(lattice.kind).axes == 1;
  std::vector<ComparedSmoother> smoothers;
  for (const auto& [name, denoiser, passes] : networks) {
    smoothers.push_back(
        {name, passes, 1, 0, std::bind_front(&Denoiser::smooth, &denoiser, lattice)});
  }
  const auto add = [&](const char* name, Smoother method, int shown_steps, float step_size) {
    const auto smooth = [&, method, step_size](int count, std::span<float> fields) {
      return smooth_fields(workers, lattice, {method, count, step_size}, fields);
    };
    if (steps > 0) smoothers.push_back({name, steps, shown_steps, step_size, smooth});
  };
  add("cooling", Smoother::cooling, 1, 0);
  add("flow", Smoother::flow, 4, is_ring ? 0.25F : 0.125F);
  // Smearing takes fine steps, since its best width is under one site and its peak is narrow.
  add("smear", Smoother::smear, 10, is_ring ? 0.25F : 0.03125F);

  Json scores = Json::object();
  for (ComparedSmoother& smoother : smoothers) {
    if (test.charges.empty()) break;
    // A network is scored after one pass. The others get their best step.
    const bool is_network = &smoother - smoothers.data() < std::ssize(networks);
    const std::vector<Share> shares = shares_by_step(smoother, test);
    const auto best = std::ranges::max_element(shares.begin() + 1, shares.end(), {}, &Share::right);
    if (!is_network) smoother.shown_steps = static_cast<int>(best - shares.begin());
    scores.set(smoother.name, score_of(smoother, shares));
  }
  if (!test.charges.empty()) outcome.details.set("smoothers", scores);
  if (is_ring) return;

  const std::int64_t number = shown_field(workers, lattice, test);
  const auto given = std::span(test.values).subspan(number * lattice.size(), lattice.size());
  Json pictures = Json::object({{"none", picture_of({}, workers, lattice, given)}});
  for (const ComparedSmoother& smoother : smoothers) {
    pictures.set(smoother.name, picture_of(smoother, workers, lattice, given));
  }
  outcome.analysis = Json::object({{"shown_field", number}, {"pictures", pictures}});
  if (!test.charges.empty()) outcome.analysis->set("true_charge", test.charges[number]);
}

}  // namespace winding
