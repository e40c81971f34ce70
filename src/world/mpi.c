#include "world/mpi.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "device/cpu/executor.h"

Mpi mpi;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Open MPI's, then those of MPICH and of the libraries that keep its interface.
static const char *const FILES[] = {"libmpi.so.40", "libmpi.so.12", "libmpich.so.12",
                                    "libmpi_cray.so.12"};
enum { FILE_COUNT = sizeof FILES / sizeof *FILES, FIRST_MPICH_FILE = 1 };

// Symbols are looked up in the whole process, since a host that links Open MPI has its own copies
// of the objects behind the handles. Open MPI's plug-ins need them to be global too.
static bool open_any(int first, int flags) {
  if (dlsym(RTLD_DEFAULT, "MPI_Init_thread")) return true;
  for (int i = 0; i < FILE_COUNT; i++)
    if (dlopen(FILES[(first + i) % FILE_COUNT], RTLD_NOW | RTLD_GLOBAL | flags)) return true;
  return false;
}

static Status import(const char *name, void *slot) {
  void *address = dlsym(RTLD_DEFAULT, name);
  if (!address) return fail("this MPI lacks %s; use Open MPI 3 or MPICH 3.1, or later", name);
  memcpy(slot, &address, sizeof address);
  return OK;
}

// NOLINTBEGIN(performance-no-int-to-ptr): two of the constants are such pointers
static Status fill_table(void) {
  if (mpi.family) return OK;
  bool open_mpi = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
  if (!open_mpi && !dlsym(RTLD_DEFAULT, "MPIR_Dup_fn"))
    return fail("this process's MPI has neither Open MPI's binary interface nor MPICH's; use one "
                "that has");
#define FUNCTION(name, parameters) TRY(import("MPI_" #name, &mpi.name));
  IMPORTED_MPI_FUNCTIONS(FUNCTION)
#define HANDLE(name, standard, symbol, value)                                                      \
  mpi.name = value;                                                                                \
  if (open_mpi) TRY(import(symbol, &mpi.name));
  IMPORTED_MPI_HANDLES(HANDLE)
#define CONSTANT(name, type, standard, open_mpi_value, mpich_value)                                \
  mpi.name = (type)((const intptr_t[]){mpich_value, open_mpi_value})[open_mpi];
  IMPORTED_MPI_CONSTANTS(CONSTANT)
  mpi.handle_bytes = open_mpi ? sizeof(void *) : sizeof(int);
  mpi.family = open_mpi ? "Open MPI" : "MPICH";
  return OK;
}
// NOLINTEND(performance-no-int-to-ptr)

bool mpi_has_ended(void) {
  int ended = 0;
  mpi.Finalized(&ended);
  return ended;
}

static Status find_running(bool *running) {
  *running = false;
  if (!open_any(0, RTLD_NOLOAD)) return OK;
  TRY(fill_table());
  if (mpi_has_ended()) return fail("MPI has ended in this process; call MPI_Finalize later");
  int started = 0;
  mpi.Initialized(&started);
  *running = started;
  return OK;
}

Status mpi_find_running(bool *running) {
  pthread_mutex_lock(&lock);
  Status status = find_running(running);
  pthread_mutex_unlock(&lock);
  return status;
}

static Status load_and_start(bool prefer_mpich) {
  if (!open_any(prefer_mpich ? FIRST_MPICH_FILE : 0, 0))
    return fail("no MPI library was found (libmpi.so.40, libmpi.so.12 or libmpich.so.12); install "
                "Open MPI or MPICH, or add the folder of the launcher's own to LD_LIBRARY_PATH");
  bool running;
  TRY(find_running(&running));
  if (running) return OK;
  int provided;
  TRY(mpi_check(mpi.Init_thread(NULL, NULL, mpi.thread_serialized, &provided)));
  mpi.started_here = true;
  return OK;
}

// MPI's libraries take over the fault signals, by which the CPU device turns a kernel's crash into
// an error, so the handlers are put back.
Status mpi_start(bool prefer_mpich) {
  static struct sigaction handlers[NSIG];
  pthread_mutex_lock(&lock);
  for (const int *fault = FAULT_SIGNALS; *fault; fault++)
    sigaction(*fault, NULL, &handlers[*fault]);
  Status status = load_and_start(prefer_mpich);
  for (const int *fault = FAULT_SIGNALS; *fault; fault++)
    sigaction(*fault, &handlers[*fault], NULL);
  pthread_mutex_unlock(&lock);
  return status;
}

Status mpi_failure(int code) {
  char reason[1024] = ""; // past MPI_MAX_ERROR_STRING in either family
  int length;
  mpi.Error_string(code, reason, &length);
  return fail("%s failed: %s", mpi.family, reason);
}
