#include "host/methods/doubts.hpp"

#include <algorithm>

#include "host/system/threads.hpp"
#include "kernels/cpu/kinks.hpp"

namespace winding {
namespace {

bool is_same_charge(double one, double other) {
  return nearest_charge(one) == nearest_charge(other);
}

// No model mends a wrong guess at the boundary or the unit.
bool blames_a_guess(const Verdict& formula) {
  return formula.blames_boundary || formula.blames_unit;
}

// These two give the doubt about a charge, for a field whose lattice formula is not trusted.
Verdict ring_doubt(const Lattice& lattice, const float* ring, const Verdict& formula,
                   double charge) {
  constexpr float kNoisy = 0.12F;  // a misfit; about 0.085 turns
  const cpu::BlurredRing blurred = cpu::blur_ring(lattice, ring);
  // In strong noise a lone jump says nothing about a guess.
  if (blames_a_guess(formula) && blurred.misfit < kNoisy) return formula;
  if (!is_same_charge(blurred.turns, charge)) return {.doubt = Doubt::unconfirmed};
  // A blur removes a narrow kink as a model does, so their agreement would not show one. The
  // paper's noise passes this gain in 6% of its rings, and stronger noise gets no more room.
  const float largest_gain = 1.1F - 20 * std::max(kNoisy - blurred.misfit, 0.0F);
  if (blurred.kink_gain > largest_gain) return {.site = blurred.site, .doubt = Doubt::hidden_turn};
  return {};
}

Verdict plane_doubt(const Lattice& lattice, const float* field, const Verdict& formula,
                    double charge) {
  if (blames_a_guess(formula)) return formula;
  std::vector<float> blurred(field, field + lattice.size());
  const double found = smooth_fields(cpu_workers(1), lattice, {Smoother::smear, 3}, blurred).back();
  return {.doubt = is_same_charge(found, charge) ? Doubt::none : Doubt::unconfirmed};
}

}  // namespace

void require_second_opinion(int threads, const Lattice& lattice, Guesses guesses,
                            std::span<const float> fields, std::span<Verdict> answers,
                            const std::vector<bool>& is_steady) {
  constexpr std::int64_t kSitesAtOnce = 1 << 16;
  const std::vector<Verdict> formulas =
      verdicts_of(cpu_workers(threads), lattice, fields, {}, guesses);
  const auto doubt_about = facts_of(lattice.kind).axes == 1 ? ring_doubt : plane_doubt;
  const auto check = [&](std::int64_t i) {
    const Verdict& formula = formulas[i];
    Verdict& answer = answers[i];
    if (answer.doubt != Doubt::none) return;
    if (formula.doubt == Doubt::none) {
      if (is_same_charge(formula.raw, answer.raw)) return;
      take_doubt(answer, {.site = nearest_charge(formula.raw), .doubt = Doubt::against_lattice});
    } else if (is_steady.empty() || !is_steady[i] || blames_a_guess(formula)) {
      take_doubt(answer, doubt_about(lattice, &fields[i * lattice.size()], formula, answer.raw));
    }
  };
  on_items(threads, std::ssize(answers), ceil_div(kSitesAtOnce, lattice.sites()), check);
}

}  // namespace winding
