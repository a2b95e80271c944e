#include "host/engines/cpu/network.hpp"
#include "host/engines/cpu/convolution_stage.hpp"
#include "host/engines/cpu/dense_stage.hpp"
#include "host/engines/cpu/neighbour_stage.hpp"
#include "host/engines/cpu/plain_stages.hpp"

#include <algorithm>
#include <limits>

namespace winding::cpu {
namespace {

// The ReLUs, and at most one dropout, that follow each other from a layer on.
struct GateRun {
  std::size_t end;
  bool rectify = false;
  std::optional<Dropout> dropout;
};

GateRun gates_from(const Plan& plan, std::size_t first, std::uint64_t seed) {
  GateRun run{first};
  for (; run.end < plan.layers.size(); ++run.end) {
    const Layer& layer = plan.layers[run.end];
    if (layer.kind == LayerKind::relu) {
      run.rectify = true;
    } else if (layer.kind != LayerKind::dropout || run.dropout) {
      break;
    } else if (layer.drop_share > 0) {
      run.dropout = Dropout{seed, static_cast<std::uint32_t>(run.end), layer.drop_share};
    }
  }
  return run;
}

}  // namespace

int tile_rows(const Plan& plan) {
  // A tile's values and gradients should stay in the second cache…
  constexpr Index kCachedValues = 48 * Index{1024};
  Index values = plan.input.size();
  for (const Layer& layer : plan.layers) {
    if (!layer.is_elementwise()) values += layer.out.size();
  }
  // …but every tile passes over the parameters, so each of those needs enough uses.
  const Index for_reuse = static_cast<Index>(plan.parameter_count()) * 4 * kMostRows /
                          std::max<Index>(plan.forward_flop(), 1);
  return static_cast<int>(
      std::clamp<Index>(std::max(kCachedValues / values, for_reuse), 1, kMostRows));
}

Network::Network(const Plan& plan, bool is_trained, std::uint64_t seed)
    : plan_(plan), in_pitch_(pitch_of(plan.input)), out_pitch_(pitch_of(plan.output())) {
  const int rows = tile_rows(plan);
  values_.emplace_back(rows * in_pitch_);
  gradients_.emplace_back();
  Scratch scratch;
  // Gradients take turns in two buffers, and so do convolutions' outputs where no gradient will
  // need them. Only equal sizes share, which keeps the zeros after each row.
  std::map<std::pair<int, bool>, Buffer> turns;
  bool turn = false;
  bool is_rectified = false;  // by a gate, the last stage
  bool is_gate = false;
  const float* mixed = nullptr;
  for (std::size_t next = 0; next < plan.layers.size();) {
    const bool has_weights_before = parameter_count_ > 0;
    const Setting setting{rows, parameter_count_, is_trained, has_weights_before};
    const GateRun gates = gates_from(plan, next, seed);
    // ReLU commutes with pooling, which leaves it fewer values.
    const bool pools = gates.end < plan.layers.size() && !gates.dropout &&
                       plan.layers[gates.end].kind == LayerKind::max_pool;
    is_gate = gates.end > next && !pools;
    const Layer& layer = plan.layers[pools ? gates.end : next];
    next = is_gate ? gates.end : gates.end + 1;

    std::unique_ptr<Stage> stage;
    switch (layer.kind) {
      case LayerKind::relu:
      case LayerKind::dropout:
        stage = std::make_unique<GateStage>(layer.out, setting, gates.rectify, gates.dropout);
        break;
      case LayerKind::max_pool:
        stage = std::make_unique<PoolStage>(layer, setting, gates.rectify);
        break;
      case LayerKind::dense: {
        const GateRun after = gates_from(plan, next, seed);
        stage = std::make_unique<DenseStage>(
            layer, setting, Sparsity{is_rectified, after.rectify && after.dropout});
        break;
      }
      case LayerKind::convolution:
        stage = std::make_unique<ConvolutionStage>(layer, setting, scratch);
        break;
      case LayerKind::sum_sites:
        stage = std::make_unique<SumSitesStage>(layer);
        break;
      case LayerKind::spread:
        stage = std::make_unique<SpreadStage>(layer);
        break;
      case LayerKind::overlaps:
        mixed = values_.back().data();
        [[fallthrough]];
      case LayerKind::hide:
      case LayerKind::blur:
      case LayerKind::mix:
        stage = std::make_unique<NeighbourStage>(layer, setting, mixed);
        break;
    }
    is_rectified = is_gate && gates.rectify;
    parameter_count_ += stage->parameter_count();
    if (parameter_count_ == 0) ++first_trained_;

    const Index size = rows * pitch_of(layer.out);
    if (!is_gate) turn = !turn;
    const auto passing = [&] {
      return turns.try_emplace({layer.out.size(), turn}, size).first->second;
    };
    // The input must outlive the stages, as the target of a reconstruction.
    if (is_gate && !stages_.empty()) {
      values_.push_back(values_.back());
    } else {
      values_.push_back(!is_trained && layer.kind == LayerKind::convolution ? passing()
                                                                            : Buffer(size));
    }
    gradients_.push_back(is_trained && parameter_count_ > 0 ? passing() : Buffer());
    stages_.push_back(std::move(stage));
  }
  // Of all the stages, only a gate reads its outputs on the way back.
  if (!is_gate || gradients_.back().data() == nullptr) gradients_.back() = values_.back();
}

std::vector<Index> Network::locations() const {
  std::vector<Index> all;
  all.reserve(plan_.parameter_count());
  for (const auto& stage : stages_) stage->locate(all);
  return all;
}

Buffer Network::to_engine_order(std::span<const float> parameters) const {
  Buffer ordered(parameter_count_);
  auto next = parameters.begin();
  for (const Index location : locations()) ordered.data()[location] = *next++;
  return ordered;
}

std::vector<float> Network::to_plan_order(const float* parameters) const {
  std::vector<float> ordered;
  ordered.reserve(plan_.parameter_count());
  for (const Index location : locations()) ordered.push_back(parameters[location]);
  return ordered;
}

void Network::prefetch(std::size_t stages_left) {
  // The processor fetches the rest of a long sample by itself.
  const Index size = std::min<Index>(plan_.input.size(), 32 * kLine);
  for (std::size_t count = ceil_div(expected_count_, stages_left); count > 0; --count) {
    const float* sample = expected_[--expected_count_];
    for (Index i = 0; i < size; i += kLine) __builtin_prefetch(sample + i, 0, 3);
    __builtin_prefetch(sample + size - 1, 0, 3);
  }
}

void Network::forward(const Tile& tile) {
  const std::size_t on_the_way_back = tile.is_training ? stages_.size() - first_trained_ : 0;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    prefetch(stages_.size() - i + on_the_way_back);
    stages_[i]->forward(tile, values_[i].data(), values_[i + 1].data());
  }
}

