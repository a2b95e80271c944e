#include "kernels/cuda/neighbours.hpp"

#include "kernels/cuda/launch.cuh"

namespace winding {
namespace {

// A thread for each element that it writes.
template <bool Mixes>
__global__ void neighbours_kernel(NeighbourRows in, int planes, float* out) {
  const int sites = in.around.sites();
  if (flat_thread() >= in.rows * planes * sites) return;
  const auto i = static_cast<int>(flat_thread());
  const int row = i / sites / planes;
  const int plane = i / sites % planes;
  const int left = row * in.left_pitch;
  const int field = row * in.field_pitch;
  out[i] = Mixes ? in.around.mixture(in.left + left, in.field + field, plane, i % sites)
                 : in.around.overlap(in.left + left, in.field + field, plane, i % sites);
}

template <bool Mixes>
cudaError_t launch_over(cudaStream_t stream, NeighbourRows in, int planes, float* out) {
  const int size = in.rows * planes * in.around.sites();
  return launch(neighbours_kernel<Mixes>, flat_grid(size), stream, in, planes, out);
}

}  // namespace

cudaError_t take_overlaps(cudaStream_t stream, NeighbourRows in, float* out) {
  return launch_over<false>(stream, in, in.around.taps(), out);
}

cudaError_t mix_neighbours(cudaStream_t stream, NeighbourRows in, float* out) {
  return launch_over<true>(stream, in, in.around.channels, out);
}

}  // namespace winding
