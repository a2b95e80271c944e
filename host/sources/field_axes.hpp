// Which axes of a user's array are a field's, from its shape and the facts of each kind of field.
#pragma once

#include <string>

#include "host/io/number_array.hpp"
#include "kernels/fields/kinds.hpp"

namespace winding {

struct FieldAxes {
  Lattice lattice;
  std::int64_t count = 0;
  // One field's axes in the array, slowest first, such as "yxc". The channels are c, as real
  // numbers. With no c, each site is an angle, which stands for its (cos, sin).
  std::string order;
  std::optional<double> turn;  // as a flag or the file states it
  bool is_polar = false;       // the two channels are a magnitude and an angle

  [[nodiscard]] bool are_angles() const { return order.find('c') == std::string::npos; }
  // Numbers from one place on an axis to the next; 0 for an axis that the array lacks.
  [[nodiscard]] std::int64_t stride(char axis) const;
  [[nodiscard]] std::int64_t numbers_per_field() const {
    return are_angles() ? lattice.sites() : lattice.size();
  }
};

// Puts the array's fields one after another, and completes its series and remark. Throws
// InputError, naming the flag that settles it, where no reading fits or two do.
FieldAxes axes_of(NumberArray& array, const Meaning& flags);

// "y, x, 3" for the order "yxc" and the channels "3".
std::string axes_text(std::string_view order, const std::string& channels);

}  // namespace winding
