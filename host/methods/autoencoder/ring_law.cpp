// The generator's prior over the boundaries, and its noise as a likelihood.
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "host/methods/autoencoder/bayes.hpp"

namespace winding {
namespace {

// Equation 5: the end is uniform within the jitter of its mean place, and then rounded.
RingLaw::Boundary boundary_law(int sites, int segments, int m) {
  if (m == 0 || m == segments) return {m == 0 ? 0 : sites - 1, {0}};
  constexpr double kSliver = 1e-5;  // of a site: what rounding alone puts within reach
  const double mean_length = (sites - 1.0) / segments;
  const double low = mean_length * (m - double{kBoundaryJitter});
  const double high = mean_length * (m + double{kBoundaryJitter});
  RingLaw::Boundary boundary{static_cast<int>(std::lround(low + kSliver))};
  for (int site = boundary.first; site - 0.5 < high - kSliver; ++site) {
    const double overlap = std::min(site + 0.5, high) - std::max(site - 0.5, low);
    boundary.log_chances.push_back(static_cast<float>(std::log(overlap / (high - low))));
  }
  return boundary;
}

// For 0 ≤ turns ≤ 1/2.
double log_wrapped_normal(double turns, double sigma) {
  const auto exponent = [&](double at) { return -at * at / (2 * sigma * sigma); };
  const int images = 2 + static_cast<int>(7 * sigma);
  double sum = 0;
  for (int k = -images; k <= images; ++k) sum += std::exp(exponent(turns + k) - exponent(turns));
  return exponent(turns) + std::log(sum);
}

// Interpolates at Chebyshev's nodes.
decltype(RingLaw::log_density) fit_log_density(double sigma) {
  constexpr int kCount = std::tuple_size_v<decltype(RingLaw::log_density)>;
  Eigen::MatrixXd powers(kCount, kCount);
  Eigen::VectorXd values(kCount);
  for (int k = 0; k < kCount; ++k) {
    const double node = std::cos(kPi * (k + 0.5) / kCount) / 8;
    for (int p = 0; p < kCount; ++p) powers(k, p) = std::pow(node, kCount - 1 - p);
    values(k) = log_wrapped_normal(std::sqrt(node + 0.125), sigma) - log_wrapped_normal(0, sigma);
  }
  decltype(RingLaw::log_density) result{};
  Eigen::VectorXf::Map(result.data(), kCount) = powers.lu().solve(values).cast<float>();
  return result;
}

}  // namespace

RingLaw::RingLaw(const RingRecipe& recipe)
    : sites(recipe.sites), max_segments(recipe.max_segments) {
  // Rings of different charges that differ at all are dozens of these widths apart.
  constexpr double kLeastNoise = 0.005;
  log_density = fit_log_density(std::max<double>(recipe.noise, kLeastNoise));
  for (int segments = 1; segments <= max_segments; ++segments) {
    std::vector<Boundary>& ends = boundaries.emplace_back();
    for (int m = 0; m <= segments; ++m) ends.push_back(boundary_law(sites, segments, m));
  }
}

double RingLaw::terms() const {
  double total = sites;
  for (const std::vector<Boundary>& ends : boundaries) {
    const double mean_length = (sites - 1.0) / static_cast<double>(ends.size() - 1);
    for (std::size_t m = 1; m < ends.size(); ++m) {
      total += 2 * mean_length *
               static_cast<double>(ends[m - 1].log_chances.size() * ends[m].log_chances.size());
    }
  }
  return total;
}

}  // namespace winding
