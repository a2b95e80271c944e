#include "kernels/cuda/planes.hpp"

#include "kernels/cuda/launch.cuh"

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

template <class Kind>
__global__ void pass_kernel(Pass pass, const float* zero, float* work) {
  const std::int64_t sites = pass.lattice.sites();
  const std::int64_t place = flat_thread();
  if (place >= pass.count * sites) return;
  const Out own{work != nullptr ? work + place : nullptr, pass.count * sites};
  pass_site<Kind>(pass, place / sites, static_cast<int>(place % sites), zero, own);
}

template <class Kind>
__global__ void map_kernel(Kind kind, maps::Items items) {
  const std::int64_t row = flat_thread() / items.width;
  if (row < items.rows) kind.template run<1>({row, static_cast<int>(flat_thread() % items.width)});
}

template <class Kind>
__global__ void tally_kernel(Lattice lattice, std::int64_t count, const float* fields,
                             const float* zero, float* density, Tally* parts) {
  const std::int64_t part = flat_thread() / kWarpSize;
  const std::int64_t each = ceil_div(lattice.sites(), kTallySites);
  const std::int64_t field = part / each;
  if (field >= count) return;
  const auto lane = static_cast<int>(threadIdx.x % kWarpSize);
  const auto first = static_cast<int>(part % each * kTallySites);
  const auto end = static_cast<int>(lesser(first + kTallySites, lattice.sites()));
  Tally tally;
  for (int site = first + lane; site < end; site += kWarpSize) {
    const Strip strip =
        strip_at<Kind::facts().axes>(lattice, fields + field * lattice.size(), site, zero);
    float charge = 0;
    tally.join(tally_strip<Kind, 1>(lattice, strip, &charge));
    if (density != nullptr) density[field * lattice.sites() + site] = charge;
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    tally.join({__shfl_xor_sync(kWholeWarp, tally.charge, distance),
                __shfl_xor_sync(kWholeWarp, tally.roughness, distance),
                __shfl_xor_sync(kWholeWarp, tally.gravest, distance),
                __shfl_xor_sync(kWholeWarp, tally.has_empty_site, distance)});
  }
  if (lane == 0) parts[part] = tally;
}

__global__ void verdict_kernel(Lattice lattice, std::int64_t count, const float* fields,
                               std::uint32_t* scratch, Verdict* verdicts) {
  const std::int64_t field = flat_thread() / kWarpSize;
  if (field >= count) return;
  const Verdict verdict = own_verdict<Warp>(lattice, fields + field * lattice.size(),
                                            scratch + field * (lattice.sites() + 2));
  if (Warp::lane().first == 0) verdicts[field] = verdict;
}

}  // namespace

void run_map(cudaStream_t stream, const maps::Map& map) {
  const Grid grid = flat_grid(map.items.rows * map.items.width);
  std::visit([&](auto kind) { launch(map_kernel<decltype(kind)>, grid, stream, kind, map.items); },
             map.kind);
}

void run_pass(cudaStream_t stream, const Pass& pass, const float* zero, float* work) {
  const auto kernel =
      visit_kind(pass.lattice.kind, [](auto kind) { return &pass_kernel<decltype(kind)>; });
  launch(kernel, flat_grid(pass.count * pass.lattice.sites()), stream, pass, zero, work);
}

void tally_fields(cudaStream_t stream, const Lattice& lattice, std::int64_t count,
                  const float* fields, const float* zero, float* density, Tally* parts) {
  const std::int64_t warps = count * ceil_div(lattice.sites(), kTallySites);
  const auto kernel =
      visit_kind(lattice.kind, [](auto kind) { return &tally_kernel<decltype(kind)>; });
  launch(kernel, flat_grid(warps * kWarpSize), stream, lattice, count, fields, zero, density,
         parts);
}

void find_own_verdicts(cudaStream_t stream, const Lattice& lattice, std::int64_t count,
                       const float* fields, std::uint32_t* scratch, Verdict* verdicts) {
  launch(verdict_kernel, flat_grid(count * kWarpSize), stream, lattice, count, fields, scratch,
         verdicts);
}

}  // namespace winding
