// Plain loops, which the compiler vectorises for each target.
#include "kernels/cpu/residuals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/math/elementary.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/residuals.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes before Highway's other headers.
#include <hwy/highway.h>

#include "kernels/cpu/folds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winding::cpu::HWY_NAMESPACE {
namespace {

using Plane = std::vector<float>;  // (sites)

// A plane with a rim, so that one loop over all its places can read each one's neighbours.
class Rimmed {
 public:
  static constexpr int kRim = 2;

  // `outside` lies beyond an open edge.
  Rimmed(const Lattice& lattice, const float* plane, float outside)
      : pitch_(lattice.width + 2 * kRim), values_(pitch_ * (lattice.height + 2 * kRim), outside) {
    const int rim = lattice.open ? 0 : kRim;
    const int width = lattice.width;
    for (int y = -rim; y < lattice.height + rim; ++y) {
      const float* from = plane + std::int64_t{(y + 2 * lattice.height) % lattice.height} * width;
      float* row = &values_[(y + kRim) * pitch_ + kRim];
      std::copy_n(from, width, row);
      for (int x = 0; x < rim; ++x) {
        row[-1 - x] = row[width - 1 - x];
        row[width + x] = row[x];
      }
    }
  }

  // For each site, Σ weights · values over the kSide × kSide sites that start `back` before it.
  template <int kSide>
  HWY_INLINE void weigh(const Lattice& lattice, const std::array<float, kSide * kSide>& weights,
                        int back, float* HWY_RESTRICT sums) const {
    for (int y = 0; y < lattice.height; ++y, sums += lattice.width) {
      const float* HWY_RESTRICT corner = &values_[(y + kRim - back) * pitch_ + kRim - back];
      for (int x = 0; x < lattice.width; ++x) {
        float sum = 0;
#pragma GCC unroll 25
        for (int j = 0; j < kSide * kSide; ++j) {
          sum = fmaf(weights[j], corner[j / kSide * pitch_ + j % kSide + x], sum);
        }
        sums[x] = sum;
      }
    }
  }

