// A Job is one runtime's part in a program of many processes, and a World is a group of its ranks.
// Ranks count from 0 here. Messages name a rank by its number in the whole job.
#pragma once

#include <sys/types.h>

#include "device/libraries/nccl.h"
#include "queue/context.h"
#include "world/mpi.h"

typedef struct Job Job;

// Ranks first meet on one of the two channels, and only then pass data.
typedef enum { CHANNEL_ALL, CHANNEL_PAIR, CHANNEL_COUNT } Channel;
enum { TAG_DATA = CHANNEL_COUNT, TAG_NOTICE };

typedef struct {
  uint64_t sent, received;
} Traffic;

typedef struct {
  Job *job;
  int rank, size;
  int *members;                      // each one's rank in the job
  uint64_t id;                       // the same on every member
  MpiHandle comm;                    // 0 in a job without MPI
  Traffic (*traffic)[CHANNEL_COUNT]; // envelopes, to and from each member
  NcclComm *nccl;                    // for arrays on the job's GPU, if each member has its own
  bool shares_gpus, lacks_nccl;      // why there is none
} World;

enum { MAX_WORLDS = 256, NOBODY = -1 };

struct Job {
  Runtime *runtime;
  pid_t process;    // a forked child has no part in the job
  Context *context; // this rank's device; NULL in a job without MPI
  // The whole job first. All last as long as it does, since ending one may wait for other ranks.
  World *worlds[MAX_WORLDS];
  int world_count;
  char broken[1024]; // once the ranks are out of step for good, why
  uint64_t waits, envelopes;
  int64_t notices_in_flight; // those sent less those received, which over all ranks is their count
  struct Mail *mail;         // agreement.c
  struct Notice *verdict;    // waiting.c
  struct Cargo *cargo;       // cargo.h
};

// Joins the ranks of `communicator`, the address of an MPI_Comm. With NULL they are those of the
// launcher or of a running MPI, and failing both this process is alone.
Status job_join(Runtime *runtime, const void *communicator, Job **result);

// In a job that started MPI, this waits for the other ranks to leave too.
void job_leave(Job *job);

// Ends every rank, before a failing exit. It returns where that exit will do so, or there is no
// job.
void job_abort(int code);

// Where the ranks cannot be brought back into step: makes the present failure final.
Status job_break(Job *job);

static inline Status job_break_for_memory(Job *job) {
  (void)fail_host_memory();
  return job_break(job);
}

// Refuses a call in a broken job, and during a capture.
Status job_check(const Job *job);

// The world of those who give the same group, in the order of their keys and then of their ranks.
Status world_split(World *world, int group, int key, World **result);

static inline Status world_mpi(const World *world, int code) {
  return mpi_check(code) == OK ? OK : job_break(world->job);
}
