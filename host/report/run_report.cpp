#include "host/report/run_report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "host/runs/settings_file.hpp"
#include "host/system/held_folder.hpp"

namespace winding {
namespace {

// What to know before any score is read.
std::vector<std::string> caveats(const Json& results) {
  if (!results.has("engine")) return {"The run has not finished."};
  std::vector<std::string> notes;
  if (results.has("note")) notes.push_back(results.at("note").text());
  if (results.has("profile_steps")) {
    notes.push_back(fmt::format("A profiling run: each network stopped after at most {} steps.",
                                results.at("profile_steps").dump()));
  }
  return notes;
}

std::string loss_text(const Json& results) {
  if (!results.has("test_loss") || std::isnan(results.at("test_loss").number())) return "";
  return fmt::format("Test loss: {:.5f}", results.at("test_loss").number());
}

// As an item of a list, in lines that fit a terminal.
std::string wrapped(const std::string& sentence) {
  constexpr std::size_t kColumns = 80;
  std::string text;
  std::string line = "-";
  std::istringstream words(sentence);
  for (std::string word; words >> word; line += " " + word) {
    if (line.size() + 1 + word.size() < kColumns) continue;
    text += line + "\n";
    line.assign(1, ' ');
  }
  return text + line + "\n";
}

Section provenance_section(const RunFolder& folder, const Json& results) {
  Section section{"How this was made"};
  if (results.has("engine")) {
    const Json hardware = results.at("hardware");
    const Json gpu = hardware.at("gpu");
    section.paragraphs = {fmt::format("winding {} (commit {}), with the {} engine on {}.",
                                      results.at("version").text(), results.at("commit").text(),
                                      results.at("engine").text(),
                                      (gpu.dump() == "null" ? hardware.at("cpu") : gpu).text())};
  }
  if (fs::exists(folder.config()))
    section.listing = read_file(folder.config(), kLongestSettingsFile);
  return section;
}

}  // namespace

Section loss_section(const std::vector<EpochRecord>& epochs, const LossWords& words) {
  constexpr std::size_t kMostMarkedEpochs = 50;
  Section section{words.section};
  if (epochs.empty()) return section;
  const Mark mark = epochs.size() <= kMostMarkedEpochs ? Mark::line_and_points : Mark::line;
  Series train{words.train, mark};
  Series test{words.test, mark};
  for (const EpochRecord& epoch : epochs) {
    train.x.push_back(static_cast<double>(train.x.size() + 1));
    train.y.push_back(epoch.train_loss);
    test.y.push_back(epoch.test_loss);
  }
  test.x = train.x;
  section.panels.push_back(
      {{"loss", words.title, {.label = "epoch", .lowest = 0}, {.label = words.axis}, {train, test}},
       "The training loss is the mean over the epoch, and the test loss is "
       "taken at its end."});
  return section;
}

std::string run_summary(const fs::path& folder, const Json& results) {
  const LearningMethod& method = method_for(results);
  std::string text;
  for (const std::string& caveat : caveats(results)) text += caveat + "\n";
  if (const std::string loss = loss_text(results); !loss.empty()) text += loss + "\n\n";
  text += method.tables(results);
  const std::vector<std::string> findings = method.findings(results);
  for (const std::string& finding : findings) text += wrapped(finding);
  if (folder.empty()) return text;
  return fmt::format("{}{}Saved in {}; see report.html there\n", text, findings.empty() ? "" : "\n",
                     with_folder_names(folder));
}

std::optional<std::string> write_run_report(const RunFolder& folder, const Json& results) {
  const bool is_finished = results.has("engine");
  const LearningMethod& method = !is_finished && fs::exists(folder.config())
                                     ? method_for(folder.read_config())
                                     : method_for(results);
  // While a run is under way, an analysis.json is that of the weights before it was extended.
  const Json analysis =
      is_finished && fs::exists(folder.analysis()) ? folder.read_analysis() : Json::object();
  Page page{method.title(), caveats(results),
            method.sections({results, analysis, folder.read_metrics()})};
  for (const std::string& finding : method.findings(results)) page.findings.push_back(finding);
  if (const std::string loss = loss_text(results); !loss.empty())
    page.findings.push_back(loss + ".");
  if (page.findings.empty()) page.findings = {"No field was kept for testing, so none is scored."};
  page.sections.push_back(provenance_section(folder, results));
  return write_page(folder.path, page);
}

}  // namespace winding
