#include "host/lattice/reasons.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>
#include <vector>

namespace winding {
namespace {

// Doubts that have one remedy.
enum class Cause {
  none,
  unreadable,
  boundary,
  unit,
  edge,
  rough,
  gap,
  smoothed_away,
  unconfirmed,
  model
};

std::string_view remedy_for(Cause cause) {
  switch (cause) {
    case Cause::none:
      break;
    case Cause::unreadable:
      return "for missing values (mend the input; an empty cell of a plane is a zero vector, not "
             "NaN)";
    case Cause::boundary:
      return "for a guessed boundary (say --boundary open or --boundary periodic)";
    case Cause::unit:
      return "for a lone jump (say --unit, or sample more finely)";
    case Cause::edge:
      return "for charge on an open edge (read raw, or take in more of the sample)";
    case Cause::rough:
      return "for noise or unresolved features (sample more finely, or for noise try `winding "
             "smooth`)";
    case Cause::gap:
      return "for a closing gap (sample more finely there)";
    case Cause::smoothed_away:
      return "for a charge that smoothing changed (take fewer steps)";
    case Cause::unconfirmed:
      return "for an answer that a light blur does not confirm (smooth less, or train a model on "
             "such fields)";
    case Cause::model:
      return "for being beyond the model (try `winding charge`, or train on such fields)";
  }
  return "";
}

struct Wording {
  Cause cause;
  std::string_view text;
  enum { alone, then_place, then_charge, then_trait } ending = then_place;
};

Wording wording_of(Doubt doubt) {
  using enum Cause;
  switch (doubt) {
    case Doubt::none:
      break;
    case Doubt::not_finite:
      return {unreadable, "NaN or infinity at site "};
    case Doubt::zero_vector:
      return {unreadable, "zero vector at site "};
    case Doubt::small_amplitude:
      return {gap, "amplitude nearly vanishes at site "};
    case Doubt::large_step:
      return {rough, "step too large at site "};
    case Doubt::noisy_steps:
      return {rough, "large noisy step at site "};
    case Doubt::sudden_step:
      return {rough, "large sudden step at site "};
    case Doubt::zigzag:
      return {rough, "unresolved kink at site "};
    case Doubt::diagonals_differ:
      return {rough, "the two diagonals disagree in plaquette "};
    case Doubt::degenerate_triangle:
      return {rough, "nearly degenerate triangle in plaquette "};
    case Doubt::unresolved_core:
      return {rough, "unresolved core or closing gap in plaquette "};
    case Doubt::lone_core:
      return {rough, "a core lies between the sites of plaquette "};
    case Doubt::large_flux:
      return {rough, "flux near pi in plaquette "};
    case Doubt::noisy_flux:
      return {rough, "noise could hide a flux beyond pi", Wording::alone};
    case Doubt::no_triangle:
      return {unreadable, "every triangle touches an empty cell", Wording::alone};
    case Doubt::half_integer:
      return {edge, "the sum lies halfway between two whole numbers", Wording::alone};
    case Doubt::open_edge:
      return {edge, "the open edge holds part of the charge, near site "};
    case Doubt::edges_differ:
      return {boundary, "the opposite edges do not match", Wording::alone};
    case Doubt::charge_changed:
      return {smoothed_away, "smoothing has changed a trusted charge of ", Wording::then_charge};
    case Doubt::erased_texture:
      return {model, "the model removed more than noise at site "};
    case Doubt::hidden_turn:
      return {rough, "noise could hide a turn at site "};
    case Doubt::against_lattice:
      return {model, "the lattice formula gives a trusted ", Wording::then_charge};
    case Doubt::unconfirmed:
      return {unconfirmed, "the formula after a blur does not confirm it", Wording::alone};
    case Doubt::unlike_tested:
      return {model, "unlike the model's test fields: ", Wording::then_trait};
  }
  return {none, "ok", Wording::alone};
}

// In the order of Trait.
constexpr std::array<std::string_view, 2> kTraits{"correlated noise or a new texture",
                                                  "a uniform background"};

}  // namespace

std::string reason_of(const Verdict& verdict) {
  const Wording wording = wording_of(verdict.doubt);
  std::string reason(wording.text);
  if (wording.ending == Wording::then_trait) {
    reason += kTraits.at(verdict.site);
  } else if (wording.ending == Wording::then_place && verdict.row >= 0) {
    reason += "x=" + std::to_string(verdict.site) + " y=" + std::to_string(verdict.row);
    if (verdict.layer >= 0) reason += " z=" + std::to_string(verdict.layer);
  } else if (wording.ending != Wording::alone) {
    reason += std::to_string(verdict.site);
  }
  if (verdict.blames_unit) reason += "; check --unit";
  if (verdict.blames_boundary) reason += "; check --boundary";
  return reason;
}

std::string summary_of_doubts(const std::deque<Verdict>& verdicts) {
  std::map<Cause, std::int64_t> counts;
  std::int64_t doubted = 0;
  for (const Verdict& verdict : verdicts) {
    if (verdict.doubt == Doubt::none) continue;
    ++doubted;
    ++counts[verdict.blames_unit       ? Cause::unit
             : verdict.blames_boundary ? Cause::boundary
                                       : wording_of(verdict.doubt).cause];
  }
  if (doubted == 0) return "";
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [cause, count] : counts)
    parts.push_back(fmt::format("{} {}", count, remedy_for(cause)));
  return fmt::format("Doubted {} of {}: {}.{}", doubted, verdicts.size(), fmt::join(parts, "; "),
                     verdicts.size() > 1
                         ? " Keeping only the trusted fields of an ensemble biases its averages."
                         : "");
}

}  // namespace winding
