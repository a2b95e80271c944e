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

// Over the sites that lie within `reach` of one along both axes, each taken once.
float sum_round(const Lattice& lattice, std::span<const float> values, int site, int reach) {
  struct Stretch {
    int first;
    int end;  // round a torus, it may pass the extent
  };
  const auto round = [&](int centre, int extent) {
    if (lattice.open)
      return Stretch{std::max(centre - reach, 0), std::min(centre + reach + 1, extent)};
    const int length = std::min(2 * reach + 1, extent);
    const int first = (centre - length / 2 + extent) % extent;
    return Stretch{first, first + length};
  };
  const Stretch rows = round(site / lattice.width, lattice.height);
  const Stretch columns = round(site % lattice.width, lattice.width);
  float sum = 0;
  for (int y = rows.first; y < rows.end; ++y) {
    const float* row = &values[std::size_t{1} * (y % lattice.height) * lattice.width];
    for (int x = columns.first; x < columns.end; ++x) sum += row[x % lattice.width];
  }
  return sum;
}

// Whether some charge is still near the site, and none has left its wider surroundings.
bool keeps_a_texture(const Lattice& lattice, FieldView before, FieldView after, int site) {
  constexpr int kNear = 6;
  constexpr int kWide = 10;
  const float lost = sum_round(lattice, before.density, site, kWide) -
                     sum_round(lattice, after.density, site, kWide);
  return std::abs(sum_round(lattice, after.density, site, kNear)) > 0.1F && std::abs(lost) < 0.5F;
}

}  // namespace

std::optional<int> find_erasure(const Lattice& lattice, FieldView before, FieldView after) {
  const std::vector<float> residuals = residuals_of(lattice.sites(), before.vectors, after.vectors);
  const std::vector<std::uint8_t> cells = full_cells(lattice, before.vectors);
  const std::vector<float> full(cells.begin(), cells.end());
  std::vector<float> sums(lattice.sites());  // of the window round each full cell
  std::vector<float> means;
  for (int site = 0; site < lattice.sites(); ++site) {
    if (cells[site] == 0) continue;
    sums[site] = sum_round(lattice, residuals, site, 1);
    means.push_back(sums[site] / sum_round(lattice, full, site, 1));
  }
  if (means.empty()) return std::nullopt;
  // At an edge the missing cells count as 0, or its few noisy ones would stand out.
  double largest = kWindowSites * noise_ceiling(std::move(means));
  std::optional<int> worst;
  for (int site = 0; site < lattice.sites(); ++site) {
    if (sums[site] <= largest || keeps_a_texture(lattice, before, after, site)) continue;
    largest = sums[site];
    worst = site;
  }
  return worst;
}

}  // namespace winding
