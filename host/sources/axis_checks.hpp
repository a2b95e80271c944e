// What an array's shape and values show of its axes, where nobody has named them.
#pragma once

#include "host/sources/field_axes.hpp"

namespace winding {

// Throws InputError, naming --axes, where they show another order than `axes`, the usual one.
// Where they cannot rule one out, the array's remark names it.
void check_usual_order(NumberArray& array, const FieldAxes& axes);

// To end a description, where the rings look like the rows of one plane, or like its columns.
std::string hint_for_rings(NumberArray& array, const FieldAxes& axes);

}  // namespace winding
