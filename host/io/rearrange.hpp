// Makes arrays of numbers from others. All of these throw InputError, now or as they are read.
#pragma once

#include "host/io/number_array.hpp"

namespace winding {

// The next `count` numbers.
std::vector<double> take(NumberArray& array, std::int64_t count);

// Those from `first` on, of an array that has not been read from. They are still there to read.
std::vector<double> peek(NumberArray& array, std::int64_t first, std::int64_t count);

// The array's axes have a letter each in `stored`. It gives them the order `wanted`, and runs
// backwards along those in `reversed`. It streams the leading axes that stay as they are.
void reorder(NumberArray& array, std::string_view stored, std::string_view wanted,
             std::string_view reversed = "");

// Real arrays of one shape, as the components on a last axis.
NumberArray stacked(std::string place, std::vector<NumberArray> parts);

// Complex numbers become their phases, in radians. Zero has none, and becomes NaN.
void take_phases(NumberArray& array);

// A last axis of (θ, φ) becomes one of unit vectors. `is_sure` says that the user has picked θ.
void make_polar_vectors(NumberArray& array, std::optional<double> turn, bool is_sure);

}  // namespace winding
