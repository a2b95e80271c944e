// The autoencoder's results in plain sentences and tables, and the sections of its page.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/report/scores.hpp"

namespace winding {

// "(+,−)" for "+-".
std::string signs_text(const std::string& signs);

// Percent right in the paper's Fig. 5, for 1, 2, … filters read, or NaN.
double paper_accuracy(std::size_t filters);

// `results` has the form of results.json, here and below. Of the probe that reads every filter.
std::optional<Score> probe_score(const Json& results);

TextRows accuracy_rows(const Json& results);
// The probe's score, then the group's. Empty if the group is not there.
TextRows comparison_rows(const Json& results, const std::string& group, const std::string& title);

// Whether the means of one filter's entry in `equation_3` stand in the paper's order.
bool has_paper_order(const Json& filter);

// How equation 3 fares over the filters of these runs, if any filter was put to the test.
void add_equation_3_finding(const std::vector<Json>& runs, std::vector<std::string>& findings);

// The most important first. Two shares are said to differ only if their intervals do not meet.
std::vector<std::string> findings_of(const Json& results);

inline constexpr const char* kShareAxis = "test rings read rightly (%)";

// The page's sections, each empty where the run has nothing for it. `results` and `analysis`, in
// the form of analysis.json, may be empty objects.
Section controls_section(const Json& results);
Section accuracy_section(const Json& results, const Json& analysis);

Section rings_section(const Json& analysis);
Section pattern_section(const Json& analysis);
Section equation_3_section(const Json& results);
Section single_maps_section(const Json& analysis);

}  // namespace winding
