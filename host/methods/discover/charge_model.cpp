#include "host/methods/discover/charge_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/lattice/fields.hpp"
#include "host/nn/models.hpp"
#include "host/system/context.hpp"
#include "kernels/fields/maps.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

int width_of(const Plan& plan) { return plan.layers.front().out.channels; }

// Twists the rings if there are `turns`, and stretches them.
Samples recast(Samples rings, const std::int32_t* turns, int length) {
  Samples out{
      {2, 1, length}, std::vector<float>(rings.count() * 2 * length), std::move(rings.charges)};
  const maps::Chosen all{lattice_of(FieldKind::ring, rings.shape), rings.count()};
  cpu_workers(1).make(1)->map(
      maps::RecastRings{all, rings.values.data(), turns, length, false, out.values.data()});
  return out;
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

int network_sites(int sites) {
  constexpr int kFewestSites = 32;  // about what one site of the density sees
  return round_up(std::max(sites, kFewestSites), kDiscoveryStride);
}

Samples stretched(Samples rings) {
  const int length = network_sites(rings.shape.width);
  if (length == rings.shape.width) return rings;
  return recast(std::move(rings), nullptr, length);
}

Samples twisted(Samples rings, std::span<const std::int32_t> turns) {
  const int length = rings.shape.width;
  return recast(std::move(rings), turns.data(), length);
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

// Some rings, which stay in the processor's memory through all their readings.
struct ChargeModel::Piece {
  // Calls visit(piece, its rings in the host's memory), a few megabytes at a time.
  template <class Visit>
  static void for_each(const ChargeModel& model, const Samples& rings, Visit visit) {
    constexpr std::int64_t kPieceSites = 1 << 20;
    const std::int64_t most = kPieceSites / network_sites(rings.shape.width) + 1;
    const Lattice lattice = lattice_of(FieldKind::ring, rings.shape);
    const auto processor = model.workers_.make(model.workers_.threads);
    for (std::int64_t first = 0; first < rings.count(); first += most) {
      stop_if_asked();
      const maps::Chosen all{lattice, std::min(most, rings.count() - first)};
      const auto values =
          std::span(rings.values).subspan(first * lattice.size(), all.fields().size());
      visit(Piece{model, *processor, all, processor->lend(values)}, values);
    }
  }

  [[nodiscard]] std::vector<double> z(const maps::Chosen& some, const std::int32_t* turns) const {
    const int length = network_sites(all.lattice.width);
    const Plan plan = discovery_plan(length, width_of(model.network_.plan));
    const auto seen = processor.allocate(some.count * plan.input.size());
    const auto sums = [&](bool backwards) {
      processor.map(maps::RecastRings{some, rings.get(), turns, length, backwards, seen.get()});
      processor.finish();
      Engine& engine = model.engine_;
      return engine
          .download(engine.apply(plan, model.network_.weights, {plan.input, some.count, seen}))
          .values;
    };
    const std::vector<float> forth = sums(false);
    const std::vector<float> back = sums(true);
    std::vector<double> values;
    for (std::size_t n = 0; n < forth.size(); ++n) {
      values.push_back((double{forth[n]} - back[n]) / 2);
      if (!std::isfinite(values.back())) {
        throw InputError("the model's weights are so large that its sums overflow");
      }
    }
    return values;
  }

  // An error of 2% in the unit would miscount 25 turns. So the turns that were read are unwound,
  // and what is left is read again.
  [[nodiscard]] std::vector<double> refined(std::vector<double> values) const {
    constexpr int kMostRounds = 3;
    std::vector<std::int32_t> unwound(values.size());  // the turns that each value was read without
    for (int round = 0; round < kMostRounds; ++round) {
      const std::vector<std::int32_t> undoing = nearest_levels(values, -1);
      std::vector<std::int32_t> numbers;
      std::vector<std::int32_t> turns;
      for (int n = 0; n < all.count; ++n) {
        if (undoing[n] == unwound[n]) continue;
        numbers.push_back(n);
        turns.push_back(undoing[n]);
      }
      if (numbers.empty()) break;
      const std::vector<double> left =
          z({all.lattice, std::ssize(numbers), processor.lend(std::span(numbers)).get()},
            processor.lend(std::span(turns)).get());
      for (std::size_t i = 0; i < left.size(); ++i) values[numbers[i]] = left[i] - turns[i];
      unwound = undoing;
    }
    return values;
  }

  const ChargeModel& model;
  FieldProcessor& processor;
  maps::Chosen all;
  std::shared_ptr<const float> rings;
};

ChargeModel::ChargeModel(Engine& engine, FieldWorkers workers, TrainedNetwork network)
    : engine_(engine), workers_(std::move(workers)), network_(std::move(network)) {
  const Plan& plan = network_.plan;
  if (plan != discovery_plan(plan.input.width, width_of(plan))) {
    throw InputError("the model's layers are not those that `winding discover` trains");
  }
}

void ChargeModel::divide_by(double unit) {
  const std::size_t density = network_.plan.layers.rbegin()[1].offset;
  for (std::size_t i = density; i < network_.weights.size(); ++i) {
    network_.weights[i] = static_cast<float>(network_.weights[i] / unit);
  }
}

std::vector<double> ChargeModel::z(const Samples& rings) const {
  std::vector<double> all;
  Piece::for_each(*this, rings, [&](const Piece& piece, std::span<const float> /*values*/) {
    const std::vector<double> some = piece.z(piece.all, nullptr);
    all.insert(all.end(), some.begin(), some.end());
  });
  return all;
}

std::vector<Prediction> ChargeModel::read(const Samples& rings) const {
  constexpr double kNoiseOverlap = 0.1;
  std::vector<Prediction> readings;
  Piece::for_each(*this, rings, [&](const Piece& piece, std::span<const float> values) {
    const std::vector<double> first = piece.z(piece.all, nullptr);
    const std::vector<double> last = piece.refined(first);
    const std::vector<std::int32_t> levels = nearest_levels(last);
    for (std::size_t n = 0; n < first.size(); ++n) {
      // The first reading's error grows with the charge.
      const double allowance = std::max(1.0, std::abs(levels[n]) / 2.0);
      const double miss =
          std::max(std::abs(last[n] - levels[n]), std::abs(first[n] - levels[n]) / allowance);
      // The network sees no turns at all in a steeper ring, and z lands right on 0.
      const bool is_too_steep =
          neighbour_overlap(&values[n * rings.shape.size()], rings.shape.width) < kNoiseOverlap;
      const double confidence =
          is_too_steep ? 0 : (1 + std::cos(2 * kPi * std::min(miss, 0.5))) / 2;
      readings.push_back({levels[n], static_cast<float>(confidence), static_cast<float>(last[n])});
    }
  });
  return readings;
}

}  // namespace winding
