// Training steps on the CPU, with the same bits at any thread count.
//
// A batch is cut into tiles, whose gradients are summed in a fixed binary tree. A thread takes a
// run of tiles and sums the subtrees within it, so the thread count never changes a sum's order.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/engines/cpu/network.hpp"
#include "host/engines/cpu/team.hpp"
#include "kernels/math/batches.hpp"

namespace winding::cpu {
namespace {

// Less work than this in a step does not pay for a thread's waits and its share of the traffic.
constexpr std::int64_t kFlopPerShare = 750'000;
// Floats that are summed across threads at a time.
constexpr Index kChunk = 512;

enum class Use { read, write };

// A line that another core has written takes about as long to come as one from memory.
template <Use kUse>
void prefetch(const float* floats, Index size) {
  for (Index i = 0; i < size; i += kLine) __builtin_prefetch(floats + i, kUse == Use::write, 2);
}

// Tiles first … end − 1: a node of the tree, or a thread's run.
struct Range {
  int first;
  int end;

  [[nodiscard]] int size() const { return end - first; }
  [[nodiscard]] Range left() const { return {first, first + size() / 2}; }
  [[nodiscard]] Range right() const { return {first + size() / 2, end}; }
  [[nodiscard]] bool holds(Range other) const { return first <= other.first && other.end <= end; }
  [[nodiscard]] Range part(int number, int parts) const {
    const auto edge = [&](std::int64_t n) { return first + static_cast<int>(n * size() / parts); };
    return {edge(number), edge(number + 1)};
  }
};

// A count that 2, 4 or more threads divide evenly, as far as that leaves the tiles nearly full.
int tile_count(int rows, int most_rows) {
  const int fewest = ceil_div(rows, most_rows);
  if (fewest == 1) return 1;
  const auto multiple = std::clamp(std::bit_floor(static_cast<unsigned>(fewest) / 8), 2U, 16U);
  return std::min(round_up(fewest, static_cast<int>(multiple)), rows);
}

class CpuTrainer final : public Trainer {
 public:
  CpuTrainer(const Job& job, const TrainerState& state, int threads)
      : job_(job),
        feed_(job.source.feed(job.seed)),
        batches_(job.batches()),
        tile_rows_(tile_rows(job.plan)),
        threads_(threads),
        steps_done_(state.step) {
    const int tiles = tile_count(batches_.size, tile_rows_);
    const auto worth = job.plan.training_flop() * batches_.size / kFlopPerShare;
    const auto shares =
        static_cast<int>(std::clamp<std::int64_t>(worth, 1, std::min(threads, tiles)));
    // A run of tiles holds at most two subtrees of each height.
    const int depth = static_cast<int>(std::bit_width(static_cast<unsigned>(tiles - 1)));
    const int slots = shares == 1 ? depth : std::min(2 * depth + 1, ceil_div(tiles, shares));
    for (int share = 0; share < shares; ++share) networks_.emplace_back(job.plan, true, job.seed);
    const Network& network = networks_.front();
    size_ = network.parameter_count();
    shares_.resize(shares);
    for (Share& share : shares_) {
      share.partials = Buffer(slots * size_);
      share.chunks = Buffer((depth + 1) * kChunk);
    }
    tile_losses_ = Unshared<double>(tiles);
    tile_totals_ = Unshared<PairTotals>(tiles);
    weights_ = network.to_engine_order(state.weights);
    mean_ = network.to_engine_order(state.mean);
    square_ = network.to_engine_order(state.square);
  }

  double run(std::int64_t steps) override {
    const auto shares = static_cast<int>(shares_.size());
    double loss = 0;
    const auto add_losses = [&](const Step& step) {
      loss += std::accumulate(tile_losses_.data(), tile_losses_.data() + step.tiles.end, 0.0);
    };
    const int phases = (has_pairs() ? 1 : 0) + (shares == 1 ? 1 : 2);  // of a step
    run_phases(shares, phases * steps, [&](std::int64_t phase, int share) {
      const Step step = step_at(steps_done_ + phase / phases, share);
      if (has_pairs() && phase % phases == 1) {
        shares_[share].batch = PairTotals::of(tile_totals_.data(), step.tiles.end);
      }
      if (has_pairs() && phase % phases == 0) {
        measure_pairs(step);
      } else if (shares == 1) {
        // The last tile's gradient goes from the registers straight into the optimizer.
        sum_tiles(step, step.tiles, updating(step, shares_[0].partials.data()));
        add_losses(step);
      } else if (phase % phases == phases - 2) {
        prefetch<Use::read>(weights_.data(), size_);  // which the other shares have just updated
        int slot = 0;
        sum_subtrees(step, step.tiles, slot);
      } else {
        update(step);
        if (share == 0) add_losses(step);
      }
    });
    steps_done_ += steps;
    // A skipped unit would hide its weights from the loss.
    const bool has_diverged = std::isnan(kernels().sum(weights_.data(), size_) * 0);
    return has_diverged ? std::numeric_limits<double>::quiet_NaN() : loss;
  }

