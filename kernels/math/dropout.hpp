// Dropout masks, 128 units at a time.
#pragma once

#include <cstdint>

#include "kernels/math/random.hpp"

namespace winding {

inline constexpr int kUnitsPerMask = 128;

struct Dropout {
  std::uint64_t seed = 0;
  std::uint32_t layer = 0;  // its place in the plan, below 256
  float share = 0;          // of units dropped, below 1; applied to the nearest 2^-16

  [[nodiscard]] WINDING_HD float scale() const { return 1.0F / (1.0F - share); }

  // One bit, set if kept, for each of the units 128·group … of a row of the step's batch.
  // Each unit compares a 16-bit random number with the share, one binary digit to a Philox call.
  // The share's trailing zeros decide nothing, so a share of one half takes a single call.
  [[nodiscard]] WINDING_HD RandomBits kept(std::int64_t step, int row, int group) const {
    const auto threshold = lesser(static_cast<std::uint32_t>(rintf(share * 65536.0F)), 65535U);
    RandomBits keep{~0U, ~0U, ~0U, ~0U};
    WINDING_UNROLL_BY(1)
    for (std::uint32_t digit = trailing_zeros(threshold | 0x10000); digit < 16; ++digit) {
      const RandomBits r = random_bits(
          seed, Purpose::dropout, static_cast<std::uint64_t>(step), static_cast<std::uint32_t>(row),
          (static_cast<std::uint32_t>(group) << 12) | (layer << 4) | digit);
      keep = ((threshold >> digit) & 1) != 0
                 ? RandomBits{keep.x & r.x, keep.y & r.y, keep.z & r.z, keep.w & r.w}
                 : RandomBits{keep.x | r.x, keep.y | r.y, keep.z | r.z, keep.w | r.w};
    }
    return keep;
  }
};

// `mask` is that of the unit's group.
WINDING_HD bool is_kept(RandomBits mask, int unit) {
  const std::uint32_t first = (unit & 32) != 0 ? mask.y : mask.x;
  const std::uint32_t second = (unit & 32) != 0 ? mask.w : mask.z;
  return ((((unit & 64) != 0 ? second : first) >> (unit & 31)) & 1) != 0;
}

}  // namespace winding
