#include "host/lattice/cores.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "host/lattice/sites.hpp"
#include "kernels/cpu/planes.hpp"

namespace winding {
namespace {

using Sizes = cpu::CellSizes;

bool may_hide_a_flux(const Sizes& sizes, double cells, double charge) {
  constexpr double kMargin = 1.5;  // standard deviations between the largest flux and π
  const double squares = static_cast<double>(sizes.squares) / (Sizes::kParts * Sizes::kParts);
  const double variance = std::max(squares - charge * charge / cells, 0.0) / cells;
  return sizes.largest / double{Sizes::kParts} + kMargin * std::sqrt(variance) >= 0.5;
}

// Round a resolved core, the field goes on turning away from the middle. Round one that lies
// between the sites it turns back, and the plaquette's charge has few of its sign beside it.
template <class Points>
bool turns_back(const Lattice& lattice, const Points& sites, const float* density, int cell) {
  using Steps = std::initializer_list<std::array<int, 2>>;
  const auto site_at = [&](std::array<int, 2> step) {
    const int x = lattice.column(cell % lattice.width + step[0]);
    const int y = lattice.row(cell / lattice.width + step[1]);
    return x < 0 || y < 0 ? -1 : y * lattice.width + x;
  };
  int alike = 0;
  for (const auto step : Steps{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
    if (site_at(step) >= 0 && 3 * density[site_at(step)] / density[cell] >= 1) ++alike;
  }
  if (alike > 1) return false;
  const Steps corners{{0, 0}, {1, 0}, {0, 1}, {1, 1}};
  const auto nearness = [&](Steps others) {
    float sum = 0;
    int pairs = 0;
    for (const auto corner : corners) {
      for (const auto other : others) {
        const int a = site_at(corner);
        const int b = site_at(other);
        if (a < 0 || b < 0 || !sites.is_full(a) || !sites.is_full(b)) continue;
        sum += sites.cosine(sites[a], sites[b]);
        ++pairs;
      }
    }
    return pairs > 0 ? sum / static_cast<float>(pairs) : -1;
  };
  return nearness({{-1, 0}, {-1, 1}, {2, 0}, {2, 1}, {0, -1}, {1, -1}, {0, 2}, {1, 2}}) >
         nearness(corners);
}

}  // namespace

void doubt_density(const Lattice& lattice, const float* field, const float* density,
                   Verdict& verdict) {
  constexpr double kLeastCore = 0.02;
  constexpr int kRun = 64;  // cells that are passed over together
  const KindFacts facts = facts_of(lattice.kind);
  const bool has_links = facts.site == Site::link_angles;
  // An xy field's plaquettes hold whole vortices.
  if (verdict.doubt != Doubt::none || (!has_links && lattice.channels == 2)) return;
  const auto cells = static_cast<int>(lattice.sites());
  const Sizes sizes = cpu::cell_sizes(density, cells);
  if (has_links) {
    if (may_hide_a_flux(sizes, cells, verdict.raw)) verdict.doubt = Doubt::noisy_flux;
    return;
  }
  // The charges that noise makes fall off about exponentially, so the largest grows as ln(cells).
  const std::int64_t full =
      verdict.has_empty_cells ? cells - std::count(density, density + cells, 0.0F) : cells;
  const double mean = static_cast<double>(sizes.sum) / Sizes::kParts /
                      static_cast<double>(std::max<std::int64_t>(full, 1));
  const auto least = static_cast<float>(kLeastCore + 2 * std::log(cells) * mean);
  if (static_cast<float>(sizes.largest) < least * Sizes::kParts) return;
  visit_sites(lattice, field, [&](const auto& sites) {
    for (int first = 0; first < cells; first += kRun) {
      const int end = std::min(first + kRun, cells);
      int large = 0;
      for (int cell = first; cell < end; ++cell) large |= std::abs(density[cell]) > least ? 1 : 0;
      for (int cell = first; large != 0 && cell < end; ++cell) {
        if (std::abs(density[cell]) <= least || !turns_back(lattice, sites, density, cell))
          continue;
        verdict.doubt = Doubt::lone_core;
        return verdict.place_at(cell, lattice);
      }
    }
  });
}

bool is_quiet(const Lattice& lattice, const float* field) {
  // The median bend of noise of 0.2 on each component of an o3 field, squared.
  constexpr float kLargestSquare = 0.33F;
  std::int64_t excess = 0;  // of the bends below it, over those above
  visit_sites(lattice, field, [&](const auto& sites) {
    for (int first = 0; first < lattice.sites(); first += lattice.width) {
      for (int i = first + 1; i + 1 < first + lattice.width; ++i) {
        if (!sites.is_full(i - 1) || !sites.is_full(i) || !sites.is_full(i + 1)) continue;
        const auto cosine = [&](int a, int b) { return sites.cosine(sites[i + a], sites[i + b]); };
        const float square = 6 - 4 * (cosine(-1, 0) + cosine(0, 1)) + 2 * cosine(-1, 1);
        excess += square < kLargestSquare ? 1 : -1;
      }
    }
  });
  return excess > 0;
}

}  // namespace winding
