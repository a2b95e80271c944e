// Spreads work over OpenMP threads, and keeps going when some of them lose their core.
#pragma once

#include <cstdint>
#include <functional>

namespace winding::cpu {

using Work = std::function<void(std::int64_t, int share)>;

// Calls work(phase, share) for every share of every phase. A phase starts when the one before has
// ended. Each share keeps to one thread, unless that thread is late and another takes it over.
// Denormals are flushed. If `work` throws, the rest is left undone and the caller gets the
// exception.
void run_phases(int shares, std::int64_t phases, const Work& work);

// Calls work(item, share) for every item, in any order, with no two calls on one share at once.
void run_items(int shares, std::int64_t items, const Work& work);

}  // namespace winding::cpu
