#include "host/core/host_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

namespace winding {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

// The number after the word `key`, or the file's first number if the key is empty.
std::int64_t number_in(const std::filesystem::path& path, const std::string& key,
                       std::int64_t otherwise) {
  std::ifstream file(path);
  std::string word;
  while (word != key && file >> word) {
  }
  std::int64_t number = 0;
  return file >> number ? number : otherwise;
}

// A scheduler sets its limit on the process's group or on one above it.
std::int64_t control_group_limit() {
  std::ifstream groups("/proc/self/cgroup");
  std::int64_t limit = kUnlimited;
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    std::filesystem::path folder = "/sys/fs/cgroup";
    limit = number_in(folder / "memory.max", "", kUnlimited);
    for (const auto& part : std::filesystem::path(line.substr(4))) {
      folder /= part;
      limit = std::min(limit, number_in(folder / "memory.max", "", kUnlimited));
    }
  }
  return limit;
}

}  // namespace

std::int64_t free_host_memory() {
  const auto kilobytes = [](const char* path, const char* key, std::int64_t otherwise) {
    return 1024 * number_in(path, key, otherwise / 1024);
  };
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  const auto addresses =
      static_cast<std::int64_t>(std::min<rlim_t>(address_space.rlim_cur, kUnlimited));
  const std::int64_t least =
      std::min({kilobytes("/proc/meminfo", "MemAvailable:", kUnlimited),
                control_group_limit() - kilobytes("/proc/self/status", "VmRSS:", 0),
                addresses - kilobytes("/proc/self/status", "VmSize:", 0)});
  return std::max<std::int64_t>(least, 0);
}

}  // namespace winding
