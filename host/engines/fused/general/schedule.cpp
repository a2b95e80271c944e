#include "host/engines/fused/general/schedule.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "host/engines/fused/general/placement.hpp"

namespace winding::fused::general {
namespace {

// They run at once, and take their gradients from the rows' tensors.
std::vector<Node> dense_updates(const Lowered& lowered) {
  std::vector<Node> dense = lowered.updates;
  std::erase_if(dense, [](const Node& node) { return node.op.is_dense == 0; });
  for (std::size_t i = 1; i < dense.size(); ++i) dense[i].joins_previous = true;
  return dense;
}

std::vector<Node> nodes_and_dense_updates(const Lowered& lowered) {
  std::vector<Node> all = lowered.nodes;
  for (const Node& update : dense_updates(lowered)) all.push_back(update);
  return all;
}

class Scheduler {
 public:
  Scheduler(Lowered lowered, int rows, const GpuEngine& engine)
      : lowered_(std::move(lowered)),
        rows_(rows),
        gpu_(engine.properties()),
        most_work_(engine.variant() == kByLayer ? 0 : 1 << 18) {
    if (!stay_resident()) go_through_global_memory();
  }

  KernelSchedule result;

 private:
  // In multiply-adds for a row, or in their time.
  [[nodiscard]] std::int64_t work_of(const Node& node) const {
    constexpr std::int64_t kForAChunk = 24;
    constexpr std::int64_t kForAStreamedWeight = 4;
    const Op& op = node.op;
    if (node.is_loss) return 0;  // it has no kernel that goes by layers
    const auto chunks = [&](int value) {
      return value == kNone ? 0 : lowered_.values[value].chunks();
    };
    if (op.is_dense != 0) return 16 * kForAStreamedWeight * chunks(node.in) * chunks(node.out);
    if (op.weights.rows > 0) return 4 * std::int64_t{op.weights.rows} * chunks(node.out);
    return kForAChunk *
           std::max({chunks(node.in),
                     op.taps.count * chunks(op.kind == OpKind::overlaps ? node.in : node.out)});
  }

  [[nodiscard]] bool has_heavy(std::span<const Node> nodes) const {
    return std::ranges::any_of(nodes, [&](const Node& node) { return work_of(node) > most_work_; });
  }

  // Two blocks for each multiprocessor hide each other's waits.
  [[nodiscard]] int resident_blocks() const { return 2 * gpu_.multiProcessorCount; }

  void set_tiles(std::int64_t most_rows) {
    constexpr std::int64_t kMostTileRows = 16;
    const int blocks = resident_blocks();
    int rows = static_cast<int>(
        std::min<std::int64_t>({ceil_div(rows_, blocks), most_rows, kMostTileRows}));
    if (rows > kTileChunks) rows -= rows % kTileChunks;
    result.tile_rows = rows;
    result.row_blocks = std::min(ceil_div(rows_, rows), blocks);
  }

  // Keeps a block's rows in its shared memory, if they fit and no operation is heavy. Only what the
  // update reads, and what must outlast a kernel, goes to the global arena.
  bool stay_resident() {
    if (has_heavy(lowered_.nodes)) return false;
    const std::vector<Node> with_saves = nodes_and_saves();
    const Placement shared(lowered_.values, with_saves, true);
    Placement global(lowered_.values, dense_updates(lowered_), false);
    const std::int64_t fixed =
        shared_bytes(static_cast<int>(with_saves.size() + lowered_.updates.size()) + 2,
                     lowered_.table_chunks + shared.arena.zeros);
    const std::int64_t row_bytes = std::int64_t{shared.arena.row} * sizeof(float4);
    const auto most_bytes = static_cast<std::int64_t>(gpu_.sharedMemPerBlockOptin);
    if (fixed + row_bytes > most_bytes) return false;
    // Leaves an A100 or an H100 room for two blocks, and some cache for the weights.
    constexpr std::int64_t kTileBytes = 80 << 10;
    set_tiles(std::max<std::int64_t>((std::min(kTileBytes, most_bytes) - fixed) / row_bytes, 1));
    result.shared = shared.arena;

    start_phase(Kernel::resident);
    for (const Node& node : with_saves) {
      Op op = shared.bind(node);
      if (op.kind == OpKind::save) {
        op.in = shared.tensor(node.in, true);  // as one run of chunks
        op.out = global.tensor(node.in);
      } else if (op.kind == OpKind::pair_loss) {
        const Tensor row = shared.row_so_far(node.out);
        const Tensor kept{.offset = global.arena.row};
        global.arena.row += row.chunks.value;
        add({.kind = OpKind::save, .in = row, .out = kept});
        start_phase(Kernel::resident);
        add({.kind = OpKind::restore, .in = row, .out = kept});
      }
      add(op);
    }
    add_updates(global);
    return true;
  }

