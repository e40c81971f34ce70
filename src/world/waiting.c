// Finds deadlocks by chasing edges (Chandy, Misra and Haas). A rank that has waited a while sends a
// notice to the one that it waits for. That one passes it on only if it is waiting too, and has
// not already sent what is wanted. A notice that comes home proves a circle, so there is no
// timeout to tune: a rank may compute for hours while the others wait.
#include "world/waiting.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"

// A long wait sleeps for a small share of its length, and so leaves the core to others.
static const double YIELD_AFTER = 10e-6, SLEEP_AFTER = 5e-3, NOTICE_AFTER = 0.2;
static const double SLEEP_SHARE = 1.0 / 64, LONGEST_SLEEP = 1e-3;
enum { QUICK_POLLS = 32, ENVELOPES_PER_SWEEP = 256 };

typedef struct Notice {
  bool is_verdict;
  int origin, hops;
  uint64_t origin_wait;
  // The last sender waits for the envelope after this many, on that channel of that world.
  uint64_t received, world;
  Channel channel;
  int sender; // in that world
  char story[640];
} Notice;

static Status pass_on(World *world, Meeting meeting, Notice *notice) {
  Job *job = world->job;
  int peer = world->members[meeting.peer];
  size_t length = strlen(notice->story);
  snprintf(notice->story + length, sizeof notice->story - length,
           "%srank %d waits in %s for rank %d", length ? ", " : "", job->worlds[0]->rank + 1,
           PATTERNS[meeting.pattern].name, peer + 1);
  notice->received = world->traffic[meeting.peer][meeting.channel].received;
  notice->world = world->id;
  notice->channel = meeting.channel;
  notice->sender = world->rank;
  notice->hops++;
  job->notices_in_flight++;
  return world_mpi(
      world, mpi.Send(notice, sizeof *notice, mpi.byte, peer, TAG_NOTICE, job->worlds[0]->comm));
}

static bool is_still_owed(const Job *job, const Notice *notice) {
  for (int i = 0; i < job->world_count; i++)
    if (job->worlds[i]->id == notice->world)
      return job->worlds[i]->traffic[notice->sender][notice->channel].sent <= notice->received;
  return false;
}

static Status accept_verdict(Job *job, const Notice *verdict) {
  set_failure("the ranks wait for each other: %s; every rank must make the same calls in the same "
              "order, and a send waits for its recv",
              verdict->story);
  return job_break(job);
}

// Nobody waits for these to arrive, as some ranks may be busy.
static Status announce_verdict(Job *job, const Notice *notice) {
  const World *all = job->worlds[0];
  job->verdict = host_alloc(sizeof *notice);
  for (int rank = 0; job->verdict && rank < all->size; rank++) {
    if (rank == 0) {
      *job->verdict = *notice;
      job->verdict->is_verdict = true;
    }
    MpiHandle request = 0;
    if (rank != all->rank && mpi.Isend(job->verdict, sizeof *notice, mpi.byte, rank, TAG_NOTICE,
                                       all->comm, &request) == 0)
      mpi.Request_free(&request);
  }
  return accept_verdict(job, notice);
}

static Status take_notice(Job *job, Notice *notice, bool *found) {
  const World *all = job->worlds[0];
  int came = 0;
  TRY(world_mpi(all, mpi.Iprobe(mpi.any_source, TAG_NOTICE, all->comm, &came, mpi.no_status)));
  *found = came;
  if (!came) return OK;
  TRY(world_mpi(all, mpi.Recv(notice, sizeof *notice, mpi.byte, mpi.any_source, TAG_NOTICE,
                              all->comm, mpi.no_status)));
  job->notices_in_flight--;
  return notice->is_verdict ? accept_verdict(job, notice) : OK;
}

// Nothing is lost: the last rank of a circle to wait sends a notice of its own.
Status discard_notices(Job *job) {
  Notice notice;
  for (bool found = true; found;) TRY(take_notice(job, &notice, &found));
  return OK;
}

