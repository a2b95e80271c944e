// The four kernels of the general path. Each reads a list of operations, and carries them out. A
// fifth writes their tables beforehand.
#include "kernels/fused/general/gradients.cuh"
#include "kernels/fused/general/losses.cuh"
#include "kernels/fused/general/stencils.hpp"

namespace winding::fused::general {
namespace {

// A block's operations and its work on all the rows, once it has met at a barrier.
struct Block {
  WINDING_DEVICE Block(const Launch& launch, bool is_resident)
      : ops(reinterpret_cast<Op*>(dynamic_shared<float4>() + kScratchChunks)),
        work(work_of(launch)) {
    const int copied = is_resident ? launch.ops_before_tables * kOpChunks + launch.table_chunks
                                   : launch.op_count * kOpChunks;
    copy_chunks(reinterpret_cast<const float4*>(launch.ops), copied,
                reinterpret_cast<float4*>(ops));
    if (is_resident) {
      work.tables = reinterpret_cast<const int*>(ops + launch.ops_before_tables);
      work.arena = reinterpret_cast<float4*>(ops) + copied;
      work.origin = launch.shared.zeros;
      work.row_chunks = launch.shared.row;
      for (int i = thread(); i < work.origin; i += kThreads) work.arena[i] = splat(0);
    }
    if (work.member.first_step != nullptr) step = *work.member.first_step + launch.step;
  }

  WINDING_DEVICE static Work work_of(const Launch& launch) {
    const auto [number, block] = launch.blocks.divide(static_cast<int>(blockIdx.x));
    const Member& member = launch.members[number];
    return {.launch = launch,
            .member = member,
            .scratch = dynamic_shared<float4>(),
            .tables = reinterpret_cast<const int*>(launch.ops + launch.ops_before_tables),
            .arena = member.arena,
            .origin = launch.global.zeros,
            .row_chunks = launch.global.row,
            .first_row = 0,
            .rows = launch.samples * launch.views,
            .block = 0,
            .blocks = 1,
            .part = block,
            .has_part = false};
  }

  // The operation that this block belongs to, of those that have blocks of their own.
  WINDING_DEVICE const Op& join_op() {
    const Op* op = ops;
    while (work.part >= op->first_block + op->blocks) ++op;
    work.part = work.block = work.part - op->first_block;
    work.blocks = op->blocks;
    return *op;
  }

