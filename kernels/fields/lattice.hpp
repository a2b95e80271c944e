// The kinds of field, and how each lies in memory: (channels, height, width), with x along a row.
//
//   ring  (2, 1, sites)  Re, Im
//   o3    (3, y, x)      m_x, m_y, m_z of a unit vector
//   cpn   (2N, y, x)     Re z_0, Im z_0, Re z_1, … of a unit vector, in any gauge
//   u1    (2, y, x)      the angles, in radians, of the links from the site along x and along y
//
// An empty cell of an o3 or a cpn field is a zero vector. A cpn field's projector z z† is
// (N², y, x): channel iN + i is P_ii and, for i < j, channel iN + j is √2 Re P_ij and jN + i is
// √2 Im P_ij. It is a unit vector with no gauge freedom, and dot products are |z̄·z′|².
#pragma once

#include <cstdint>

#include "kernels/math/portable.hpp"

namespace winding {

enum class FieldKind { ring, o3, cpn, u1 };
enum class Smoother { cooling, flow, smear };

inline constexpr int kMostPlaneSites = 1 << 28;

struct Lattice {
  FieldKind kind = FieldKind::o3;
  int channels = 3;
  int height = 1;
  int width = 1;
  bool open = false;  // or periodic

  bool operator==(const Lattice&) const = default;

  [[nodiscard]] WINDING_HD std::int64_t sites() const { return std::int64_t{height} * width; }
  [[nodiscard]] WINDING_HD std::int64_t size() const { return channels * sites(); }
  // N, of a cpn field.
  [[nodiscard]] WINDING_HD int components() const { return channels / 2; }

  // For a coordinate up to one step outside: the one that it stands for, or −1 beyond an open edge.
  [[nodiscard]] WINDING_HD int column(int x) const { return within(x, width, open); }
  [[nodiscard]] WINDING_HD int row(int y) const {
    return within(y, height, open || kind == FieldKind::ring);
  }

 private:
  WINDING_HD static int within(int place, int extent, bool ends) {
    if (place >= 0 && place < extent) return place;
    return ends ? -1 : place < 0 ? extent - 1 : 0;
  }
};

// The sites first, first + stride, … that one worker fills. A CPU thread takes them all.
struct Lane {
  int first = 0;
  int stride = 1;
};

}  // namespace winding
