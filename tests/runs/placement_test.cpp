// Where work goes: cgroup limits, launchers' ranks, and a sweep's workers.
#include <map>

#include "host/runs/worker_pools.hpp"
#include "host/system/launcher.hpp"
#include "host/system/machine.hpp"
#include "tests/support/support.hpp"

namespace winding::test {
namespace {

using Cgroups = InScratchFolder;

void write_files(const std::map<fs::path, std::string>& files) {
  for (const auto& [path, text] : files) {
    make_folder(path.parent_path());
    write_file(path, text);
  }
}

TEST_F(Cgroups, AParentsLimitCountsAndCachedFilesDoNot) {
  write_files({{"proc/self/cgroup", "0::/job/step\n"},
               {"sys/fs/cgroup/job/memory.max", "1000\n"},
               {"sys/fs/cgroup/job/memory.current", "700\n"},
               {"sys/fs/cgroup/job/memory.stat", "anon 100\ninactive_file 400\nactive_file 200\n"},
               {"sys/fs/cgroup/job/cpu.max", "max 100000\n"},
               {"sys/fs/cgroup/job/step/memory.max", "max\n"},
               {"sys/fs/cgroup/job/step/cpu.max", "300000 100000\n"}});
  EXPECT_EQ(cgroup_limits(".").memory, 900);
  EXPECT_EQ(cgroup_limits(".").cores, 3);
}

TEST_F(Cgroups, TheOlderHierarchyIsReadToo) {
  write_files({{"proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/job\n"},
               {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000\n"},
               {"sys/fs/cgroup/memory/job/memory.usage_in_bytes", "250\n"},
               {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n"},
               {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(cgroup_limits(".").memory, 750);
  EXPECT_EQ(cgroup_limits(".").cores, INFINITY);
}

using Variables = std::map<std::string, std::string>;

// Rank, size and local rank.
std::vector<int> place_under(const Variables& variables) {
  const Rank rank = launcher_rank([&](const char* name) {
    return variables.contains(name) ? variables.at(name).c_str() : nullptr;
  });
  return {rank.rank, rank.size, rank.local_rank};
}

TEST(Launcher, SlurmsVariablesCountOnlyInsideAJobStep) {
  Variables slurm{{"SLURM_PROCID", "5"}, {"SLURM_NTASKS", "8"}, {"SLURM_LOCALID", "1"}};
  EXPECT_EQ(place_under(slurm), (std::vector{0, 1, 0}));
  slurm["SLURM_STEP_ID"] = "4294967290";  // salloc's shell
  EXPECT_EQ(place_under(slurm), (std::vector{0, 1, 0}));
  slurm["SLURM_STEP_ID"] = "0";
  EXPECT_EQ(place_under(slurm), (std::vector{5, 8, 1}));
  slurm["SLURM_STEP_NUM_TASKS"] = "6";
  EXPECT_EQ(place_under(slurm), (std::vector{5, 6, 1}));
  slurm.insert({{"OMPI_COMM_WORLD_RANK", "2"},
                {"OMPI_COMM_WORLD_SIZE", "3"},
                {"OMPI_COMM_WORLD_LOCAL_RANK", "0"}});
  EXPECT_EQ(place_under(slurm), (std::vector{2, 3, 0}));
}

TEST(Launcher, ARankOutsideItsSizeIsRefused) {
  EXPECT_EQ(place_under({{"PMI_RANK", "1"}, {"PMI_SIZE", "2"}}), (std::vector{1, 2, 1}));
  EXPECT_TRUE(refuses<InputError>("PMI_RANK=2 is not a rank among PMI_SIZE=2", [] {
    place_under({{"PMI_RANK", "2"}, {"PMI_SIZE", "2"}});
  }));
}

TEST(WorkerPools, MembersTakeACoreEachWithinMemory) {
  Workload work{
      .members = 20, .data_bytes = 90, .model_bytes = 10, .threads = 8, .free_host_bytes = 10'000};
  EXPECT_EQ(cpu_pool(work), (WorkerPool{0, 8, 1}));
  work.free_host_bytes = 300;
  EXPECT_EQ(cpu_pool(work), (WorkerPool{0, 2, 4}));
  work.free_host_bytes = 1;
  EXPECT_EQ(cpu_pool(work), (WorkerPool{0, 1, 8}));
}

TEST(WorkerPools, MembersSpreadEvenlyOverTheGpusWithinMemory) {
  Workload work{.members = 5, .data_bytes = 90, .model_bytes = 10, .free_host_bytes = 1'000'000};
  const std::vector<GpuRoom> gpus{{0, 1'000'000}, {1, 1300}};
  EXPECT_EQ(gpu_pools(work, gpus, true),
            (std::vector<WorkerPool>{{0, 3, 1, true}, {1, 2, 1, true}}));
  work.members = 500;
  EXPECT_EQ(gpu_pools(work, gpus, true),
            (std::vector<WorkerPool>{{0, 64, 1, true}, {1, 10, 1, true}}));
  EXPECT_EQ(gpu_pools(work, gpus, false), (std::vector<WorkerPool>{{0, 1, 1}, {1, 1, 1}}));
  work.members = 1;
  EXPECT_EQ(gpu_pools(work, gpus, true).size(), 1U);
}

}  // namespace
}  // namespace winding::test
