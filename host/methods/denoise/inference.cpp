// A trained denoiser applied to a user's fields.
#include <algorithm>
#include <array>
#include <cmath>

#include "host/api/conversions.hpp"
#include "host/lattice/fields.hpp"
#include "host/lattice/reasons.hpp"
#include "host/methods/denoise/denoise.hpp"
#include "host/methods/doubts.hpp"
#include "host/system/threads.hpp"

namespace winding {
namespace {

std::unique_ptr<Engine> engine_taking(const Settings& settings, const Model& model) {
  Demands demands;
  for (const Plan& plan : Denoiser::plans_of(model)) demands.needs.push_back({plan});
  return engine_for(settings, demands);
}

float median_of(std::vector<float>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// A masked autoencoder can only tell texture from noise that is independent between sites. Medians
// over the links leave out the few places where it has reshaped a texture.
bool is_removed_part_correlated(const Lattice& lattice, std::span<const float> before,
                                std::span<const float> after) {
  std::vector<float> removed = vectors_of(cpu_workers(1), lattice, before);
  const std::vector<float> kept = vectors_of(cpu_workers(1), lattice, after);
  const auto sites = static_cast<int>(lattice.sites());
  // For each site, of its vector in `one` and that of `step` sites further on in `other`.
  const auto products = [&](const std::vector<float>& one, const std::vector<float>& other,
                            int step) {
    std::vector<float> sums(sites);
    for (std::size_t first = 0; first < one.size(); first += sites) {
      for (int i = 0; i + step < sites; ++i) sums[i] += one[first + i] * other[first + i + step];
    }
    return sums;
  };
  const std::vector<float> along = products(removed, kept, 0);
  for (std::size_t first = 0; first < kept.size(); first += sites) {
    for (int i = 0; i < sites; ++i) removed[first + i] -= along[i] * kept[first + i];
  }
  const std::vector<float> own = products(removed, removed, 0);
  std::vector<float> squares;
  std::ranges::copy_if(own, std::back_inserter(squares), [](float square) { return square > 0; });
  // Noise may be correlated along one axis alone, as in a scanned image.
  return std::ranges::any_of(std::array{1, lattice.width}, [&](int step) {
    const std::vector<float> all = products(removed, removed, step);
    std::vector<float> links;
    for (int i = 0; i + step < sites; ++i) {
      if (own[i] > 0 && own[i + step] > 0) links.push_back(all[i]);
    }
    if (links.empty()) return false;
    constexpr double kHarmless = 0.001;  // rad²
    const double by_chance = 0.05 + 3.2 / std::sqrt(links.size());
    return median_of(links) > std::max(kHarmless, by_chance * median_of(squares));
  });
}

}  // namespace

RunningDenoiser::RunningDenoiser(const Settings& settings, const Model& model)
    : engine(engine_taking(settings, model)),
      denoiser(*engine, field_workers(engine->name(), settings.threads, settings.device), model),
      threads(settings.threads),
      longest_mean(model.longest_mean) {}

std::vector<DenoisedCharge> RunningDenoiser::read(const Lattice& lattice, Guesses guesses,
                                                  std::span<const Verdict> formulas,
                                                  std::span<float> fields) const {
  const std::vector<float> given(fields.begin(), fields.end());
  std::vector<DenoisedCharge> found = denoiser.read(lattice, fields);
  const bool is_plane = facts_of(lattice.kind).axes > 1;
  std::vector<Verdict> answers;
  std::vector<bool> is_steady;
  for (const auto& [verdict, confidence] : found) {
    answers.push_back(verdict);
    is_steady.push_back(is_plane && confidence == 1);
  }
  doubt_edges(lattice, fields, guesses, answers);
  require_second_opinion(threads, lattice, given, formulas, answers, is_steady);

  on_items(threads, is_plane ? std::ssize(answers) : 0, 1, [&](std::int64_t i) {
    constexpr double kMeanMargin = 0.2;
    if (answers[i].doubt != Doubt::none) return;
    const auto before = std::span(given).subspan(i * lattice.size(), lattice.size());
    const auto after = fields.subspan(i * lattice.size(), lattice.size());
    if (is_removed_part_correlated(lattice, before, after)) {
      take_doubt(answers[i], {.site = kCorrelatedNoise, .doubt = Doubt::unlike_tested});
    } else if (longest_mean && *longest_mean + kMeanMargin < 1 &&
               mean_lengths(cpu_workers(1), lattice, before).front() >
                   *longest_mean + kMeanMargin) {
      take_doubt(answers[i], {.site = kUniformBackground, .doubt = Doubt::unlike_tested});
    }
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
         running.read(lattice, guesses, formulas, batch.values)) {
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
