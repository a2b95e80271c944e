// Lays an archive's fields out by the coordinates that lie beside them.
#pragma once

#include "host/io/number_array.hpp"

namespace winding {

// The array of x, y or z: along one axis, as from numpy.meshgrid, or for each site of a list.
struct Coordinates {
  char letter = 'x';
  Dimensions shape;
  std::vector<double> values;
};

// Whether the flags or its shape make it fields on a plane, whose orientation matters.
bool may_hold_planes(const NumberArray& array, const Meaning& flags);

// Names the array's axes, and makes it run from the lowest coordinates. Returns false where they
// are not its sites'. Throws InputError, naming --axes, where they leave the orientation open.
bool lay_out(NumberArray& array, const std::vector<Coordinates>& all, const Reading& reading);

}  // namespace winding
