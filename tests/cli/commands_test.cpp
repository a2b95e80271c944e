// The commands, end to end, on tiny data.
#include <sys/stat.h>

#include <fstream>
#include <numeric>

#include "host/io/numpy/array_reader.hpp"
#include "host/io/numpy/array_writer.hpp"
#include "tests/support/program.hpp"

namespace winding::test {
namespace {

using Commands = ProgramTest;

TEST_F(Commands, RunLearnsTheChargeAndFillsItsFolder) {
  const Outcome run = tiny(
      "run --out a --json --no-controls --per-pattern 100 --noise 0.03 --probe-epochs 20 "
      "--probe-width 32");
  ASSERT_TRUE(succeeds(run));
  EXPECT_TRUE(contains(run.err, "engine: cpu"));
  const Json results = run.json();
  EXPECT_EQ(results.dump(), RunFolder{"a"}.read_results().dump());
  EXPECT_GT(results.at("accuracy").at("4").number(), 0.9);
  const std::vector<double> rates = results.at("rank_rates").at("1").numbers();
  EXPECT_NEAR(std::accumulate(rates.begin(), rates.end(), 0.0), 1, 1e-12);
  const std::vector<EpochRecord> epochs = RunFolder{"a"}.read_metrics();
  ASSERT_EQ(epochs.size(), 3U);
  EXPECT_LT(epochs[2].train_loss, epochs[0].train_loss);
  EXPECT_EQ(epochs[2].test_loss, results.at("test_loss").number());
  for (const char* figure : {"a/figures/loss.svg", "a/figures/rank_rates.svg"}) {
    EXPECT_TRUE(contains(read_file(figure), "</svg>"));
  }
}

TEST_F(Commands, ConfigTomlRepeatsARunAndSoDoTrainThenProbe) {
  const Outcome run = tiny("run --out a --seed 7 --lr 0.01");
  EXPECT_TRUE(contains(run.out, "The paper"));
  ASSERT_TRUE(succeeds(winding("run --out b --config a/config.toml --threads 3")));
  EXPECT_TRUE(same_run("a", "b"));
  ASSERT_TRUE(succeeds(winding("train --out c --config a/config.toml")));
  EXPECT_FALSE(RunFolder{"c"}.read_results().has("accuracy"));
  ASSERT_TRUE(succeeds(winding("probe c --probe-width 3")));
  EXPECT_FALSE(same_run("a", "c"));
  ASSERT_TRUE(succeeds(winding("probe c --probe-width 8")));
  EXPECT_TRUE(same_run("a", "c"));
}

TEST_F(Commands, EncodeAndPredictOnTheTestSetGiveTheRunsOwnNumbers) {
  const Json results = tiny("run --out a --json").json();
  ASSERT_TRUE(succeeds(tiny("generate --split test --out test.npz")));
  ASSERT_TRUE(succeeds(winding("encode a/model.npz test.npz --out coded.npz --engine cpu")));
  const ArrayReader test("test.npz");
  EXPECT_EQ(test.header("pattern").type, "<i4");
  EXPECT_EQ(test.read<std::int64_t>("pattern", {140})[139], 6);
  EXPECT_EQ(ArrayReader("coded.npz").header("features").shape, (Dimensions{140, 4, 2}));
  const auto x = test.read<double>("x", {140, 2, 16});
  const auto y = ArrayReader("coded.npz").read<double>("reconstruction", {140, 2, 16});
  double squares = 0;
  for (std::size_t i = 0; i < x.size(); ++i) squares += (x[i] - y[i]) * (x[i] - y[i]);
  EXPECT_NEAR(squares / (140 * 32), results.at("test_loss").number(), 1e-6);

  const Json predicted = winding("predict a test.npz --json --out p.npz --engine cpu").json();
  const std::vector<double> charges = predicted.at("charge").numbers();
  const std::vector<double> truth = test.read<double>("charge", {140});
  EXPECT_EQ(ArrayReader("p.npz").read<double>("charge", {140}), charges);
  EXPECT_DOUBLE_EQ(std::inner_product(truth.begin(), truth.end(), charges.begin(), 0.0, std::plus(),
                                      std::equal_to()) /
                       140,
                   results.at("accuracy").at("4").number());
  const std::vector<Json> reasons = predicted.at("reason").items();
  for (auto reason = reasons.begin();
       const double confidence : predicted.at("confidence").numbers()) {
    const bool is_trusted = (reason++)->text() == "ok";
    ASSERT_TRUE(is_trusted ? confidence >= 0.2 && confidence <= 1 : confidence == 0) << confidence;
  }
}

TEST_F(Commands, InputThatAModelCannotTakeIsRefused) {
  ASSERT_TRUE(succeeds(tiny("train --out a --epochs 0")));
  ASSERT_TRUE(succeeds(tiny("generate --out long.npz --sites 24")));
  EXPECT_TRUE(
      exits(winding("encode a long.npz --out e.npz"), 2, "24 sites, and the model takes 16"));
  EXPECT_TRUE(exits(winding("encode a tiny.toml --out e.npz"), 2, "tiny.toml"));
  EXPECT_TRUE(exits(winding("predict a long.npz"), 2, "has no probe"));
  EXPECT_TRUE(exits(tiny("generate --out a/model.npz"), 2, "would overwrite"));
  EXPECT_FALSE(fs::exists("e.npz"));
}

TEST_F(Commands, BadSettingsExitWithTwoAndMakeNoFolder) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--batch 0", "--batch must be"},
      {"--lr nan", "--lr must be a finite number"},
      {"--lr -1", "--lr must be"},
      {"--epocs 3", "did you mean '--epochs'?"},
      {"--per_pattern=3", "did you mean '--per-pattern'?"},
      {"--engine gpu", "--engine must be one of"},
      {"--sites 20", "20 sites are too few for 5 segments"},
      {"--sites 4 --max-segments 0", "4 sites"},
      {"--per-pattern 30000000 --sites 1024 --engine cpu", "data set is too large"},
      {"--sites 1000000 --decoder-width 65536", "of memory"},
      {"--config gone.toml", "cannot read gone.toml: No such file"},
      {"--init gone.npz", "gone.npz: No such file"},
  };
  for (const auto& [flags, words] : cases) {
    const Outcome outcome = winding("run --out a --json " + flags);
    EXPECT_TRUE(exits(outcome, 2, words)) << flags;
    EXPECT_EQ(outcome.out, "");
    EXPECT_FALSE(fs::exists("a")) << flags;
  }
  EXPECT_TRUE(exits(winding("run"), 2, "--out is required"));
  EXPECT_TRUE(exits(winding("discover --out a --field o3"), 2, "discover takes rings"));
  EXPECT_TRUE(exits(winding("trian"), 2, "did you mean 'train'?"));
  EXPECT_TRUE(exits(winding("resume a"), 2, "no such run folder"));
  EXPECT_TRUE(exits(winding("report a --config gone.toml"), 2, "cannot read gone.toml"));
}

