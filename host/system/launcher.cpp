#include "host/system/launcher.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>

#include "winding/errors.hpp"

namespace winding {
namespace {

struct Variables {
  const char* rank;
  const char* size;
  const char* local_rank = "";  // mpirun's
  const char* local_size = "";
  bool needs_step = false;
};

// mpirun inside a Slurm job leaves Slurm's variables as they were, so it comes first.
constexpr std::array kLaunchers{
    Variables{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
              "OMPI_COMM_WORLD_LOCAL_SIZE"},
    Variables{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    Variables{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "", "", true},
    Variables{"SLURM_PROCID", "SLURM_NTASKS", "", "", true},
};

// From a list such as "4(x2),3", which gives 4 tasks to each of the first two nodes.
int tasks_on_node(const char* list, int node) {
  std::istringstream entries(list != nullptr ? list : "");
  for (std::string entry; std::getline(entries, entry, ',');) {
    int tasks = 1;
    int nodes = 1;
    static_cast<void>(std::sscanf(entry.c_str(), "%5d(x%7d)", &tasks, &nodes));
    if ((node -= nodes) < 0) return tasks;
  }
  return 1;
}

// `srun --pty` gives task 0 the terminal, and what is typed there runs on no other task. A later
// step inherits the sign of it, but is the task itself or has a task that reads from a pipe.
bool is_typed_into(int task) {
  std::error_code unseen;
  return task != getpid() && !std::filesystem::is_fifo(fmt::format("/proc/{}/fd/0", task), unseen);
}

}  // namespace

Rank launcher_rank(const std::function<const char*(const char*)>& environment) {
  const auto number = [&](const char* name) -> std::optional<int> {
    const char* text = environment(name);
    if (text == nullptr) return std::nullopt;
    char* end = nullptr;
    const std::int64_t value = std::strtoll(text, &end, 10);
    return end != text && *end == '\0' && value >= 0 && value <= INT32_MAX ? static_cast<int>(value)
                                                                           : -1;
  };
  // A batch script has no step, and salloc's shell has one with a reserved, huge number.
  const bool in_step =
      std::max(number("SLURM_STEP_ID").value_or(-1), number("SLURM_STEPID").value_or(-1)) >= 0;
  for (const Variables& names : kLaunchers) {
    const std::optional<int> rank = number(names.rank);
    const std::optional<int> size = number(names.size);
    if (!rank || !size || (names.needs_step && !in_step)) continue;
    if (*rank < 0 || *rank >= *size) {
      throw InputError(fmt::format("{}={} is not a rank among {}={}", names.rank,
                                   environment(names.rank), names.size, environment(names.size)));
    }
    Rank place{*rank, *size};
    if (const std::optional<int> local_rank = number(names.local_rank)) {
      place.local_rank = *local_rank;
      place.local_size = number(names.local_size).value_or(1);
      place.mpi_variable = names.rank;
    } else {  // srun, which with --mpi=pmi2 sets PMI's rank too
      if (*rank == 0 && number("SLURM_PTY_PORT") &&
          is_typed_into(number("SLURM_TASK_PID").value_or(0))) {
        return {};
      }
      place.local_rank = number("SLURM_LOCALID").value_or(*rank);
      place.local_size = tasks_on_node(environment("SLURM_STEP_TASKS_PER_NODE"),
                                       number("SLURM_NODEID").value_or(0));
      place.cores_on_node = std::max(number("SLURM_CPUS_ON_NODE").value_or(0), 0);
    }
    place.local_rank = std::max(place.local_rank, 0);
    place.local_size = std::max(place.local_size, 1);
    return place;
  }
  return {};
}

}  // namespace winding
