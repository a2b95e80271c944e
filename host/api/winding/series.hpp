// Where and when a file's fields lie, as far as it says.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace winding {

// The fields are frames, one after another, and each frame is a stack of layers.
struct FrameSeries {
  std::int64_t layers = 0;    // of a frame; 0 where all the fields are one frame
  std::vector<double> times;  // of each frame, in seconds, or NaN; empty where none is stated
  std::string plane = "xy";   // the file's axes that are a field's x and y

  // The mesh, along the file's x, y and z.
  std::string unit = "1";
  std::array<double, 3> corner{0, 0, 0};  // where the first cell in the file starts
  std::array<double, 3> step{1, 1, 1};    // negative where the file runs against the axis
};

}  // namespace winding
