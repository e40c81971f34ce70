#include "world/agreement.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "world/engine.h"

typedef struct Mail {
  Envelope envelopes[2];
} Mail;

Status agreement_open(Job *job) {
  job->mail = host_zalloc(1, sizeof *job->mail);
  return job->mail ? OK : fail_host_memory();
}

// ---- Passing descriptions

static Status resize(Job *job, Text *description, uint64_t length) {
  if (!host_reserve(&description->data, &description->capacity, length + 1, 1))
    return job_break_for_memory(job);
  description->length = length;
  return OK;
}

Status broadcast_description(World *world, int root, Text *description) {
  if (world->size == 1) return OK;
  Link link = {.world = world};
  uint64_t length = description->length;
  TRY(MPI_ENGINE.broadcast(&link, &length, sizeof length, root));
  TRY(resize(world->job, description, length));
  return MPI_ENGINE.broadcast(&link, description->data, length, root);
}

static Status send_description(World *world, int peer, const Text *description) {
  Link link = {.world = world};
  uint64_t length = description->length;
  TRY(MPI_ENGINE.shift(&link, &length, peer, NULL, NOBODY, sizeof length));
  return MPI_ENGINE.shift(&link, description->data, peer, NULL, NOBODY, length);
}

static Status receive_description(World *world, int peer, Text *description) {
  Link link = {.world = world};
  uint64_t length = 0;
  TRY(MPI_ENGINE.shift(&link, NULL, NOBODY, &length, peer, sizeof length));
  TRY(resize(world->job, description, length));
  return MPI_ENGINE.shift(&link, NULL, NOBODY, description->data, peer, length);
}

// ---- Explaining a disagreement

// One description, and the ranks that gave it.
typedef struct {
  Text ranks, description;
} Party;

static Status report(Status status, Party parties[2], const char *more, const char *remedy) {
  Text words = {0};
  for (int i = 0; status == OK && i < 2; i++) {
    text_format(&words, "%s%s ", i ? ", but " : "", text_string(&parties[i].ranks));
    description_contrast(&words, &parties[i].description, &parties[1 - i].description);
  }
  if (status == OK)
    status = fail("the ranks disagree: %s%s; %s", text_string(&words), more, remedy);
  text_free(&words);
  for (int i = 0; i < 2; i++) {
    text_free(&parties[i].ranks);
    text_free(&parties[i].description);
  }
  return status;
}

// Appends "ranks 1, 2 and 5": those whose signature is the leader's. Returns their count.
static int list_ranks(Text *words, const World *world, const uint64_t signatures[], int leader) {
  enum { MOST_LISTED = 8 };
  int count = 0, listed = 0;
  for (int rank = 0; rank < world->size; rank++) count += signatures[rank] == signatures[leader];
  text_add(words, count == 1 ? "rank " : "ranks ");
  for (int rank = leader; rank < world->size && listed < MOST_LISTED; rank++) {
    if (signatures[rank] != signatures[leader]) continue;
    listed++;
    text_format(words, "%s%d",
                listed == 1       ? ""
                : listed == count ? " and "
                                  : ", ",
                world->members[rank] + 1);
  }
  if (count > listed) text_format(words, " and %d more", count - listed);
  return count;
}

// Contrasts the first rank with the first that differs from it.
static Status explain_to_all(World *world, const Text *description, uint64_t signature) {
  uint64_t *signatures = host_zalloc((size_t)world->size, sizeof *signatures);
  if (!signatures) return job_break_for_memory(world->job);
  Status status =
      MPI_ENGINE.allgather(&(Link){.world = world}, &signature, signatures, sizeof signature);
  int leaders[2] = {0, 1}, named = 0;
  while (leaders[1] < world->size - 1 && signatures[leaders[1]] == signatures[0]) leaders[1]++;
  Party parties[2] = {0};
  for (int i = 0; status == OK && i < 2; i++) {
    named += list_ranks(&parties[i].ranks, world, signatures, leaders[i]);
    text_append(&parties[i].description, description->data, description->length);
    status = text_status(&parties[i].description) == OK
                 ? broadcast_description(world, leaders[i], &parties[i].description)
                 : job_break(world->job);
  }
  host_free(signatures);
  return report(status, parties, named < world->size ? ", and the rest differ from both" : "",
                "every rank must make the same calls in the same order, on the same dtypes and "
                "shapes");
}