  double evaluate(const Dataset& data) override {
    const auto wanted =
        std::min<std::int64_t>(threads_, ceil_div<std::int64_t>(data.count, tile_rows_));
    while (std::ssize(networks_) < wanted) networks_.emplace_back(job_.plan, false);
    return mean_loss(job_.plan, networks_, weights_.data(), data);
  }

  TrainerState state() override {
    const Network& network = networks_.front();
    return {steps_done_, network.to_plan_order(weights_.data()),
            network.to_plan_order(mean_.data()), network.to_plan_order(square_.data())};
  }

 private:
  // The samples that the shuffle gives a tile.
  struct Picks {
    std::int64_t step = -1;
    int tile = 0;
    std::int64_t epoch = 0;
    Range rows{};  // of the batch
    std::array<std::int32_t, kMostRows> samples{};
  };

  struct alignas(kUnsharedBytes) Share {
    Buffer partials;  // (slots, size_): sums of subtrees
    Buffer chunks;    // (depth, kChunk)
    PairTotals batch;
    Picks picks;  // of the tile in hand, and then of the next
  };

  // A step, as one share sees it.
  struct Step {
    std::int64_t number;
    int rows;
    Range tiles;
    int share;
  };

  [[nodiscard]] bool has_pairs() const { return job_.plan.loss == Loss::mirrored_pair; }

  [[nodiscard]] Step step_at(std::int64_t number, int share) const {
    const int rows = batches_.rows(number);
    return {number, rows, {0, tile_count(rows, tile_rows_)}, share};
  }

  [[nodiscard]] Range run_of(const Step& step, int share) const {
    return step.tiles.part(share, static_cast<int>(shares_.size()));
  }

  [[nodiscard]] Sink updating(const Step& step, float* partials) const {
    const StepScalars scalars = step_scalars(job_.optimizer, step.number);
    Sink sink{.partials = partials, .stride = size_, .weights = weights_.data()};
    sink.step = scalars.step_size;
    if (job_.optimizer.method == Method::sgd) return sink;
    const float scale = 2 / scalars.root_scale;
    sink.mean = mean_.data();
    sink.square = square_.data();
    sink.step *= scale;
    sink.epsilon = scale * static_cast<float>(kEpsilon);
    return sink;
  }

  [[nodiscard]] Picks picks_of(const Step& step, int tile) const {
    Picks picks{step.number, tile, batches_.epoch(step.number),
                Range{0, step.rows}.part(tile, step.tiles.size())};
    const std::int64_t first = batches_.first_position(step.number) + picks.rows.first;
    const Shuffle shuffle(job_.seed, picks.epoch, batches_.count);
    for (int r = 0; r < picks.rows.size(); ++r) picks.samples[r] = shuffle(first + r);
    return picks;
  }

  void expect_tile_after(Step step, int tile) {
    if (++tile == run_of(step, step.share).end) {
      step = step_at(step.number + 1, step.share);
      tile = run_of(step, step.share).first;
    }
    const Picks& picks = shares_[step.share].picks = picks_of(step, tile);
    for (int r = 0; r < picks.rows.size(); ++r) {
      networks_[step.share].expect(feed_.stored(picks.samples[r]));
    }
  }

