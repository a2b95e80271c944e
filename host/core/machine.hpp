// What this process may use of the machine, and which build it is.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "host/core/host_memory.hpp"

namespace winding {

// The cores in the affinity mask, or fewer under a cgroup's CPU quota.
int usable_cores();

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
