// What this process may use of the machine, and which build it is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

namespace winding {

// The cores that the process was started on, or fewer under a cgroup's CPU quota. The ranks on one
// machine divide their launcher's cores.
int usable_cores();

// Lets this thread run on all those cores, if OpenMP or Open MPI's default has bound it to some.
void unbind_thread();

// Bytes that may still be taken: the least of what the kernel, the cgroups and ulimit allow.
std::int64_t free_host_memory();

// Cores and free bytes under the cgroups alone, v1 or v2, with /proc and /sys under `root`.
struct CgroupLimits {
  double cores;
  double memory;
};
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

inline constexpr std::size_t kHugePage = 2 << 20;  // bytes

// Asks for the whole huge pages within a buffer. Small ones cost a fault each when first written,
// and a walk through the page table for each shuffled sample.
void prefer_huge_pages(void* first, std::size_t bytes);

std::string cpu_name();

std::string build_version();
// With "-dirty" after uncommitted changes, or "unknown" outside a git checkout.
std::string build_commit();

}  // namespace winding