  Tile forward_tile(const Step& step, int number) {
    Network& network = networks_[step.share];
    Picks& picks = shares_[step.share].picks;
    if (picks.step != step.number || picks.tile != number) picks = picks_of(step, number);
    const Range rows = picks.rows;
    const bool needs_charges = job_.plan.needs_charges();
    for (int r = 0; r < rows.size(); ++r) {
      const std::int64_t index = picks.samples[r];
      kernels().fill(feed_, picks.epoch, index, network.input(r));
      if (needs_charges) network.set_charge(r, feed_.charge(picks.epoch, index));
    }
    if (feed_.values != nullptr) expect_tile_after(step, number);
    const Tile tile{rows.size(), weights_.data(), true, step.number, rows.first};
    network.forward(tile);
    return tile;
  }

  // A pair's gradient depends on the whole batch, so every tile first goes forward on its own.
  void measure_pairs(const Step& step) {
    const Range run = run_of(step, step.share);
    for (int number = run.first; number < run.end; ++number) {
      tile_totals_.data()[number] =
          networks_[step.share].pair_totals(forward_tile(step, number).rows);
    }
  }

  void train_tile(const Step& step, int number, const Sink& sink) {
    Network& network = networks_[step.share];
    const Tile tile = forward_tile(step, number);
    tile_losses_.data()[number] = network.loss(tile.rows, step.rows, shares_[step.share].batch);
    network.backward(tile, sink);
  }

  // The left half's sum waits in the next free slot, as one more addend for the right half.
  void sum_tiles(const Step& step, Range node, Sink sink) {
    if (node.size() == 1) return train_tile(step, node.first, sink);
    sum_tiles(step, node.left(), {sink.partials + sink.addends * size_, size_});
    ++sink.addends;
    sum_tiles(step, node.right(), sink);
  }

  // Leaves the largest subtrees within the share's run in its slots, from left to right.
  void sum_subtrees(const Step& step, Range node, int& slot) {
    const Range run = run_of(step, step.share);
    if (run.holds(node)) {
      sum_tiles(step, node, {shares_[step.share].partials.data() + slot++ * size_, size_});
    } else if (std::max(node.first, run.first) < std::min(node.end, run.end)) {
      sum_subtrees(step, node.left(), slot);
      sum_subtrees(step, node.right(), slot);
    }
  }

  // Walks through the subtrees that the shares have left.
  struct Cursor {
    int share = 0;
    int slot = 0;
  };

  // The node's sum over `size` parameters from `at` on. It may use the chunks from `scratch` on.
  const float* sum_shares(const Step& step, Range node, Cursor& next, Index at, Index size,
                          float* scratch) const {
    while (run_of(step, next.share).end <= node.first) next = {next.share + 1, 0};
    if (run_of(step, next.share).holds(node)) {
      const float* sum = shares_[next.share].partials.data() + next.slot++ * size_ + at;
      prefetch<Use::read>(sum + size, std::min(kChunk, size_ - at - size));
      return sum;
    }
    const float* left = sum_shares(step, node.left(), next, at, size, scratch);
    const float* right = sum_shares(step, node.right(), next, at, size, scratch + kChunk);
    kernels().add(left, right, size, scratch);
    return scratch;
  }

  // Finishes the tree, and updates the weights, for the share's part of the parameters.
  void update(const Step& step) {
    const Sink sink = updating(step, nullptr);
    const Range lines = Range{0, static_cast<int>(size_ / kLine)}.part(
        step.share, static_cast<int>(shares_.size()));
    for (Index at = lines.first * kLine; at < lines.end * kLine; at += kChunk) {
      const Index size = std::min(kChunk, lines.end * kLine - at);
      prefetch<Use::write>(weights_.data() + at, size);
      Cursor cursor;
      float* scratch = shares_[step.share].chunks.data();
      kernels().settle(sum_shares(step, step.tiles, cursor, at, size, scratch), size, sink, at);
    }
  }

  Job job_;
  Feed feed_;
  Batches batches_;
  int tile_rows_;
  int threads_;
  std::int64_t steps_done_;
  Index size_ = 0;  // parameters, in the engine's order
  std::vector<Network> networks_;
  std::vector<Share> shares_;
  Unshared<double> tile_losses_;
  Unshared<PairTotals> tile_totals_;
  Buffer weights_;
  Buffer mean_;
  Buffer square_;
};

}  // namespace

std::unique_ptr<Trainer> make_trainer(const Job& job, const TrainerState& state, int threads) {
  return std::make_unique<CpuTrainer>(job, state, threads);
}

}  // namespace winding::cpu
