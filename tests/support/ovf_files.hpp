// Small OVF files, in the forms that OOMMF and mumax3 write.
#pragma once

#include <string>

#include "tests/support/planes.hpp"
#include "tests/support/rings.hpp"

namespace winding::test {

// (count, y, x, channels)
inline std::vector<double> channels_last(const Fields& fields) {
  const Lattice& lattice = fields.lattice;
  std::vector<double> numbers;
  for (std::int64_t i = 0; i < std::ssize(fields.values); ++i) {
    const std::int64_t within = i % lattice.size();
    numbers.push_back(fields.values[i - within + within % lattice.channels * lattice.sites() +
                                    within / lattice.channels]);
  }
  return numbers;
}

// `form` is "Text", "CSV", "Binary 4" or "Binary 8". The values are in A/m.
inline std::string ovf_bytes(const Fields& fields, int version, const std::string& form,
                             const std::string& more = "") {
  std::vector<double> numbers = channels_last(fields);
  std::string data;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] *= 8e5;
    data += std::to_string(numbers[i]) + (i % 3 == 2 ? "\n" : form == "CSV" ? ", " : " ");
  }
  numbers.insert(numbers.begin(), form == "Binary 4" ? 1234567.0 : 123456789012345.0);
  if (form == "Binary 4") data = bytes_of<float>(numbers, version == 1);
  if (form == "Binary 8") data = bytes_of<double>(numbers, version == 1) + "\n";
  return std::string(version == 1 ? "# OOMMF: rectangular mesh v1.0\n" : "# OOMMF OVF 2.0\n") +
         "#\n# Segment count: 1\n# Begin: Segment\n# Begin: Header\n# meshunit: nm\n# xmin: -7\n"
         "# xstepsize: 2.5\n# xnodes: " +
         std::to_string(fields.lattice.width) +
         "\n# ynodes: " + std::to_string(fields.lattice.height) +
         "\n# znodes: " + std::to_string(std::ssize(fields.values) / fields.lattice.size()) + "\n" +
         more + "# End: Header\n# Begin: Data " + form + "\n" + data + "# End: Data " + form +
         "\n# End: Segment\n";
}

// Two layers of 14 by 10 cells, with charges −1 and 0.
inline Fields two_layers() {
  Fields layers = skyrmion(10, 14, 8.3, 4.6, 4);
  const Fields plain = skyrmion(10, 14, 0.5, 0.5, 0.1);
  layers.values.insert(layers.values.end(), plain.values.begin(), plain.values.end());
  return layers;
}

}  // namespace winding::test
