#include "host/report/run_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "host/core/text.hpp"
#include "host/report/figure.hpp"

namespace winding {
namespace {

// Percent right, by the filters read, from the paper's Fig. 5.
constexpr std::array kPaperAccuracy{50.0, 78.0, 90.0, 90.0};

double paper_accuracy(std::size_t row) {
  return row < kPaperAccuracy.size() ? kPaperAccuracy.at(row) : NAN;
}

Figure loss_figure(const std::vector<EpochRecord>& epochs) {
  constexpr std::size_t kMostMarkedEpochs = 50;
  const Mark mark = epochs.size() <= kMostMarkedEpochs ? Mark::line_and_points : Mark::line;
  Series train{"training set, dropout on", mark};
  Series test{"test set, dropout off", mark};
  for (const EpochRecord& epoch : epochs) {
    train.x.push_back(static_cast<double>(train.x.size() + 1));
    train.y.push_back(epoch.train_loss);
    test.y.push_back(epoch.test_loss);
  }
  test.x = train.x;
  return {"loss",
          "The autoencoder's loss",
          {.label = "epoch", .lowest = 0},
          {.label = "mean squared error"},
          {train, test}};
}

Figure rank_figure(const Json& rank_rates) {
  Series paper{.name = "first choice in the paper", .mark = Mark::bars, .colour = 7};
  Series first{.name = "first choice", .mark = Mark::bars, .colour = 0};
  Series second{.name = "second choice", .mark = Mark::bars, .colour = 1};
  Series lower{.name = "a lower choice", .mark = Mark::bars, .colour = 2};
  for (const std::string& filters : rank_rates.keys()) {
    std::vector<double> rates = rank_rates.at(filters).numbers();
    rates.resize(std::max<std::size_t>(rates.size(), 2));
    paper.y.push_back(paper_accuracy(paper.y.size()));
    first.y.push_back(100 * rates[0]);
    second.y.push_back(100 * rates[1]);
    lower.y.push_back(100 * std::accumulate(rates.begin() + 2, rates.end(), 0.0));
  }
  return {"rank_rates",
          "Where the true charge ranks among the probe's choices",
          {.label = "filters read", .categories = rank_rates.keys()},
          {.label = "share of test rings (%)", .highest = 100},
          {paper, first, second, lower}};
}

std::string accuracy_table(const Json& accuracy) {
  std::vector<std::vector<std::string>> rows{{"Filters read", "This run", "The paper"}};
  for (const std::string& filters : accuracy.keys()) {
    const double paper = paper_accuracy(rows.size() - 1);
    rows.push_back({filters, fmt::format("{:.2f}%", 100 * accuracy.at(filters).number()),
                    std::isnan(paper) ? "" : fmt::format("{:.0f}%", paper)});
  }
  return table_text(rows);
}

}  // namespace

std::string run_summary(const RunFolder& folder, const Json& results) {
  std::string text;
  if (results.has("profile_steps")) {
    text += fmt::format("A profiling run: each network stopped after at most {} steps.\n",
                        results.at("profile_steps").dump());
  }
  text += fmt::format("Test loss: {:.5f}\n", results.at("test_loss").number());
  if (results.has("accuracy")) {
    text += fmt::format(
        "\nWinding numbers that a probe reads rightly, of {} test rings:\n{}"
        "The paper's rings have 128 sites, up to 5 segments and noise 0.1.\n\n",
        results.at("test_samples").dump(), accuracy_table(results.at("accuracy")));
  }
  return text + "Saved in " + folder.path.string() + "\n";
}

std::optional<std::string> write_run_figures(const RunFolder& folder, const Json& results) {
  std::vector<Figure> figures;
  const std::vector<EpochRecord> epochs = folder.read_metrics();
  if (!epochs.empty()) figures.push_back(loss_figure(epochs));
  if (results.has("rank_rates")) figures.push_back(rank_figure(results.at("rank_rates")));
  return write_figures(folder.figures(), figures);
}

}  // namespace winding
