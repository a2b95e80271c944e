// XY fields on a plane: (2, y, x), the cosine and sine of an angle.
#pragma once

#include "kernels/fields/phases.hpp"
#include "kernels/fields/recipe.hpp"
#include "kernels/fields/smoothing.hpp"
#include "kernels/fields/tally.hpp"

namespace winding::kinds {

struct Xy {
  WINDING_HD static constexpr KindFacts facts() {
    return {.name = "xy",
            .noun = "xy field",
            .axes = 2,
            .site = Site::unit_vector,
            .channels = 2,
            .usual_noise = 0.1};
  }

  // The turns of the angle round each plaquette. A large step moves a vortex from one plaquette to
  // the next and leaves their sum alone, so it is no cause for doubt.
  template <int kSites, class Keep>
  WINDING_HD static void cell_charges(const Lattice& /*lattice*/, const Strip& strip, Keep keep) {
    const auto step = [](Phasor from, Phasor to) { return turns_of(product(conjugate(from), to)); };
    const auto full = [](Phasor z) { return square_of(z) > 0.5F ? 1 : 0; };
    WINDING_EACH_SITE(i, strip.sites) {
      const Phasor a = strip.here.complex(0, i);
      const Phasor b = strip.right.complex(0, i);
      const Phasor c = strip.up_right.complex(0, i);
      const Phasor d = strip.up.complex(0, i);
      const float along_x = step(a, b);
      const float along_y = step(a, d);
      const float turns = rintf(along_x + step(b, c) - step(d, c) - along_y);
      const bool counts = (full(a) & full(b) & full(c) & full(d)) != 0;
      const Finding finding = counts ? Finding::fine : Finding::empty;
      keep(i, {counts ? turns : 0.0F,
               greater((full(a) & full(b)) != 0 ? fabsf(along_x) : 0.0F,
                       (full(a) & full(d)) != 0 ? fabsf(along_y) : 0.0F),
               square_of(a) < INFINITY ? finding : Finding::not_finite, 1 - full(a)});
    }
  }
  static float largest_step(float turns) { return static_cast<float>(2 * kPi) * turns; }

  template <int kSites>
  WINDING_HD static void smooth(const StripPass& p) {
    smooth_unit_vectors<kSites, 2>(p);
  }

  // On a torus, vortices and antivortices are as many.
  WINDING_HD static int generated_charge(const Recipe& /*recipe*/, std::int64_t /*field*/) {
    return 0;
  }
  // One random angle, with noise of σ turns on each site.
  WINDING_HD static void generate(const NewField& field) {
    const float mean = field.gauge(0);
    WINDING_EACH_NEW_SITE(i, field) {
      const float normal = field.normals(FieldDice::Part::noise, i).first.re;
      const Phasor z = phasor_of(fmaf(field.recipe.noise, normal, mean));
      field.at(0, i) = z.re;
      field.at(1, i) = z.im;
    }
  }
};

}  // namespace winding::kinds
