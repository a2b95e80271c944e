// The lattice formulas in two dimensions, plaquette by plaquette, and what each says about trust.
//
// The plaquette at (x, y) has the corners a = (x, y), b = (x+1, y), c = (x+1, y+1) and d = (x,
// y+1). Its charge is that of the triangles abc and acd. The other diagonal, abd and bcd, checks
// it.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/fields/ring_charge.hpp"
#include "kernels/fields/strip.hpp"
#include "kernels/fields/textures.hpp"

namespace winding {

// A triangle's charge is the phase of (z̄a·zb)(z̄b·zc)(z̄c·za), which jumps on the negative real axis.
// Nearer to that axis than this, the triangle is nearly degenerate.
inline constexpr float kLeastTriangleMargin = 0.025F;
inline constexpr float kLargestTrustedFlux = 0.4F;  // through a u1 plaquette, in turns

// The gravest first.
enum class Finding : std::int32_t { not_finite, diagonals, degenerate, large_flux, fine, empty };

inline constexpr double kTallyUnit = 0x1p-36;

// Of some plaquettes. Its parts are whole numbers, so tallies join to the same bits in any order.
struct Tally {
  std::int64_t charge = 0;     // in kTallyUnit
  std::int32_t roughness = 0;  // a float's bits: the largest 1 − |z̄·z′|² of a link, or u1 flux
  std::int32_t gravest = static_cast<std::int32_t>(Finding::empty) * kMostPlaneSites;  // + its site

