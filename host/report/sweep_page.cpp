// A sweep's report.html: its scores against each swept setting, with their spread over the seeds.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/methods/autoencoder/report.hpp"
#include "host/report/sweep_report.hpp"

namespace winding {
namespace {

using Names = std::vector<std::string>;

constexpr const char* kProbe = "probe";
constexpr const char* kLoss = "test_loss";

// Leaves the runs that finished, with their shares in percent and the last probe's as kProbe.
void prepare(SweepScores& scores) {
  std::erase_if(scores.all.runs, std::mem_fn(&Cohort::Run::failed));
  for (std::size_t i = 0; i < scores.results.size(); ++i) {
    std::map<std::string, double>& own = scores.all.runs[i].scores;
    if (const auto probe = probe_score(scores.results[i])) own[kProbe] = probe->value;
    if (!std::isfinite(own.at(kLoss))) own.erase(kLoss);
    for (auto& [name, value] : own) value *= name == kLoss ? 1 : 100;
  }
}

std::string label_of(const std::string& score) {
  return score_label(score.substr(group_of(score).size()));
}

// A swept setting as the horizontal axis. Seeds, and values that are not numbers, are categories.
class SweptAxis {
 public:
  SweptAxis(const SettingField& field, const Cohort& all) : field_(field), axis_{field.name} {
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (const Cohort& part : all.split({&field})) {
      const SettingValue& value = part.values[0];
      double& place = places_[value];
      if (const auto* real = std::get_if<double>(&value)) {
        place = *real;
      } else if (const auto* whole = std::get_if<std::int64_t>(&value);
                 whole && field.name != "seed") {
        place = static_cast<double>(*whole);
      } else {
        place = static_cast<double>(axis_.categories.size());
        axis_.categories.push_back(to_text(value));
      }
      lowest = std::min(lowest, place);
      highest = std::max(highest, place);
    }
    if (!axis_.categories.empty()) return;
    constexpr double kWideRatio = 20;
    axis_.logarithmic = lowest > 0 && highest > kWideRatio * lowest;
    const double margin = highest > lowest ? (highest - lowest) / 20 : 1;
    axis_.lowest = axis_.logarithmic ? lowest / 1.3 : lowest - margin;
    axis_.highest = axis_.logarithmic ? highest * 1.3 : highest + margin;
  }

  [[nodiscard]] Figure figure(const std::string& stem, const std::string& title,
                              const std::string& y_label) const {
    return {stem + "_by_" + field_.name, title, axis_, {y_label}};
  }

  [[nodiscard]] Series series(const Cohort& cohort, const std::string& score,
                              const std::string& name) const {
    std::map<double, Spread> points;
    for (const Cohort& part : cohort.split({&field_}))
      points[places_.at(part.values[0])] = part.spread(score);
    Series series{name, axis_.categories.empty() ? Mark::line_and_points : Mark::points};
    for (const auto& [x, spread] : points) {
      series.x.push_back(x);
      series.y.push_back(spread.mean);
      if (cohort.runs.size() == points.size()) continue;
      series.low.push_back(spread.lowest);
      series.high.push_back(spread.highest);
    }
    return series;
  }