double Network::loss(int rows, int batch, const PairTotals& pairs) {
  const Shape out = plan_.output();
  const int size = out.size();
  const float share = 1 / static_cast<float>(batch);
  float* const gradients = gradients_.back().data();
  const auto sum_over_rows = [&](auto row_loss) {
    double sum = 0;
    for (int r = 0; r < rows; ++r) sum += row_loss(r, gradients + r * out_pitch_);
    return sum;
  };
  switch (plan_.loss) {
    case Loss::reconstruction: {
      const float scale = 2 * share / static_cast<float>(size);
      const double sum = sum_over_rows([&](int r, float* gradient) {
        return kernels().squared_error(output(r), input(r), out_pitch_, scale, gradient);
      });
      return sum / size;
    }
    case Loss::cross_entropy: {
      std::array<std::int32_t, kMostRows> labels{};
      for (int r = 0; r < rows; ++r) {
        const std::int64_t label = std::int64_t{charges_[r]} - plan_.lowest_charge;
        if (label < 0 || label >= size) return std::numeric_limits<double>::infinity();
        labels[r] = static_cast<std::int32_t>(label);
      }
      return kernels().softmax_loss(output(0), rows, out_pitch_, size, labels.data(), share,
                                    gradients);
    }
    case Loss::charge_error:
      return sum_over_rows([&](int r, float* gradient) {
        const float error = *output(r) - static_cast<float>(charges_[r]);
        *gradient = 2 * share * error;
        return error * error;
      });
    case Loss::mirrored_pair:
      return sum_over_rows(
          [&](int r, float* gradient) { return pair_loss(output(r), size, pairs, gradient); });
    case Loss::masked:
      return sum_over_rows([&](int r, float* gradient) {
        return kernels().masked_error({input(r), out.channels, out.sites()}, output(r), share,
                                      gradient);
      });
  }
  __builtin_unreachable();
}

PairTotals Network::pair_totals(int rows) const {
  PairTotals totals;
  for (int r = 0; r < rows; ++r) totals.add(Pair::of(output(r), plan_.output().size()));
  return totals;
}

void Network::backward(const Tile& tile, const Sink& sink) {
  for (std::size_t i = stages_.size(); i-- > first_trained_;) {
    prefetch(i + 1 - first_trained_);
    stages_[i]->backward(
        tile,
        {values_[i].data(), values_[i + 1].data(), gradients_[i + 1].data(), gradients_[i].data()},
        sink);
  }
}

}  // namespace winding::cpu
