// `denoise`, and `run` on two-dimensional fields: a smoother that is learned from noisy fields.
#pragma once

#include "host/methods/denoise/denoiser.hpp"
#include "host/methods/method.hpp"

namespace winding {

const LearningMethod& denoise_method();

inline constexpr std::int64_t kDenoisedBytes = 1 << 24;  // of the fields that are read at once

// A denoiser, on the engine that the settings choose for it.
struct RunningDenoiser {
  RunningDenoiser(const Settings& settings, const Model& model);

  // Denoiser::read, with every doubt that docs/trust.md lists. The fields are of unit vectors, and
  // `formulas` their verdicts as given.
  std::vector<DenoisedCharge> read(const Lattice& lattice, Guesses guesses,
                                   std::span<const Verdict> formulas, std::span<float> fields,
                                   Confidence confidence = Confidence::skipped) const;

  std::unique_ptr<Engine> engine;
  Denoiser denoiser;
  int threads;
  bool erases_lone_skyrmions;
};

struct ComparedNetwork {
  std::string name;  // its key in results.json
  Denoiser denoiser;
  int passes = 1;
};

// In comparison.cpp. Adds the smoothers' scores on `test`, if it has charges, and pictures of one
// field. Each classical smoother makes `steps` steps, or is left out.
void compare_smoothers(const std::vector<ComparedNetwork>& networks, const FieldWorkers& workers,
                       const Lattice& lattice, const Samples& test, int steps, Outcome& outcome);

// In report.cpp.
std::vector<std::string> denoising_findings(const Json& results);
std::string denoising_tables(const Json& results);
std::vector<Section> denoising_sections(const StoredResults& stored);

// In inference.cpp.
Predictions predict_with_denoiser(const Model& model, const Input& input, const Settings& settings);

}  // namespace winding
