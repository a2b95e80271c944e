#include "host/bench/cpu_peak.hpp"

#include <cstdint>
#include <thread>
#include <vector>

#include "host/bench/timing.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/bench/cpu_peak.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace winding::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Returns the operations done. Twelve chains hide the latency, and fit AVX2's registers.
double multiply_add(std::int64_t rounds) {
  const hn::ScalableTag<float> lanes;
  volatile float opaque = 0.5F;  // keeps the compiler from merging the chains or dropping them
  const auto load = [&] { return static_cast<float>(opaque); };
  const auto half = hn::Set(lanes, load());
  auto a = hn::Set(lanes, load()), b = hn::Set(lanes, load()), c = hn::Set(lanes, load());
  auto d = hn::Set(lanes, load()), e = hn::Set(lanes, load()), f = hn::Set(lanes, load());
  auto g = hn::Set(lanes, load()), h = hn::Set(lanes, load()), i = hn::Set(lanes, load());
  auto j = hn::Set(lanes, load()), k = hn::Set(lanes, load()), l = hn::Set(lanes, load());
  for (std::int64_t round = 0; round < rounds; ++round) {
    a = hn::MulAdd(a, half, half), b = hn::MulAdd(b, half, half), c = hn::MulAdd(c, half, half);
    d = hn::MulAdd(d, half, half), e = hn::MulAdd(e, half, half), f = hn::MulAdd(f, half, half);
    g = hn::MulAdd(g, half, half), h = hn::MulAdd(h, half, half), i = hn::MulAdd(i, half, half);
    j = hn::MulAdd(j, half, half), k = hn::MulAdd(k, half, half), l = hn::MulAdd(l, half, half);
  }
  const auto first = hn::MulAdd(hn::MulAdd(a, b, c), hn::MulAdd(d, e, f), hn::MulAdd(g, h, i));
  opaque = hn::GetLane(hn::SumOfLanes(lanes, hn::Add(first, hn::MulAdd(j, k, l))));
  return 12 * 2 * static_cast<double>(rounds) * static_cast<double>(hn::Lanes(lanes));
}

}  // namespace winding::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winding {

HWY_EXPORT(multiply_add);

double cpu_peak_flops(int threads) {
  constexpr std::int64_t kRounds = 100'000;
  const double flop = HWY_DYNAMIC_DISPATCH(multiply_add)(kRounds);
  const auto on_every_thread = [&](std::int64_t units) {
    std::vector<std::jthread> workers(threads);
    for (std::jthread& worker : workers) {
      worker = std::jthread([=] { HWY_DYNAMIC_DISPATCH(multiply_add)(units * kRounds); });
    }
  };
  return threads * flop / time_work(on_every_thread, 0.15).fastest;
}

}  // namespace winding
#endif