static Status explain_to_pair(World *world, int peer, const Text *description) {
  int ranks[2] = {world->rank < peer ? world->rank : peer, world->rank < peer ? peer : world->rank};
  Party parties[2] = {0};
  Status status = OK;
  for (int i = 0; status == OK && i < 2; i++) {
    text_format(&parties[i].ranks, "rank %d", world->members[ranks[i]] + 1);
    if (ranks[i] == peer) {
      status = receive_description(world, peer, &parties[i].description);
    } else {
      status = send_description(world, peer, description);
      text_append(&parties[i].description, description->data, description->length);
    }
  }
  if (status == OK && (parties[0].description.failed || parties[1].description.failed))
    status = fail_host_memory();
  return report(status, parties, "", "a send waits for a recv of the same dtypes and shapes");
}

// ---- Agreeing

typedef struct {
  World *world;
  Pattern pattern;
  const Rider *rider;
  Envelope *ours, *theirs;
} Round;

static Status trade(const Round *round, int peer, bool sends, Envelope *into) {
  return trade_envelopes(round->world, (Meeting){CHANNEL_ALL, peer, round->pattern},
                         sends ? round->ours : NULL, into);
}

static void take_theirs(Round *round) {
  Envelope *theirs = round->theirs;
  round->theirs = round->ours;
  round->ours = theirs;
}

// The lower rank's elements are always the left operands, so every rank gets the same bits.
static void merge(Round *round, int peer) {
  if (round->theirs->state != AGREED || round->theirs->signature != round->ours->signature)
    round->ours->state = DISAGREED;
  if (!round->rider || round->ours->state != AGREED) return;
  if (peer > round->world->rank) take_theirs(round);
  int count = round->rider->count;
  round->rider->combine(round->theirs->rider, round->ours->rider, &count, NULL);
}

// Recursive doubling, among a power of two of the ranks; each of the rest goes through one of
// those. MPI_Allreduce would do, but that its messages must have one size, which is yet to be
// agreed.
static Status double_up(Round *round) {
  int rank = round->world->rank, size = round->world->size, core = 1;
  while (core <= size / 2) core *= 2;
  if (rank >= core) {
    TRY(trade(round, rank - core, true, round->theirs));
    take_theirs(round);
    return OK;
  }
  bool has_guest = rank + core < size;
  if (has_guest) {
    TRY(trade(round, rank + core, false, round->theirs));
    merge(round, rank + core);
  }
  for (int distance = 1; distance < core; distance *= 2) {
    TRY(trade(round, rank ^ distance, true, round->theirs));
    merge(round, rank ^ distance);
  }
  return has_guest ? trade(round, rank + core, true, NULL) : OK;
}

Status agree(World *world, const Text *description, const Rider *rider) {
  Envelope *envelopes = world->job->mail->envelopes;
  Round round = {world, description_request(description)->pattern, rider, envelopes, envelopes + 1};
  uint64_t signature = hash_bytes(description->data, description->length);
  round.ours->signature = signature;
  round.ours->state = AGREED;
  round.ours->rider_bytes = rider ? (uint32_t)rider->bytes : 0;
  if (rider) memcpy(round.ours->rider, rider->from, rider->bytes);
  TRY(double_up(&round));
  if (round.ours->state != AGREED) return explain_to_all(world, description, signature);
  if (rider && rider->to) memcpy(rider->to, round.ours->rider, rider->bytes);
  return OK;
}

Status agree_on(World *world, Pattern pattern) {
  Request request = {.pattern = pattern};
  return agree(world, &(Text){.data = (char *)&request, .length = sizeof request}, NULL);
}

// Leaves the peer's envelope second in the mail.
static Status meet(World *world, int peer, const Text *description, bool asking) {
  Envelope *ours = world->job->mail->envelopes;
  Pattern pattern = description_request(description)->pattern;
  ours->signature =
      hash_bytes(description->data + sizeof pattern, description->length - sizeof pattern);
  ours->state = asking ? ASKING : pattern == SEND ? SENDING : RECEIVING;
  ours->rider_bytes = 0;
  return trade_envelopes(world, (Meeting){CHANNEL_PAIR, peer, pattern}, ours, ours + 1);
}

Status agree_with(World *world, int peer, const Text *description) {
  const Envelope *ours = world->job->mail->envelopes, *theirs = ours + 1;
  TRY(meet(world, peer, description, false));
  while (ours->state == SENDING && theirs->state == ASKING) {
    TRY(send_description(world, peer, description));
    TRY(meet(world, peer, description, false));
  }
  bool paired = (ours->state == SENDING) != (theirs->state == SENDING);
  if (paired && ours->signature == theirs->signature) return OK;
  return explain_to_pair(world, peer, description);
}

Status ask_for_description(World *world, int peer, Text *description) {
  TRY(meet(world, peer, description, true));
  if (world->job->mail->envelopes[1].state != SENDING)
    return explain_to_pair(world, peer, description);
  TRY(receive_description(world, peer, description));
  description_request(description)->pattern = RECV;
  return OK;
}
