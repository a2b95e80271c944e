// The sections on how well the run did: controls, rank rates and mistakes.
#include <algorithm>
#include <map>
#include <numeric>

#include "host/methods/autoencoder/report.hpp"

namespace winding {
namespace {

// The probe's bar at the top, and the others below it in `colour`.
Figure comparison_figure(const std::string& name, const std::string& title, const Score& probe,
                         std::vector<Score> scores, int colour) {
  constexpr double kRoomForValues = 119;
  Figure figure{name, title, {.label = kShareAxis, .lowest = 0, .highest = kRoomForValues}};
  scores.insert(scores.begin(), probe);
  for (auto score = scores.rbegin(); score != scores.rend(); ++score) {
    figure.series.push_back({.name = score->label,
                             .mark = Mark::sideways_bars,
                             .x = {100 * score->value},
                             .y = {static_cast<double>(figure.series.size())},
                             .low = {100 * score->low},
                             .high = {100 * score->high},
                             .colour = score + 1 == scores.rend() ? 0 : colour,
                             .legend = ""});
    figure.y.categories.push_back(score->label);
  }
  return figure;
}

Figure rank_figure(const Json& rank_rates) {
  Series paper{.name = "first, in the paper", .mark = Mark::bars, .colour = 7};
  Series first{.name = "first choice", .mark = Mark::bars, .colour = 0};
  Series second{.name = "second choice", .mark = Mark::bars, .colour = 1};
  Series lower{.name = "a lower choice", .mark = Mark::bars, .colour = 2};
  for (const std::string& filters : rank_rates.keys()) {
    std::vector<double> rates = rank_rates.at(filters).numbers();
    rates.resize(std::max<std::size_t>(rates.size(), 2));
    paper.y.push_back(paper_accuracy(std::strtoul(filters.c_str(), nullptr, 10)));
    first.y.push_back(100 * rates[0]);
    second.y.push_back(100 * rates[1]);
    lower.y.push_back(100 * std::accumulate(rates.begin() + 2, rates.end(), 0.0));
  }
  return {"rank_rates",
          "Where the true charge ranks",
          {.label = "filters read", .categories = rank_rates.keys()},
          {.label = "share of test rings (%)", .highest = 100},
          {paper, first, second, lower}};
}

Figure confusion_figure(const Json& confusion) {
  Figure figure{"confusion", "Confusion matrix", {"charge read"}, {"true charge"}};
  std::map<double, double> rings;  // by true charge
  for (const Json& entry : confusion.items()) {
    const std::vector<double> cell = entry.numbers();
    if (cell.size() != 3) entry.refuse("two charges and a count");
    figure.cells.push_back({cell[1], cell[0], cell[2]});
    rings[cell[0]] += cell[2];
  }
  for (Cell& cell : figure.cells) cell.shade = cell.count / rings[cell.y];
  return figure;
}

}  // namespace

Section controls_section(const Json& results) {
  Section section{"Controls and shortcut tests"};
  const std::optional<Score> probe = probe_score(results);
  if (!probe) return section;
  section.paragraphs = {
      "Every share is of the same test set. Its interval is Wilson's, at 95%: it covers the luck "
      "of the test set, and not that of the seed."};
  std::vector<Score> rows{*probe};
  const auto add = [&](const char* group, const char* title, const char* prefix, int colour,
                       const char* caption) {
    if (!results.has(group)) return;
    const std::vector<Score> scores = scores_of(results, group);
    section.panels.push_back({comparison_figure(group, title, *probe, scores, colour), caption});
    for (const Score& score : scores) rows.emplace_back(score).label.insert(0, prefix);
  };
  add("controls", "Controls", "", 7,
      "The untrained encoder and the raw input each feed a probe like the run's own. The "
      "commonest charge and the smoothing are chosen on the training set.");
  add("shortcuts", "Shortcut tests", "probe, ", 1,
      "The run's probe, with no new training, on test rings changed in ways that keep their "
      "winding number.");
  if (rows.size() > 1) section.table = score_rows("Method", rows);
  return section;
}

Section accuracy_section(const Json& results, const Json& analysis) {
  Section section{"The probes (the paper's Fig. 5)"};
  if (!results.has("rank_rates")) return section;
  section.paragraphs = {
      "One probe is trained for each number of filters read. The paper's rings have 128 sites, up "
      "to 5 segments and noise 0.1."};
  section.table = accuracy_rows(results);
  section.panels.push_back(
      {rank_figure(results.at("rank_rates")),
       "The place of the true charge among the probe's choices. For one filter the paper also "
       "gives its second choice: 31%."});
  if (analysis.has("confusion")) {
    section.panels.push_back({confusion_figure(analysis.at("confusion")),
                              "Test rings, for the probe that reads every filter. The shade is "
                              "the share of the row; a blank cell holds none."});
  }
  return section;
}

}  // namespace winding
