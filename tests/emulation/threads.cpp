#include "tests/emulation/threads.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <boost/context/detail/fcontext.hpp>
#include <cstring>
#include <list>
#include <memory>
#include <new>
#include <vector>

// ASan's fake stacks are per thread of the system, so fibers could not share them.
extern "C" const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "detect_stack_use_after_return=0";
}

namespace winding::emulation {
namespace {

namespace context = boost::context::detail;

constexpr int kLanes = 32;
constexpr std::size_t kStackBytes = (128 << 10) + 320;  // the odd part spreads them over the cache

// Stacks are reserved once, and take memory only where they are touched.
char* stack_number(std::size_t number) {
  constexpr std::size_t kPerSlab = 512;
  static std::vector<char*> slabs;
  if (number == slabs.size() * kPerSlab) {
    void* slab = mmap(nullptr, kPerSlab * kStackBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (slab == MAP_FAILED) throw std::bad_alloc();
    madvise(slab, kPerSlab * kStackBytes, MADV_NOHUGEPAGE);
    slabs.push_back(static_cast<char*>(slab));
  }
  return slabs[number / kPerSlab] + number % kPerSlab * kStackBytes;
}

// As on the GPU, a thread that has ended counts as having arrived.
struct Barrier {
  int members = 0;
  int arrived = 0;
  int votes = 0;
  int last_votes = 0;
  std::uint64_t phase = 0;

  void open_if_full() {
    if (arrived == 0 || arrived < members) return;
    last_votes = votes;
    arrived = votes = 0;
    ++phase;
  }
};

// The lanes of a warp that meet under one mask. A fast lane fills the second exchange while a slow
// one still reads the first.
struct Meeting {
  std::uint32_t mask = 0;
  std::uint32_t arrived = 0;
  std::uint64_t phase = 0;
  std::array<Exchange, 2> exchanges{};

  void open_if_full(std::uint32_t live) {
    if (arrived == 0 || arrived != (mask & live)) return;
    exchanges[phase++ % 2].lanes = arrived;
    arrived = 0;
  }
};

struct Thread {
  context::fcontext_t fiber = nullptr;
  char* stack = nullptr;
  const std::uint64_t* clock = nullptr;  // it sleeps while *clock == asleep_at
  std::uint64_t asleep_at = 0;
  bool awaits_cluster = false;  // between its arrival and its wait
  std::uint64_t cluster_phase = 0;
};

struct Warp {
  std::array<Thread, kLanes> threads;
  std::uint32_t live = 0;
  std::list<Meeting> meetings;
};

struct AlignedDelete {
  void operator()(char* memory) const { operator delete (memory, std::align_val_t{16}); }
};

struct Block {
  int index = 0;
  bool started = false;
  std::vector<Warp> warps;
  Barrier barrier;
  std::array<Barrier, 16> teams;
  Barrier* cluster = nullptr;
  std::unique_ptr<char, AlignedDelete> shared;
  std::uintptr_t shared_address = 0;  // outlives the memory, so that ASan sees a late access
};

// Calls visit(0) … visit(count − 1) from a random start in a random direction; true if any was.
template <class Visit>
bool in_some_order(std::size_t count, Visit visit) {
  static std::uint64_t state = 0;
  state = state * 6364136223846793005U + 1442695040888963407U;
  const bool rising = (state >> 63) != 0;
  const std::size_t start = (state >> 32) % count;
  bool any = false;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t place = start + i < count ? start + i : start + i - count;
    any = visit(static_cast<int>(rising ? place : count - 1 - place)) || any;
  }
  return any;
}

// The blocks that are alive together: a cluster, or a whole cooperative grid.
struct Wave {
  const Launch& launch;
  const std::function<void()>& kernel;
  std::vector<Block> blocks;
  std::vector<Barrier> clusters;
  Barrier grid;
  std::vector<char*> spare_stacks;
  std::size_t stacks_taken = 0;
  std::uint64_t round = 0;
  std::string fault;

  context::fcontext_t scheduler = nullptr;
  Block* block = nullptr;  // of the running thread
  Warp* warp = nullptr;
  Thread* thread = nullptr;
  bool thread_ended = false;

