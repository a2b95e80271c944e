// A smoothed time series keeps its frames, their layers and their times.
#include "host/io/numpy/array_reader.hpp"
#include "tests/support/ovf_files.hpp"
#include "tests/support/program.hpp"

namespace winding::test {
namespace {

using Numbers = std::vector<double>;

class Frames : public ProgramTest {
 protected:
  Frames() {
    fs::create_directory("run.out");
    for (const std::string time : {"1", "2"}) {
      save("run.out/m" + time + ".ovf",
           ovf_bytes(two_layers(), 2, "Binary 4",
                     "# Desc: Total simulation time:  " + time + "e-10  s\n# ystepsize: -1\n"));
    }
    save("run.out/log.txt", "run(2e-10)\n");
  }

  // Through a .npz file, which shows what `input` holds.
  static void expect_the_series(const std::string& input) {
    ASSERT_TRUE(succeeds(winding("smooth " + input + " --steps 0 --out shown.npz")));
    const ArrayReader shown("shown.npz");
    EXPECT_EQ(shown.read<double>("time").values, (Numbers{1e-10, 1e-10, 2e-10, 2e-10}));
    EXPECT_EQ(shown.read<double>("layer").values, (Numbers{0, 1, 0, 1}));
    EXPECT_EQ(shown.read<double>("charge").values, (Numbers{1, 0, 1, 0}));
  }
};

TEST_F(Frames, SurviveEveryFormOfOutput) {
  expect_the_series("run.out");
  for (const std::string out : {"all.ovf", "all.npz", "frames/"}) {
    ASSERT_TRUE(succeeds(winding("smooth run.out --out " + out)));
    expect_the_series(out);
    ASSERT_TRUE(succeeds(winding("smooth " + out + " --out again.ovf")));
    expect_the_series("again.ovf");
  }
  EXPECT_TRUE(contains(read_file("all.ovf"), "# Segment count: 2\n"));
  EXPECT_TRUE(contains(read_file("frames/m2.ovf"), "# Desc: Total simulation time:  2e-10  s\n"));
  EXPECT_TRUE(contains(read_file("frames/m2.ovf"), "# ybase: -0.5\n# ystepsize: -1\n"));
}

TEST_F(Frames, AGuessedBoundaryThatDoesNotFitIsNotSmoothedIntoAStatedOne) {
  const auto save_film = [](double y) {  // the lower half of a plane
    Numbers numbers = channels_last(skyrmion(32, 24, 11.3, y, 6));
    numbers.resize(numbers.size() / 2);
    save("film.npy", npy_bytes("<f8", {16, 24, 3}, bytes_of<double>(numbers)));
  };
  save_film(13.6);
  EXPECT_TRUE(contains(winding("smooth film.npy --steps 10 --out a.npz").out, "check --boundary"));
  EXPECT_TRUE(exits(winding("charge a.npz"), 2, "say --boundary"));
  EXPECT_TRUE(succeeds(winding("charge a.npz --boundary periodic")));
  save_film(7.6);
  ASSERT_TRUE(succeeds(winding("smooth film.npy --out a.npz")));
  EXPECT_TRUE(contains(winding("charge a.npz").err, "1 periodic o3 field"));
}

TEST_F(Frames, ASliceIsWrittenInItsOwnPlane) {
  save("slice.ovf", ovf_bytes(skyrmion(10, 14, 8.3, 4.6, 4), 2, "Text",
                              "# xnodes: 1\n# ynodes: 14\n# znodes: 10\n# zstepsize: -2\n"));
  ASSERT_TRUE(succeeds(winding("smooth slice.ovf --out b.ovf")));
  const Outcome found = winding("charge b.ovf --json");
  EXPECT_TRUE(contains(found.err, "14 (x) by 10 (y)"));
  EXPECT_TRUE(contains(found.err, "in the plane (y, z)"));
  EXPECT_EQ(found.json().at("charge").numbers(), Numbers{1});
}

TEST_F(Frames, AFolderOfThemReplacesNoFileOfTheUsers) {
  const std::string first = read_file("run.out/m1.ovf");
  EXPECT_TRUE(exits(winding("smooth run.out --out run.out/ --force"), 2, "among the data"));
  EXPECT_TRUE(exits(winding("smooth run.out/m1.ovf --out run.out/ --force"), 2, "its own input"));
  fs::copy("run.out", "other");
  EXPECT_TRUE(exits(winding("smooth run.out --out other/"), 2, "--force"));
  EXPECT_TRUE(exits(winding("smooth run.out other --out new/"), 2, "both become"));
  EXPECT_EQ(read_file("run.out/m1.ovf"), first);
  EXPECT_EQ(read_file("other/m1.ovf"), first);
  EXPECT_FALSE(fs::exists("new"));
}

}  // namespace
}  // namespace winding::test
