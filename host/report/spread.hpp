// The mean of a score over several runs, and how much it varies among them.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace winding {

// NaN where there are too few runs to tell.
struct Spread {
  double mean = NAN;
  double deviation = NAN;  // the sample standard deviation
  double lowest = NAN;
  double highest = NAN;
};

inline Spread spread_of(const std::vector<double>& values) {
  if (values.empty()) return {};
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  return {mean, count > 1 ? std::sqrt(squares / (count - 1)) : NAN, *lowest, *highest};
}

}  // namespace winding
