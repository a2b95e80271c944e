#include "kernels/cuda/ring_verdicts.hpp"

#include "kernels/cuda/launch.cuh"
#include "kernels/fields/ring_verdict.hpp"

namespace winding {
namespace {

// Neighbouring lanes read neighbouring sites.
struct Warp {
  __device__ static Lane lane() { return {static_cast<int>(threadIdx.x % kWarpSize), kWarpSize}; }
  __device__ static void sync() { __syncwarp(); }
  template <class T, class Join>
  __device__ static T all(T value, Join join) {
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      value = join(value, __shfl_xor_sync(kWholeWarp, value, distance));
    }
    return value;
  }
};

__global__ void ring_verdict_kernel(const float* rings, std::int64_t count, int sites, bool open,
                                    FixedPhase* phases, Verdict* verdicts) {
  const std::int64_t ring = flat_thread() / kWarpSize;
  if (ring >= count) return;
  const Verdict verdict =
      RingJudge<Warp>(rings + 2 * ring * sites, sites, open, phases + ring * (sites + 2)).verdict();
  if (Warp::lane().first == 0) verdicts[ring] = verdict;
}

}  // namespace

cudaError_t judge_rings(cudaStream_t stream, const float* rings, std::int64_t count, int sites,
                        bool open, FixedPhase* phases, Verdict* verdicts) {
  return launch(ring_verdict_kernel, flat_grid(count * kWarpSize), stream, rings, count, sites,
                open, phases, verdicts);
}

}  // namespace winding
