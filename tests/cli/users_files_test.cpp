// No command replaces a file that winding did not write, or an input.
#include <map>

#include "host/runs/sweep_folder.hpp"
#include "tests/support/program.hpp"

namespace winding::test {
namespace {

const std::string kBench =
    "bench --task train --batch 10 --sites 128 --per-pattern 1 --milliseconds 1";
const std::string kSmallPlanes = " --field o3 --side 12 --count 4";

class Ownership : public ProgramTest {
 protected:
  Ownership() { write_file("s.toml", "seed = [1]\n"); }

  // The file is to stay as it is now.
  void watch(const fs::path& file) { watched_[file] = read_file(file); }
  void put(const fs::path& file) {
    make_folder(file.parent_path());
    write_file(file, "x,y,the user's " + file.string());
    watch(file);
  }
  void expect(const std::string& arguments, int status, const std::string& words = "") {
    const bool has_config = arguments.find("--config") != std::string::npos;
    EXPECT_TRUE(exits(has_config ? winding(arguments) : tiny(arguments), status, words))
        << arguments;
    for (const auto& [file, bytes] : watched_) {
      ASSERT_TRUE(fs::exists(file) && read_file(file) == bytes) << arguments << " lost " << file;
    }
  }
  void make_inputs() {
    expect("run --out a --no-controls", 0);
    expect("generate --out rings.npz", 0);
    expect("generate --out planes.npz" + kSmallPlanes, 0);
  }

