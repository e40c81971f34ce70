#include "world/launcher.h"

#include <stdlib.h>

static int read_number(const char *variable) {
  const char *text = variable ? getenv(variable) : NULL;
  return text ? (int)strtol(text, NULL, 10) : 0;
}

Launcher launcher_find(void) {
  // An mpirun inside a Slurm job inherits Slurm's variables, so its own come first.
  static const struct {
    const char *name, *rank, *size;
    int fewest; // ranks: an interactive shell is a Slurm step of one task
    bool prefers_mpich;
  } KNOWN[] = {
      {"Open MPI's mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", 0, false},
      {"MPICH's mpirun, or srun --mpi=pmi2,", "PMI_RANK", "PMI_SIZE", 0, true},
      {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", 2, false},
      {"a PMIx launcher", "PMIX_RANK", NULL, 0, false},
  };
  for (size_t i = 0; i < sizeof KNOWN / sizeof *KNOWN; i++) {
    int size = read_number(KNOWN[i].size);
    if (getenv(KNOWN[i].rank) && size >= KNOWN[i].fewest)
      return (Launcher){KNOWN[i].name, read_number(KNOWN[i].rank), size, KNOWN[i].prefers_mpich};
  }
  return (Launcher){0};
}
