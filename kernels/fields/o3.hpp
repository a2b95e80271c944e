// O(3) fields on a plane: (3, y, x), the m_x, m_y and m_z of a unit vector.
#pragma once

#include "kernels/fields/smoothing.hpp"
#include "kernels/fields/textures.hpp"
#include "kernels/fields/triangles.hpp"

namespace winding::kinds {

struct O3 {
  WINDING_HD static constexpr KindFacts facts() {
    return {.name = "o3",
            .noun = "o3 field",
            .axes = 2,
            .site = Site::unit_vector,
            .channels = 3,
            .usual_noise = 0.5};
  }

  template <int kSites, class Keep>
  WINDING_HD static void cell_charges(const Lattice& /*lattice*/, const Strip& strip, Keep keep) {
    if (kSites > 1 && is_smooth(strip)) {
      WINDING_EACH_SITE(i, strip.sites) keep(i, smooth_plaquette(strip, i));
    } else {
      WINDING_EACH_SITE(i, strip.sites) keep(i, plaquette(strip, i));
    }
  }
  static float largest_step(float roughness) { return angle_on_sphere(roughness); }

  template <int kSites>
  WINDING_HD static void smooth(const StripPass& p) {
    smooth_unit_vectors<kSites, 2>(p);
  }

  WINDING_HD static int generated_charge(const Recipe& recipe, std::int64_t field) {
    return skyrmions_charge(recipe, field);
  }
  // Skyrmions, with noise σ on each component, rotated by a normal quaternion, which is uniform.
  WINDING_HD static void generate(const NewField& field) {
    draw_skyrmions(field);
    const Spinor q = field.normals(FieldDice::Part::frame, 0);
    const float w = q.first.re;
    const Vector3 axis{q.first.im, q.second.re, q.second.im};
    const float diagonal = 0.5F * fmaf(w, w, -dot(axis, axis));
    WINDING_EACH_NEW_SITE(i, field) {
      const Spinor noise = field.normals(FieldDice::Part::noise, i);
      const Vector3 m{fmaf(field.recipe.noise, noise.first.re, field.at(0, i)),
                      fmaf(field.recipe.noise, noise.first.im, field.at(1, i)),
                      fmaf(field.recipe.noise, noise.second.re, field.at(2, i))};
      const Vector3 weights{diagonal, dot(axis, m), w};
      const Vector3 turned =
          unit({dot(weights, {m.x, axis.x, fmaf(axis.y, m.z, -(axis.z * m.y))}),
                dot(weights, {m.y, axis.y, fmaf(axis.z, m.x, -(axis.x * m.z))}),
                dot(weights, {m.z, axis.z, fmaf(axis.x, m.y, -(axis.y * m.x))})});
      field.at(0, i) = turned.x;
      field.at(1, i) = turned.y;
      field.at(2, i) = turned.z;
    }
  }

 private:
  // Berg and Lüscher's (1 + a·b + b·c + c·a + i a·(b×c))/4, which is CP¹'s product of overlaps.
  WINDING_HD static Phasor spherical_triangle(Vector3 a, Vector3 b, Vector3 c) {
    // Differences keep the digits of a small triangle.
    const Vector3 u{b.x - a.x, b.y - a.y, b.z - a.z};
    const Vector3 v{c.x - a.x, c.y - a.y, c.z - a.z};
    const Vector3 cross{fmaf(u.y, v.z, -(u.z * v.y)), fmaf(u.z, v.x, -(u.x * v.z)),
                        fmaf(u.x, v.y, -(u.y * v.x))};
    return {fmaf(0.25F, dot(a, b) + dot(b, c) + dot(c, a), 0.25F), 0.25F * dot(a, cross)};
  }

  struct Spins {
    Vector3 a, b, c, d;
  };

  WINDING_HD static Spins spins_at(const Strip& strip, int i) {
    const auto vector = [i](In m) { return Vector3{m(0, i), m(1, i), m(2, i)}; };
    return {vector(strip.here), vector(strip.right), vector(strip.up_right), vector(strip.up)};
  }

  // Whether each plaquette's unit vectors lie within about 45° of its first. Then no cell is empty,
  // every triangle's real part is above 0.2, the diagonals agree, and no plaquette holds a core.
  WINDING_HD static bool is_smooth(const Strip& strip) {
    constexpr float kLeastCosine = 0.7F;
    int smooth = 1;
    WINDING_EACH_SITE(i, strip.sites) {
      const auto [a, b, c, d] = spins_at(strip, i);
      const auto near = [](float cosine) { return cosine > kLeastCosine ? 1 : 0; };
      smooth &= near(dot(a, b)) & near(dot(a, c)) & near(dot(a, d));
    }
    return smooth != 0;
  }

  // The bits of plaquette() in a smooth strip, for less than half the work.
  WINDING_HD static CellCharge smooth_plaquette(const Strip& strip, int i) {
    const auto [a, b, c, d] = spins_at(strip, i);
    const float least = fmaf(0.5F, lesser(dot(a, b), dot(a, d)), 0.5F);
    return {turns_of(spherical_triangle(a, b, c)) + turns_of(spherical_triangle(a, c, d)),
            greater(1 - least, 0.0F), Finding::fine};
  }

  WINDING_HD static CellCharge plaquette(const Strip& strip, int i) {
    const auto [a, b, c, d] = spins_at(strip, i);
    return from_triangles({dot(a, a), dot(b, b), dot(c, c), dot(d, d), fmaf(0.5F, dot(a, b), 0.5F),
                           fmaf(0.5F, dot(a, d), 0.5F)},
                          spherical_triangle(a, b, c), spherical_triangle(a, c, d),
                          spherical_triangle(a, b, d), spherical_triangle(b, c, d));
  }
};

}  // namespace winding::kinds
