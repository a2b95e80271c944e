// Stands in for the header of this name: a thread's cluster and its grid.
#pragma once

#include <cuda_runtime.h>

namespace cooperative_groups {

struct cluster_group {
  struct arrival_token {};

  static arrival_token barrier_arrive() {
    winding::emulation::arrive_at_cluster();
    return {};
  }
  static void barrier_wait(arrival_token&& /*token*/ = {}) {
    winding::emulation::wait_for_cluster();
  }
  static void sync() { barrier_wait(barrier_arrive()); }
  static unsigned num_blocks() { return winding::emulation::this_launch().cluster_blocks; }
  static unsigned block_rank() { return blockIdx.x % num_blocks(); }
  template <class T>
  static T* map_shared_rank(T* address, int rank) {
    return static_cast<T*>(winding::emulation::map_shared(address, rank));
  }
};

struct grid_group {
  static void sync() { winding::emulation::sync_grid(); }
};

inline cluster_group this_cluster() { return {}; }
inline grid_group this_grid() { return {}; }

}  // namespace cooperative_groups
