// Which cores this process works on, where OpenMP or a launcher has had a say.
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>
#include <vector>

#include "host/system/launcher.hpp"
#include "host/system/machine.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

// Empty if it cannot be read.
std::string about_process(pid_t process, const char* file) {
  std::ostringstream text;
  text << std::ifstream("/proc/" + std::to_string(process) + "/" + file).rdbuf();
  return text.str();
}

// The nearest ancestor that is no rank, since a script may stand between.
pid_t launcher_process(const std::string& rank_variable) {
  pid_t process = getppid();
  while (('\0' + about_process(process, "environ")).find('\0' + rank_variable + '=') !=
         std::string::npos) {
    const std::string status = about_process(process, "status");
    const std::size_t at = status.find("\nPPid:");
    process = at == std::string::npos ? 0 : std::atoi(&status[at + 6]);
  }
  return process;
}

// Open MPI 4 passes its options on as variables, and 5 has them only on its command line.
bool was_binding_asked_for(pid_t launcher) {
  constexpr std::array kSigns{"bind-to",  "binding-policy", ":pe=",     ":pe-list", "cpu-set",
                              "cpu-list", "cpus-per-rank",  "rankfile", "rank-file"};
  const std::string options =
      plain_name(about_process(launcher, "cmdline") + about_process(getpid(), "environ"));
  return std::ranges::any_of(
      kSigns, [&](const char* sign) { return options.find(sign) != std::string::npos; });
}

struct Cores {
  Cores() {
    if (sched_getaffinity(0, sizeof set, &set) != 0) return;  // with over 1,024 cores
    add_openmp_places();
    count = CPU_COUNT(&set);
    try {
      share_with_ranks(launcher_rank(std::getenv));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): only a sweep needs its rank
    }
  }

  // OpenMP binds the first thread to the first place before main begins.
  void add_openmp_places() {
    for (int place = 0; place < omp_get_num_places(); ++place) {
      std::vector<int> numbers(static_cast<std::size_t>(omp_get_place_num_procs(place)));
      omp_get_place_proc_ids(place, numbers.data());
      for (const int number : numbers) CPU_SET(number, &set);
      is_bound = true;
    }
  }

  // Unasked, Open MPI binds each of two ranks to one core, and each of more to a whole socket.
  void share_with_ranks(const Rank& rank) {
    int on_node = rank.cores_on_node;
    if (rank.mpi_variable != nullptr) {
      const pid_t launcher = launcher_process(rank.mpi_variable);
      cpu_set_t offered;
      if (sched_getaffinity(launcher, sizeof offered, &offered) != 0) offered = set;
      cpu_set_t both;
      CPU_AND(&both, &offered, &set);
      if (!CPU_EQUAL(&both, &set)) return;  // the launcher is itself bound, and chose ours
      on_node = CPU_COUNT(&offered);
      if (std::string_view(rank.mpi_variable).starts_with("OMPI") && on_node > count &&
          !was_binding_asked_for(launcher)) {
        set = offered;
        count = on_node;
        is_bound = true;
      }
    }
    if (on_node == 0) return;
    on_node = static_cast<int>(std::min<double>(on_node, quota));
    const bool has_spare = rank.local_rank < on_node % rank.local_size;
    count = std::min(count, on_node / rank.local_size + (has_spare ? 1 : 0));
  }

  cpu_set_t set{};
  int count = static_cast<int>(std::thread::hardware_concurrency());
  double quota = cgroup_limits().cores;
  bool is_bound = false;  // a thread may have been given less than `set`
};

const Cores& cores() {
  static const Cores found;
  return found;
}

}  // namespace

int usable_cores() {
  return static_cast<int>(std::clamp(std::min<double>(cores().count, cores().quota), 1.0, 1024.0));
}

void unbind_thread() {
  if (cores().is_bound) sched_setaffinity(0, sizeof cores().set, &cores().set);
}

}  // namespace winding