 private:
  std::int64_t pitch_;
  std::vector<float> values_;
};

// Medians leave out the few places where a texture was reshaped. `across` is (channels, sites).
HWY_INLINE bool is_correlated(const Lattice& lattice, const std::vector<float>& across) {
  const auto sites = static_cast<int>(lattice.sites());
  const auto products = [&](int step) {
    Plane sums(sites);
    for (std::size_t first = 0; first < across.size(); first += sites) {
      const float* part = &across[first];
      for (int i = 0; i < sites - step; ++i) sums[i] += part[i] * part[i + step];
    }
    return sums;
  };
  const Plane own = products(0);
  Plane squares = own;
  std::erase(squares, 0.0F);
  if (squares.empty()) return false;
  const auto median = squares.begin() + std::ssize(squares) / 2;
  std::ranges::nth_element(squares, median);
  // Noise may be correlated along one axis alone, as in a scanned image.
  for (const int step : {1, lattice.width}) {
    constexpr float kHarmless = 0.001F;  // rad²
    int links = 0;
    for (int i = 0; i < sites - step; ++i) links += lesser(own[i], own[i + step]) > 0 ? 1 : 0;
    if (links == 0) continue;
    const float limit =
        greater(kHarmless, (0.05F + 3.2F / sqrtf(static_cast<float>(links))) * *median);
    const auto above = std::ranges::count_if(products(step), [=](float x) { return x > limit; });
    if (2 * above >= links) return true;
  }
  return false;
}

// e / (e + its mean) keeps a few large misfits e from ruling the sums.
HWY_INLINE float patchiness(const Lattice& lattice, const Plane& along, const Plane& full,
                            const Residual& found) {
  const auto sites = static_cast<int>(lattice.sites());
  const float misfit = found.misfit;
  Plane sizes(sites);
  for (int i = 0; i < sites; ++i) sizes[i] = full[i] * (1 - along[i]) / (1 - along[i] + misfit);
  const float mean =
      sum_of(sites, [&](int i) { return sizes[i]; }) / static_cast<float>(found.cells);
  for (int i = 0; i < sites; ++i) sizes[i] -= full[i] * mean;
  std::array<float, 25> window{};
  window.fill(1.0F / 24);
  window[12] = 0;
  Plane around(sites);
  Rimmed(lattice, sizes.data(), 0).weigh<5>(lattice, window, 2, around.data());
  return sum_of(sites, [&](int i) { return sizes[i] * around[i]; }) /
         sum_of(sites, [&](int i) { return sizes[i] * sizes[i]; });
}

// On 4×4 sites, with the polar angle θ = π (1 − r / 1.7) and the azimuth φ.
struct Skyrmion {
  std::array<float, 16> depth;  // 1 − cos θ
  std::array<float, 16> x;      // sin θ cos φ
  std::array<float, 16> y;      // sin θ sin φ
};

// On the second site of the second row, and half a site further along x, y and both.
std::array<Skyrmion, 4> skyrmion_shapes() {
  std::array<Skyrmion, 4> shapes{};
  for (int shift = 0; shift < 4; ++shift) {
    for (int j = 0; j < 16; ++j) {
      const int row = j / 4;
      const double x = j % 4 - 1 - (shift % 2 == 1 ? 0.5 : 0);
      const double y = row - 1 - (shift >= 2 ? 0.5 : 0);
      const double polar = kPi * std::max(1 - std::hypot(x, y) / 1.7, 0.0);
      shapes[shift].depth[j] = static_cast<float>(1 - std::cos(polar));
      shapes[shift].x[j] = static_cast<float>(std::sin(polar) * std::cos(std::atan2(y, x)));
      shapes[shift].y[j] = static_cast<float>(std::sin(polar) * std::sin(std::atan2(y, x)));
    }
  }
  return shapes;
}

// A skyrmion's rim lies in the plane of two unit vectors a ⊥ b. With X and Y the sums of `across`
// under its x and y, the largest X·a + Y·b is √(X² + Y² + 2 |X ∧ Y|).
HWY_INLINE void fit_skyrmions(const Lattice& lattice, const Plane& along,
                              const std::vector<float>& across, const Plane& full,
                              Residual& found) {
  static const std::array<Skyrmion, 4> shapes = skyrmion_shapes();
  const auto sites = static_cast<int>(lattice.sites());
  const Rimmed alongs(lattice, along.data(), 1 - found.misfit);
  std::vector<Rimmed> parts;
  for (std::size_t first = 0; first < across.size(); first += sites) {
    parts.emplace_back(lattice, &across[first], 0);
  }
  Plane x(sites);
  Plane y(sites);
  Plane gains(sites);
  const auto share = 1 / static_cast<float>(shapes.size() * found.cells);
  float mean_square = 0;
  found.largest_gain = -INFINITY;
  for (const Skyrmion& shape : shapes) {
    Plane xx(sites);
    Plane yy(sites);
    Plane xy(sites);
    for (const Rimmed& part : parts) {
      part.weigh<4>(lattice, shape.x, 1, x.data());
      part.weigh<4>(lattice, shape.y, 1, y.data());
      for (int i = 0; i < sites; ++i) xx[i] += x[i] * x[i];
      for (int i = 0; i < sites; ++i) yy[i] += y[i] * y[i];
      for (int i = 0; i < sites; ++i) xy[i] += x[i] * y[i];
    }
    alongs.weigh<4>(lattice, shape.depth, 1, gains.data());
    for (int i = 0; i < sites; ++i) {
      const float area = sqrtf(greater(xx[i] * yy[i] - xy[i] * xy[i], 0.0F));
      gains[i] = full[i] * (sqrtf(xx[i] + yy[i] + 2 * area) - gains[i]);
    }
    found.mean_gain += share * sum_of(sites, [&](int i) { return gains[i]; });
    mean_square += share * sum_of(sites, [&](int i) { return gains[i] * gains[i]; });
    const int site = place_of_largest(gains.data(), sites);
    if (gains[site] > found.largest_gain) {
      found.largest_gain = gains[site];
      found.site = site;
    }
  }
  found.gain_deviation = sqrtf(greater(mean_square - found.mean_gain * found.mean_gain, 0.0F));
}

HWY_FLATTEN Residual residual(const Lattice& lattice, int channels, const float* given,
                              const float* kept) {
  const auto sites = static_cast<int>(lattice.sites());
  // The given vector's parts along the kept one, and at right angles to it.
  Plane along(sites);
  std::vector<float> across(given, given + lattice.sites() * channels);
  Plane full(sites);  // 1 or 0
  for (std::size_t first = 0; first < across.size(); first += sites) {
    for (int i = 0; i < sites; ++i) along[i] += given[first + i] * kept[first + i];
    for (int i = 0; i < sites; ++i) full[i] = given[first + i] != 0 ? 1 : full[i];
  }
  for (std::size_t first = 0; first < across.size(); first += sites) {
    for (int i = 0; i < sites; ++i) across[first + i] -= along[i] * kept[first + i];
  }
  Residual found{is_correlated(lattice, across), static_cast<int>(std::ranges::count(full, 1.0F))};
  if (found.cells == 0) return found;
  found.misfit =
      sum_of(sites, [&](int i) { return full[i] - along[i]; }) / static_cast<float>(found.cells);
  constexpr float kRounding = 1e-4F;
  if (!(found.misfit > kRounding)) return found;
  for (int i = 0; i < sites; ++i) along[i] += (1 - full[i]) * (1 - found.misfit);
  found.patchiness = patchiness(lattice, along, full, found);
  fit_skyrmions(lattice, along, across, full, found);
  return found;
}

}  // namespace
}  // namespace winding::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winding::cpu {

HWY_EXPORT(residual);

Residual residual_of(const Lattice& lattice, int channels, const float* given, const float* kept) {
  return HWY_DYNAMIC_DISPATCH(residual)(lattice, channels, given, kept);
}

}  // namespace winding::cpu
#endif
