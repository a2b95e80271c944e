// Each kind's charge and verdict, from its definition. A kind with none here does not compile.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/engines/reference/field.hpp"

namespace winding::reference {
namespace {

using std::numbers::pi;

// In (−π, π].
double wrapped(double angle) { return angle - 2 * pi * std::ceil(angle / (2 * pi) - 0.5); }

Verdict verdict_on_steps(std::vector<double> phases, bool open) {
  if (!open && std::abs(wrapped(phases.back() - phases.front())) < 1e-4) phases.pop_back();
  if (!open) phases.push_back(phases.front());
  std::vector<double> steps;
  for (std::size_t i = 1; i < phases.size(); ++i)
    steps.push_back(wrapped(phases[i] - phases[i - 1]));
  const std::size_t bends = steps.size() - (open ? 1 : 0);
  std::vector<double> sizes(bends);
  for (std::size_t i = 0; i < bends; ++i)
    sizes[i] = std::abs(steps[(i + 1) % steps.size()] - steps[i]);
  const auto roughness = [&] {
    return std::sqrt(std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), 0.0) /
                     static_cast<double>(3 * sizes.size()));
  };
  const double sharpest = std::ranges::max(sizes);
  const double noise = roughness();
  std::erase_if(sizes, [&](double size) { return size >= sharpest / 2; });
  const double background = 2 * sizes.size() > bends ? roughness() : noise;

  const auto largest = std::max_element(
      steps.begin(), steps.end(), [](double a, double b) { return std::abs(a) < std::abs(b); });
  const double turns = std::accumulate(steps.begin(), steps.end(), 0.0) / (2 * pi);
  const double step = std::abs(*largest);
  Verdict verdict{open ? turns : std::round(turns) + 0.0, static_cast<float>(step)};
  if (step >= 1 && step + 3 * noise >= pi) verdict.doubt = Doubt::noisy_steps;
  const auto neighbour = [&](std::int64_t i, int side) {
    const std::int64_t count = std::ssize(steps);
    return steps[open && (i + side < 0 || i + side == count) ? i - side
                                                             : (i + side + count) % count];
  };
  const std::int64_t place = largest - steps.begin();
  const double jump = std::abs(*largest - (neighbour(place, -1) + neighbour(place, 1)) / 2);
  if (step >= 1 && jump > 1.1 + 5 * background) verdict.doubt = Doubt::sudden_step;
  if (step > 2.5) verdict.doubt = Doubt::large_step;
  if (verdict.doubt != Doubt::none) verdict.site = static_cast<std::int32_t>(place);
  for (int i = 0; i < std::ssize(steps) && verdict.doubt == Doubt::none; ++i) {
    const double sign = steps[i] > 0 ? -1 : 1;
    const double before = sign * neighbour(i, -1);
    const double after = sign * neighbour(i, 1);
    const double size = std::min(std::abs(steps[i]), before + after);
    if (before <= 0 || after <= 0 || size <= 0.25 + 5 * background) continue;
    verdict.doubt = Doubt::zigzag;
    verdict.site = i;
  }
  return verdict;
}

Charge charge(kinds::Ring /*kind*/, const Field& field) {
  const int sites = field.sites();
  const auto at = [&](int i) {
    return Complex(field.values[i][0].real(), field.values[i][1].real());
  };
  std::vector<double> density;
  std::vector<double> amplitudes;
  std::vector<double> phases;
  for (int i = 0; i < sites; ++i) {
    const Complex link = std::conj(at(i)) * at(field.next(i, 0));
    density.push_back(link == 0.0 ? 0 : wrapped(std::arg(link)) / (2 * pi));
    amplitudes.push_back(std::abs(at(i)));
    phases.push_back(std::isnormal(amplitudes.back()) ? std::arg(at(i)) : NAN);
  }
  const auto first_known =
      std::find_if(phases.begin(), phases.end(), [](double phase) { return !std::isnan(phase); });
  double known = first_known == phases.end() ? 0 : *first_known;
  for (double& phase : phases) phase = known = std::isnan(phase) ? known : phase;

  Verdict verdict = verdict_on_steps(phases, field.lattice.open);
  auto worst = std::find_if(amplitudes.begin(), amplitudes.end(),
                            [](double amplitude) { return !std::isnormal(amplitude); });
  if (worst != amplitudes.end()) {
    verdict.doubt = *worst == 0 ? Doubt::zero_vector : Doubt::not_finite;
  } else {
    worst = std::min_element(amplitudes.begin(), amplitudes.end());
    std::vector<double> sorted = amplitudes;
    std::sort(sorted.begin(), sorted.end());
    const double median = (sorted[sites / 2] + sorted[(sites - 1) / 2]) / 2;
    if (*worst > 0.1 * median) return {verdict, density};
    verdict.doubt = Doubt::small_amplitude;
  }
  verdict.site = static_cast<std::int32_t>(worst - amplitudes.begin());
  return {verdict, density};
}

// Adds up the cells. The verdict names the first cell with the gravest doubt.
Charge sum_of_cells(const Field& field, const std::vector<double>& density,
                    const std::vector<Doubt>& doubts, double largest_step) {
  Verdict verdict{std::accumulate(density.begin(), density.end(), 0.0),
                  static_cast<float>(largest_step)};
  verdict.has_empty_cells = facts_of(field.lattice.kind).site != Site::link_angles &&
                            std::any_of(field.values.begin(), field.values.end() - 1,
                                        [](const Value& site) { return !(site.norm() > 0); });
  if (std::abs(std::remainder(verdict.raw, 1)) > 0.4) verdict.doubt = Doubt::half_integer;
  if (std::ranges::count(doubts, Doubt::no_triangle) == field.sites())
    verdict.doubt = Doubt::no_triangle;
  for (const Doubt doubt :
       {Doubt::large_flux, Doubt::large_step, Doubt::unresolved_core, Doubt::degenerate_triangle,
        Doubt::diagonals_differ, Doubt::not_finite}) {
    const auto cell = std::ranges::find(doubts, doubt);
    if (cell == doubts.end()) continue;
    verdict.doubt = doubt;
    verdict.place_at(static_cast<int>(cell - doubts.begin()), field.lattice);
  }
  return {verdict, density};
}