  WINDING_HD void join(const Tally& other) {
    charge += other.charge;
    roughness = greater(roughness, other.roughness);
    gravest = lesser(gravest, other.gravest);
  }
};

struct Plaquette {
  float charge;
  float roughness;
  Finding finding;
};

// The squared lengths of the corners, and |z̄·z′|² along the two links from a.
struct Corners {
  float a, b, c, d, along_x, along_y;
};

// Triangles that touch an empty cell are left out.
WINDING_HD Plaquette from_triangles(Corners size, Phasor abc, Phasor acd, Phasor abd, Phasor bcd) {
  const auto full = [](float square) { return square > 0.5F ? 1 : 0; };
  const int a = full(size.a);
  const int b = full(size.b);
  const int c = full(size.c);
  const int d = full(size.d);
  const auto shaky = [](Phasor t) {
    const float margin = square_of({greater(t.re, 0.0F), t.im});
    return margin < kLeastTriangleMargin * kLeastTriangleMargin ? 1 : 0;
  };
  const float lower = turns_of(abc);
  const float upper = turns_of(acd);
  const float charge = ((a & b & c) != 0 ? lower : 0.0F) + ((a & c & d) != 0 ? upper : 0.0F);
  const int differ = fabsf(charge - turns_of(abd) - turns_of(bcd)) > 0.5F ? 1 : 0;
  const int degenerate =
      (a & c & ((b & shaky(abc)) | (d & shaky(acd)))) | (a & b & c & d & (shaky(abd) | shaky(bcd)));
  Finding finding = (a & c & (b | d)) != 0 ? Finding::fine : Finding::empty;
  finding = degenerate != 0 ? Finding::degenerate : finding;
  finding = (a & b & c & d & differ) != 0 ? Finding::diagonals : finding;
  finding = size.a < INFINITY ? finding : Finding::not_finite;
  const float least =
      lesser((a & b) != 0 ? size.along_x : 1.0F, (a & d) != 0 ? size.along_y : 1.0F);
  return {charge, greater(1 - least, 0.0F), finding};
}

// Berg and Lüscher's (1 + a·b + b·c + c·a + i a·(b×c))/4, which is CP¹'s product of overlaps.
WINDING_HD Phasor spherical_triangle(Vector3 a, Vector3 b, Vector3 c) {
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

WINDING_HD Spins spins_at(const Strip& strip, int i) {
  const auto vector = [i](In m) { return Vector3{m(0, i), m(1, i), m(2, i)}; };
  return {vector(strip.here), vector(strip.right), vector(strip.up_right), vector(strip.up)};
}

// Whether each plaquette's unit vectors lie within about 45° of its first. Then no cell is empty,
// every triangle's real part is above 0.2, and the diagonals agree.
WINDING_HD bool is_smooth(const Strip& strip) {
  constexpr float kLeastCosine = 0.7F;
  int smooth = 1;
  WINDING_EACH_SITE(i, strip.sites) {
    const auto [a, b, c, d] = spins_at(strip, i);
    const auto near = [](float cosine) { return cosine > kLeastCosine ? 1 : 0; };
    smooth &= near(dot(a, b)) & near(dot(a, c)) & near(dot(a, d));
  }
  return smooth != 0;
}

// The bits of o3_plaquette in a smooth strip, for less than half the work.
WINDING_HD Plaquette smooth_o3_plaquette(const Strip& strip, int i) {
  const auto [a, b, c, d] = spins_at(strip, i);
  const float least = fmaf(0.5F, lesser(dot(a, b), dot(a, d)), 0.5F);
  return {turns_of(spherical_triangle(a, b, c)) + turns_of(spherical_triangle(a, c, d)),
          greater(1 - least, 0.0F), Finding::fine};
}

WINDING_HD Plaquette o3_plaquette(const Strip& strip, int i) {
  const auto [a, b, c, d] = spins_at(strip, i);
  return from_triangles({dot(a, a), dot(b, b), dot(c, c), dot(d, d), fmaf(0.5F, dot(a, b), 0.5F),
                         fmaf(0.5F, dot(a, d), 0.5F)},
                        spherical_triangle(a, b, c), spherical_triangle(a, c, d),
                        spherical_triangle(a, b, d), spherical_triangle(b, c, d));
}

// The flux through a u1 plaquette, in turns within [−½, ½].
WINDING_HD float flux_at(const Strip& strip, int i) {
  const double turns = (static_cast<double>(strip.here(0, i)) + strip.right(1, i) - strip.up(0, i) -
                        strip.here(1, i)) *
                       (0.5 / kPi);
  return static_cast<float>(turns - ceil(turns - 0.5));
}

// How many of the strip's sites have a plaquette.
WINDING_HD int plaquettes_in(const Lattice& lattice, const Strip& strip) {
  if (!lattice.open) return strip.sites;
  return strip.y + 1 < lattice.height ? lesser(strip.sites, lattice.width - 1 - strip.x) : 0;
}

// Writes each plaquette's charge to `density` (strip.sites). A ring's plaquettes are its links.
template <int kSites>
WINDING_HD Tally tally_strip(const Lattice& lattice, const Strip& strip, float* density) {
  const int sites = strip.sites;
  float roughness[kSites];        // NOLINT(modernize-avoid-c-arrays)
  std::int32_t findings[kSites];  // NOLINT(modernize-avoid-c-arrays)
  const auto keep = [&](int i, Plaquette plaquette) {
    density[i] = plaquette.charge;
    roughness[i] = plaquette.roughness;
    findings[i] = static_cast<std::int32_t>(plaquette.finding);
  };
  if (kSites > 1 && lattice.kind == FieldKind::o3 && is_smooth(strip)) {
    WINDING_EACH_SITE(i, sites) keep(i, smooth_o3_plaquette(strip, i));
  } else if (lattice.kind == FieldKind::o3) {
    WINDING_EACH_SITE(i, sites) keep(i, o3_plaquette(strip, i));
  } else if (lattice.kind == FieldKind::cpn) {
    const int n = lattice.components();
    const Overlaps<kSites> ab(strip.here, strip.right, n, sites);
    const Overlaps<kSites> bc(strip.right, strip.up_right, n, sites);
    const Overlaps<kSites> cd(strip.up_right, strip.up, n, sites);
    const Overlaps<kSites> da(strip.up, strip.here, n, sites);
    const Overlaps<kSites> ac(strip.here, strip.up_right, n, sites);
    const Overlaps<kSites> bd(strip.right, strip.up, n, sites);
    const DotProducts<kSites> a(strip.here, strip.here, 2 * n, sites);
    const DotProducts<kSites> b(strip.right, strip.right, 2 * n, sites);
    const DotProducts<kSites> c(strip.up_right, strip.up_right, 2 * n, sites);
    const DotProducts<kSites> d(strip.up, strip.up, 2 * n, sites);
    WINDING_EACH_SITE(i, sites) {
      keep(i, from_triangles({a[i], b[i], c[i], d[i], square_of(ab[i]), square_of(da[i])},
                             product(product(ab[i], bc[i]), conjugate(ac[i])),
                             product(product(ac[i], cd[i]), da[i]),
                             product(product(ab[i], bd[i]), da[i]),
                             product(product(bc[i], cd[i]), conjugate(bd[i]))));
    }
  } else if (lattice.kind == FieldKind::u1) {
    const int inside = plaquettes_in(lattice, strip);
    WINDING_EACH_SITE(i, sites) {
      const float any = flux_at(strip, i);
      const float flux = (i < inside) & (fabsf(any) < 1) ? any : 0.0F;
      Finding finding = fabsf(flux) > kLargestTrustedFlux ? Finding::large_flux : Finding::fine;
      finding =
          fabsf(strip.here(0, i) + strip.here(1, i)) < INFINITY ? finding : Finding::not_finite;
      keep(i, {flux, fabsf(flux), finding});
    }
  } else {
    WINDING_EACH_SITE(i, sites) {
      const float step =
          turns_of(product(conjugate(strip.here.complex(0, i)), strip.right.complex(0, i)));
      keep(i, {step, 0, Finding::fine});
    }
  }
  Tally tally;
  const int first = strip.y * lattice.width + strip.x;
  WINDING_EACH_SITE(i, sites) {
    // Adding kShift rounds to whole kTallyUnit, and leaves their number in the low bits.
    constexpr double kShift = 0x1.8p52 * kTallyUnit;
    constexpr std::int64_t kShiftBits = 0x40F8000000000000;
    const double shifted = density[i] + kShift;
    Tally one{0, 0, findings[i] * kMostPlaneSites + first + i};
    memcpy(&one.charge, &shifted, sizeof shifted);
    memcpy(&one.roughness, &roughness[i], sizeof(float));
    one.charge -= kShiftBits;
    tally.join(one);
  }
  return tally;
}

// Of one site of one field. `density` is (count, height, width), or null.
WINDING_HD Tally tally_site(const Lattice& lattice, const float* fields, std::int64_t field,
                            int site, const float* zero, float* density) {
  float charge = 0;
  const Tally tally = tally_strip<1>(
      lattice, strip_at(lattice, fields + field * lattice.size(), site, zero), &charge);
  if (density != nullptr) density[field * lattice.sites() + site] = charge;
  return tally;
}

}  // namespace winding
