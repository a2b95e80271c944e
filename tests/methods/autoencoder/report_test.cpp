// A run's controls from end to end, and the sentences and pages made from them.
#include <set>

#include "host/methods/autoencoder/report.hpp"
#include "host/methods/scoring/share.hpp"
#include "host/report/run_report.hpp"
#include "host/report/sweep_report.hpp"
#include "host/runs/runs.hpp"
#include "host/runs/sweep.hpp"
#include "tests/support/support.hpp"

namespace winding::test {
namespace {

using Reports = InScratchFolder;
using Names = std::vector<std::string>;

Json run(const fs::path& folder, const std::string& toml = "", const RunHooks& hooks = {}) {
  return start_run({folder}, tiny_settings("run", "filters = 2\n" + toml), false, hooks).results;
}

// What stands between each `opening` and the next double quote.
Names attributes(const std::string& html, const std::string& opening) {
  Names values;
  for (std::size_t at = 0; (at = html.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    values.push_back(html.substr(at, html.find('"', at) - at));
  }
  return values;
}

// Of a probe at 90%, with intervals one point either way.
std::string findings_with(double untrained, double smoothing, double shift) {
  Json results = Json::object(
      {{"test_samples", 9},
       {"control_details", Json::object({{"smoothing", "cooling"}, {"smoothing_steps", 2}})}});
  Json intervals = Json::object();
  const auto add = [&](const char* group, const Json& shares) {
    Json ends = Json::object();
    for (const std::string& key : shares.keys()) {
      const double share = shares.at(key).number();
      ends.set(key, std::vector{share - 0.01, share + 0.01});
    }
    results.set(group, shares).set("intervals", intervals.set(group, ends));
  };
  add("accuracy", Json::object({{"1", 0.9}}));
  add("controls", Json::object({{"majority", 0.2},
                                {"untrained_encoder", untrained},
                                {"raw_input", 0.9},
                                {"lattice_formula", 0.5},
                                {"best_smoothing", smoothing}}));
  add("shortcuts", Json::object({{"global_phase", 0.895}, {"cyclic_shift", shift}}));
  std::string text;
  for (const std::string& finding : findings_of(results)) text += finding + "\n";
  return text;
}

TEST(Findings, TheSentencesFollowTheNumbers) {
  const std::string cheat = findings_with(0.6, 0.98, 0.48);
  EXPECT_TRUE(contains(cheat, "leans on a shortcut: its accuracy falls to 48.00% after a cyclic"));
  EXPECT_FALSE(contains(cheat, "after a global phase"));
  EXPECT_TRUE(contains(cheat, "Training the encoder helps"));
  EXPECT_TRUE(contains(cheat, "98.00% after 2 steps of cooling, which beats the probe"));
  const std::string sound = findings_with(0.89, 0.7, 0.89);
  EXPECT_TRUE(contains(sound, "find no shortcut"));
  EXPECT_TRUE(contains(sound, "makes no clear difference"));
  EXPECT_TRUE(contains(sound, "falls short of the probe"));
}

TEST(Findings, ALargeFallOnFewRingsIsNotCalledNoShortcut) {
  const Json results = Json::parse(R"({
      "test_samples": 4, "accuracy": {"1": 1}, "shortcuts": {"global_phase": 0.5},
      "intervals": {"accuracy": {"1": [0.51, 1]}, "shortcuts": {"global_phase": [0.15, 0.85]}}})",
                                   "test");
  EXPECT_TRUE(contains(findings_of(results).at(1), "too few test rings"));
}

TEST(Findings, AShareWithAMistakeInItIsNeverShownAs100) {
  EXPECT_EQ(percent(0.99997), "99.997%");
  EXPECT_EQ(percent(0.9965), "99.65%");
  EXPECT_EQ(percent(1), "100.00%");
}

TEST_F(Reports, EveryShareOfARunLiesInItsInterval) {
  const Json results = run("a");
  EXPECT_EQ(results.at("controls").keys(), (Names{"majority", "untrained_encoder", "raw_input",
                                                  "lattice_formula", "best_smoothing", "bayes"}));
  EXPECT_EQ(results.at("shortcuts").keys(),
            (Names{"global_phase", "cyclic_shift", "smooth_deformation"}));
  for (const char* group : {"accuracy", "controls", "shortcuts"}) {
    for (const Score& score : scores_of(results, group)) {
      EXPECT_TRUE(score.low <= score.value && score.value <= score.high && score.low < score.high)
          << score.label;
    }
  }
}

TEST_F(Reports, TheConfusionMatrixHasTheAccuracyOnItsDiagonal) {
  const Json results = run("a");
  double rings = 0;
  double right = 0;
  for (const Json& entry : RunFolder{"a"}.read_analysis().at("confusion").items()) {
    const std::vector<double> cell = entry.numbers();
    rings += cell[2];
    right += cell[0] == cell[1] ? cell[2] : 0;
  }
  EXPECT_EQ(rings, 140);
  EXPECT_EQ(right / rings, results.at("accuracy").at("2").number());
}

TEST_F(Reports, TheControlsOweNothingToTheAutoencodersTraining) {
  const Json trained = run("a", "lr = 0.03");
  const Json untrained = run("b", "epochs = 0");
  EXPECT_NE(trained.at("rank_rates").dump(), untrained.at("rank_rates").dump());
  EXPECT_EQ(trained.at("controls").dump(), untrained.at("controls").dump());
}

TEST_F(Reports, NoControlsDropsTheControlsAndTheirFigureAndNothingElse) {
  const Json full = run("a");
  const Json bare = resume_run({"a"}, assignments("no-controls = true")).results;
  EXPECT_FALSE(bare.has("controls") || bare.at("training_seconds").has("raw_input"));
  EXPECT_FALSE(fs::exists("a/figures/controls.svg"));
  EXPECT_EQ(bare.at("accuracy").dump(), full.at("accuracy").dump());
  EXPECT_EQ(bare.at("shortcuts").dump(), full.at("shortcuts").dump());
}

TEST_F(Reports, ARunBrokenInsideAControlResumesToTheSameScores) {
  int calls = 0;
  int last_call = -1;
  const RunHooks hooks{.run_steps = [&](Engine&, Trainer& trainer, std::int64_t steps) {
    if (++calls == last_call) throw RunError("broken");
    return trainer.run(steps);
  }};
  const Json whole = run("a", "", hooks);
  last_call = 2 * calls;
  EXPECT_THROW(run("b", "checkpoint-seconds = 0", hooks), RunError);
  EXPECT_EQ(read_checkpoint("b/checkpoint.npz").phases.at("raw_input").epochs.size(), 2U);
  EXPECT_EQ(resume_run({"b"}, {}).results.at("controls").dump(), whole.at("controls").dump());
}

TEST_F(Reports, TheSmallestRunsHaveAWholeReport) {
  for (const std::string segments : {"0", "1", "2"}) {
    const Json results = run(segments, "per-pattern = 1\nnoise = 0\nmax-segments = " + segments);
    EXPECT_EQ(results.has("equation_3"), segments == "2");
    EXPECT_EQ(results.at("controls").at("bayes").number(), 1);
    EXPECT_FALSE(contains(read_file(segments + "/report.html"), "not drawn"));
  }
}

TEST_F(Reports, ThePageIsSelfContainedAndComesBackFromTheFolderWhateverItsName) {
  const RunFolder folder{"it's \"a\" `touch ran` <script>$(touch ran)&amp;"};
  const Json results = run(folder.path);
  const std::string html = read_file(folder.page());
  EXPECT_TRUE(
      contains(html, "it&#39;s &quot;a&quot; `touch ran` &lt;script&gt;$(touch ran)&amp;amp;"));
  EXPECT_FALSE(contains(html, "<script") || contains(html, " src=") || contains(html, "not drawn"));
  EXPECT_FALSE(fs::exists("ran") || fs::exists(folder.figures() / "ran"));
  EXPECT_LT(html.find(percent(results.at("accuracy").at("2").number())), html.find("<svg"));

  const Names figures = attributes(html, "<figure id=\"");
  EXPECT_EQ(figures.size(), 15U);
  EXPECT_EQ(attributes(html, "<svg").size(), figures.size());
  for (const std::string& link : attributes(html, "<a href=\"")) {
    EXPECT_GT(fs::file_size(folder.path / link), 30U) << link;
  }
  const Names ids = attributes(html, " id=\"");
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());