  void run(int first_block, int block_count);
  bool run_block(Block& next);
  bool run_thread(int index);
  void end_thread(int lane);
  void arrive(Barrier& barrier);
  void sleep(const std::uint64_t& clock, std::uint64_t at);
};

Wave* wave = nullptr;

// It never returns, so it must leave no red zones on a stack that the next thread takes over.
__attribute__((no_sanitize_address)) void thread_main(context::transfer_t from) {
  wave->scheduler = from.fctx;
  wave->kernel();
  wave->thread_ended = true;
  context::jump_fcontext(wave->scheduler, nullptr);
}

void Wave::run(int first_block, int block_count) {
  blocks.resize(block_count);
  clusters.assign(block_count / launch.cluster_blocks, {launch.cluster_blocks * launch.threads});
  grid.members = block_count * launch.threads;
  for (int b = 0; b < block_count; ++b) {
    Block& fresh = blocks[b];
    fresh.index = first_block + b;
    fresh.warps.resize((launch.threads + kLanes - 1) / kLanes);
    for (int t = 0; t < launch.threads; ++t) fresh.warps[t / kLanes].live |= 1U << (t % kLanes);
    fresh.barrier.members = launch.threads;
    fresh.cluster = &clusters[b / launch.cluster_blocks];
    fresh.shared.reset(
        static_cast<char*>(operator new (launch.shared_bytes, std::align_val_t{16})));
    fresh.shared_address = reinterpret_cast<std::uintptr_t>(fresh.shared.get());
  }
  for (; grid.members > 0 && fault.empty(); ++round) {
    const bool ran = in_some_order(blocks.size(), [&](int b) { return run_block(blocks[b]); });
    if (!ran) fault = "deadlock: every thread waits at a barrier that some never reach";
  }
  if (fault.empty()) return;
  for (std::size_t i = 0; i < stacks_taken; ++i) {
    ASAN_UNPOISON_MEMORY_REGION(stack_number(i), kStackBytes);
  }
}

bool Wave::run_block(Block& next) {
  block = &next;
  blockIdx = {static_cast<unsigned>(next.index), 0, 0};
  // This also wipes what another block wrote here too early.
  if (!next.started) std::memset(next.shared.get(), 0xFF, launch.shared_bytes);
  next.started = true;
  const auto while_any_runs = [](std::size_t count, auto visit) {
    bool ran = false;
    while (in_some_order(count, visit)) ran = true;
    return ran;
  };
  return while_any_runs(next.warps.size(), [&](int w) {
    warp = &next.warps[w];
    return warp->live != 0 &&
           while_any_runs(kLanes, [&](int lane) { return run_thread(w * kLanes + lane); });
  });
}

bool Wave::run_thread(int index) {
  const int lane = index % kLanes;
  Thread& next = warp->threads[lane];
  if (next.clock != nullptr && *next.clock == next.asleep_at) return false;
  if ((warp->live >> lane & 1) == 0 || !fault.empty()) return false;
  if (next.stack == nullptr) {
    if (spare_stacks.empty()) spare_stacks.push_back(stack_number(stacks_taken++));
    next.stack = spare_stacks.back();
    spare_stacks.pop_back();
    next.fiber = context::make_fcontext(next.stack + kStackBytes, kStackBytes, thread_main);
  }
  thread = &next;
  threadIdx = {static_cast<unsigned>(index), 0, 0};
  thread_ended = false;
  next.fiber = context::jump_fcontext(next.fiber, nullptr).fctx;
  if (thread_ended) end_thread(lane);
  return true;
}

void Wave::end_thread(int lane) {
  spare_stacks.push_back(thread->stack);
  warp->live &= ~(1U << lane);
  for (Meeting& meeting : warp->meetings) meeting.open_if_full(warp->live);
  if (thread->awaits_cluster && thread->cluster_phase == block->cluster->phase) {
    --block->cluster->arrived;
  }
  for (Barrier* barrier : {&block->barrier, block->cluster, &grid}) {
    --barrier->members;
    barrier->open_if_full();
  }
  if (block->barrier.members > 0) return;
  std::memset(block->shared.get(), 0xFF, launch.shared_bytes);
  block->shared.reset();
}

void Wave::arrive(Barrier& barrier) {
  ++barrier.arrived;
  barrier.open_if_full();
}

// Even the last to arrive gives way, or it would always be the first to go on.
void Wave::sleep(const std::uint64_t& clock, std::uint64_t at) {
  thread->clock = &clock;
  thread->asleep_at = at;
  scheduler = context::jump_fcontext(scheduler, nullptr).fctx;
}

void meet_at(Barrier& barrier) {
  const std::uint64_t phase = barrier.phase;
  wave->arrive(barrier);
  wave->sleep(barrier.phase, phase);
}

}  // namespace

std::string run_grid(const Launch& launch, const std::function<void()>& kernel) {
  gridDim = dim3(launch.blocks);
  blockDim = dim3(launch.threads);
  const int together = launch.cooperative ? launch.blocks : launch.cluster_blocks;
  std::string fault;
  in_some_order(launch.blocks / together, [&](int number) {
    if (!fault.empty()) return false;
    Wave next{launch, kernel};
    wave = &next;
    next.run(number * together, together);
    wave = nullptr;
    fault = next.fault;
    return true;
  });
  return fault;
}

const Launch& this_launch() { return wave->launch; }

void trap(const char* reason) {
  wave->fault = std::string(reason) + ", in thread " + std::to_string(threadIdx.x) + " of block " +
                std::to_string(blockIdx.x);
  wave->sleep(wave->round, wave->round);
}

void* shared_memory() { return wave->block->shared.get(); }

void* map_shared(const void* address, int rank) {
  const Block* own = wave->block;
  const int size = wave->launch.cluster_blocks;
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - own->shared_address;
  if (rank < 0 || rank >= size) trap("map_shared_rank to a rank outside the cluster");
  if (offset > wave->launch.shared_bytes) trap("map_shared_rank outside the shared memory");
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>((own - own->index % size + rank)->shared_address + offset);
}

int sync_block(bool vote) {
  Barrier& barrier = wave->block->barrier;
  barrier.votes += vote ? 1 : 0;
  meet_at(barrier);
  return barrier.last_votes;
}

void sync_team(int team, int threads) {
  Barrier& barrier = wave->block->teams.at(team);
  barrier.members = threads;
  meet_at(barrier);
}

void sleep_until_changed(const std::uint64_t& counter) { wave->sleep(counter, counter); }

void arrive_at_cluster() {
  Thread& thread = *wave->thread;
  if (thread.awaits_cluster) trap("a second arrival at the cluster's barrier with no wait between");
  thread.awaits_cluster = true;
  thread.cluster_phase = wave->block->cluster->phase;
  wave->arrive(*wave->block->cluster);
}

void wait_for_cluster() {
  Thread& thread = *wave->thread;
  if (!thread.awaits_cluster) trap("a wait at the cluster's barrier with no arrival");
  wave->sleep(wave->block->cluster->phase, thread.cluster_phase);
  thread.awaits_cluster = false;
}

void sync_grid() {
  if (!wave->launch.cooperative) trap("this_grid().sync() in a launch that is not cooperative");
  meet_at(wave->grid);
}

const Exchange& exchange_in_warp(std::uint32_t mask, std::uint64_t value) {
  const unsigned lane = threadIdx.x % kLanes;
  if ((mask >> lane & 1) == 0) trap("a warp operation whose mask leaves out the caller");
  std::list<Meeting>& meetings = wave->warp->meetings;
  const auto found = std::find_if(meetings.begin(), meetings.end(),
                                  [&](const Meeting& other) { return other.mask == mask; });
  Meeting& meeting = found != meetings.end() ? *found : meetings.emplace_back(Meeting{mask});
  const std::uint64_t phase = meeting.phase;
  Exchange& exchange = meeting.exchanges[phase % 2];
  if (meeting.arrived == 0) exchange.values.fill(~std::uint64_t{0});
  exchange.values[lane] = value;
  meeting.arrived |= 1U << lane;
  meeting.open_if_full(wave->warp->live);
  wave->sleep(meeting.phase, phase);
  return exchange;
}

}  // namespace winding::emulation
