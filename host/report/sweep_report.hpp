// Where a sweep stands, and its results as means and spreads over the seeds.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "host/runs/sweep_folder.hpp"

namespace winding {

using SweptFields = std::vector<const SettingField*>;

// NaN where there are too few runs to tell.
struct Spread {
  double mean = NAN;
  double deviation = NAN;  // the sample standard deviation
  double lowest = NAN;
  double highest = NAN;
};

// The runs that agree in some settings.
struct Cohort {
  struct Run {
    const Settings* settings;
    std::map<std::string, double> scores;  // by their names in summary.csv; none if it failed

    [[nodiscard]] bool failed() const { return scores.empty(); }
  };

  std::string name;                  // "noise = 0.1, lr = 0.01"
  std::vector<SettingValue> values;  // of those settings
  std::vector<Run> runs;

  [[nodiscard]] std::int64_t failed() const { return std::ranges::count_if(runs, &Run::failed); }
  [[nodiscard]] std::int64_t finished() const { return std::ssize(runs) - failed(); }

  // In the order in which they first occur.
  [[nodiscard]] std::vector<Cohort> split(const SweptFields& fields) const {
    std::vector<Cohort> parts;
    for (const Run& run : runs) {
      Cohort own;
      for (const SettingField* field : fields) {
        own.values.push_back(field->value_in(*run.settings));
        own.name +=
            (own.name.empty() ? "" : ", ") + field->name + " = " + to_text(own.values.back());
      }
      const auto found = std::ranges::find(parts, own.values, &Cohort::values);
      (found != parts.end() ? *found : parts.emplace_back(own)).runs.push_back(run);
    }
    return parts;
  }

  [[nodiscard]] Spread spread(const std::string& score) const {
    std::vector<double> found;
    for (const Run& run : runs) {
      if (run.scores.contains(score)) found.push_back(run.scores.at(score));
    }
    if (found.empty()) return {};
    const auto count = static_cast<double>(found.size());
    const double mean = std::accumulate(found.begin(), found.end(), 0.0) / count;
    double squares = 0;
    for (const double value : found) squares += (value - mean) * (value - mean);
    const auto [lowest, highest] = std::ranges::minmax(found);
    return {mean, count > 1 ? std::sqrt(squares / (count - 1)) : NAN, lowest, highest};
  }
};

// "controls_" or "shortcuts_" for the scores of those groups, and otherwise nothing.
inline std::string group_of(const std::string& score) {
  const std::string prefix = score.substr(0, score.find('_') + 1);
  return prefix == "controls_" || prefix == "shortcuts_" ? prefix : "";
}

struct SweepScores {
  SweptFields axes;                // the swept settings, the seed aside
  std::vector<std::string> names;  // of the scores, in the order in which they first occur
  Cohort all;
  std::vector<Json> results;  // of the runs that finished

  [[nodiscard]] std::vector<std::string> names_in(const std::string& group) const {
    std::vector<std::string> some = names;
    std::erase_if(some, [&](const std::string& score) { return group_of(score) != group; });
    return some;
  }
};

// Writes report.html. Each of `failures` is "name: cause". Returns why a figure could not be drawn,
// or nothing.
std::optional<std::string> write_sweep_page(const Sweep& sweep, SweepScores scores,
                                            const std::vector<std::string>& failures);

struct SweepReport {
  std::vector<std::string> remaining;  // members' names
  std::vector<std::string> failures;   // "name: cause"
  Json json;
  std::string text;
  std::optional<std::string> not_drawn;  // why a figure could not be drawn
};

// Once no member remains, it also writes summary.txt, summary.csv and report.html.
SweepReport report_sweep(const Sweep& sweep);

}  // namespace winding
