// Several inputs, and the tables that are printed or written for them.
#include <fmt/format.h>

#include <numbers>

#include "host/io/numpy/array_reader.hpp"
#include "host/io/numpy/array_writer.hpp"
#include "host/system/text.hpp"
#include "tests/support/program.hpp"

namespace winding::test {
namespace {

class Tables : public ProgramTest {
 protected:
  static void write_ring(const fs::path& file, int charge, double first_angle = 0) {
    constexpr int kSites = 16;
    std::vector<double> angles{first_angle};
    for (int i = 1; i < kSites; ++i) angles.push_back(2 * std::numbers::pi * charge * i / kSites);
    make_folder(fs::absolute(file).parent_path());
    write_npz(file, {owned_array("theta_rad", {1, kSites}, std::move(angles))});
  }
  static std::string listed(const std::string& arguments, const std::string& key) {
    return winding(arguments + " --json").json().at(key).dump();
  }
};

TEST_F(Tables, InputsAreReadInTheOrderGivenAndTheirNamesDiffer) {
  write_ring("a/r10.npz", 2);
  write_ring("a/r2.npz", 1);
  write_ring("b/r2.npz", -1);
  write_ring("[1,2]", 0);
  EXPECT_EQ(listed("charge b/r2.npz a --seed 1 '[1,2]'", "charge"), "[-1,1,2,0]");
  EXPECT_EQ(listed("charge b a", "file"), R"(["b/r2.npz","a/r2.npz","a/r10.npz"])");
  EXPECT_EQ(listed("charge a/r10.npz a/r2.npz", "file"), R"(["r10.npz","r2.npz"])");
  EXPECT_EQ(listed("smooth b a --out s.npz", "charge_by_step"), "[[-1,-1],[1,1],[2,2]]");
  EXPECT_EQ(ArrayReader("s.npz").read<double>("charge_by_step").values,
            (std::vector<double>{-1, -1, 1, 1, 2, 2}));
  ASSERT_TRUE(succeeds(tiny("run --out m --no-controls")));
  EXPECT_EQ(listed("predict m b a", "count"), "3");
  EXPECT_EQ(listed("encode m b a --out e.npz", "count"), "3");

  write_ring("-r.npz", 1);
  EXPECT_TRUE(succeeds(winding("charge b -- -r.npz")));
  EXPECT_TRUE(exits(winding("charge b --unti deg"), 2, "did you mean '--unit'"));
  EXPECT_TRUE(exits(winding("charge b gone.npz"), 2, "gone.npz: No such file"));
  EXPECT_TRUE(exits(winding("report m m"), 2, "does not take 'm'"));
}

TEST_F(Tables, ACsvFileQuotesNamesAndKeepsEveryDigit) {
  write_ring("a,\"b\"\n.npz", 1);
  write_ring("c.npz", -2);
  const Outcome done = winding("charge a* c.npz --out new/q.CSV --json");
  ASSERT_TRUE(succeeds(done));
  const auto row = [&](int i) {
    const auto cell = [&](const char* key) { return done.json().at(key).numbers().at(i); };
    return fmt::format("{},{},{},true,ok\n", cell("charge"), cell("raw"), cell("largest_step"));
  };
  EXPECT_EQ(read_file("new/q.CSV"),
            "field,file,charge,raw,largest_step,trusted,reason\n0,\"a,\"\"b\"\"\n.npz\"," + row(0) +
                "1,c.npz," + row(1));
  ASSERT_TRUE(succeeds(tiny("run --out m --no-controls")));
  ASSERT_TRUE(succeeds(winding("predict m c.npz --out p.csv")));
  EXPECT_TRUE(read_file("p.csv").starts_with("field,charge,confidence,"));
}

TEST_F(Tables, ACsvFileHoldsTheVorticesAndTheChargesArePrinted) {
  std::vector<float> field;  // (8, 8, 3): one vortex, round the plaquette at (2, 4)
  for (int site = 0; site < 64; ++site) {
    const int row = site / 8;
    field.insert(field.end(), {site % 8 - 2.5F, row - 4.5F, 4});
  }
  write_npz("v.npz", {owned_array("m", {1, 8, 8, 3}, std::move(field))});
  const Outcome done = winding("charge v.npz --boundary open --vortices --out v.csv");
  EXPECT_TRUE(exits(done, 0, "Wrote the vortices"));
  EXPECT_TRUE(contains(done.out, "largest_step"));
  EXPECT_TRUE(read_file("v.csv").starts_with("field,x,y,winding,polarity\n0,2,4,1,0.98"));
}

TEST_F(Tables, ANameThatDoesNotFitWhatIsWrittenIsRefused) {
  write_ring("r.npz", 1);
  ASSERT_TRUE(succeeds(tiny("train --out m")));
  for (const std::string command : {"smooth r.npz", "encode m r.npz", "generate"}) {
    EXPECT_TRUE(exits(tiny(command + " --out new/f.csv"), 2, "cannot write .csv"));
  }
  for (const std::string ending : {".txt", ".h5", ".npy", ".json", ".ovf"}) {
    EXPECT_TRUE(exits(winding("charge r.npz --out new/f" + ending), 2, "ends in .npz or .csv"));
  }
  EXPECT_TRUE(exits(winding("charge r.npz --density --out new/f.csv"), 2, "needs --out F.npz"));
  EXPECT_FALSE(fs::exists("new"));
}

TEST_F(Tables, ADoubtedChargeIsMarkedAndTheLastLineCountsThem) {
  write_ring("good.npz", 1);
  write_ring("bad.npz", 1, std::numbers::pi * 9 / 8);  // half a turn from the next site
  const Outcome table = winding("charge good.npz bad.npz");
  const std::size_t mark = table.out.find("?  ");
  ASSERT_NE(mark, std::string::npos);
  EXPECT_GT(mark, table.out.find("bad.npz"));
  for (const std::string command :
       {"charge", "charge --json", "charge --out q.csv", "smooth --steps 0 --out s.npz"}) {
    const std::string err = winding(command + " good.npz bad.npz").err;
    EXPECT_TRUE(contains(err.substr(err.rfind('\n', err.size() - 2)), "bias")) << command;
    EXPECT_FALSE(contains(winding(command + " good.npz").err, "bias"));
  }
  EXPECT_EQ(listed("charge good.npz bad.npz", "trusted"), "[true,false]");
}

TEST_F(Tables, NoControlCharacterReachesTheTerminal) {
  const std::string name = "é\033[2J\r\n\xC2\x9B\x9B";
  const std::string shown = R"(é\x1b[2J\x0d\x0a\xc2\x9b\x9b)";
  write_ring("d/" + name + ".npz", 1);
  const std::string word = shell_word(name);
  EXPECT_TRUE(contains(winding("charge d").out, shown + ".npz"));
  EXPECT_TRUE(contains(winding("charge d --out " + word + ".csv").out, shown + ".csv"));
  EXPECT_TRUE(exits(winding("charge " + word), 2, shown));
  EXPECT_TRUE(exits(winding(word), 2, shown));
  write_file("t.csv", "k,a\033c\n0,1\n1,2\n2,3\n");
  const Outcome columns = winding("charge t.csv --columns " + word);
  EXPECT_TRUE(exits(columns, 2, "Its columns are"));
  const Outcome run = tiny("train --out " + word);
  EXPECT_TRUE(contains(run.out, "\\x1b"));
  EXPECT_EQ((columns.err + run.out + run.err).find_first_of("\033\r\x9B"), std::string::npos);
}

}  // namespace
}  // namespace winding::test