// A triangle's charge is the phase of the product of the overlaps round it, over 2π.
Charge charge(kinds::Cpn /*kind*/, const Field& field) {
  const auto is_full = [&](int site) { return field.values[site].norm() > 0; };
  const auto overlap = [&](int a, int b) { return field.values[a].dot(field.values[b]); };
  std::vector<double> density;
  std::vector<Doubt> doubts;
  double largest = 0;
  for (int a = 0; a < field.sites(); ++a) {
    const int b = field.next(a, 0);
    const int c = field.next(b, 1);
    const int d = field.next(a, 1);
    Doubt doubt = Doubt::no_triangle;
    const auto triangle = [&](int p, int q, int r) {
      if (!is_full(p) || !is_full(q) || !is_full(r)) return 0.0;
      const Complex loop = overlap(p, q) * overlap(q, r) * overlap(r, p);
      const double from_cut = loop.real() > 0 ? std::abs(loop) : std::abs(loop.imag());
      if (doubt == Doubt::no_triangle) doubt = Doubt::none;
      if (from_cut < 0.025) doubt = Doubt::degenerate_triangle;
      return std::arg(loop) / (2 * pi);
    };
    density.push_back(triangle(a, b, c) + triangle(a, c, d));
    if (is_full(a) && is_full(b) && is_full(c) && is_full(d) &&
        std::abs(triangle(a, b, d) + triangle(b, c, d) - density.back()) > 0.5) {
      doubt = Doubt::diagonals_differ;
    }
    double step = 0;
    for (const int end : {b, d}) {
      if (!is_full(a) || !is_full(end)) continue;
      step = std::max(step, 2 * std::acos(std::min(std::abs(overlap(a, end)), 1.0)));
    }
    largest = std::max(largest, step);
    if (doubt == Doubt::none && std::abs(density.back()) > 0.25) doubt = Doubt::unresolved_core;
    if ((doubt == Doubt::none || doubt == Doubt::no_triangle) && step > 2.5)
      doubt = Doubt::large_step;
    doubts.push_back(std::isfinite(field.values[a].norm()) ? doubt : Doubt::not_finite);
  }
  return sum_of_cells(field, density, doubts, largest);
}

// That of the CP¹ field z = (cos θ/2, e^{iφ} sin θ/2).
Charge charge(kinds::O3 /*kind*/, Field field) {
  for (Value& m : field.values) {
    const Complex in_plane(m[0].real(), m[1].real());
    const double half = std::atan2(std::abs(in_plane), m[2].real()) / 2;
    const double size = m.norm() == 0 ? 0 : 1;
    m = size *
        Eigen::Vector2cd(std::cos(half), std::sin(half) * std::exp(Complex(0, std::arg(in_plane))));
  }
  return charge(kinds::Cpn{}, field);
}

// A plaquette's charge is the phase of the product of the links round it, over 2π.
Charge charge(kinds::U1 /*kind*/, const Field& field) {
  const std::vector<Value>& links = field.values;
  std::vector<double> density;
  std::vector<Doubt> doubts;
  double largest = 0;
  for (int a = 0; a < field.sites(); ++a) {
    const Complex loop = links[a][0] * links[field.next(a, 0)][1] *
                         std::conj(links[field.next(a, 1)][0] * links[a][1]);
    const double flux = std::abs(loop) > 0 ? std::arg(loop) : 0;
    density.push_back(flux / (2 * pi));
    largest = std::max(largest, std::abs(flux));
    doubts.push_back(!std::isfinite(links[a].norm()) ? Doubt::not_finite
                     : std::abs(flux) > 0.8 * pi     ? Doubt::large_flux
                                                     : Doubt::none);
  }
  return sum_of_cells(field, density, doubts, largest);
}

// A plaquette's charge is the sum of the wrapped steps round it, over 2π.
Charge charge(kinds::Xy /*kind*/, const Field& field) {
  const auto angle = [&](int site) {
    const Value& v = field.values[site];
    return v.norm() > 0 ? std::atan2(v[1].real(), v[0].real()) : NAN;
  };
  const auto step = [&](int site, int axis) {
    return wrapped(angle(field.next(site, axis)) - angle(site));
  };
  std::vector<double> density;
  std::vector<Doubt> doubts;
  double largest = 0;
  for (int a = 0; a < field.sites(); ++a) {
    const double round =
        step(a, 0) + step(field.next(a, 0), 1) - step(field.next(a, 1), 0) - step(a, 1);
    density.push_back(std::isnan(round) ? 0 : round / (2 * pi));
    largest = std::fmax(largest, std::fmax(std::abs(step(a, 0)), std::abs(step(a, 1))));
    doubts.push_back(!std::isfinite(field.values[a].norm()) ? Doubt::not_finite
                     : std::isnan(round)                    ? Doubt::no_triangle
                                                            : Doubt::none);
  }
  return sum_of_cells(field, density, doubts, largest);
}

}  // namespace

Charge charge_of(const Field& field) {
  return visit_kind(field.lattice.kind, [&](auto kind) { return charge(kind, field); });
}

}  // namespace winding::reference
