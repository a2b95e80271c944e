// OOMMF's vector field format, versions 1 and 2, on rectangular meshes.
#pragma once

#include <span>

#include "host/io/formats.hpp"

namespace winding {

// Whether a file of this name is meant as OVF. ovf_numbers() gives the shape (n, z, y, x, 3), with
// a frame for each segment.
inline bool is_ovf(const fs::path& file) { return reader_for(file, "") == ovf_numbers; }

// Whether its header says that it holds a scalar, a magnetic field, a torque or an anisotropy axis,
// as simulators save beside the magnetization.
bool holds_another_quantity(const fs::path& ovf);

// The o3 fields of one input file.
struct OvfFrames {
  FrameSeries series;
  std::span<const float> fields;
};

// OVF 2 with 4-byte values, atomically: a segment for each frame, on that frame's own mesh.
void write_ovf(const fs::path& file, const Lattice& lattice, std::span<const OvfFrames> parts);

}  // namespace winding
