#include "host/methods/doubts.hpp"

#include <algorithm>
#include <cmath>

#include "host/system/threads.hpp"
#include "kernels/cpu/kinks.hpp"

namespace winding {
namespace {

// These two give the doubt about a charge, for a field whose lattice formula is not trusted.
Verdict ring_doubt(const Lattice& lattice, const float* ring, const Verdict& formula,
                   double charge) {
  constexpr float kNoisy = 0.125F;  // a misfit; about 0.09 turns
  const cpu::BlurredRing blurred = cpu::blur_ring(lattice, ring);
  // Strong noise itself makes lone jumps and small amplitudes.
  const bool is_beyond_mending = blames_a_guess(formula) || formula.doubt == Doubt::small_amplitude;
  if (is_beyond_mending && blurred.misfit < kNoisy) return formula;
  if (!is_same_charge(blurred.turns, charge)) return {.doubt = Doubt::unconfirmed};
  // A blur removes a narrow kink as a model does, so their agreement would not show one. The
  // paper's noise passes this gain in 6% of its rings, and stronger noise gets no more room.
  const float largest_gain = 1.1F - 30 * std::max(kNoisy - blurred.misfit, 0.0F);
  if (blurred.kink_gain > largest_gain) return {.site = blurred.site, .doubt = Doubt::hidden_turn};
  // Smooth noise adds a turn only by carrying the ring through zero. The paper's noise looks that
  // way in 2% of its rings, and a longer ring has more chances to.
  if (blurred.faintness > 0.7 + 0.5 * std::log(std::max(lattice.width / 128.0, 1.0))) {
    return {.site = blurred.faintest_site, .doubt = Doubt::hidden_turn};
  }
  return {};
}

Verdict plane_doubt(const Lattice& lattice, const float* field, const Verdict& formula,
                    double charge, int most_steps) {
  if (blames_a_guess(formula)) return formula;
  std::vector<float> blurred(field, field + lattice.size());
  const std::vector<double> by_step =
      smooth_fields(cpu_workers(1), lattice, {Smoother::smear, most_steps}, blurred);
  const auto confirms = [&](double found) { return is_same_charge(found, charge); };
  return {.doubt = std::any_of(by_step.begin() + 2, by_step.end(), confirms) ? Doubt::none
                                                                             : Doubt::unconfirmed};
}

}  // namespace

void require_second_opinion(int threads, const Lattice& lattice, std::span<const float> fields,
                            std::span<const Verdict> formulas, std::span<Verdict> answers,
                            const std::vector<bool>& is_steady) {
  constexpr std::int64_t kSitesAtOnce = 1 << 16;
  // The best blur depends on the noise, so a wider one may confirm a model. It would only repeat
  // the losses of a classical smoother.
  const int most_steps = is_steady.empty() ? 2 : 4;
  const auto check = [&](std::int64_t i) {
    const Verdict& formula = formulas[i];
    Verdict& answer = answers[i];
    if (answer.doubt != Doubt::none) return;
    if (formula.doubt == Doubt::none) {
      if (is_same_charge(formula.raw, answer.raw)) return;
      take_doubt(answer, {.site = nearest_charge(formula.raw), .doubt = Doubt::against_lattice});
    } else if (is_steady.empty() || !is_steady[i] || blames_a_guess(formula)) {
      const float* field = &fields[i * lattice.size()];
      take_doubt(answer, lattice.axes() == 1
                             ? ring_doubt(lattice, field, formula, answer.raw)
                             : plane_doubt(lattice, field, formula, answer.raw, most_steps));
    }
  };
  on_items(threads, std::ssize(answers), ceil_div(kSitesAtOnce, lattice.sites()), check);
}

}  // namespace winding