  // Each value that a dense layer's update reads is saved once it is final.
  [[nodiscard]] std::vector<Node> nodes_and_saves() const {
    std::vector<Node> nodes = lowered_.nodes;
    for (const Node& update : dense_updates(lowered_)) {
      for (const int value : {update.in, update.out}) {
        const auto last = std::find_if(nodes.rbegin(), nodes.rend(), [&](const Node& node) {
          return node.out == value && node.op.kind != OpKind::weight_gradient;
        });
        nodes.insert(last.base(), {{.kind = OpKind::save}, value});
      }
    }
    return nodes;
  }

  // Light operations that follow one another share a kernel.
  void go_through_global_memory() {
    const std::vector<Node>& nodes = lowered_.nodes;
    const Placement global(lowered_.values, nodes_and_dense_updates(lowered_), false);
    set_tiles(rows_);

    const auto end_of_stage = [&](auto first) {
      return std::find_if(first + 1, nodes.end(),
                          [](const Node& node) { return !node.joins_previous; });
    };
    const auto goes_by_rows = [&](auto stage) { return !has_heavy({stage, end_of_stage(stage)}); };
    for (auto first = nodes.begin(); first != nodes.end();) {
      auto last = end_of_stage(first);
      bool by_rows = first->is_loss;
      for (; goes_by_rows(first) && last != nodes.end() && goes_by_rows(last) &&
             last->op.kind != OpKind::pair_loss;
           last = end_of_stage(last)) {
        by_rows = true;
      }
      start_phase(by_rows ? Kernel::by_rows : Kernel::by_layer);
      for (; first != last; ++first) add(global.bind(*first));
    }
    add_updates(global);
  }

  void start_phase(Kernel kernel) {
    result.phases.push_back({kernel, static_cast<int>(result.ops.size())});
  }

  // The blocks that may share an operation of a kernel that does not go by rows.
  [[nodiscard]] int blocks_for(const Op& op) const {
    constexpr std::int64_t kSitesInAPart = 32;
    constexpr std::int64_t kMostPartChunks = 1 << 22;
    const int all = gpu_.multiProcessorCount;
    if (op.kind != OpKind::weight_gradient) return all;
    const std::int64_t parts = std::min(std::int64_t{rows_} * op.out.sites.value / kSitesInAPart,
                                        kMostPartChunks / op.weights.size);
    return static_cast<int>(std::clamp<std::int64_t>(parts, 1, all));
  }

  // By the kernel's latest operation with weights.
  void prefetch(const Op& product, const Phase& phase) {
    const auto end = result.ops.rbegin() + phase.op_count;
    const auto op =
        std::find_if(result.ops.rbegin(), end, [](const Op& one) { return one.weights.rows > 0; });
    if (op == end) return;
    op->next_weights = product.weights.offset;
    op->next_weights_end = product.weights.offset + product.phases.value * product.weights.size;
  }

  void add(Op op) {
    Phase& phase = result.phases.back();
    const bool is_product = op.kind == OpKind::product;
    if (phase.goes_by_rows()) {
      choose_split(op, result.tile_rows, 1);
      op.blocks = phase.blocks = result.row_blocks;
      if (is_product) prefetch(op, phase);
    } else {
      op.first_block = phase.blocks;
      op.blocks = static_cast<int>(
          std::min<std::int64_t>(choose_split(op, rows_, blocks_for(op)), resident_blocks()));
      phase.blocks += op.blocks;
    }
    if (op.kind == OpKind::weight_gradient) {
      op.parts = op.blocks;
      op.first_part = result.part_chunks - op.weights.offset;
      result.part_chunks += std::int64_t{op.parts} * op.weights.size;
      gradients_[op.weights.offset] = op;
    }
    ++phase.op_count;
    result.ops.push_back(op);
  }

  void add_updates(const Placement& global) {
    result.global = global.arena;
    if (lowered_.updates.empty()) return;
    start_phase(Kernel::update);
    for (const Node& node : lowered_.updates) {
      Op op = node.op.is_dense != 0 ? global.bind(node) : gradients_.at(node.op.weights.offset);
      op.kind = node.op.kind;
      add(op);
    }
  }

  Lowered lowered_;
  int rows_;
  const cudaDeviceProp& gpu_;
  // Multiply-adds for one row. An operation with more takes a block longer than a kernel takes to
  // start, so it gets a kernel of its own.
  std::int64_t most_work_;
  std::map<int, Op> gradients_;  // by the offset of their weights
};

}  // namespace

std::int64_t row_chunks(const Lowered& lowered) {
  std::int64_t all = 0;
  for (const Value& value : lowered.values) all += value.chunks() + kPanel;
  if (all > std::numeric_limits<int>::max()) return all;  // too many to place
  return Placement(lowered.values, nodes_and_dense_updates(lowered), false).arena.row;
}

KernelSchedule schedule(Lowered lowered, int rows, const GpuEngine& engine) {
  return Scheduler(std::move(lowered), rows, engine).result;
}

}  // namespace winding::fused::general
