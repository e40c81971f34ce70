// NCCL's kernels wait on the GPU for their peers'. That is safe because every rank queues them
// straight after the agreement, with nothing in between that could fail or wait.
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "queue/stream.h"
#include "world/engine.h"

static const NcclLibrary *library_of(const World *world) {
  return world->job->context->device->libraries.nccl;
}

static Status check(const World *world, int error) {
  if (!error) return OK;
  set_failure("NCCL failed: %s; run with NCCL_DEBUG=WARN to see why",
              library_of(world)->GetErrorString(error));
  return job_break(world->job);
}

#define NCCL(world, function, ...) check(world, library_of(world)->function(__VA_ARGS__))

static DType carrier(DType dtype) {
  return dtype == INT16 ? INT32 : dtype == UINT16 ? UINT32 : dtype;
}

static const NcclType TYPES[DTYPE_COUNT] = {
    [INT8] = NCCL_INT8,         [UINT8] = NCCL_UINT8,     [INT32] = NCCL_INT32,
    [UINT32] = NCCL_UINT32,     [INT64] = NCCL_INT64,     [UINT64] = NCCL_UINT64,
    [FLOAT16] = NCCL_FLOAT16,   [FLOAT32] = NCCL_FLOAT32, [FLOAT64] = NCCL_FLOAT64,
    [BFLOAT16] = NCCL_BFLOAT16,
};

static const NcclOp OPS[COMBINER_COUNT] = {[COMBINE_SUM] = NCCL_SUM,
                                           [COMBINE_PROD] = NCCL_PROD,
                                           [COMBINE_MIN] = NCCL_MIN,
                                           [COMBINE_MAX] = NCCL_MAX};

static Status begin(const Link *link) {
  return check(link->world, library_of(link->world)->GroupStart());
}

static Status end(const Link *link) {
  return check(link->world, library_of(link->world)->GroupEnd());
}

static Status reduce(const Link *link, void *data, Arithmetic arithmetic, int root) {
  const World *world = link->world;
  NcclType type = TYPES[arithmetic.dtype];
  NcclOp op = OPS[arithmetic.op];
  if (root == EVERYONE)
    return NCCL(world, AllReduce, data, data, arithmetic.count, type, op, world->nccl,
                link->stream);
  return NCCL(world, Reduce, data, data, arithmetic.count, type, op, root, world->nccl,
              link->stream);
}

static Status reducescatter(const Link *link, const void *from, void *to, Arithmetic arithmetic) {
  const World *world = link->world;
  return NCCL(world, ReduceScatter, from, to, arithmetic.count, TYPES[arithmetic.dtype],
              OPS[arithmetic.op], world->nccl, link->stream);
}

static Status broadcast(const Link *link, void *data, size_t bytes, int root) {
  const World *world = link->world;
  return NCCL(world, Broadcast, data, data, bytes, NCCL_UINT8, root, world->nccl, link->stream);
}

static Status allgather(const Link *link, const void *from, void *to, size_t bytes) {
  const World *world = link->world;
  return NCCL(world, AllGather, from, to, bytes, NCCL_UINT8, world->nccl, link->stream);
}

static Status shift(const Link *link, const void *from, int to_rank, void *to, int from_rank,
                    size_t bytes) {
  const World *world = link->world;
  if (to_rank != NOBODY)
    TRY(NCCL(world, Send, from, bytes, NCCL_UINT8, to_rank, world->nccl, link->stream));
  if (from_rank == NOBODY) return OK;
  return NCCL(world, Recv, to, bytes, NCCL_UINT8, from_rank, world->nccl, link->stream);
}

const Engine NCCL_ENGINE = {
    .packs_below = 1 << 20,
    .carrier = carrier,
    .begin = begin,
    .end = end,
    .reduce = reduce,
    .reducescatter = reducescatter,
    .broadcast = broadcast,
    .allgather = allgather,
    .shift = shift,
};

// ---- Connecting

typedef struct {
  GpuIdentity gpu;
  bool has_gpu, has_nccl;
} Offer;

static int compare_gpus(const void *a, const void *b) { return memcmp(a, b, sizeof(GpuIdentity)); }

// Sets why the world can have no communicator, if its members all have GPUs.
static Status compare_offers(World *world, Offer offer, bool *possible) {
  Offer *offers = host_zalloc((size_t)world->size, sizeof offer);
  if (!offers) return fail_host_memory();
  Status status = MPI_ENGINE.allgather(&(Link){.world = world}, &offer, offers, sizeof offer);
  qsort(offers, (size_t)world->size, sizeof offer, compare_gpus);
  bool all_have_gpus = true, shares = false, lacks = false;
  for (int rank = 0; rank < world->size; rank++) {
    all_have_gpus &= offers[rank].has_gpu;
    lacks |= !offers[rank].has_nccl;
    shares |= rank > 0 && compare_gpus(&offers[rank - 1], &offers[rank]) == 0;
  }
  host_free(offers);
  world->shares_gpus = all_have_gpus && shares;
  world->lacks_nccl = all_have_gpus && !shares && lacks;
  *possible = all_have_gpus && !shares && !lacks;
  return status;
}

static Status create_communicator(Device *device, DeviceStream *stream, const LibraryCall *call) {
  (void)device, (void)stream;
  World *world = ((const Link *)call->arguments)->world;
  struct {
    NcclId id;
    int error;
  } ticket = {0};
  if (world->rank == 0) ticket.error = library_of(world)->GetUniqueId(&ticket.id);
  TRY(MPI_ENGINE.broadcast(&(Link){.world = world}, &ticket, sizeof ticket, 0));
  TRY(check(world, ticket.error));
  return NCCL(world, CommInitRank, &world->nccl, world->size, ticket.id, world->rank);
}

static Status destroy_communicator(Device *device, DeviceStream *stream, const LibraryCall *call) {
  (void)device, (void)stream;
  const World *world = ((const Link *)call->arguments)->world;
  return NCCL(world, CommDestroy, world->nccl);
}

// Past the queue, as this is no work of the script's.
static Status call_on_device(World *world,
                             Status (*function)(Device *, DeviceStream *, const LibraryCall *)) {
  Context *context = world->job->context;
  Link link = {.world = world};
  Command command = {.kind = COMMAND_CALL, .call = LIBRARY_CALL(function, &link, 0)};
  return context->device->ops->submit(context->device, context->stream->handle, &command);
}

Status nccl_connect(World *world) {
  const NcclLibrary *library = library_of(world);
  Offer offer = {.has_gpu = library != NULL, .has_nccl = true};
  if (library) TRY(library->identify(world->job->context->device, &offer.gpu));
  // The library is large, so it is loaded only once it is known to be of use.
  bool possible;
  TRY(compare_offers(world, offer, &possible));
  if (!possible || !library) return OK;
  offer.has_nccl = library->load() == OK;
  TRY(compare_offers(world, offer, &possible));
  return possible ? call_on_device(world, create_communicator) : OK;
}

void nccl_disconnect(World *world) {
  if (!world->nccl || world->job->context->lost) return;
  streams_drain(world->job->context);
  (void)call_on_device(world, destroy_communicator);
}
