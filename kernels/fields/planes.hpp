// The two-dimensional test beds: noisy o3, cpn and u1 fields of known charge. lattice.hpp says how
// each is laid out.
#pragma once

#include <cstdint>

#include "kernels/fields/lattice.hpp"
#include "kernels/fields/rings.hpp"
#include "kernels/fields/textures.hpp"

namespace winding {

// An endless stream of fields on a square torus.
struct PlaneRecipe {
  FieldKind kind = FieldKind::ring;  // which stands for no planes
  int side = 32;
  int components = 3;  // N of CP^{N−1}
  bool dense = false;  // a crystal in place of a few skyrmions
  std::int64_t count = 8000;
  float noise = 0;  // σ of each real component; of a link, in radians
  std::uint64_t seed = 0;
  Split split = Split::train;

  [[nodiscard]] WINDING_HD bool any() const { return kind != FieldKind::ring; }
  [[nodiscard]] WINDING_HD Lattice lattice() const {
    return {kind,
            kind == FieldKind::o3    ? 3
            : kind == FieldKind::cpn ? 2 * components
                                     : 2,
            side, side};
  }
  [[nodiscard]] WINDING_HD FieldDice dice(std::int64_t field) const {
    return {seed, split == Split::train ? Purpose::train_planes : Purpose::test_planes,
            static_cast<std::uint64_t>(field)};
  }
  // That of the noiseless field.
  [[nodiscard]] WINDING_HD int charge(std::int64_t field) const {
    if (kind == FieldKind::u1) {
      const RandomBits layout = dice(field).roll(FieldDice::Part::layout, 0);
      return static_cast<int>(uniform_below(layout.x, 2 * kMostSkyrmions + 1)) - kMostSkyrmions;
    }
    return dense ? SkyrmionCrystal(dice(field), side).charge()
                 : Skyrmions(dice(field), side).charge();
  }
};

// Writes the lane's sites of one field. Lanes touch no shared element.
class PlaneMaker {
 public:
  WINDING_HD PlaneMaker(const PlaneRecipe& recipe, std::int64_t field, Lane lane, float* values)
      : recipe_(recipe),
        field_(field),
        dice_(recipe.dice(field)),
        lane_(lane),
        sites_(recipe.side * recipe.side),
        values_(values) {}

  WINDING_HD void fill() const {
    if (recipe_.kind == FieldKind::u1) return fill_links();
    if (recipe_.dense) {
      draw(SkyrmionCrystal(dice_, recipe_.side));
    } else {
      draw(Skyrmions(dice_, recipe_.side));
    }
    if (recipe_.kind == FieldKind::o3) return rotate_with_noise();
    embed();
    add_noise_and_gauge();
  }

 private:
  using Part = FieldDice::Part;
  struct Pair {
    Phasor first, second;
  };

  [[nodiscard]] WINDING_HD float& at(int channel, int site) const {
    return values_[std::int64_t{channel} * sites_ + site];
  }
  // Whole numbers divide slowly, and never in vectors.
  [[nodiscard]] WINDING_HD int row_of(int site) const {
    return static_cast<int>((site + 0.5) * (1.0 / recipe_.side));
  }
  [[nodiscard]] WINDING_HD Pair normals(Part part, int element) const {
    const RandomBits bits = dice_.roll(part, element);
    return {normal_pair(bits.x, bits.y), normal_pair(bits.z, bits.w)};
  }
  WINDING_HD static float add_square(Phasor z, float sum) {
    return fmaf(z.re, z.re, fmaf(z.im, z.im, sum));
  }

  template <class Texture>
  WINDING_HD void draw(const Texture& texture) const {
    WINDING_INDEPENDENT
    for (int i = lane_.first; i < sites_; i += lane_.stride) {
      const int y = row_of(i);
      const Vector3 m = texture.at(static_cast<float>(i - y * recipe_.side), static_cast<float>(y));
      at(0, i) = m.x;
      at(1, i) = m.y;
      at(2, i) = m.z;
    }
  }

  // The rotation is that of a normal quaternion, which is uniform.
  WINDING_HD void rotate_with_noise() const {
    const Pair q = normals(Part::frame, 0);
    const float w = q.first.re;
    const Vector3 axis{q.first.im, q.second.re, q.second.im};
    const float diagonal = 0.5F * fmaf(w, w, -dot(axis, axis));
    WINDING_INDEPENDENT
    for (int i = lane_.first; i < sites_; i += lane_.stride) {
      const Pair noise = normals(Part::noise, i);
      const Vector3 m{fmaf(recipe_.noise, noise.first.re, at(0, i)),
                      fmaf(recipe_.noise, noise.first.im, at(1, i)),
                      fmaf(recipe_.noise, noise.second.re, at(2, i))};
      const Vector3 weights{diagonal, dot(axis, m), w};
      const Vector3 turned =
          unit({dot(weights, {m.x, axis.x, fmaf(axis.y, m.z, -(axis.z * m.y))}),
                dot(weights, {m.y, axis.y, fmaf(axis.z, m.x, -(axis.x * m.z))}),
                dot(weights, {m.z, axis.z, fmaf(axis.x, m.y, -(axis.y * m.x))})});
      at(0, i) = turned.x;
      at(1, i) = turned.y;
      at(2, i) = turned.z;
    }
  }

