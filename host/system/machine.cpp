#include "host/system/machine.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <memory>

namespace winding {
namespace {

namespace fs = std::filesystem;

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// What follows `key` on the first line that starts with it.
std::string text_after(const fs::path& file, const std::string& key) {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return "";
}

// A missing file, "max" and −1 all give `otherwise`.
double number_or(const std::string& text, double otherwise) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  return end == text.c_str() || number < 0 ? otherwise : number;
}

void tighten(const fs::path& group, CgroupLimits& limits) {
  const auto read = [&](const char* file, double otherwise, const char* key = "") {
    return number_or(text_after(group / file, key), otherwise);
  };
  const std::string quota = text_after(group / "cpu.max", "");  // "200000 100000"
  limits.cores = std::min(
      {limits.cores, number_or(quota, kUnlimited) / number_or(quota.substr(quota.find(' ') + 1), 1),
       read("cpu.cfs_quota_us", kUnlimited) / read("cpu.cfs_period_us", 1)});
  // The kernel gives back cached files before it refuses memory.
  const auto cached = [&](const char* active, const char* inactive) {
    return read("memory.stat", 0, active) + read("memory.stat", 0, inactive);
  };
  limits.memory =
      std::min({limits.memory,
                read("memory.max", kUnlimited) - read("memory.current", 0) +
                    cached("active_file ", "inactive_file "),
                read("memory.limit_in_bytes", kUnlimited) - read("memory.usage_in_bytes", 0) +
                    cached("total_active_file ", "total_inactive_file ")});
}

double room_under(decltype(RLIMIT_AS) resource, const std::string& usage_key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return kUnlimited;
  return static_cast<double>(limit.rlim_cur) -
         1024 * number_or(text_after("/proc/self/status", usage_key), 0);
}

}  // namespace

CgroupLimits cgroup_limits(const fs::path& root) {
  CgroupLimits limits{kUnlimited, kUnlimited};
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {  // "id:controllers:/path"
    const std::size_t first = line.find(':') + 1;
    const std::size_t second = line.find(':', first);
    fs::path group = root / "sys/fs/cgroup" / line.substr(first, second - first);
    tighten(group, limits);
    for (const fs::path& part : fs::path(line.substr(second + 1)).relative_path()) {
      tighten(group /= part, limits);
    }
  }
  return limits;
}

std::int64_t free_host_memory() {
  const double bytes =
      std::min({1024 * number_or(text_after("/proc/meminfo", "MemAvailable:"), kUnlimited),
                cgroup_limits().memory, room_under(RLIMIT_AS, "VmSize:"),
                room_under(RLIMIT_DATA, "VmData:")});
  return static_cast<std::int64_t>(std::clamp(bytes, 0.0, 0x1p62));
}

void prefer_huge_pages(void* first, std::size_t bytes) {
  if (std::align(kHugePage, kHugePage, first, bytes) == nullptr) return;
  madvise(first, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);  // advice, which Linux may refuse
}

std::string cpu_name() {
  static const std::string line = text_after("/proc/cpuinfo", "model name");
  const std::size_t start = line.find_first_not_of(" \t:");
  return start == std::string::npos ? "unknown CPU" : line.substr(start);
}

}  // namespace winding
