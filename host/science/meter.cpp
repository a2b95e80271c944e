#include "host/science/meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/core/errors.hpp"
#include "host/core/models.hpp"
#include "host/core/stop.hpp"

namespace winding {
namespace {

int width_of(const Plan& plan) { return plan.layers.front().out.channels; }

// Calls `visit` on copies of the rings, a few megabytes at a time, with no charges.
template <class Visit>
void for_each_piece(const Samples& rings, Visit visit) {
  constexpr std::int64_t kPieceSites = 1 << 20;
  const std::int64_t piece = kPieceSites / metered_sites(rings.shape.width) + 1;
  const auto start = [&](std::int64_t n) { return rings.values.begin() + n * rings.shape.size(); };
  for (std::int64_t first = 0; first < rings.count(); first += piece) {
    stop_if_asked();
    visit(Samples{rings.shape, {start(first), start(std::min(first + piece, rings.count()))}});
  }
}

Samples backwards(Samples rings) {
  const int sites = rings.shape.width;
  for (auto row = rings.values.begin(); row != rings.values.end(); row += sites) {
    std::reverse(row, row + sites);
  }
  return rings;
}

// The mean overlap of neighbouring unit vectors, which is 0 at a quarter turn a site.
double neighbour_overlap(const float* re, int sites) {
  const float* im = re + sites;
  double sum = 0;
  for (int i = 0, before = sites - 1; i < sites; before = i++) {
    sum += re[i] * re[before] + im[i] * im[before];
  }
  return sum / sites;
}

}  // namespace

int metered_sites(int sites) {
  constexpr int kFewestSites = 32;  // about what one site of the density sees
  return round_up(std::max(sites, kFewestSites), kDiscoveryStride);
}

Samples stretched(Samples rings) {
  const std::int64_t sites = rings.shape.width;
  const int wanted = metered_sites(rings.shape.width);
  if (wanted == sites) return rings;
  Samples longer{{2, 1, wanted}, {}, std::move(rings.charges)};
  longer.values.reserve(static_cast<std::size_t>(rings.count() * longer.shape.size()));
  for (auto row = rings.values.begin(); row != rings.values.end(); row += sites) {
    for (int i = 0; i < wanted; ++i) longer.values.push_back(row[i * sites / wanted]);
  }
  return longer;
}

Samples twisted(Samples rings, std::span<const std::int32_t> turns) {
  const int sites = rings.shape.width;
  std::vector<Phasor> roots;
  for (int i = 0; i < sites; ++i) {
    roots.push_back(phasor_of(static_cast<float>(i) / static_cast<float>(sites)));
  }
  float* re = rings.values.data();
  for (const std::int32_t count : turns) {
    float* im = re + sites;
    const int step = (count % sites + sites) % sites;
    for (int i = 0, root = 0; i < sites; ++i) {
      const Phasor turned = product({re[i], im[i]}, roots[root]);
      re[i] = turned.re;
      im[i] = turned.im;
      root += root + step < sites ? step : step - sites;
    }
    re = im + sites;
  }
  return rings;
}

std::vector<std::int32_t> nearest_levels(std::span<const double> z, int sign) {
  constexpr double kFarthest = 1 << 30;
  std::vector<std::int32_t> levels;
  for (const double value : z) {
    levels.push_back(sign *
                     static_cast<int>(std::lround(std::clamp(value, -kFarthest, kFarthest))));
  }
  return levels;
}

Meter::Meter(Engine& engine, TrainedNetwork network)
    : engine_(engine), network_(std::move(network)) {
  const Plan& plan = network_.plan;
  if (plan != discovery_plan(plan.input.width, width_of(plan))) {
    throw InputError("the model's layers are not those that `winding discover` trains");
  }
}

void Meter::divide_by(double unit) {
  const std::size_t density = network_.plan.layers.rbegin()[1].offset;
  for (std::size_t i = density; i < network_.weights.size(); ++i) {
    network_.weights[i] = static_cast<float>(network_.weights[i] / unit);
  }
}

std::vector<double> Meter::z(const Samples& rings) const {
  const Plan plan = discovery_plan(metered_sites(rings.shape.width), width_of(network_.plan));
  const auto sums = [&](Samples piece) {
    return engine_.download(engine_.apply(plan, network_.weights, engine_.upload(std::move(piece))))
        .values;
  };
  std::vector<double> all;
  for_each_piece(rings, [&](Samples piece) {
    piece = stretched(std::move(piece));
    const std::vector<float> forth = sums(piece);
    const std::vector<float> back = sums(backwards(std::move(piece)));
    for (std::size_t n = 0; n < forth.size(); ++n) {
      all.push_back((double{forth[n]} - back[n]) / 2);
      if (!std::isfinite(all.back())) {
        throw InputError("the model's weights are so large that its sums overflow");
      }
    }
  });
  return all;
}

std::vector<Prediction> Meter::read(const Samples& rings) const {
  constexpr double kLeastOverlap = 0.1;
  std::vector<Prediction> readings;
  for_each_piece(rings, [&](const Samples& piece) {
    const std::vector<double> first = z(piece);
    const std::vector<double> last = refined(piece, first);
    const std::vector<std::int32_t> levels = nearest_levels(last);
    for (std::size_t n = 0; n < first.size(); ++n) {
      // The first reading's error grows with the charge.
      const double allowance = std::max(1.0, std::abs(levels[n]) / 2.0);
      const double miss =
          std::max(std::abs(last[n] - levels[n]), std::abs(first[n] - levels[n]) / allowance);
      // The network sees no turns at all in a steeper ring, and z lands right on 0.
      const bool is_too_steep = neighbour_overlap(&piece.values[n * piece.shape.size()],
                                                  piece.shape.width) < kLeastOverlap;
      const double confidence =
          is_too_steep ? 0 : (1 + std::cos(2 * kPi * std::min(miss, 0.5))) / 2;
      readings.push_back({levels[n], static_cast<float>(confidence), static_cast<float>(last[n])});
    }
  });
  return readings;
}

std::vector<double> Meter::refined(const Samples& rings, std::vector<double> values) const {
  constexpr int kMostRounds = 3;
  const std::int64_t size = rings.shape.size();
  std::vector<std::int32_t> unwound(values.size());  // the turns that each value was read without
  for (int round = 0; round < kMostRounds; ++round) {
    const std::vector<std::int32_t> undoing = nearest_levels(values, -1);
    Samples moved{rings.shape};
    std::vector<std::int64_t> numbers;
    std::vector<std::int32_t> turns;
    for (std::int64_t n = 0; n < rings.count(); ++n) {
      if (undoing[n] == unwound[n]) continue;
      const auto ring = rings.values.begin() + n * size;
      moved.values.insert(moved.values.end(), ring, ring + size);
      numbers.push_back(n);
      turns.push_back(undoing[n]);
    }
    const std::vector<double> left = z(twisted(std::move(moved), turns));
    for (std::size_t i = 0; i < left.size(); ++i) values[numbers[i]] = left[i] - turns[i];
    unwound = undoing;
  }
  return values;
}

}  // namespace winding
