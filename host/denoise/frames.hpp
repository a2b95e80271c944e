// A field's own frame: axes that turn with the field, so that a network in them ignores rotations.
#pragma once

#include <span>
#include <vector>

namespace winding {

// A field of vectors is (channels, sites), with 0 at an empty cell: 2 channels for a ring, 3 for
// O(3), and N² for CP^{N−1}, as in vectors.hpp.
class Frame {
 public:
  // One axis is the field's mean. The rest come from its higher moments.
  Frame(std::span<const float> field, int channels);

  // Both work in place.
  void enter(std::span<float> field) const { turn(field, channels_, 1); }
  void leave(std::span<float> field) const { turn(field, 1, channels_); }

 private:
  void turn(std::span<float> field, int per_out, int per_in) const;

  int channels_;
  std::vector<double> axes_;  // (channels, channels): an axis in each row
};

// Mirror images and half turns that leave a frame's first axis alone. View 0 changes nothing.
inline int view_count(int channels) { return channels == 2 ? 2 : 4; }
// Takes a field in its frame to a view, or back.
void flip_view(std::span<float> field, int channels, int view);

}  // namespace winding
