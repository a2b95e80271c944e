// Summaries of seeded random draws, for tests of their distributions.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

namespace winding::test {

inline double mean_power(const std::vector<double>& values, int power) {
  double sum = 0;
  for (const double value : values) sum += std::pow(value, power);
  return sum / static_cast<double>(values.size());
}

// How many standard deviations χ² lies from what equally likely cells would give.
inline double unevenness(const std::vector<int>& counts) {
  const auto cells = static_cast<double>(counts.size());
  const double expected = std::accumulate(counts.begin(), counts.end(), 0.0) / cells;
  double chi_square = 0;
  for (const int count : counts) chi_square += (count - expected) * (count - expected) / expected;
  return (chi_square - (cells - 1)) / std::sqrt(2 * (cells - 1));
}

}  // namespace winding::test
