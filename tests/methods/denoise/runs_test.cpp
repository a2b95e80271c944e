// `denoise` and `run --field` from end to end, on a few small fields and narrow networks.
#include "host/runs/runs.hpp"
#include "host/engines/registry.hpp"
#include "host/io/sample_files.hpp"
#include "host/methods/denoise/denoiser.hpp"
#include "host/report/run_report.hpp"
#include "tests/support/failing_run.hpp"
#include "tests/support/support.hpp"

namespace winding::test {
namespace {

class Denoising : public InScratchFolder {
 protected:
  static Json start(const fs::path& folder, const std::string& toml, const RunHooks& hooks = {},
                    const std::string& command = "denoise") {
    const std::string small =
        "preset = 'denoise'\nfield = 'o3'\nside = 24\ncount = 10\nnoise = 0.45\nepochs = 2\n"
        "denoiser-width = 4\nengine = 'cpu'\nthreads = 1\ncheckpoint-seconds = 1000";
    return start_run({folder}, settings_of(command, small, toml), false, hooks).results;
  }

  // `shift` is added to every label.
  static void save(const fs::path& path, const Recipe& recipe, int shift = 0) {
    const auto engine = make_cpu_engine({});
    Samples set = engine->download(engine->draw({.recipe = recipe}, 0));
    for (std::int32_t& charge : set.charges) charge += shift;
    write_npz(path, {array_view<float>("x", {set.count(), 3, recipe.side, recipe.side}, set.values),
                     array_view<std::int32_t>("charge", {set.count()}, set.charges)});
  }

  static double share_of(const Json& results) {
    return results.at("smoothers").at("model").at("share").number();
  }

