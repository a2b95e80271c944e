// What the released program stored still predicts, reports and resumes. data/make-stored made it.
#include <algorithm>
#include <cstdlib>

#include "host/io/numpy/array_reader.hpp"
#include "host/runs/run_folder.hpp"
#include "tests/support/program.hpp"

namespace winding::test {
namespace {

class Released : public InScratchFolder {
 protected:
  void SetUp() override {
    // NOLINTNEXTLINE(cert-env33-c,concurrency-mt-unsafe)
    ASSERT_EQ(std::system("tar -xf '" SOURCE_DIR "/tests/cli/data/stored.tar.xz'"), 0);
  }
};

// Every key at every depth, as a path.
void expect_keys_of(const Json& old, const Json& now, const std::string& path = "") {
  for (const std::string& key : old.is_object() ? old.keys() : std::vector<std::string>{}) {
    if (key == "format_version") continue;
    ASSERT_TRUE(now.has(key)) << path << key;
    expect_keys_of(old.at(key), now.at(key), path + key + ".");
  }
}

class ReleasedRun : public Released, public testing::WithParamInterface<std::string> {};

TEST_P(ReleasedRun, PredictsAsItDid) {
  const std::string& name = GetParam();
  const Outcome outcome = winding("predict --json " + name + " " + name + "-x.npz");
  ASSERT_TRUE(succeeds(outcome));
  const Json old = Json::parse(read_file(name + "-predicted.json"), name);
  expect_keys_of(old, outcome.json());
  EXPECT_EQ(outcome.json().at("charge").numbers(), old.at("charge").numbers());
  const std::vector<double> confidence = outcome.json().at("confidence").numbers();
  const auto truth = ArrayReader(name + "-x.npz").read<double>("charge", {std::ssize(confidence)});
  EXPECT_GT(std::ranges::max(confidence), 0);
  for (std::size_t i = 0; i < confidence.size(); ++i) {
    const bool is_trusted = outcome.json().at("reason").items().at(i).text() == "ok";
    EXPECT_NEAR(confidence[i], is_trusted ? old.at("confidence").numbers().at(i) : 0, 1e-4);
    EXPECT_TRUE(!is_trusted || old.at("charge").numbers().at(i) == truth.at(i)) << i;
  }
}

TEST_P(ReleasedRun, ReportsAndCountsAsFinished) {
  const std::string& name = GetParam();
  const std::string results = read_file(name + "/results.json");
  EXPECT_TRUE(succeeds(winding("report " + name)));
  EXPECT_TRUE(contains(read_file(name + "/report.html"), "<svg"));
  EXPECT_TRUE(succeeds(winding("report " + name + "-stopped")));
  EXPECT_TRUE(exits(winding("resume " + name), 0, "already finished"));
  EXPECT_EQ(read_file(name + "/results.json"), results);
}

TEST_P(ReleasedRun, ResumesToTheSameResults) {
  const Outcome outcome = winding("resume --json " + GetParam() + "-stopped");
  ASSERT_TRUE(succeeds(outcome));
  const Json old = RunFolder{GetParam()}.read_results();
  expect_keys_of(old, outcome.json());
  // Processors round differently.
  const double loss = old.at("test_loss").number();
  EXPECT_NEAR(outcome.json().at("test_loss").number(), loss, 0.02 * loss);
}

INSTANTIATE_TEST_SUITE_P(Each, ReleasedRun, testing::Values("paper", "best", "discover", "denoise"),
                         [](const auto& named) { return named.param; });

TEST_F(Released, ASweepKeepsItsMembersAndResumes) {
  const std::string table = read_file("sweep/summary.csv");
  ASSERT_TRUE(exits(winding("resume sweep"), 0, "2 runs; 0 to do"));
  ASSERT_TRUE(succeeds(winding("report sweep")));
  EXPECT_EQ(read_file("sweep/summary.csv"), table);
  ASSERT_TRUE(succeeds(winding("resume sweep-stopped")));
  EXPECT_TRUE(fs::exists("sweep-stopped/seed=1,filters=1,lr=0.01,probe-width=4/results.json"));
}

}  // namespace
}  // namespace winding::test
