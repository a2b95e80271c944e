// `discover` from end to end, on short and clean rings that a narrow network learns in a moment.
#include <algorithm>

#include "host/engines/registry.hpp"
#include "host/io/numpy/array_writer.hpp"
#include "host/methods/discover/charge_model.hpp"
#include "host/report/run_report.hpp"
#include "host/runs/runs.hpp"
#include "tests/support/failing_run.hpp"
#include "tests/support/support.hpp"

namespace winding::test {
namespace {

class Discovery : public InScratchFolder {
 protected:
  static Json discover(const fs::path& folder, const std::string& toml = "",
                       const RunHooks& hooks = {}) {
    const std::string small =
        "preset = 'discover'\nsites = 32\nmax-segments = 1\nper-pattern = 50\nnoise = 0.02\n"
        "engine = 'cpu'\nthreads = 1\ndiscovery-width = 12\nleast-epoch-rings = "
        "2400\nsharpen-epochs = 2\n";
    return start_run({folder}, settings_of("discover", small, toml), false, hooks).results;
  }

  // Of the charges 0, 1 and −1, fifty each.
  Samples rings(int sites = 32) {
    const RingRecipe recipe{sites, 1, 50, 0.02F, 77};
    return engine->download(engine->draw({.recipe = recipe}, 0));
  }

  static void save(const fs::path& path, const Samples& set) {
    write_npz(path, {array_view<float>("x", {set.count(), 2, set.shape.width}, set.values),
                     array_view<std::int32_t>("charge", {set.count()}, set.charges)});
  }

  std::unique_ptr<Engine> engine = make_cpu_engine({});
};

TEST_F(Discovery, FindsTheChargeAndItsPageShowsTheLevels) {
  const Json results = discover("a");
  EXPECT_EQ(results.at("accuracy").number(), 1);
  EXPECT_EQ(results.at("shortcuts").at("global_phase").number(), 1);
  EXPECT_EQ(results.at("sectors").dump(), R"({"-1":50,"0":50,"1":50})");
  const std::string page = read_file("a/report.html", 1 << 22);
  EXPECT_TRUE(contains(page, "evenly spaced levels"));
  EXPECT_TRUE(fs::exists("a/figures/levels_pairs.csv"));
  fs::remove("a/report.html");
  write_run_report({"a"}, RunFolder{"a"}.read_results());
  EXPECT_EQ(read_file("a/report.html", 1 << 22), page);
}

TEST_F(Discovery, ItsModelCountsManyTurnsOnLongRingsAndDoubtsSteepRingsAndHalfLevels) {
  discover("a");
  ChargeModel model(*engine, cpu_workers(1), read_model("a").network);
  const Samples far = rings(1001);
  const std::vector<std::int32_t> turns(far.charges.size(), 20);
  const std::vector<Prediction> read = model.read(twisted(far, turns));
  for (std::size_t n = 0; n < read.size(); ++n) ASSERT_EQ(read[n].charge, far.charges[n] + 20);
  EXPECT_GT(model.read(rings()).back().confidence, 0.8);
  const Samples steep = twisted(rings(128), std::vector<std::int32_t>(far.charges.size(), 48));
  for (const Prediction& ring : model.read(steep)) ASSERT_EQ(ring.confidence, 0);
  model.divide_by(2);
  EXPECT_LT(model.read(rings()).back().confidence, 0.2);
}

TEST_F(Discovery, LabelsChangeTheScoreAndNotTheModel) {
  Samples set = rings(30);
  save("true.npz", set);
  std::rotate(set.charges.begin(), set.charges.begin() + 50, set.charges.end());
  save("false.npz", set);
  EXPECT_EQ(discover("a", "data = 'true.npz'").at("accuracy").number(), 1);
  EXPECT_EQ(discover("b", "data = 'false.npz'").at("accuracy").number(), 0);
  EXPECT_TRUE(same_run("a", "b"));
}

TEST_F(Discovery, ASingleSectorGivesNoCharges) {
  Samples set = rings();
  std::vector<std::int32_t> to_one;
  for (const std::int32_t charge : set.charges) to_one.push_back(1 - charge);
  save("one.npz", twisted(set, to_one));
  const Json results = discover("a", "data = 'one.npz'");
  EXPECT_TRUE(contains(results.at("levels").at("reason").text(), "single sector"));
  EXPECT_FALSE(results.has("sectors") || results.has("accuracy"));
  EXPECT_EQ(read_model("a").network.plan.loss, Loss::mirrored_pair);
}

TEST_F(Discovery, AFailureInEitherPhaseResumesToTheSameBitsOnMoreThreads) {
  discover("whole");
  for (const int calls : {3, 9}) {
    const std::string folder = "broken" + std::to_string(calls);
    ASSERT_TRUE(refuses<RunError>(
        "injected", [&] { discover(folder, "checkpoint-seconds = 0", failing_after(calls)); }));
    resume_run({folder}, assignments("threads = 2"));
    EXPECT_TRUE(same_run("whole", folder));
  }
}

}  // namespace
}  // namespace winding::test
