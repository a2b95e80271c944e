#include "host/denoise/erasures.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "host/denoise/vectors.hpp"

namespace winding {
namespace {

constexpr int kWindowSites = 9;

// Each site's 1 − cosine between the two fields, and 0 at an empty cell.
std::vector<float> residuals_of(std::int64_t sites, std::span<const float> before,
                                std::span<const float> after) {
  std::vector<float> residuals(sites);
  for (std::size_t plane = 0; plane < before.size(); plane += sites) {
    for (std::int64_t i = 0; i < sites; ++i) {
      const float change = after[plane + i] - before[plane + i];
      residuals[i] += change * change / 2;
    }
  }
  return residuals;
}

// The most that noise gives a window, judged by all the windows' mean residuals. The numbers leave
// about 1% of generated fields above it at the worst noise: docs/denoise.md.
double noise_ceiling(std::vector<float> windows) {
  constexpr double kLeast = 0.1;  // a model also reshapes the textures that it keeps
  const auto quartile = [&](int number) {
    const auto place = windows.begin() + std::ssize(windows) * number / 4;
    std::nth_element(windows.begin(), place, windows.end());
    return double{*place};
  };
  const double median = quartile(2);
  // No noise spreads wider than this. Many erased textures do.
  const double spread = std::min(quartile(3) - median, 0.02 + median / 2);
  // The largest of many windows grows as the logarithm of their number.
  const double spreads =
      8 + 0.75 * std::log(std::max(static_cast<double>(windows.size()) / 1024, 1.0));
  return kLeast + median + spreads * spread;
}

}  // namespace

std::optional<int> find_erasure(const Lattice& lattice, std::span<const float> before,
                                std::span<const float> after) {
  const std::vector<float> residuals = residuals_of(lattice.sites(), before, after);
  const std::vector<std::uint8_t> full = full_cells(lattice, before);
  std::vector<float> windows;  // round each full cell
  float largest = 0;
  int worst = 0;
  for (int site = 0; site < lattice.sites(); ++site) {
    if (full[site] == 0) continue;
    float sum = 0;
    int cells = 0;
    for (int i = 0; i < kWindowSites; ++i) {
      const int y = lattice.row(site / lattice.width + i / 3 - 1);
      const int x = lattice.column(site % lattice.width + i % 3 - 1);
      if (y < 0 || x < 0) continue;
      sum += residuals[y * lattice.width + x];
      cells += full[y * lattice.width + x];
    }
    windows.push_back(sum / static_cast<float>(cells));
    // At an edge the missing cells count as 0, or its few noisy ones would stand out.
    if (sum / kWindowSites > largest) largest = sum / kWindowSites, worst = site;
  }
  if (windows.empty() || largest <= noise_ceiling(std::move(windows))) return std::nullopt;
  return worst;
}

}  // namespace winding
