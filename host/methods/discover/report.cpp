// What `discover` shows of its results, for run_report to frame.
#include <fmt/format.h>

#include "host/methods/discover/discover.hpp"
#include "host/report/run_report.hpp"
#include "host/report/scores.hpp"

namespace winding {
namespace {

Score own_score(const Json& results) {
  return score_from("the discovered charge", results.at("accuracy").number(),
                    results.at("intervals").at("accuracy"));
}

TextRows sector_rows(const Json& results) {
  if (!results.has("sectors")) return {};
  const Json sectors = results.at("sectors");
  TextRows rows{{"Charge", results.has("data") ? "Rings" : "Test rings"}};
  for (const std::string& charge : sectors.keys()) {
    rows.push_back({charge, sectors.at(charge).dump()});
  }
  return rows;
}

TextRows score_table(const Json& results) {
  if (!results.has("accuracy")) return {};
  std::vector<Score> scores{own_score(results)};
  for (Score test : scores_of(results, "shortcuts")) {
    test.label = "the same, after a " + test.label;
    scores.push_back(test);
  }
  for (const Score& control : scores_of(results, "controls")) scores.push_back(control);
  return score_rows("On the test rings", scores);
}

Section levels_section(const Json& results, const Json& analysis) {
  Section section{"Levels"};
  const auto add = [&](const char* key, const std::string& title, const std::string& caption) {
    if (!analysis.has(key)) return;
    const Json bins = analysis.at(key);
    const Series counts{"rings", Mark::line, bins.at("z").numbers(), bins.at("rings").numbers()};
    section.panels.push_back({{std::string("levels_") + key,
                               title,
                               {.label = "z, in units of the fitted spacing"},
                               {.label = "rings in a bin", .lowest = 0},
                               {counts}},
                              caption});
    section.panels.back().figure.series[0].legend = "";
  };
  add("pairs", "z after training on pairs",
      "Training rings. Nothing in this training favours whole numbers, so levels here are the "
      "data's own. The verdict rests on this histogram.");
  add("final", "z after sharpening",
      "The saved model, which has gone on to learn its own surest answers. A ring's charge is "
      "the nearest whole number.");
  section.table = sector_rows(results);
  return section;
}

}  // namespace

std::vector<std::string> discovery_findings(const Json& results) {
  if (!results.has("levels")) return {};
  const Json levels = results.at("levels");
  if (levels.has("reason")) {
    return {fmt::format("No clear levels formed, so this model gives no charges: {}.",
                        levels.at("reason").text())};
  }
  std::vector<std::string> findings{fmt::format(
      "With no labels, z fell on evenly spaced levels. Their contrast is {:.2f}, where 1 is "
      "perfectly sharp and 0 is no levels at all.",
      levels.at("contrast").number())};
  if (results.has("accuracy")) {
    const Score own = own_score(results);
    findings.push_back(
        fmt::format("Scored afterwards, the level is the true charge for {} of {} test rings.",
                    percent(own.value), results.at("test_samples").dump()));
    for (const Score& control : scores_of(results, "controls")) {
      if (control.label != score_label("best_smoothing")) continue;
      findings.back() += fmt::format(
          " The lattice formula after the best smoothing, which takes labels to choose, gets {}.",
          percent(control.value));
    }
  }
  findings.emplace_back("`winding predict` with this folder gives each ring's charge.");
  return findings;
}

std::vector<TextRows> discovery_tables(const Json& results) {
  return {sector_rows(results), score_table(results)};
}

std::vector<Section> discovery_sections(const StoredResults& stored) {
  return {levels_section(stored.results, stored.analysis),
          {.title = "Scores", .table = score_table(stored.results)},
          loss_section(stored.epochs, {.title = "The loss on pairs of views",
                                       .axis = "mean |z + z′| over the spread of z"})};
}

}  // namespace winding
