// The program under OpenMP's places, launchers, and limits on memory.
#include "host/system/machine.hpp"
#include "tests/support/program.hpp"

namespace winding::test {
namespace {

using Limits = ProgramTest;

// `launch` stands before the program: variables, and then any command that starts it.
int cores_under(const std::string& launch) {
  return static_cast<int>(winding("doctor --json", {launch}).json().at("cores").number());
}

std::string allowed_cores(const fs::path& thread) {
  const std::string status = read_file(thread / "status");
  const std::size_t first = status.find("Cpus_allowed_list:\t") + 19;
  return status.substr(first, status.find('\n', first) - first);
}

std::string on_one_core() {
  return " taskset -c " + std::to_string(std::stoi(allowed_cores("/proc/self")));
}

TEST_F(Limits, OpenMpsPlacesConfineNoThread) {
  if (usable_cores() < 2) GTEST_SKIP() << "it takes two cores";
  EXPECT_EQ(cores_under("OMP_PLACES=cores"), usable_cores());
  EXPECT_EQ(cores_under("OMP_PROC_BIND=true"), usable_cores());
  EXPECT_EQ(cores_under("OMP_PLACES=threads" + on_one_core()), 1);

  write_file("s.toml", "seed = [1, 2]\n");
  Process sweep("sweep s.toml --out s --threads 4 --engine cpu --batch 140" + kEndless,
                {"OMP_PROC_BIND=master sh -c 'echo $$ > pid; exec \"$0\" \"$@\"'"});
  ASSERT_TRUE(sweep.wait_until(has_logged_an_epoch("s/seed=1")));
  ASSERT_TRUE(sweep.wait_until(has_logged_an_epoch("s/seed=2")));
  sweep.pause();
  const fs::path threads = "/proc/" + std::to_string(std::stoi(read_file("pid"))) + "/task";
  for (const fs::directory_entry& thread : fs::directory_iterator(threads)) {
    EXPECT_EQ(allowed_cores(thread), allowed_cores("/proc/self"));
  }
}

// This test stands in for the launcher.
TEST_F(Limits, TheRanksOnAMachineDivideItsCoresUnlessABindingWasAskedFor) {
  const int all = usable_cores();
  if (all < 2) GTEST_SKIP() << "it takes two cores";
  const std::string first =
      "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_RANK=0 ";
  const std::string alone = first + "OMPI_COMM_WORLD_LOCAL_SIZE=1";
  EXPECT_EQ(cores_under(alone + on_one_core()), all);
  EXPECT_EQ(cores_under(alone + on_one_core() + " sh -c '\"$0\" \"$@\"; true'"), all);
  EXPECT_EQ(cores_under(alone + " OMPI_MCA_hwloc_base_binding_policy=core" + on_one_core()), 1);
  EXPECT_EQ(cores_under(first + "OMPI_COMM_WORLD_LOCAL_SIZE=2"), (all + 1) / 2);
  const std::string srun =
      "SLURM_STEP_ID=0 SLURM_PROCID=4 SLURM_NTASKS=5 SLURM_LOCALID=0 "
      "SLURM_STEP_TASKS_PER_NODE='2(x2),1' SLURM_CPUS_ON_NODE=2 SLURM_NODEID=";
  EXPECT_EQ(cores_under(srun + "1"), 1);
  EXPECT_EQ(cores_under(srun + "2"), 2);
}

TEST_F(Limits, ASweepTypedIntoSrunsTerminalTakesEveryMember) {
  write_file("s.toml", "seed = [1, 2]\n");
  const std::string shell = "SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_PTY_PORT=40000 ";
  const std::string sweep = "sweep s.toml --out s --force --no-controls";
  EXPECT_TRUE(exits(tiny(sweep, {shell}), 0, "2 to do\n"));
  EXPECT_TRUE(exits(tiny(sweep, {shell + "PMI_RANK=0 PMI_SIZE=4"}), 0, "2 to do\n"));
  // A step that is started from that shell inherits its variables.
  for (const std::string task :
       {R"(sh -c 'SLURM_TASK_PID=$$ exec "$0" "$@"')",
        R"(sh -c 'true | "$0" "$@"' sh -c 'SLURM_TASK_PID=$$ "$0" "$@"; true')"}) {
    EXPECT_TRUE(exits(tiny(sweep, {shell + task}), 0, "1 to do on rank 0 of 4"));
  }
}

#ifndef __SANITIZE_ADDRESS__  // which reserves terabytes of addresses
TEST_F(Limits, ShortOfMemoryACommandSaysSoAndVorticesTakeLittle) {
  const auto within = [](int megabytes) {
    return Conditions{"prlimit --data=" + std::to_string(megabytes << 20)};
  };
  ASSERT_TRUE(succeeds(winding("generate --field o3 --count 1000 --noise 50 --out f.npz")));
  const std::string charge = "charge f.npz --vortices --json --threads 2";
  const Outcome roomy = winding(charge, within(64));
  ASSERT_TRUE(succeeds(roomy));
  EXPECT_GT(roomy.out.size(), 15'000'000U);  // over 300,000 vortices
  int failures = 0;
  for (const std::string& command :
       {charge, std::string("smooth f.npz --json --out s.npz"),
        std::string("train --config tiny.toml --batch 140 --out r --force")}) {
    for (const int megabytes : {6, 12, 18, 24, 36}) {
      const Outcome outcome = winding(command, within(megabytes));
      if (outcome.status == 0) continue;
      ++failures;
      EXPECT_TRUE(exits(outcome, outcome.status == 2 ? 2 : 1, " memory")) << command << megabytes;
    }
  }
  EXPECT_GT(failures, 0);
}
#endif

}  // namespace
}  // namespace winding::test
