// Joining and leaving a job, and splitting its worlds.
#include "world/world.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "runtime/runtime.h"
#include "world/agreement.h"
#include "world/cargo.h"
#include "world/engine.h"
#include "world/launcher.h"
#include "world/waiting.h"

// The job that has all the process's ranks. Two would each take the other's calls for their own.
static _Atomic(Job *) whole_job;

// Of a process that started MPI, and so must end it.
static struct {
  pid_t process;
  char broken[sizeof((Job){0}.broken)];
} ending;

Status job_break(Job *job) {
  if (!job->broken[0]) snprintf(job->broken, sizeof job->broken, "%.1000s", failure_message());
  if (job == whole_job) memcpy(ending.broken, job->broken, sizeof ending.broken);
  return FAILED;
}

Status job_check(const Job *job) {
  if (job->broken[0]) return fail("the job cannot go on, after this failure: %s", job->broken);
  if (job->runtime->capture)
    return fail("ranks cannot exchange data inside gpu.capture; capture the work between their "
                "exchanges");
  if (job->worlds[0]->comm && !mpi.started_here && mpi_has_ended())
    return fail("MPI has ended in this process; call MPI_Finalize later");
  return OK;
}

// ---- Worlds

static void free_world(World *world) {
  host_free(world->members);
  host_free(world->traffic);
  host_free(world);
}

static Status fill_world(World *world) {
  if (world->comm) {
    TRY(mpi_check(mpi.Comm_set_errhandler(world->comm, mpi.errors_return)));
    TRY(mpi_check(mpi.Comm_rank(world->comm, &world->rank)));
    TRY(mpi_check(mpi.Comm_size(world->comm, &world->size)));
  }
  world->members = host_zalloc((size_t)world->size, sizeof *world->members);
  world->traffic = host_zalloc((size_t)world->size, sizeof *world->traffic);
  if (!world->members || !world->traffic) return fail_host_memory();
  const World *all = world->job->world_count ? world->job->worlds[0] : world;
  if (world->comm)
    TRY(MPI_ENGINE.allgather(&(Link){.world = world}, &all->rank, world->members, sizeof(int)));
  world->id = hash_bytes(world->members, (size_t)world->size * sizeof *world->members);
  return OK;
}

static Status create_world(Job *job, MpiHandle comm, World **result) {
  World *world = host_alloc(sizeof *world);
  if (!world) return fail_host_memory();
  *world = (World){.job = job, .size = 1, .comm = comm};
  Status status = fill_world(world);
  if (status == OK)
    *result = world;
  else
    free_world(world);
  return status;
}

// Calls finish in order on every rank, so one world serves all the splits that give the same ranks.
static Status split(World *world, int group, int key, World **result) {
  Job *job = world->job;
  MpiHandle comm = 0;
  TRY(mpi_check(mpi.Comm_split(world->comm, group, key, &comm)));
  World *part;
  TRY(create_world(job, comm, &part));
  for (int i = 0; i < job->world_count; i++) {
    if (job->worlds[i]->id != part->id) continue;
    free_world(part);
    *result = job->worlds[i];
    return mpi_check(mpi.Comm_free(&comm));
  }
  if (job->world_count == MAX_WORLDS) {
    free_world(part);
    return fail("a rank is limited to %d different worlds; split into fewer", MAX_WORLDS);
  }
  *result = job->worlds[job->world_count++] = part;
  return nccl_connect(part);
}

Status world_split(World *world, int group, int key, World **result) {
  TRY(job_check(world->job));
  *result = world;
  if (world->size == 1) return OK;
  TRY(agree_on(world, SPLIT));
  return split(world, group, key, result) == OK ? OK : job_break(world->job);
}

// ---- Leaving

// A rank that still makes a call is told that this one has finished, and may catch the error.
static Status say_farewell(Job *job) {
  World *all = job->worlds[0];
  while (agree_on(all, FAREWELL) != OK)
    if (job->broken[0]) return FAILED;
  // MPI must not end with messages unread.
  for (int64_t unread = 1; unread;) {
    TRY(discard_notices(job));
    unread = job->notices_in_flight;
    TRY(MPI_ENGINE.reduce(&(Link){.world = all}, &unread, (Arithmetic){INT64, COMBINE_SUM, 1},
                          EVERYONE));
  }
  return OK;
}

static bool is_ours_to_end(void) { return ending.process == getpid() && !mpi_has_ended(); }

void job_abort(int code) {
  // MPICH's launcher overlooks the failure of a rank that has yet to start MPI, unless a signal
  // ends it. The others would wait in MPI_Init for ever.
  Launcher launcher = launcher_find();
  bool needs_signal = !mpi.started_here && launcher.prefers_mpich && launcher.size > 1;
  if (!needs_signal && !is_ours_to_end()) return;
  // The launcher kills every rank at once, and may drop what it has yet to pass on.
  fflush(NULL);
  usleep(100000);
  if (needs_signal)
    raise(SIGTERM);
  else
    mpi.Abort(mpi.comm_world, code);
}