 private:
  std::map<fs::path, std::string> watched_;
};

TEST_F(Ownership, EveryCommandLeavesAFolderFullOfTheUsersFilesUnchanged) {
  make_inputs();
  for (const char* name : {"config.toml",
                           "metrics.jsonl",
                           "checkpoint.npz",
                           "model.npz",
                           "analysis.json",
                           "results.json",
                           "report.html",
                           "summary.txt",
                           "summary.csv",
                           "bench.json",
                           "training.svg",
                           "figures/loss.svg",
                           "figures/loss.csv",
                           "figures/loss.gp",
                           "seed=1/model.npz",
                           "seed=1/failure.txt",
                           "best/samples.npz",
                           "f.npz",
                           "f.csv",
                           "f.ovf",
                           "f.svg"}) {
    put(fs::path("mine") / name);
  }
  for (const std::string command :
       {"run", "train", "discover", "denoise", "sweep s.toml", kBench.c_str()}) {
    expect(command + " --out mine", 2, "mine/");
    expect(command + " --out mine --force", 2, "did not write mine/");
  }
  for (const std::string command : {"resume", "probe", "report"}) expect(command + " mine", 2);
  for (const std::string command : {"generate", "charge rings.npz", "smooth rings.npz",
                                    "encode a rings.npz", "predict a rings.npz"}) {
    expect(command + " --out mine/f.npz", 2, "add --force");
  }
  expect("bench --plan best --export mine", 2, "did not write mine/best/samples.npz");
  fs::copy("a", "best");
  watch("best/model.npz");
  expect("bench --plan best --export .", 2, "best holds a run");
  for (const std::string name : {"model.npz", "checkpoint.npz"}) {
    fs::copy("a/" + name, "kept-" + name);
    watch("kept-" + name);
    expect("charge planes.npz --out kept-" + name, 2, "add --force");
  }
  for (const std::string command :
       {"charge planes.npz", "charge planes.npz --vortices", "predict a rings.npz"}) {
    expect(command + " --out mine/f.csv", 2, "add --force");
  }
  fs::copy("planes.npz", "f.npz");
  expect("smooth f.npz --out mine/", 2, "mine/f.ovf; add --force");
  expect("smooth planes.npz --out mine/f.ovf", 2, "add --force");
  expect("charge planes.npz --picture mine/f.svg", 2, "add --force");
}

TEST_F(Ownership, ACommandThatIsRefusedMakesNoFolder) {
  expect("generate --out planes.npz" + kSmallPlanes, 0);
  expect("charge planes.npz --columns 1 --out new/f.npz", 2, "--columns");
  expect("charge planes.npz --out new/f.svg --picture new/f.svg", 2, "cannot write .svg");
  EXPECT_FALSE(fs::exists("new"));
  expect("charge planes.npz --out new/f.npz", 0);
}

TEST_F(Ownership, EachOfARunsNamesAloneKeepsItOut) {
  for (const fs::path& name : RunFolder{}.files()) {
    put("run" / name / name);
    expect("train --force --out run/" + name.string(), 2, name.string() + ", and does not");
    put("sweep" / name / "seed=1" / name);
    expect("sweep s.toml --force --out sweep/" + name.string(), 2, "did not write");
  }
  for (const fs::path& name : Sweep{}.files()) {
    put("top" / name / name);
    expect("sweep s.toml --force --out top/" + name.string(), 2, "did not write");
  }
}

TEST_F(Ownership, AnotherProgramsConfigIsNoRun) {
  make_folder("site");
  write_file("site/config.toml", "[build]\ncommand = \"make\"\n");
  watch("site/config.toml");
  expect("train --out site --force", 2, "did not write site/config.toml");
}

TEST_F(Ownership, FiguresAndTemporaryFilesMakeWayForTheUsers) {
  for (const char* file :
       {"a/figures/loss.svg", "a/figures/confusion.csv", "a/figures/sample.gp",
        "a/.winding-draft-notes", "a/.winding-draft-thesis/1.tex", "s/figures/loss_by_seed.svg",
        "s/seed=1/failure.txt", "b/training.csv", "c/figures"}) {
    put(file);
  }
  expect("run --out a --no-controls", 0, "in the way of the figure a/figures/");
  EXPECT_TRUE(fs::exists("a/figures/rank_rates.svg"));
  EXPECT_FALSE(contains(read_file("a/report.html"), "figures/confusion.csv"));
  for (const std::string extension : {".gp", ".csv", ".svg"}) {
    fs::copy("a/figures/rank_rates" + extension, "a/figures/copy" + extension);
    watch("a/figures/copy" + extension);
  }
  expect("report a", 1, "in the way");
  expect("probe a", 0);
  expect("train --out a --force", 0);
  expect("train --out c", 0, "in the way");
  expect("sweep s.toml --out s --no-controls", 0, "in the way");
  expect("sweep s.toml --out s --no-controls --force", 0);
  expect(kBench + " --out b", 0);
}

TEST_F(Ownership, AFileOrALinkThatTheUserPutsInARunStays) {
  expect("train --out a --schedule constant", 0);
  fs::copy("a", "b");
  fs::remove("b/model.npz");
  fs::create_symlink("../a/model.npz", "b/model.npz");
  watch("a/model.npz");
  expect("probe b", 2, "did not write b/model.npz");
  put("a/report.html");
  for (const char* command :
       {"report a", "probe a", "resume a --epochs 5", "run --out a --force"}) {
    expect(command, 2, "did not write a/report.html");
  }
  make_folder("by-hand");
  fs::copy("tiny.toml", "by-hand/config.toml");
  watch("by-hand/config.toml");
  expect("resume by-hand", 0);
}

TEST_F(Ownership, AFileThatAppearsWhileARunIsLiveStays) {
  Process run("train --out a --config tiny.toml --epochs 3000");
  ASSERT_TRUE(run.wait_until(has_logged_an_epoch("a")));
  run.pause();
  write_file("a/model.npz", "mine");
  EXPECT_TRUE(exits(run.carry_on(), 2, "did not write a/model.npz"));
  EXPECT_EQ(read_file("a/model.npz"), "mine");
}

TEST_F(Ownership, NotEvenForceReplacesAnInputUnderAnySpelling) {
  make_inputs();
  expect("generate --out d/model.npz", 0);
  expect("sweep s.toml --out s --no-controls", 0);
  fs::copy("planes.npz", "planes.svg");
  fs::create_symlink("tiny.toml", "tiny.npz");
  fs::create_symlink("d/model.npz", "soft.npz");
  fs::create_hard_link("d/model.npz", "hard.npz");
  fs::create_directory_symlink("d", "door");
  make_folder("links");
  fs::create_symlink("../d/model.npz", "links/1.npz");
  for (const char* file :
       {"d/model.npz", "a/model.npz", "a/config.toml", "a/figures/loss.csv", "s/seed=1/model.npz",
        "s/sweep-config.toml", "planes.svg", "tiny.toml"}) {
    watch(file);
  }
  for (const std::string input :
       {"d/model.npz", "soft.npz", "hard.npz", "a/../door/model.npz", "links"}) {
    const std::string into_its_folder = " --force --out door --data " + input;
    const std::string onto_itself = input + " --force --out d/model.npz";
    const std::string after_another = "rings.npz " + onto_itself;
    for (const std::string command : {"run", "train", "discover", "denoise"}) {
      expect(command + into_its_folder, 2, "its own input");
    }
    for (const std::string command : {"charge ", "smooth ", "encode a ", "predict a "}) {
      expect(command + onto_itself, 2, "its own input");
      expect(command + after_another, 2, "its own input");
    }
  }
  for (const std::string command :
       {"run --out a --config a/config.toml", "run --out a --init a",
        "run --out a --data a/figures/loss.csv", "encode a rings.npz --out a/model.npz",
        "generate --out tiny.npz", "charge planes.svg --picture planes.svg",
        "sweep s.toml --out s --init s/seed=1",
        "sweep s.toml --config s/seed=1/config.toml --out s",
        "sweep s/sweep-config.toml --out s"}) {
    expect(command + " --force", 2, "its own input");
  }
  expect("run --force --data d/model.npz --out new/../d", 2, "new/..: No such");
  expect("charge soft.npz --force --out new/../soft.npz", 2, "new/..: No such");
}

TEST_F(Ownership, AFolderOfDataTakesNoResults) {
  expect("generate --out d/rings.npz", 0);
  for (const std::string command : {"discover", "sweep s.toml"}) {
    expect(command + " --data d --out ./d/ --force", 2, "a folder of their own");
  }
  fs::create_directory_symlink("d", "door");
  expect("smooth d --out door/ --force", 2, "a folder of their own");
  expect("smooth d/rings.npz d/ --out d/s.npz --force", 2, "a folder of their own");
  EXPECT_EQ(std::distance(fs::directory_iterator("d"), {}), 1);
  expect("train --data d --out d/run --schedule constant", 0);
  for (const std::string out : {"door/q.csv", "d/q.npz", "d/q.csv", "d/q"})
    expect("charge d --out " + out, 0);  // answers are no data
  expect("resume d/run --epochs 4", 0);
}

TEST_F(Ownership, EarlierOutputsAreReplacedAndForceReplacesANamedFile) {
  for (int round = 0; round < 2; ++round) {
    expect("generate --out planes.npz" + kSmallPlanes, 0);
    expect("smooth planes.npz --out f.ovf", 0);
    expect("charge planes.npz --out f.npz --picture f.svg", 0);
    expect("charge planes.npz --out f.csv", 0);
    expect("charge planes.npz --vortices --out f.csv", 0);
    expect(kBench + " --out b --force", 0);
  }
  write_file("f.npz", "mine");
  expect("charge planes.npz --out f.npz --force", 0);
  EXPECT_NE(read_file("f.npz"), "mine");
}

}  // namespace
}  // namespace winding::test
