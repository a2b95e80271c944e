// `denoise` and `run --field` from end to end, on a few small fields and narrow networks.
#include "host/train/runs.hpp"
#include "host/denoise/denoiser.hpp"
#include "host/engines/cpu/cpu_engine.hpp"
#include "host/io/sample_files.hpp"
#include "host/report/run_report.hpp"
#include "tests/host/support.hpp"

namespace winding::test {
namespace {

class Denoising : public InScratchFolder {
 protected:
  static Json start(const fs::path& folder, const std::string& toml, RunHooks hooks = {},
                    const std::string& command = "denoise") {
    hooks.quiet = true;
    Assignments all = assignments(
        "preset = 'denoise'\nfield = 'o3'\nside = 24\ncount = 10\nnoise = 0.45\nepochs = 2\n"
        "denoiser-width = 4\nengine = 'cpu'\nthreads = 1\ncheckpoint-seconds = 1000");
    for (const Assignment& given : assignments(toml)) all.push_back(given);
    Settings settings = resolve_settings(all);
    settings.command = command;
    return start_run({folder}, settings, false, hooks);
  }

  // `shift` is added to every label.
  static void save(const fs::path& path, const PlaneRecipe& recipe, int shift = 0) {
    const auto engine = make_cpu_engine({});
    Samples set = engine->download(engine->draw({.planes = recipe}, 0));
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

TEST_F(Denoising, ARunLearnsKeepsTheWayWithTheLowerLossAndShowsEveryMethod) {
  const Json results = start("a", "epochs = 3", {}, "run");
  const Json untrained = start("b", "epochs = 0");
  for (const char* way : {"own-frame", "invariant"}) {
    EXPECT_LT(loss_of(results, way), loss_of(untrained, way)) << way;
    EXPECT_LE(loss_of(results, results.at("way").text()), loss_of(results, way));
  }
  EXPECT_EQ(way_name(way_of(read_model("a").network.plan)), results.at("way").text());
  const std::vector<double> shares = results.at("smoothers").at("model").at("by_step").numbers();
  ASSERT_EQ(shares.size(), 17U);
  EXPECT_EQ(shares[0], results.at("smoothers").at("flow").at("by_step").numbers().front());
  for (const std::string method : {"none", "cooling", "flow", "smear", "model"}) {
    EXPECT_TRUE(fs::exists("a/figures/density_" + method + ".csv")) << method;
  }
  const std::string page = read_file("a/report.html", 1 << 24);
  EXPECT_TRUE(contains(page, "The best classical smoother"));
  write_run_report({"a"}, RunFolder{"a"}.read_results());
  EXPECT_EQ(read_file("a/report.html", 1 << 24), page);
}

TEST_F(Denoising, AShortTrainingMendsMostOfTheFormulasErrors) {
  const Json results =
      start("a",
            "way = 'own-frame'\ncount = 100\nnoise = 0.5\nepochs = 1\ndenoiser-width = 8\n"
            "batch = 4\nlr = 0.005");
  const std::vector<double> shares = results.at("smoothers").at("model").at("by_step").numbers();
  EXPECT_LT(1 - shares.at(1), (1 - shares.at(0)) / 4);
}

TEST_F(Denoising, ARunStoppedInEitherWayResumesToTheSameBitsOnMoreThreads) {
  start("whole", "");
  for (const int calls : {2, 4}) {
    const std::string folder = "stopped" + std::to_string(calls);
    const RunHooks failing{true, [left = calls](Engine&, Trainer& t, std::int64_t steps) mutable {
                             if (--left == 0) throw RunError("the power failed");
                             return t.run(steps);
                           }};
    EXPECT_THROW(start(folder, "checkpoint-seconds = 0", failing), RunError);
    resume_run({folder}, assignments("threads = 3"), {true});
    EXPECT_TRUE(same_run("whole", folder));
  }
}

TEST_F(Denoising, LabelsChangeTheScoreAndNotTheModel) {
  const PlaneRecipe recipe{.kind = FieldKind::o3, .side = 24, .count = 20, .noise = 0.1F};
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
    EXPECT_EQ(results.at("test_samples").dump(), "0");
    EXPECT_GT(loss_of(results, "invariant"), 0);
  }
}

TEST_F(Denoising, RingsAndCpnFieldsTrainAndLinksAreRefused) {
  const std::string rings = "field = 'ring'\nper-pattern = 3\nmax-segments = 2\nnoise = 0.05";
  EXPECT_EQ(share_of(start("a", rings)), 1);
  EXPECT_GT(share_of(start("b", "field = 'cpn'\nnoise = 0.05\ncount = 8\nway = 'invariant'")), 0.5);
  EXPECT_TRUE(refuses<InputError>("not u1", [] { start("c", "field = 'u1'"); }));
  EXPECT_TRUE(refuses<InputError>("no probes", [] { probe_run({"a"}, {}); }));
}

}  // namespace
}  // namespace winding::test