  static double loss_of(const Json& results, const std::string& way) {
    return results.at("ways").at(way).at("validation_loss").number();
  }
};

TEST_F(Denoising, ARunLearnsKeepsTheNetworkWithTheLowerLossAndShowsEveryMethod) {
  const Json results = start("a", "epochs = 3", {}, "run");
  const Json untrained = start("b", "epochs = 0");
  for (const char* way : {"own-frame", "invariant"}) {
    EXPECT_LT(loss_of(results, way), loss_of(untrained, way)) << way;
    EXPECT_LE(loss_of(results, results.at("way").text()), loss_of(results, way));
  }
  EXPECT_EQ(name_of(symmetry_of(read_model("a").network.plan)), results.at("way").text());
  const std::vector<double> shares = results.at("smoothers").at("model").at("by_step").numbers();
  ASSERT_EQ(shares.size(), 17U);
  EXPECT_EQ(shares[0], results.at("smoothers").at("flow").at("by_step").numbers().front());
  for (const std::string method :
       {"none", "cooling", "flow", "smear", "model", "blur", "untrained"}) {
    EXPECT_TRUE(fs::exists("a/figures/density_" + method + ".csv")) << method;
  }
  const std::string page = read_file("a/report.html", 1 << 24);
  EXPECT_TRUE(contains(page, "The best classical smoother"));
  write_run_report({"a"}, RunFolder{"a"}.read_results());
  EXPECT_EQ(read_file("a/report.html", 1 << 24), page);
}

TEST_F(Denoising, TheControlsAreABinomialBlurAndWhatNoTrainingGives) {
  const auto share = [](const Json& results, const char* name) {
    return results.at("smoothers").at(name).at("share").number();
  };
  const Json planes = start("a", "count = 60\nnoise = 0.7\nepochs = 0\nway = 'invariant'");
  EXPECT_EQ(share(planes, "untrained"), share(planes, "model"));
  EXPECT_TRUE(
      contains(read_file("a/report.html", 1 << 24), "With no training, a fixed binomial blur"));
  // On a ring that blur is one step of smearing.
  const Json rings = start("b", "field = 'ring'\nper-pattern = 3\nnoise = 0.15\nepochs = 0");
  EXPECT_EQ(share(rings, "blur"), rings.at("smoothers").at("smear").at("by_step").numbers().at(1));
  EXPECT_FALSE(start("c", "no-controls = true").at("smoothers").has("blur"));
}

TEST_F(Denoising, WithNoDominantDirectionTheOwnFrameLosesANearTie) {
  // Noise this strong makes the tie.
  const Json results = start("a", "side = 32\nnoise = 2\ntexture = 'dense'");
  ASSERT_LT(loss_of(results, "own-frame"), loss_of(results, "invariant"));
  ASSERT_LT(loss_of(results, "invariant"), 1.04 * loss_of(results, "own-frame"));
  EXPECT_EQ(results.at("way").text(), "invariant");
  EXPECT_TRUE(contains(read_file("a/report.html", 1 << 24), "no dominant direction"));
}

TEST_F(Denoising, AShortTrainingMendsMostOfTheFormulasErrors) {
  const Json results =
      start("a",
            "way = 'own-frame'\ncount = 100\nnoise = 0.5\nepochs = 1\ndenoiser-width = 8\n"
            "batch = 4\nlr = 0.005");
  const std::vector<double> shares = results.at("smoothers").at("model").at("by_step").numbers();
  EXPECT_LT(1 - shares.at(1), (1 - shares.at(0)) / 4);
}

TEST_F(Denoising, ARunStoppedInEitherNetworkOrItsPretrainingResumesToTheSameBitsOnMoreThreads) {
  save("few.npz", {.kind = FieldKind::o3, .side = 24, .count = 3, .noise = 0.3F});
  for (const std::string data : {"", "few.npz"}) {
    const std::string toml = "data = '" + data + "'\n";
    start("whole" + data, toml);
    for (const int calls : {0, 1, 3}) {
      const std::string folder = "stopped" + std::to_string(calls) + data;
      EXPECT_THROW(start(folder, toml + "checkpoint-seconds = 0", failing_after(calls)), RunError);
      resume_run({folder}, assignments("threads = 3"));
      EXPECT_TRUE(same_run("whole" + data, folder));
    }
  }
}

TEST_F(Denoising, LabelsChangeTheScoreAndNotTheModel) {
  const Recipe recipe{.kind = FieldKind::o3, .side = 24, .count = 20, .noise = 0.1F};
  save("true.npz", recipe);
  save("false.npz", recipe, 9);
  EXPECT_EQ(share_of(start("a", "data = 'true.npz'\nfield = 'auto'")), 1);
  EXPECT_EQ(share_of(start("b", "data = 'false.npz'\nfield = 'auto'")), 0);
  EXPECT_TRUE(same_run("a", "b"));
}

TEST_F(Denoising, OneOpenFieldIsEnoughToTrainOn) {
  for (const int side : {24, 100}) {
    save("one.npz", {.kind = FieldKind::o3, .side = side, .count = 1, .noise = 0.3F});
    const Json results = start(std::to_string(side), "data = 'one.npz'\nboundary = 'open'");
    EXPECT_TRUE(contains(read_file(std::to_string(side) + "/report.html", 1 << 24),
                         "learnt from generated fields"));
    EXPECT_EQ(results.at("test_samples").dump(), "0");
    EXPECT_GT(loss_of(results, "invariant"), 0);
  }
}

TEST_F(Denoising, OneSmallFieldGivesAModelThatMendsMostOfTheFormulasErrors) {
  save("one.npz", {.kind = FieldKind::o3, .side = 24, .count = 1, .noise = 0.5F});
  const Json results = start("a",
                             "data = 'one.npz'\nfield = 'auto'\nway = 'own-frame'\ncount = 2000\n"
                             "denoiser-width = 8\nbatch = 4\nepochs = 12");
  const auto engine = make_cpu_engine({});
  const Recipe unseen{.kind = FieldKind::o3, .count = 400, .noise = 0.5F, .seed = 1};
  std::vector<float> fields = engine->download(engine->draw({.recipe = unseen}, 0)).values;
  const std::vector<double> charges =
      Denoiser(*engine, cpu_workers(1), read_model("a")).smooth(unseen.lattice(), 1, fields);
  std::array<int, 2> errors{};
  for (int i = 0; i < std::ssize(charges); ++i) {
    errors[i % 2] += std::lround(charges[i]) == unseen.charge(i / 2) ? 0 : 1;
  }
  EXPECT_LT(errors[1], errors[0] / 4);
  EXPECT_EQ(results.at("primed").dump(), "true");
}

TEST_F(Denoising, PretrainingTakesTheTextureOfTheData) {
  const auto pretrained = [](const std::string& folder, bool dense, std::uint64_t seed) {
    save("x.npz", {.kind = FieldKind::o3, .dense = dense, .count = 1, .noise = 0.5F, .seed = seed});
    start(folder, "data = 'x.npz'\nway = 'invariant'\nepochs = 0");
    return read_model(folder).network.weights;
  };
  const std::vector<float> sparse = pretrained("a", false, 1);
  EXPECT_EQ(pretrained("b", false, 2), sparse);
  EXPECT_NE(pretrained("c", true, 1), sparse);
}

TEST_F(Denoising, OnlyFewFullCellsWithNoInitialWeightsStartOnGeneratedFields) {
  const auto is_pretrained = [](const std::string& folder, const std::string& more) {
    const std::string toml = "data = 'x.npz'\nway = 'invariant'\nepochs = 0\n" + more;
    const Json results = start(folder, toml);
    EXPECT_EQ(results.at("primed").dump() == "true",
              results.at("training_seconds").has("invariant-primer"));
    return results.at("primed").dump() == "true";
  };
  constexpr int kSide = 230;
  std::vector<float> field(std::size_t{3} * kSide * kSide);
  for (const int rows : {kSide, 20}) {
    std::fill(std::fill_n(field.begin(), rows * kSide, 1.0F), field.end(), 0.0F);
    write_npz("x.npz", {array_view<float>("x", {1, 3, kSide, kSide}, field)});
    EXPECT_EQ(is_pretrained(std::to_string(rows), ""), rows == 20);
  }
  EXPECT_FALSE(is_pretrained("a", "init = '20'"));
}

TEST_F(Denoising, RingsAndCpnFieldsTrainAndLinksAreRefused) {
  const std::string rings = "field = 'ring'\nper-pattern = 3\nmax-segments = 2\nnoise = 0.05";
  EXPECT_EQ(share_of(start("a", rings)), 1);
  EXPECT_GT(share_of(start("b", "field = 'cpn'\nnoise = 0.05\ncount = 8\nway = 'invariant'")), 0.5);
  EXPECT_TRUE(refuses<InputError>("not u1", [] { start("c", "field = 'u1'"); }));
  EXPECT_TRUE(refuses<InputError>("not xy", [] { start("c", "field = 'xy'"); }));
  EXPECT_TRUE(refuses<InputError>("no probes", [] { probe_run({"a"}, {}); }));
}

}  // namespace
}  // namespace winding::test
