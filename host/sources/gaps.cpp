#include "host/sources/gaps.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace winding {

bool may_hold_gap(cpu::SizeRange sizes) {
  return sizes.least <= kLeastAmplitude * std::sqrt(3.0) * sizes.greatest;
}

std::optional<int> closing_gap(const Lattice& lattice, const float* vectors) {
  const auto sites = static_cast<int>(lattice.sites());
  if (!may_hold_gap(cpu::size_range({vectors, sites}, sites))) return std::nullopt;
  const auto square = [](In m) {
    return double{m(0, 0)} * m(0, 0) + double{m(1, 0)} * m(1, 0) + double{m(2, 0)} * m(2, 0);
  };
  const auto square_at = [&](int site) { return square({vectors + site, sites}); };
  std::optional<double> median;  // of the squares, once it is needed
  for (int site = 0; site < sites; ++site) {
    const double own = square_at(site);
    const int beside = site % lattice.width > 0 ? site - 1 : site + 1;
    if (!(own > 0 && 4 * own <= square_at(beside))) continue;
    const float zero = 0;
    const Strip around = strip_at(lattice, vectors, site, &zero);
    if (!(4 * own <= std::min({square(around.left), square(around.right), square(around.down),
                               square(around.up)}))) {
      continue;
    }
    if (!median) {
      std::vector<double> full;
      for (int i = 0; i < sites; ++i) {
        if (square_at(i) > 0) full.push_back(square_at(i));
      }
      std::ranges::nth_element(full, full.begin() + std::ssize(full) / 2);
      median = full[full.size() / 2];
    }
    if (own <= kLeastAmplitude * kLeastAmplitude * *median) return site;
  }
  return std::nullopt;
}

}  // namespace winding