static void end_mpi(int code, void *unused) {
  (void)unused;
  if (!is_ours_to_end()) return;
  Job *job = whole_job;
  if (code == 0 && job && !job->broken[0]) (void)say_farewell(job);
  if (code == 0 && ending.broken[0]) {
    sleep(1); // time for a rank that has a traceback to give it, and end the job first
    fprintf(stderr, "gpulua: %s\n", ending.broken);
    code = EXIT_FAILURE;
  }
  if (code) job_abort(code);
  mpi.Finalize();
}

void job_leave(Job *job) {
  bool connected = job->context && job->worlds[0]->comm && job->process == getpid();
  if (connected && !job->broken[0] && job == whole_job && is_ours_to_end()) (void)say_farewell(job);
  Job *expected = job;
  atomic_compare_exchange_strong(&whole_job, &expected, NULL);
  for (int i = job->world_count - 1; i >= 0; i--) {
    World *world = job->worlds[i];
    if (connected && !job->broken[0]) {
      nccl_disconnect(world);
      if (!mpi_has_ended()) {
        if (i == 0) (void)discard_notices(job);
        mpi.Comm_free(&world->comm);
      }
    }
    free_world(world);
  }
  cargo_free(job->cargo);
  // MPI may still use the envelopes of a broken job, and its verdict.
  if (!job->broken[0]) host_free(job->mail);
  host_free(job);
}

// ---- Joining

static Status start_for(Launcher launcher) {
  TRY(mpi_start(launcher.prefers_mpich));
  if (mpi.started_here && !ending.process) {
    ending.process = getpid();
    if (on_exit(end_mpi, NULL) != 0) return fail_host_memory();
  }
  return OK;
}

// Another family's library does not understand the launcher, and makes each process a world of one.
static Status check_size(Launcher launcher) {
  int size = 0;
  TRY(mpi_check(mpi.Comm_size(mpi.comm_world, &size)));
  if (!mpi.started_here || !launcher.size || size == launcher.size) return OK;
  return fail("%s started %d ranks, but the library of %s sees %d; start them with that library's "
              "own mpirun, name the launcher's library in LD_PRELOAD, or give srun an --mpi that "
              "suits it",
              launcher.name, launcher.size, mpi.family, size);
}

// Leaves `comm` at 0 for a process that is alone.
static Status find_all_ranks(Job *job, MpiHandle *comm) {
  Launcher launcher = launcher_find();
  bool running;
  TRY(mpi_find_running(&running));
  if (!running && !launcher.name) return OK;
  Job *expected = NULL;
  if (!atomic_compare_exchange_strong(&whole_job, &expected, job))
    return fail("another Lua state of this process has joined the job; give each state a "
                "communicator of its own with gpulua_setworld");
  if (ending.broken[0]) return fail("the job cannot go on, after this failure: %s", ending.broken);
  if (!running) TRY(start_for(launcher));
  TRY(check_size(launcher));
  *comm = mpi.comm_world;
  return OK;
}

static Status read_communicator(const void *communicator, MpiHandle *comm) {
  bool running;
  TRY(mpi_find_running(&running));
  if (!running) return fail("MPI is not running in this process; call MPI_Init first");
  memcpy(comm, communicator, (size_t)mpi.handle_bytes);
  int joins_two_groups = 0;
  if (*comm && *comm != mpi.comm_null)
    TRY(mpi_check(mpi.Comm_test_inter(*comm, &joins_two_groups)));
  if (*comm && *comm != mpi.comm_null && !joins_two_groups) return OK;
  return fail("the communicator is null, or joins two groups; pass the address of an ordinary one");
}

// By this rank's place among those of its machine.
static Status choose_device(Job *job) {
  const World *all = job->worlds[0];
  MpiHandle machine = 0;
  int place = 0;
  TRY(mpi_check(mpi.Comm_split_type(all->comm, mpi.same_machine, 0, mpi.info_null, &machine)));
  TRY(mpi_check(mpi.Comm_rank(machine, &place)));
  TRY(mpi_check(mpi.Comm_free(&machine)));
  TRY(runtime_take_gpu(job->runtime, place));
  return runtime_current(job->runtime, &job->context);
}

static Status join(Job *job, const void *communicator) {
  MpiHandle given = 0, comm = 0;
  TRY(agreement_open(job));
  TRY(communicator ? read_communicator(communicator, &given) : find_all_ranks(job, &given));
  if (given) TRY(mpi_check(mpi.Comm_dup(given, &comm)));
  TRY(create_world(job, comm, &job->worlds[0]));
  job->world_count = 1;
  if (!comm) return OK;
  return choose_device(job) == OK && nccl_connect(job->worlds[0]) == OK ? OK : job_break(job);
}

Status job_join(Runtime *runtime, const void *communicator, Job **result) {
  if (runtime->capture) return fail("a world cannot be joined inside gpu.capture; do that first");
  Job *job = host_zalloc(1, sizeof *job);
  if (!job) return fail_host_memory();
  job->runtime = runtime;
  job->process = getpid();
  if (join(job, communicator) == OK) {
    *result = job;
    return OK;
  }
  job_leave(job);
  return FAILED;
}
