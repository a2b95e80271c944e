// Turns a table of where each value comes from into the vector operations that move them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "host/engines/cpu/processor.hpp"

namespace winding::cpu {

// For each place in a plane, the place that it copies, or kNowhere for a zero.
using Origins = std::vector<std::int32_t>;
inline constexpr std::int32_t kNowhere = -1;

// The way back, to a plane of `size` places of which none was copied twice.
inline Origins inverse_of(const Origins& origins, Index size) {
  Origins inverse(size, kNowhere);
  for (std::int32_t i = 0; i < std::ssize(origins); ++i) {
    if (origins[i] != kNowhere) inverse[origins[i]] = i;
  }
  return inverse;
}

// Padding, strides, pooling windows and spreads are all remaps.
class Remap {
 public:
  Remap() = default;
  // The destination's planes have origins.size() places.
  Remap(const Origins& origins, int channels, Planes from, Index to_pitch)
      : channels_(channels), from_(from), to_{to_pitch, std::ssize(origins)} {
    is_identity_ = from_.size == to_.size && from_.pitch == to_.pitch;
    for (Index i = 0; i < to_.size; ++i) is_identity_ = is_identity_ && origins[i] == i;

    using Lanes = std::array<std::int32_t, kLine>;
    const int lanes = kernels().lanes;
    std::map<Lanes, std::int32_t> known;
    Stretch stretch{};
    for (Index first = 0; first < to_.size; first += lanes) {
      if (stretch.copied == 0) stretch.source = origins[first];
      bool is_copy = stretch.source != kNowhere && first + lanes < to_.size;
      for (int lane = 0; is_copy && lane < lanes; ++lane) {
        is_copy = origins[first + lane] == stretch.source + stretch.copied + lane;
      }
      if (is_copy) {
        stretch.copied += lanes;
        continue;
      }
      Lanes wanted;
      wanted.fill(kNowhere);
      std::copy_n(&origins[first], std::min<Index>(lanes, to_.size - first), wanted.begin());
      // Each piece is the vector that starts at the lowest origin still wanted.
      const auto is_lower = [](std::uint32_t a, std::uint32_t b) { return a < b; };
      for (;;) {
        const std::int32_t source = *std::min_element(wanted.begin(), wanted.end(), is_lower);
        if (source == kNowhere) break;
        Lanes pattern;
        for (int lane = 0; lane < kLine; ++lane) {
          const bool is_given = wanted[lane] != kNowhere && wanted[lane] - source < lanes;
          pattern[lane] = is_given ? wanted[lane] - source : kNowhere;
          if (is_given) wanted[lane] = kNowhere;
        }
        const auto [entry, is_new] =
            known.try_emplace(pattern, static_cast<std::int32_t>(patterns_.size()));
        if (is_new) patterns_.insert(patterns_.end(), pattern.begin(), pattern.begin() + lanes);
        pieces_.push_back({source, entry->second});
        ++stretch.pieces;
      }
      stretches_.push_back(std::exchange(stretch, {}));
    }
  }

  // Whether the source may stand in for the copy.
  [[nodiscard]] bool is_identity() const { return is_identity_; }
  void operator()(int rows, const float* from, float* to) const {
    kernels().rearrange(
        {pieces_.data(), stretches_.data(), patterns_.data(), channels_, from_, to_}, rows, from,
        to);
  }

 private:
  std::vector<Piece> pieces_;
  std::vector<Stretch> stretches_;
  std::vector<std::int32_t> patterns_;
  int channels_ = 0;
  Planes from_{};
  Planes to_{};
  bool is_identity_ = true;
};

}  // namespace winding::cpu
