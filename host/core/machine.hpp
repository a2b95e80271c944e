// What this process may use of the machine, and which build it is.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace winding {

// The cores in the affinity mask, or fewer under a cgroup's CPU quota.
int usable_cores();

// Bytes that may still be taken: the least of what the kernel, the cgroups and ulimit allow.
std::int64_t free_host_memory();

// Cores and free bytes under the cgroups alone, v1 or v2, with /proc and /sys under `root`.
struct CgroupLimits {
  double cores;
  double memory;
};
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

std::string cpu_name();

std::string build_version();
// With "-dirty" after uncommitted changes, or "unknown" outside a git checkout.
std::string build_commit();

}  // namespace winding