static Status serve_notice(World *world, Meeting meeting) {
  Job *job = world->job;
  const World *all = job->worlds[0];
  Notice notice;
  bool found;
  TRY(take_notice(job, &notice, &found));
  if (!found || !is_still_owed(job, &notice)) return OK;
  if (notice.origin == all->rank)
    return notice.origin_wait == job->waits ? announce_verdict(job, &notice) : OK;
  return notice.hops < all->size ? pass_on(world, meeting, &notice) : OK;
}

static void rest(double waited) {
  double seconds = waited * SLEEP_SHARE < LONGEST_SLEEP ? waited * SLEEP_SHARE : LONGEST_SLEEP;
  if (waited > SLEEP_AFTER)
    nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
  else if (waited > YIELD_AFTER)
    sched_yield();
}

static Status wait_for(World *world, Meeting meeting, MpiHandle *request) {
  Job *job = world->job;
  job->waits++;
  double start = 0;
  bool notified = false;
  for (uint64_t polls = 0;; polls++) {
    int done = 0;
    TRY(world_mpi(world, mpi.Test(request, &done, mpi.no_status)));
    if (done) return OK;
    if (polls < QUICK_POLLS) continue;
    if (polls == QUICK_POLLS) start = clock_seconds();
    double waited = clock_seconds() - start;
    if (waited > NOTICE_AFTER && !notified) {
      notified = true;
      TRY(pass_on(world, meeting,
                  &(Notice){.origin = job->worlds[0]->rank, .origin_wait = job->waits}));
    }
    if (waited > SLEEP_AFTER) TRY(serve_notice(world, meeting));
    rest(waited);
  }
}

// Open MPI sends a message of 4 KiB or more only after a handshake, which doubles its time. So an
// envelope goes as several shorter ones, and the first tells how many follow.
enum { SHEET_BYTES = 4000, MOST_SHEETS = sizeof(Envelope) / SHEET_BYTES + 1 };

// 0 past the last.
static int sheet_bytes(const Envelope *envelope, size_t sheet) {
  size_t bytes = offsetof(Envelope, rider) + envelope->rider_bytes, done = sheet * SHEET_BYTES;
  if (done >= bytes) return 0;
  return bytes - done < SHEET_BYTES ? (int)(bytes - done) : SHEET_BYTES;
}

static Status receive_envelope(World *world, Meeting meeting, Envelope *in) {
  int tag = (int)meeting.channel;
  MpiHandle first = 0;
  TRY(world_mpi(world,
                mpi.Irecv(in, SHEET_BYTES, mpi.byte, meeting.peer, tag, world->comm, &first)));
  if (++world->job->envelopes % ENVELOPES_PER_SWEEP == 0) TRY(discard_notices(world->job));
  TRY(wait_for(world, meeting, &first));
  for (size_t sheet = 1; sheet_bytes(in, sheet); sheet++)
    TRY(world_mpi(world, mpi.Recv((char *)in + sheet * SHEET_BYTES, sheet_bytes(in, sheet),
                                  mpi.byte, meeting.peer, tag, world->comm, mpi.no_status)));
  return OK;
}

Status trade_envelopes(World *world, Meeting meeting, const Envelope *out, Envelope *in) {
  Traffic *traffic = &world->traffic[meeting.peer][meeting.channel];
  MpiHandle sending[MOST_SHEETS] = {0};
  size_t sheets = 0;
  if (out) traffic->sent++;
  for (; out && sheet_bytes(out, sheets); sheets++)
    TRY(world_mpi(world, mpi.Isend((const char *)out + sheets * SHEET_BYTES,
                                   sheet_bytes(out, sheets), mpi.byte, meeting.peer,
                                   (int)meeting.channel, world->comm, &sending[sheets])));
  if (in) {
    TRY(receive_envelope(world, meeting, in));
    traffic->received++;
  }
  // A rank sends only to one that it has heard from, or now has: that one is sure to receive.
  for (size_t sheet = 0; sheet < sheets; sheet++)
    TRY(world_mpi(world, mpi.Wait(&sending[sheet], mpi.no_status)));
  return OK;
}