TEST_F(Commands, AShapeInASettingsFileMayBeAListOfNumbers) {
  ASSERT_TRUE(succeeds(tiny("generate --out rings.npz")));
  write_file("shape.toml", "shape = [-1, 2, 16]\n");
  ASSERT_TRUE(succeeds(winding("train --out a --config shape.toml --data rings.npz --epochs 0")));
  EXPECT_EQ(RunFolder{"a"}.read_config().shape, "-1,2,16");
  EXPECT_EQ(resolve_settings(assignments("columns = 2")).columns, "2");
}

TEST_F(Commands, WithNoGpuItsEnginesFailAndDoctorListsTheOthers) {
  const Conditions hidden{"CUDA_VISIBLE_DEVICES="};
  EXPECT_TRUE(exits(tiny("run --out a --engine cudnn", hidden), 1, "GPU"));
  EXPECT_FALSE(fs::exists("a"));
  const Json found = winding("doctor --json", hidden).json();
  EXPECT_EQ(found.at("gpus").dump(), "[]");
  EXPECT_EQ(found.at("engines").dump(), R"(["cpu","reference"])");
}

TEST_F(Commands, OnlyForceOverwritesARunAndItSparesOtherFiles) {
  ASSERT_TRUE(succeeds(tiny("run --out a")));
  const std::string model = read_file("a/model.npz");
  write_file("a/notes.txt", "mine");
  EXPECT_TRUE(exits(tiny("train --out a"), 2, "--force"));
  EXPECT_TRUE(exits(tiny("train --out a --force --batch 0"), 2, "--batch"));
  EXPECT_TRUE(exits(tiny("train --out a --force --init a"), 2, "would overwrite"));
  EXPECT_TRUE(read_file("a/model.npz") == model);
  ASSERT_TRUE(succeeds(tiny("train --out a --force --epochs 1")));
  EXPECT_EQ(RunFolder{"a"}.read_metrics().size(), 1U);
  EXPECT_FALSE(fs::exists("a/figures/rank_rates.svg"));
  EXPECT_EQ(read_file("a/notes.txt"), "mine");
}

