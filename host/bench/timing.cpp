#include "host/bench/timing.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace winding {

Timing time_work(const std::function<void(std::int64_t)>& work, double seconds,
                 const Clock& clock) {
  std::array<double, 5> repeats{};
  std::int64_t done = 0;
  const auto seconds_per_unit = [&](std::int64_t units) {
    const double start = clock();
    work(units);
    done += units;
    return (clock() - start) / static_cast<double>(units);
  };
  // The first call may load libraries or capture a graph, so it sizes nothing.
  seconds_per_unit(1);
  const double goal = seconds / static_cast<double>(repeats.size());
  std::int64_t units = 1;
  double estimate = 0;
  while ((estimate = seconds_per_unit(units)) * static_cast<double>(units) < goal / 2) units *= 2;
  units = static_cast<std::int64_t>(std::ceil(goal / estimate));

  for (double& repeat : repeats) repeat = seconds_per_unit(units);
  std::sort(repeats.begin(), repeats.end());
  return {repeats[repeats.size() / 2], repeats.front(), repeats.back(), done, units};
}

}  // namespace winding