 private:
  const SettingField& field_;
  Axis axis_;
  std::map<SettingValue, double> places_;
};

Section axis_section(const SweepScores& scores, const SettingField& field) {
  constexpr std::size_t kMostLines = 8;  // the palette's colours
  const Cohort& all = scores.all;
  const SweptAxis axis(field, all);
  SweptFields others = scores.axes;
  std::erase(others, &field);
  const std::vector<Cohort> lines = all.split(others);
  Section section{"Against " + field.name};
  if (all.split({&field}).size() * lines.size() < all.runs.size()) {
    section.paragraphs = {"A point is the mean over the seeds, and its bar is their range."};
  }
  const auto by_line = [&](const std::string& stem, const char* score, const std::string& title,
                           const std::string& y_label) {
    if (std::isnan(all.spread(score).mean)) return;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (i % kMostLines == 0) {
        const std::string part = i == 0 ? "" : std::to_string(i / kMostLines + 1);
        section.panels.push_back({axis.figure(stem + part, title, y_label)});
      }
      section.panels.back().figure.series.push_back(axis.series(lines[i], score, lines[i].name));
    }
  };
  const auto by_score = [&](const std::string& group, const std::string& title) {
    const Names names = scores.names_in(group + "_");
    if (names.empty() || !others.empty()) return;
    Figure figure = axis.figure(group, title, kShareAxis);
    figure.series.push_back(axis.series(all, kProbe, kProbe));
    for (const std::string& name : names)
      figure.series.push_back(axis.series(all, name, label_of(name)));
    section.panels.push_back({figure});
  };
  by_line("accuracy", kProbe, "The probe that reads every filter", kShareAxis);
  by_score("controls", "Controls");
  by_score("shortcuts", "Shortcut tests");
  by_line("loss", kLoss, "The autoencoder's test loss", "mean squared error");
  return section;
}

// With its standard deviation, where there are several runs.
std::string share_text(const Spread& spread) {
  if (std::isnan(spread.mean)) return "";
  return percent(spread.mean / 100) +
         (std::isnan(spread.deviation) ? "" : fmt::format(" ± {:.2f}", spread.deviation));
}

Section table_section(const SweepScores& scores) {
  Names shown{kProbe};
  for (const char* group : {"controls_", "shortcuts_"}) {
    for (const std::string& name : scores.names_in(group)) shown.push_back(name);
  }
  Section section{"Scores",
                  {"Test rings read rightly: the mean ± the standard deviation over the seeds. "
                   "summary.csv holds these, and each run's folder has a report of its own."},
                  {{"Settings", "Runs"}}};
  for (const std::string& name : shown) section.table[0].push_back(label_of(name));
  for (const Cohort& cohort : scores.all.split(scores.axes)) {
    Names& row = section.table.emplace_back(
        Names{cohort.name.empty() ? "all" : cohort.name, std::to_string(cohort.runs.size())});
    for (const std::string& name : shown) row.push_back(share_text(cohort.spread(name)));
  }
  // The longer side runs down the page.
  if (section.table.size() < section.table[0].size()) {
    TextRows turned(section.table[0].size());
    for (const Names& row : section.table) {
      for (std::size_t i = 0; i < row.size(); ++i) turned[i].push_back(row[i]);
    }
    section.table = turned;
  }
  return section;
}

// How often the probe gets more rings right than `score` does.
std::string tally(const Cohort& all, const std::string& score) {
  int wins = 0;
  int runs = 0;
  for (const Cohort::Run& run : all.runs) {
    if (!run.scores.contains(score) || !run.scores.contains(kProbe)) continue;
    ++runs;
    wins += run.scores.at(kProbe) > run.scores.at(score) ? 1 : 0;
  }
  return fmt::format("the {} in {} of {} runs", label_of(score), wins, runs);
}

void add_findings(const SweepScores& scores, Names& findings) {
  std::vector<Cohort> cohorts = scores.all.split(scores.axes);
  const auto mean = [](const Cohort& cohort) { return cohort.spread(kProbe).mean; };
  std::erase_if(cohorts, [&](const Cohort& cohort) { return std::isnan(mean(cohort)); });
  if (cohorts.empty()) return;
  const auto [worst, best] = std::minmax_element(
      cohorts.begin(), cohorts.end(), [&](auto& a, auto& b) { return mean(a) < mean(b); });
  const Spread overall = scores.all.spread(kProbe);
  findings.push_back(
      cohorts.size() == 1
          ? fmt::format("The probe reads {} of the test rings rightly; single runs get {} to {}.",
                        share_text(overall), percent(overall.lowest / 100),
                        percent(overall.highest / 100))
          : fmt::format("The probe does best at {}, with {} of the test rings right, and worst at "
                        "{}, with {}.",
                        best->name, share_text(best->spread(kProbe)), worst->name,
                        share_text(worst->spread(kProbe))));
  Names after;
  for (const std::string& name : scores.names_in("shortcuts_")) {
    after.push_back(
        fmt::format("{} after a {}", percent(best->spread(name).mean / 100), label_of(name)));
  }
  findings.push_back(fmt::format("{} changes that keep the winding number leave {}.",
                                 cohorts.size() == 1 ? "On average," : "At its best setting,",
                                 fmt::join(after, ", ")));
  if (!scores.names_in("controls_").empty()) {
    findings.push_back(fmt::format(
        "The probe scores above {}, {}, and {}.", tally(scores.all, "controls_untrained_encoder"),
        tally(scores.all, "controls_raw_input"), tally(scores.all, "controls_best_smoothing")));
  }
  add_equation_3_finding(scores.results, findings);
}

}  // namespace

std::optional<std::string> write_sweep_page(const Sweep& sweep, SweepScores scores,
                                            const Names& failures) {
  prepare(scores);
  Page page{"Sweep"};
  if (!failures.empty()) {
    page.findings.push_back(
        fmt::format("This page shows the {} of {} runs that finished; {} failed.",
                    scores.all.runs.size(), sweep.members.size(), failures.size()));
  }
  add_findings(scores, page.findings);
  if (page.findings.empty()) page.findings = {"No run has charges to score, so only losses show."};

  for (const SettingField* axis : scores.axes) page.sections.push_back(axis_section(scores, *axis));
  if (scores.axes.empty()) page.sections.push_back(axis_section(scores, find_setting("seed", "")));
  if (!std::isnan(scores.all.spread(kProbe).mean)) page.sections.push_back(table_section(scores));
  page.sections.push_back({"Runs that failed", failures});
  page.sections.push_back(
      {.title = "How this was made",
       .listing = read_file(Sweep::config_in(sweep.path), kLongestSettingsFile)});
  return write_page(sweep.path, page);
}

}  // namespace winding
