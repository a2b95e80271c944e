// What a run shows of its results: results.json, a summary in text, and report.html with its
// figures.
#pragma once

#include <optional>
#include <string>

#include "host/methods/method.hpp"

namespace winding {

inline constexpr std::int64_t kResultsVersion = 1;  // of analysis.json too

Json results_json(const TrainingRun& run, const Outcome& outcome);

// `results` has the form of results.json. `folder` is empty for a run in memory.
std::string run_summary(const fs::path& folder, const Json& results);

// From the folder and `results`, which is empty for a run under way. Returns why the figures
// could not be drawn, or nothing; their numbers are saved either way.
std::optional<std::string> write_run_report(const RunFolder& folder, const Json& results);

struct LossWords {
  std::string section = "Training";
  std::string title;
  std::string axis;
  std::string train = "training set";
  std::string test = "test set";
};

// The section that shows the loss by epoch, which every method's page has.
Section loss_section(const std::vector<EpochRecord>& epochs, const LossWords& words);

}  // namespace winding
