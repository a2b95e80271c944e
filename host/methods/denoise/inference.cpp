// A trained denoiser applied to a user's fields.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>

#include "host/api/conversions.hpp"
#include "host/lattice/fields.hpp"
#include "host/lattice/reasons.hpp"
#include "host/methods/denoise/denoise.hpp"
#include "host/methods/doubts.hpp"
#include "host/system/threads.hpp"
#include "kernels/cpu/residuals.hpp"

namespace winding {
namespace {

std::unique_ptr<Engine> engine_taking(const Settings& settings, const Model& model) {
  Demands demands;
  for (const Plan& plan : Denoiser::plans_of(model)) demands.needs.push_back({plan});
  return engine_for(settings, demands);
}

// An invariant network that learned from dense lattices has never seen a uniform background, and
// flattens whatever lies on one. This shows it one clean skyrmion of radius 3. Such training
// never picks the own frame.
bool fails_on_lone_skyrmion(const Denoiser& denoiser, const Plan& plan) {
  constexpr int kSide = 24;
  const int channels = plan.output().channels;
  if (channels < 3 || symmetry_of(plan) != Symmetry::invariant) return false;
  const Lattice lattice =
      channels == 3
          ? Lattice{FieldKind::o3, 3, kSide, kSide}
          : Lattice{FieldKind::cpn, 2 * static_cast<int>(std::sqrt(channels)), kSide, kSide};
  std::vector<float> field(lattice.size());
  for (int site = 0; site < kSide * kSide; ++site) {
    const auto [row, column] = std::div(site, kSide);
    const std::complex<double> place(column - 11.3, row - 11.6);
    const double polar = kPi * std::max(1 - std::abs(place) / 3, 0.0) / (channels == 3 ? 1 : 2);
    const std::complex<double> across = std::polar(std::sin(polar), std::arg(place));
    field[site] = static_cast<float>(across.real());
    field[site + lattice.sites()] = static_cast<float>(across.imag());
    field[site + 2 * lattice.sites()] = static_cast<float>(std::cos(polar));
  }
  return nearest_charge(denoiser.smooth(lattice, 1, field).back()) == 0;
}

// From what the model has removed from a plane. Where the lattice formula is trusted, no noise is
// strong enough to hide a skyrmion.
Verdict residual_doubt(const Lattice& lattice, std::span<const float> before,
                       std::span<const float> after, const Verdict& formula) {
  const cpu::Residual removed = cpu::residual_of(lattice, vector_channels(lattice),
                                                 vectors_of(cpu_workers(1), lattice, before).data(),
                                                 vectors_of(cpu_workers(1), lattice, after).data());
  // A masked autoencoder keeps smooth noise as texture, so only the independent noise on top is
  // removed. But smooth noise winds a field only by shortening it, and there the rest is louder.
  const bool is_noisy = formula.doubt != Doubt::none;
  const bool is_patchy = is_noisy && removed.patchiness > 0.008 + 0.65 / std::sqrt(removed.cells);
  if (removed.is_correlated || is_patchy) {
    return {.site = kCorrelatedNoise, .doubt = Doubt::unlike_tested};
  }
  // The default noise passes this gain in 5% of fields, and a larger field has more chances to.
  // With more than two directions to stray in, the gain's tail is shorter.
  const double deviations = vector_channels(lattice) <= 4 ? 5.7 : 4.7;
  const double largest_gain =
      std::max(2.5, removed.mean_gain + deviations * removed.gain_deviation) +
      0.4 * removed.gain_deviation * std::log(std::max(removed.cells / 1024.0, 1.0));
  if (!is_noisy || removed.largest_gain <= largest_gain) return {};
  Verdict hidden{.doubt = Doubt::hidden_turn};
  hidden.place_at(removed.site, lattice);
  return hidden;
}

}  // namespace

RunningDenoiser::RunningDenoiser(const Settings& settings, const Model& model)
    : engine(engine_taking(settings, model)),
      denoiser(*engine, field_workers(engine->name(), settings.threads, settings.device), model),
      threads(settings.threads),
      erases_lone_skyrmions(fails_on_lone_skyrmion(denoiser, model.network.plan)) {}

std::vector<DenoisedCharge> RunningDenoiser::read(const Lattice& lattice, Guesses guesses,
                                                  std::span<const Verdict> formulas,
                                                  std::span<float> fields,
                                                  Confidence confidence) const {
  const std::vector<float> given(fields.begin(), fields.end());
  const auto before = [&](std::int64_t i) {
    return std::span(given).subspan(i * lattice.size(), lattice.size());
  };
  std::vector<DenoisedCharge> found = denoiser.read(lattice, fields, confidence);
  const std::int64_t planes = facts_of(lattice.kind).axes > 1 ? std::ssize(found) : 0;
  std::vector<Verdict> answers;
  std::vector<bool> is_steady;
  for (const DenoisedCharge& one : found) {
    answers.push_back(one.verdict);
    is_steady.push_back(planes > 0 && one.confidence == 1);
  }
  doubt_edges(lattice, fields, guesses, answers);
  require_second_opinion(threads, lattice, given, formulas, answers, is_steady);
  // The copies that were skipped decide only where the blur has not confirmed.
  std::vector<std::int64_t> undecided;
  std::vector<float> again;
  for (std::int64_t i = 0; confidence == Confidence::skipped && i < planes; ++i) {
    if (answers[i].doubt != Doubt::unconfirmed) continue;
    undecided.push_back(i);
    again.insert(again.end(), before(i).begin(), before(i).end());
  }
  for (auto i = undecided.begin(); const DenoisedCharge& copies : denoiser.read(lattice, again)) {
    if (copies.confidence == 1) take_doubt(answers[*i], {});
    ++i;
  }

  on_items(threads, planes, 1, [&](std::int64_t i) {
    if (answers[i].doubt != Doubt::none) return;
    const auto after = fields.subspan(i * lattice.size(), lattice.size());
    const Verdict doubt = erases_lone_skyrmions && formulas[i].doubt != Doubt::none &&
                                  has_dominant_direction(cpu_workers(1), lattice, before(i))
                              ? Verdict{.site = kUniformBackground, .doubt = Doubt::unlike_tested}
                              : residual_doubt(lattice, before(i), after, formulas[i]);
    if (doubt.doubt != Doubt::none) take_doubt(answers[i], doubt);
  });
  for (std::size_t i = 0; i < found.size(); ++i) {
    found[i] = {answers[i], answers[i].doubt == Doubt::none ? found[i].confidence : 0};
  }
  return found;
}

Predictions predict_with_denoiser(const Model& model, const Input& input,
                                  const Settings& settings) {
  FieldReader reader(input, reading_of(settings));
  const RunningDenoiser running(settings, model);
  Predictions all{.engine = running.engine->name()};
  std::deque<Verdict> verdicts;
  for (FieldBatch batch; reader.next(batch, kDenoisedBytes);) {
    const Lattice lattice = batch.fields.lattice();
    const Guesses guesses = batch.fields.guesses();
    const std::vector<Verdict> formulas =
        verdicts_of(cpu_workers(settings.threads), lattice, batch.values, {}, guesses);
    if (lattice.kind == FieldKind::ring) {
      normalize_fields(cpu_workers(settings.threads), lattice, batch.values);
    }
    for (const auto& [verdict, confidence] :
         running.read(lattice, guesses, formulas, batch.values, Confidence::measured)) {
      verdicts.push_back(verdict);
      all.confidence.push_back(confidence);
    }
  }
  all.input = summary_of(reader.files());
  all.trust = all.verdicts.emplace(public_verdicts(std::move(verdicts)));
  for (std::int64_t i = 0; i < all.input.count; ++i) all.charge.push_back(all.verdicts->charge(i));
  return all;
}

}  // namespace winding
