#include "host/report/sweep_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/report/page.hpp"
#include "host/system/held_folder.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

using Names = std::vector<std::string>;

void add_run(const Settings& settings, const Json& results, SweepScores& scores) {
  scores.results.push_back(results);
  Cohort::Run& run = scores.all.runs.emplace_back(Cohort::Run{&settings});
  const auto note = [&](const std::string& name, const Json& value) {
    if (std::ranges::count(scores.names, name) == 0) scores.names.push_back(name);
    run.scores[name] = value.number();
  };
  note("test_loss", results.at("test_loss"));
  for (const std::string group : {"accuracy", "controls", "shortcuts", "smoothers"}) {
    if (!results.has(group)) continue;
    for (const std::string& key : results.at(group).keys()) {
      const Json entry = results.at(group).at(key);
      note(fmt::format("{}_{}", group, key), group == "smoothers" ? entry.at("share") : entry);
    }
  }
}

// A header of `titles`, then a line for each setting, in which a score fills cells(its spread).
TextRows lines_of(const SweepScores& scores, const Names& shown, const Names& titles,
                  Names (*cells)(const Spread&)) {
  TextRows lines(1);
  for (const SettingField* axis : scores.axes) lines[0].push_back(axis->name);
  lines[0].insert(lines[0].end(), {"runs", "failed"});
  lines[0].insert(lines[0].end(), titles.begin(), titles.end());
  for (const Cohort& cohort : scores.all.split(scores.axes)) {
    Names& line = lines.emplace_back();
    for (const SettingValue& value : cohort.values) line.push_back(to_text(value));
    line.insert(line.end(), {std::to_string(cohort.finished()), std::to_string(cohort.failed())});
    for (const std::string& score : shown) {
      for (const std::string& cell : cells(cohort.spread(score))) line.push_back(cell);
    }
  }
  return lines;
}

std::string as_csv(const SweepScores& scores) {
  Names titles;
  for (const std::string& name : scores.names)
    titles.insert(titles.end(), {name + "_mean", name + "_std"});
  const auto cells = [](const Spread& spread) {
    const auto cell = [](double value) { return std::isnan(value) ? "" : fmt::to_string(value); };
    return Names{cell(spread.mean), cell(spread.deviation)};
  };
  std::string csv;
  for (const Names& line : lines_of(scores, scores.names, titles, cells)) csv += csv_line(line);
  return csv;
}

// The controls and the shortcut tests get tables of their own, so that each fits a terminal.
std::string as_text(const SweepScores& scores) {
  const auto cells = [](const Spread& spread) {
    std::string cell = std::isnan(spread.mean) ? "-" : fmt::format("{:.4f}", spread.mean);
    if (!std::isnan(spread.deviation)) cell += fmt::format(" ± {:.4f}", spread.deviation);
    return Names{cell};
  };
  std::string text = "Mean ± standard deviation over the seeds; accuracy_K reads K filters.\n";
  for (const std::string group : {"", "controls_", "shortcuts_"}) {
    const Names shown = scores.names_in(group);
    if (!group.empty() && shown.empty()) continue;
    if (!group.empty()) text += group == "controls_" ? "\nControls\n" : "\nShortcut tests\n";
    Names titles;
    for (const std::string& name : shown) titles.push_back(name.substr(group.size()));
    text += table_text(lines_of(scores, shown, titles, cells));
  }
  return text;
}

Json as_json(const SweepScores& scores) {
  Json rows = Json::array();
  for (const Cohort& cohort : scores.all.split(scores.axes)) {
    Json json = Json::object();
    for (std::size_t i = 0; i < scores.axes.size(); ++i) {
      json.set(scores.axes[i]->name,
               std::visit([](const auto& value) { return Json(value); }, cohort.values[i]));
    }
    json.set("runs", cohort.finished()).set("failed", cohort.failed());
    for (const std::string& name : scores.names) {
      const Spread spread = cohort.spread(name);
      json.set(name, Json::object({{"mean", spread.mean}, {"std", spread.deviation}}));
    }
    rows.push(json);
  }
  return rows;
}

}  // namespace

SweepReport report_sweep(const Sweep& sweep) {
  SweepScores scores;
  for (const Assignments& list : sweep.file.lists) {
    if (list[0].field->name != "seed") scores.axes.push_back(list[0].field);
  }
  SweepReport report;
  Names finished;
  Json failed = Json::object();
  for (const SweepMember& member : sweep.members) {
    if (member.finished()) {
      finished.push_back(member.name);
      add_run(member.settings, member.folder.read_results(), scores);
    } else if (const auto cause = member.failure()) {
      scores.all.runs.push_back({&member.settings});
      failed.set(member.name, *cause);
      report.failures.push_back(member.name + ": " + *cause);
    } else {
      report.remaining.push_back(member.name);
    }
  }
  report.json = Json::object({{"members", sweep.members.size()},
                              {"finished", finished},
                              {"failed", failed},
                              {"remaining", report.remaining}});
  if (!report.remaining.empty()) {
    report.text = fmt::format("{} of {} runs remain:\n  {}\n", report.remaining.size(),
                              sweep.members.size(), fmt::join(report.remaining, "\n  "));
    return report;
  }
  write_file(sweep.table(), as_text(scores));
  write_file(sweep.csv(), as_csv(scores));
  try {
    const FolderLock lock(sweep.path, ".report-lock");
    remove_page(sweep.path);  // with the figures of earlier lists
    report.not_drawn = write_sweep_page(sweep, scores, report.failures);
  } catch (const FolderInUse&) {  // another rank finished at the same moment, and is writing it
  }
  report.json.set("summary", as_json(scores));
  report.text = as_text(scores) + "Saved in " + with_folder_names(sweep.csv()) +
                "; see report.html beside it\n";
  return report;
}

}  // namespace winding
