// How much of the host's memory this process may still take.
#pragma once

#include <cstdint>

namespace winding {

// Bytes: the least of what the kernel has available, the job's control group and `ulimit -v`.
std::int64_t free_host_memory();

}  // namespace winding
