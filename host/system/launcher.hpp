// This process's place among those that mpirun or srun started.
#pragma once

#include <functional>

namespace winding {

struct Rank {
  int rank = 0;
  int size = 1;
  int local_rank = 0;  // among the ranks on this machine
  int local_size = 1;
  const char* mpi_variable = nullptr;  // the name of the one that mpirun set to the rank
  int cores_on_node = 0;               // for all the ranks here, if Slurm states it
};

// From Open MPI's variables, else PMI's, else those of a Slurm job step; otherwise the only rank.
// Throws InputError if they contradict each other.
Rank launcher_rank(const std::function<const char*(const char*)>& environment);

}  // namespace winding