  Op* ops;
  Work work;
  std::int64_t step = 0;
};

// Reads an operation into registers, all at once, while the block finishes the one before.
WINDING_DEVICE Op ready(const Op& op) {
  const Op own = op;
  __syncthreads();  // the last operation is done
  return own;
}

// Runs an operation, while the start of the next product's weights comes into the L1 cache.
template <bool kHasNext, class Run>
WINDING_DEVICE void prefetching(Run run, const Op& op, const Work& work) {
  constexpr int kLoads = 3;
  constexpr int kSector = 2;  // chunks
  std::array<float, kLoads> fetched{};
  if (kHasNext && op.next_weights != kNone) {
    WINDING_UNROLL
    for (int i = 0; i < kLoads; ++i) {
      const int index = op.next_weights + kSector * (i * kThreads + thread());
      if (index < op.next_weights_end) fetched[i] = work.member.weights[index].x;
    }
  }
  run(op, work);
  // Nothing reads this, but the compiler now keeps the loads.
  float* idle = floats(work.scratch + kScratchChunks) - kThreads;
  if (kHasNext) idle[thread()] = fetched[0] + fetched[1] + fetched[2];
}

// The operations that may be worth the whole GPU.
template <bool kByRows>
WINDING_DEVICE void run_layer(const Op& op, const Work& work, std::int64_t step) {
  using enum OpKind;
  switch (op.kind) {
    case load:
      return general::load(ready(op), work);
    case load_blurred:
      return general::load_blurred(ready(op), work);
    case store:
      return general::store(ready(op), work);
    case transpose:
      return general::transpose(ready(op), work);
    case product:
      return prefetching<kByRows>(multiply<1>, ready(op), work);
    case tile_product:
      return prefetching<kByRows>(multiply<kTileChunks>, ready(op), work);
    case weight_gradient:
      return prefetching<kByRows>(write_gradient, ready(op), work);
    case dropout:
      return drop_units(ready(op), work, step);
    case max_pool:
      return general::max_pool(ready(op), work);
    case unpool:
      return general::unpool(ready(op), work);
    case sum_sites:
      return general::sum_sites(ready(op), work);
    case broadcast:
      return general::broadcast(ready(op), work);
    case hide:
      return general::hide(ready(op), work);
    case mix:
    case blur:
      return mix_or_blur(ready(op), work);
    case overlaps:
      return take_overlaps(ready(op), work);
    // These are for run_on_rows and update_kernel.
    case save:
    case restore:
    case reconstruction_loss:
    case masked_loss:
    case cross_entropy_loss:
    case charge_loss:
    case pair_loss:
    case update_from_parts:
    case update_from_rows:
      return;
  }
}

// Returns this thread's part of any loss.
template <bool kResident>
WINDING_DEVICE float run_on_rows(const Op& op, const Work& work, std::int64_t step) {
  switch (op.kind) {
    case OpKind::reconstruction_loss:
      return reconstruction_loss(ready(op), work);
    case OpKind::masked_loss:
      return masked_loss(ready(op), work);
    case OpKind::cross_entropy_loss:
      return cross_entropy_loss(ready(op), work);
    case OpKind::charge_loss:
      return charge_loss(ready(op), work);
    case OpKind::pair_loss:
      return mirrored_pair_loss(ready(op), work);
    case OpKind::save:
      if constexpr (kResident) save(ready(op), work);
      return 0;
    case OpKind::restore:
      if constexpr (kResident) restore(ready(op), work);
      return 0;
    default:
      run_layer<true>(op, work, step);
      return 0;
  }
}

// A block with no rows still goes through once, to write its parts of the gradients as zeros.
template <bool kResident>
WINDING_DEVICE void take_rows(const Launch& launch) {
  Block block(launch, kResident);
  Work& work = block.work;
  __syncthreads();  // the operations have come
  const int rows = work.rows;
  float loss = 0;
  work.first_row = lesser(work.part * launch.tile_rows, rows);
  do {
    work.rows = lesser(launch.tile_rows, rows - work.first_row);
    if constexpr (!kResident) work.origin = static_cast<int>(launch.global.size(work.first_row));
    for (int i = 0; i < launch.op_count; ++i) {
      loss += run_on_rows<kResident>(block.ops[i], work, block.step);
    }
    work.has_part = true;
    work.first_row += launch.blocks.value * launch.tile_rows;
  } while (work.first_row < rows);
  if (loss != 0) work.member.losses[work.part * kThreads + threadIdx.x] += loss;
}

__global__ void __launch_bounds__(kThreads, 2)
    resident_kernel(const __grid_constant__ Launch launch) {
  take_rows<true>(launch);
}

__global__ void __launch_bounds__(kThreads, 1)
    by_rows_kernel(const __grid_constant__ Launch launch) {
  take_rows<false>(launch);
}

__global__ void __launch_bounds__(kThreads, 2)
    by_layer_kernel(const __grid_constant__ Launch launch) {
  Block block(launch, false);
  __syncthreads();  // this kernel's operations have come
  run_layer<false>(block.join_op(), block.work, block.step);
}

__global__ void __launch_bounds__(kThreads, 2)
    update_kernel(const __grid_constant__ Launch launch) {
  Block block(launch, false);
  __syncthreads();  // the updates have come
  update_weights(Op(block.join_op()), block.work);
}

// A thread for each site.
__global__ void stencil_kernel(Stencil stencil, int* table) {
  const int pitch = stencil.pitch();
  if (flat_thread() >= pitch) return;
  const auto site = static_cast<int>(flat_thread());
  for (int tap = 0; tap < stencil.taps(); ++tap) {
    table[tap * pitch + site] = stencil.source_of(site, stencil.tap_at(site, tap));
  }
}

}  // namespace

void enqueue(cudaStream_t stream, Kernel kernel, const Launch& work) {
  constexpr std::array kEntries{resident_kernel, by_rows_kernel, by_layer_kernel, update_kernel};
  const std::int64_t bytes =
      kernel == Kernel::resident
          ? shared_bytes(work.ops_before_tables,
                         work.table_chunks + work.shared.size(work.tile_rows))
          : shared_bytes(work.op_count, 0);
  const Grid grid{work.blocks.value * work.member_count, kThreads, static_cast<std::size_t>(bytes)};
  launch(kEntries.at(static_cast<std::size_t>(kernel)), grid, stream, work);
}

void tabulate(cudaStream_t stream, const Stencil& stencil, int* table) {
  launch(stencil_kernel, flat_grid(stencil.pitch()), stream, stencil, table);
}

}  // namespace winding::fused::general
