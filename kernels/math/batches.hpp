// Which samples of which epoch a step trains on.
#pragma once

#include <cstdint>

#include "kernels/math/random.hpp"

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

// An epoch's order of samples, as a keyed bijection: any position is found with no table. It is
// a Feistel network on the next power of two, walked until it lands below `count`.
class Shuffle {
 public:
  WINDING_HD Shuffle(std::uint64_t seed, std::int64_t epoch, std::int64_t count)
      : keys_(random_bits(seed, Purpose::shuffle, static_cast<std::uint64_t>(epoch), 0)),
        count_(static_cast<std::uint32_t>(count)) {
    int bits = 2;
    while ((std::int64_t{1} << bits) < count) ++bits;
    low_bits_ = bits / 2;
    high_bits_ = bits - low_bits_;
  }

  // The sample at `position`, which is below count ≤ 2^31.
  WINDING_HD std::int32_t operator()(std::int64_t position) const {
    auto value = static_cast<std::uint32_t>(position);
    do {
      std::uint32_t low = value & ((1U << low_bits_) - 1);
      std::uint32_t high = value >> low_bits_;
      high ^= scramble(low, keys_.x, high_bits_);
      low ^= scramble(high, keys_.y, low_bits_);
      high ^= scramble(low, keys_.z, high_bits_);
      low ^= scramble(high, keys_.w, low_bits_);
      value = (high << low_bits_) | low;
    } while (value >= count_);
    return static_cast<std::int32_t>(value);
  }

 private:
  WINDING_HD static std::uint32_t scramble(std::uint32_t half, std::uint32_t key, int bits) {
    const std::uint32_t mixed = (half + key) * 0x9E3779B1U;
    return ((mixed ^ (mixed >> 15)) * 0x85EBCA6BU) >> (32 - bits);
  }

  RandomBits keys_;
  std::uint32_t count_;
  int low_bits_ = 0;
  int high_bits_ = 0;
};

}  // namespace winding
