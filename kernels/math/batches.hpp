// Which positions of which epoch a step trains on.
#pragma once

#include <cstdint>

#include "kernels/math/portable.hpp"

namespace winding {

// An epoch is `count` shuffled positions, cut into batches. The last batch may be short.
struct Batches {
  std::int64_t count = 1;
  int size = 1;

  [[nodiscard]] WINDING_HD std::int64_t per_epoch() const {
    return ceil_div<std::int64_t>(count, size);
  }
  [[nodiscard]] WINDING_HD std::int64_t epoch(std::int64_t step) const {
    return step / per_epoch();
  }
  [[nodiscard]] WINDING_HD std::int64_t first_position(std::int64_t step) const {
    return step % per_epoch() * size;
  }
  [[nodiscard]] WINDING_HD int rows(std::int64_t step) const {
    return static_cast<int>(lesser<std::int64_t>(size, count - first_position(step)));
  }
};

}  // namespace winding
