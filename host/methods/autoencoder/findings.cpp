// The autoencoder's results in plain sentences and tables, for the terminal and the page alike.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/methods/autoencoder/report.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& items) {
  if (items.size() == 1) return items[0];
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

// One of three phrases, by how `other` compares with the probe.
const char* verdict(const Score& probe, const Score& other, const char* lower, const char* level,
                    const char* higher) {
  return probe.clearly_above(other) ? lower : other.clearly_above(probe) ? higher : level;
}

std::string shortcut_finding(const Score& probe, const std::vector<Score>& tests) {
  constexpr double kSlight = 0.01;
  constexpr double kNotable = 0.02;
  std::vector<std::string> changes;
  std::vector<std::string> falls;
  double lowest = 1;
  for (const Score& test : tests) {
    changes.push_back("a " + test.label);
    if (probe.clearly_above(test))
      falls.push_back(percent(test.value) + " after " + changes.back());
    lowest = std::min(lowest, test.value);
  }
  if (falls.empty() && probe.value - lowest >= kNotable) {
    return fmt::format(
        "There are too few test rings to show or rule out a shortcut: after {}, which cannot "
        "change a winding number, the accuracy is as low as {}, but the intervals overlap.",
        listed(changes), percent(lowest));
  }
  if (falls.empty()) {
    return fmt::format(
        "These tests find no shortcut: after {}, which cannot change a winding number, the "
        "accuracy does not clearly fall (at worst {}).",
        listed(changes), percent(lowest));
  }
  return fmt::format(
      "The model leans {}on a shortcut: its accuracy falls to {}, though no such change can alter "
      "a winding number.",
      probe.value - lowest < kSlight ? "slightly " : "", listed(falls));
}

void add_control_findings(const Json& results, const Score& probe,
                          std::vector<std::string>& findings) {
  const auto control = [&](const char* key) { return score_at(results, "controls", key); };
  const Score untrained = control("untrained_encoder");
  const Score raw = control("raw_input");
  findings.push_back(fmt::format(
      "{}: the same probe gets {} from an untrained encoder. From the raw input it gets {}, {}. "
      "Always guessing the commonest charge gets {}.",
      verdict(probe, untrained, "Training the encoder helps",
              "Training the encoder makes no clear difference", "Training the encoder does harm"),
      percent(untrained.value), percent(raw.value),
      verdict(probe, raw, "less than from the features", "about as much as from the features",
              "more than from the features"),
      percent(control("majority").value)));

  const Json details = results.at("control_details");
  const Score smoothed = control("best_smoothing");
  const std::int64_t steps = details.at("smoothing_steps").integer(0, INT32_MAX);
  findings.push_back(
      fmt::format("With no network, the lattice formula gets {}{}, which {} the probe.",
                  percent(control("lattice_formula").value),
                  steps == 0 ? " (no smoothing did better on the training set)"
                             : fmt::format(", and {} after {} of {}", percent(smoothed.value),
                                           counted(steps, "step"), details.at("smoothing").text()),
                  verdict(probe, smoothed, "falls short of", "is level with", "beats")));

  if (results.at("controls").has("bayes")) {
    const std::string rings = details.at("bayes_samples").dump();
    findings.back() += fmt::format(
        " The ceiling, the Bayes classifier for this generator, is {}{}.",
        percent(control("bayes").value),
        rings == results.at("test_samples").dump() ? "" : " (on " + rings + " of the test rings)");
  } else if (details.has("bayes_samples")) {
    findings.back() += " The Bayes ceiling is left out: on rings this long it would take too long.";
  }
}

}  // namespace

std::string signs_text(const std::string& signs) {
  std::vector<std::string> each;
  for (const char sign : signs) each.emplace_back(sign == '+' ? "+" : "−");
  return fmt::format("({})", fmt::join(each, ","));
}

double paper_accuracy(std::size_t filters) {
  constexpr std::array kPaper{50.0, 78.0, 90.0, 90.0};
  return filters >= 1 && filters <= kPaper.size() ? kPaper.at(filters - 1) : NAN;
}

std::optional<Score> probe_score(const Json& results) {
  std::vector<Score> probes = scores_of(results, "accuracy");
  if (probes.empty()) return std::nullopt;
  probes.back().label = "this run's probe";
  return probes.back();
}

TextRows accuracy_rows(const Json& results) {
  TextRows rows{{"Filters read", "This run", "95% interval", "The paper"}};
  for (const Score& score : scores_of(results, "accuracy")) {
    const double paper = paper_accuracy(std::strtoul(score.label.c_str(), nullptr, 10));
    rows.push_back({score.label, percent(score.value), interval_text(score),
                    std::isnan(paper) ? "" : fmt::format("{:.0f}%", paper)});
  }
  return rows;
}

TextRows comparison_rows(const Json& results, const std::string& group, const std::string& title) {
  std::vector<Score> scores = scores_of(results, group);
  const std::optional<Score> probe = probe_score(results);
  if (scores.empty() || !probe) return {};
  scores.insert(scores.begin(), *probe);
  return score_rows(title, scores);
}

bool has_paper_order(const Json& filter) {
  return filter.at("order").dump() == R"(["++","+-","-+","--"])";
}

void add_equation_3_finding(const std::vector<Json>& runs, std::vector<std::string>& findings) {
  int filters = 0;
  int separating = 0;  // the pairs, at every junction
  int holding = 0;     // the same, in the paper's order
  double explained = 0;
  for (const Json& results : runs) {
    if (!results.has("equation_3")) continue;
    for (const std::string& key : results.at("equation_3").keys()) {
      const Json filter = results.at("equation_3").at(key);
      ++filters;
      explained += filter.at("explained").number();
      if (filter.at("separated").number() < filter.at("junctions").number()) continue;
      ++separating;
      if (has_paper_order(filter)) ++holding;
    }
  }
  if (filters == 0) return;
  findings.push_back(fmt::format(
      "The paper's equation 3 holds in {} of {} filters. The four pairs of signs stand apart at "
      "every junction, in any order, in {}. On average the pair accounts for {} of the variance "
      "of the averaged peak heights.",
      holding, filters, separating, percent(explained / filters)));
}

std::vector<std::string> findings_of(const Json& results) {
  std::vector<std::string> findings;
  if (const std::optional<Score> probe = probe_score(results)) {
    findings.push_back(fmt::format(
        "From the autoencoder's feature maps, a probe reads the winding number of {} of {} test "
        "rings (95% interval {}).",
        percent(probe->value), results.at("test_samples").dump(), interval_text(*probe)));
    if (const std::vector<Score> tests = scores_of(results, "shortcuts"); !tests.empty()) {
      findings.push_back(shortcut_finding(*probe, tests));
    }
    if (results.has("controls")) {
      add_control_findings(results, *probe, findings);
    } else {
      findings.emplace_back("The controls were left out, so this accuracy has nothing beside it.");
    }
  }
  add_equation_3_finding({results}, findings);
  return findings;
}

}  // namespace winding