  for (const fs::path& file :
       {folder.page(), folder.figures(), folder.model(), folder.checkpoint()}) {
    fs::remove_all(file);
  }
  EXPECT_EQ(write_run_report(folder, folder.read_results()), std::nullopt);
  EXPECT_TRUE(read_file(folder.page()) == html);
}

TEST_F(Reports, ADamagedAnalysisIsRefusedByName) {
  const Json results = run("a");
  const RunFolder folder{"a"};
  folder.write_analysis(folder.read_analysis().set("confusion", Json::parse("[[1]]", "")));
  EXPECT_TRUE(refuses<InputError>("analysis.json", [&] { write_run_report(folder, results); }));
}

TEST_F(Reports, ASweepSparesAPageThatIsNotItsOwn) {
  write_file("sweep.toml", kTinySettings);
  write_file("report.html", "mine");
  EXPECT_TRUE(
      refuses<InputError>("--force", [] { run_sweep(read_sweep("sweep.toml", "."), {}, false); }));
  EXPECT_EQ(read_file("report.html"), "mine");
}

TEST_F(Reports, ASweepsFigureHoldsTheMeanAndRangeOverItsSeeds) {
  write_file("sweep.toml",
             std::string(kTinySettings) + "filters = 1\nnoise = [0.2, 0]\nseed = [1, 2]");
  const Sweep sweep = read_sweep("sweep.toml", "s");
  run_sweep(sweep, {}, false);
  EXPECT_EQ(report_sweep(sweep).not_drawn, std::nullopt);
  std::vector<double> noisy;
  for (const SweepMember& member : sweep.members) {
    if (member.settings.noise == 0) continue;
    noisy.push_back(100 * member.folder.read_results().at("accuracy").at("1").number());
  }
  const std::string csv = read_file("s/figures/accuracy_by_noise.csv");
  char* cell = nullptr;
  EXPECT_EQ(std::strtod(&csv[csv.rfind('\n', csv.size() - 2)], &cell), 0.2);
  const double low = std::min(noisy.at(0), noisy.at(1));
  const double high = std::max(noisy.at(0), noisy.at(1));
  EXPECT_LT(low, high);
  for (const double wanted : {(low + high) / 2, low, high}) {
    EXPECT_DOUBLE_EQ(std::strtod(cell + 1, &cell), wanted);
  }
  EXPECT_TRUE(contains(read_file("s/report.html"), "id=\"controls_by_noise\""));
}

}  // namespace
}  // namespace winding::test
