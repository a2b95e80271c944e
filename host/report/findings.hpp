// A run's results in plain sentences and tables, for the terminal and the page alike.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/io/json.hpp"
#include "host/report/page.hpp"

namespace winding {

// "98.73%". Only a share of exactly 1 is shown as 100.
std::string percent(double share);

// "(+,−)" for "+-".
std::string signs_text(const std::string& signs);

// Percent right in the paper's Fig. 5, for 1, 2, … filters read, or NaN.
double paper_accuracy(std::size_t filters);

// A control's or a shortcut test's key in results.json, in a few words.
std::string score_label(const std::string& key);

// A share from results.json, with its 95% interval.
struct Score {
  std::string label;
  double value = 0;
  double low = 0;
  double high = 0;

  [[nodiscard]] bool clearly_above(const Score& other) const { return low > other.high; }
};

Score score_from(const std::string& label, double value, const Json& interval);

// `results` has the form of results.json, here and below. Those of `group`, if it is there.
std::vector<Score> scores_of(const Json& results, const std::string& group);
// Of the probe that reads every filter.
std::optional<Score> probe_score(const Json& results);

TextRows score_rows(const std::string& title, const std::vector<Score>& scores);
TextRows accuracy_rows(const Json& results);
// The probe's score, then the group's. Empty if the group is not there.
TextRows comparison_rows(const Json& results, const std::string& group, const std::string& title);

// Whether the means of one filter's entry in `equation_3` stand in the paper's order.
bool has_paper_order(const Json& filter);

// How equation 3 fares over the filters of one run or many.
class Equation3Tally {
 public:
  void add(const Json& results);
  // Adds a finding, if any filter was put to the test.
  void report(std::vector<std::string>& findings) const;

 private:
  std::vector<double> explained_;  // by filter
  int separating_ = 0;             // the pairs, at every junction
  int holding_ = 0;                // the same, in the paper's order
};

// The most important first. Two shares are said to differ only if their intervals do not meet.
std::vector<std::string> findings_of(const Json& results);

}  // namespace winding