TEST_F(Commands, WithoutGnuplotARunFinishesAndReportDrawsLater) {
  EXPECT_TRUE(exits(tiny("run --out 'a b'", {"PATH=/nowhere"}), 0, "later: winding report 'a b'"));
  EXPECT_TRUE(fs::exists("a b/figures/loss.csv"));
  EXPECT_FALSE(fs::exists("a b/figures/loss.svg"));
  ASSERT_TRUE(succeeds(winding("report 'a b'")));
  EXPECT_TRUE(fs::exists("a b/figures/loss.svg"));
}

TEST_F(Commands, TheManualNamesEverySetting) {
  const std::string manual = read_file(SOURCE_DIR "/docs/commands.md");
  for (const SettingField& field : setting_fields()) {
    EXPECT_NE(manual.find("`" + field.name + "`"), std::string::npos) << field.name;
  }
}

TEST_F(Commands, ADiscoveredModelPredictsRingsOfOtherLengthsAndHasNoFeatures) {
  ASSERT_TRUE(succeeds(
      winding("discover --out found --sites 32 --max-segments 1 --per-pattern 50 --noise 0.02 "
              "--discovery-width 12 --least-epoch-rings 2400 --sharpen-epochs 2 --engine cpu")));
  ASSERT_TRUE(succeeds(winding(
      "generate --out long.npz --sites 203 --max-segments 2 --per-pattern 1 --noise 0.02")));
  EXPECT_EQ(winding("predict found long.npz --json").json().at("charge").dump(),
            "[0,1,-1,2,0,0,-2]");
  EXPECT_TRUE(exits(winding("encode found long.npz --out f.npz"), 2, "no autoencoder"));
  EXPECT_TRUE(exits(winding("probe found"), 2, "has no probes"));
}

TEST_F(Commands, ADiscoveryWithNoLevelsSaysSoAndPredictsNothing) {
  const Outcome outcome = tiny("discover --out none --max-segments 0 --least-epoch-rings 200");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_TRUE(contains(outcome.out, "No clear levels formed"));
  ASSERT_TRUE(succeeds(tiny("generate --out rings.npz")));
  EXPECT_TRUE(exits(winding("predict none rings.npz"), 2, "no clear levels"));
}

TEST_F(Commands, AnOutputNameThatPromisesAnotherFormatIsRefused) {
  ASSERT_TRUE(succeeds(tiny("generate --out rings.npz")));
  for (const char* command : {"generate --out x.ovf", "generate --out x.npy",
                              "charge rings.npz --out x.ovf", "smooth rings.npz --out x.npy"}) {
    EXPECT_TRUE(exits(winding(command), 2, "ends in .npz")) << command;
  }
  EXPECT_FALSE(fs::exists("x.ovf") || fs::exists("x.npy"));
}

TEST_F(Commands, PredictAndEncodeTakeTheKindOfField) {
  ASSERT_TRUE(succeeds(tiny("run --out a")));
  ASSERT_TRUE(succeeds(tiny("generate --out rings.npz")));
  EXPECT_TRUE(succeeds(winding("predict a rings.npz --field ring")));
  EXPECT_TRUE(succeeds(winding("encode a rings.npz --field ring --out f.npz")));
  EXPECT_EQ(winding("predict a rings.npz --field o3").status, 2);
}

TEST_F(Commands, SettingsFromAPipeHoldThroughout) {
  ASSERT_EQ(mkfifo("pipe.toml", 0600), 0);
  Process process("generate --config pipe.toml --out f.npz --json");
  std::ofstream("pipe.toml") << "per-pattern = 1\n";
  EXPECT_EQ(process.wait().json().at("count").number(), 63);
}

}  // namespace
}  // namespace winding::test