  // z = U (cos θ/2, e^{iφ} sin θ/2, 0, …), up to a phase. The two columns of U that matter are
  // normal vectors, made orthonormal.
  WINDING_HD void embed() const {
    float first_square = 0;
    Phasor shared{0, 0};
    for (int k = 0; k < recipe_.components; ++k) {
      const Pair row = normals(Part::frame, k);
      const Phasor term = product({row.first.re, -row.first.im}, row.second);
      first_square = add_square(row.first, first_square);
      shared = {shared.re + term.re, shared.im + term.im};
    }
    const auto orthogonal_row = [&](int k) {
      const Pair row = normals(Part::frame, k);
      const Phasor along = product(row.first, {shared.re / first_square, shared.im / first_square});
      return Pair{row.first,
                  {fmaf(along.re, -1.0F, row.second.re), fmaf(along.im, -1.0F, row.second.im)}};
    };
    float second_square = 0;
    for (int k = 0; k < recipe_.components; ++k) {
      second_square = add_square(orthogonal_row(k).second, second_square);
    }
    const auto unitary_row = [&](int k) {
      const Pair row = orthogonal_row(k);
      return Pair{product(row.first, {1.0F / sqrtf(first_square), 0}),
                  product(row.second, {1.0F / sqrtf(second_square), 0})};
    };
    // m lies where the first two components go, so those come last, and together.
    const Pair top = unitary_row(0);
    for (int k = recipe_.components - 1; k > 1; --k) {
      const Pair row = unitary_row(k);
      WINDING_INDEPENDENT
      for (int i = lane_.first; i < sites_; i += lane_.stride) put(k, i, row, spinor_at(i));
    }
    const Pair second = unitary_row(1);
    WINDING_INDEPENDENT
    for (int i = lane_.first; i < sites_; i += lane_.stride) {
      const Pair spinor = spinor_at(i);
      put(0, i, top, spinor);
      put(1, i, second, spinor);
    }
  }

  [[nodiscard]] WINDING_HD Pair spinor_at(int site) const {
    const Vector3 m{at(0, site), at(1, site), at(2, site)};
    const float large = 1 + fabsf(m.z);
    const float scale = 1.0F / sqrtf(2 * large);
    const bool north = m.z > 0;
    return {{scale * (north ? large : m.x), scale * (north ? 0.0F : -m.y)},
            {scale * (north ? m.x : large), scale * (north ? m.y : 0.0F)}};
  }

  WINDING_HD void put(int component, int site, const Pair& row, const Pair& spinor) const {
    const Phasor first = product(row.first, spinor.first);
    const Phasor second = product(row.second, spinor.second);
    at(2 * component, site) = first.re + second.re;
    at(2 * component + 1, site) = first.im + second.im;
  }

  WINDING_HD void add_noise_and_gauge() const {
    for (int k = 0; k < recipe_.components; ++k) {
      WINDING_INDEPENDENT
      for (int i = lane_.first; i < sites_; i += lane_.stride) {
        const RandomBits bits = dice_.roll(Part::noise, i, k);
        const Phasor noise = normal_pair(bits.x, bits.y);
        at(2 * k, i) = fmaf(recipe_.noise, noise.re, at(2 * k, i));
        at(2 * k + 1, i) = fmaf(recipe_.noise, noise.im, at(2 * k + 1, i));
      }
    }
    for (int i = lane_.first; i < sites_; i += lane_.stride) {
      float square = 0;
      for (int k = 0; k < recipe_.components; ++k) {
        square = add_square({at(2 * k, i), at(2 * k + 1, i)}, square);
      }
      const Phasor factor = product(phasor_of(gauge(i)), {1.0F / sqrtf(square), 0});
      for (int k = 0; k < recipe_.components; ++k) {
        const Phasor z = product({at(2 * k, i), at(2 * k + 1, i)}, factor);
        at(2 * k, i) = z.re;
        at(2 * k + 1, i) = z.im;
      }
    }
  }

  // Turns.
  [[nodiscard]] WINDING_HD float gauge(int site) const {
    return uniform(dice_.roll(Part::gauge, site).x);
  }

  // The same flux through every plaquette, then noise on each link, in a random gauge.
  WINDING_HD void fill_links() const {
    constexpr auto kTurn = static_cast<float>(2 * kPi);
    const int side = recipe_.side;
    const float flux = static_cast<float>(recipe_.charge(field_)) / static_cast<float>(sites_);
    for (int i = lane_.first; i < sites_; i += lane_.stride) {
      const int y = row_of(i);
      const int x = i - y * side;
      const Phasor noise = normals(Part::noise, i).first;
      const auto link = [&](int plaquettes, int end, float normal) {
        const float clean = fmaf(flux, static_cast<float>(plaquettes), gauge(end) - gauge(i));
        const float turns = fmaf(recipe_.noise / kTurn, normal, clean);
        return kTurn * (turns - rintf(turns));
      };
      at(0, i) = x + 1 < side ? link(0, i + 1, noise.re) : link(-y * side, i - x, noise.re);
      at(1, i) = link(x, y + 1 < side ? i + side : x, noise.im);
    }
  }

  PlaneRecipe recipe_;
  std::int64_t field_;
  FieldDice dice_;
  Lane lane_;
  int sites_;
  float* values_;
};

}  // namespace winding
