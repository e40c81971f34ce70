#include "world/collective.h"

#include <inttypes.h>

#include "base/memory.h"
#include "fuse/gate.h"
#include "runtime/runtime.h"
#include "world/agreement.h"
#include "world/cargo.h"

// ---- Before the ranks meet

static bool writes_given(const World *world, const Request *request) {
  switch (request->pattern) {
  case REDUCE: return world->rank == request->root;
  case BROADCAST: return world->rank != request->root;
  default:
    return request->pattern == ALLREDUCE || request->pattern == HALO || request->pattern == RECV;
  }
}

static Status check_halo(const Request *request, const Array *array) {
  int axis;
  TRY(request_axis(request, &array->shape, &axis));
  if (array->shape.lengths[axis] / 3 >= request->width) return OK;
  return fail("a halo of width %" PRId64 " does not fit shape %s; axis %d needs that many edge "
              "cells at each end, and at least as many between them",
              request->width, shape_text(&array->shape).text, axis + 1);
}

// The arrays may have been freed by a finalizer, even since the last check.
static Status check_items(const World *world, const Message *message, Context **context) {
  const Request *request = description_request(&message->description);
  bool writes = writes_given(world, request);
  *context = NULL;
  for (const Item *item = message->items; item < message->items + message->count; item++) {
    const Array *array = item->given ? item->given : item->result;
    TRY(writes ? array_check_writable(array) : array_check(array));
    if (!*context) *context = array_context(array);
    if (array_context(array) != *context) TRY(array_check_context(array, *context));
  }
  return OK;
}

Status message_seal(const World *world, Message *message) {
  TRY(text_status(&message->description));
  Request *request = description_request(&message->description);
  Context *context;
  TRY(check_items(world, message, &context));
  if (!context) return OK;
  bool suits_nccl = world->nccl && context == world->job->context;
  for (const Item *item = message->items; item < message->items + message->count; item++) {
    if (request->pattern == HALO) TRY(check_halo(request, item->given));
    if (request->op == COMBINE_SUM || !dtype_is_complex(item->given->dtype)) continue;
    if (request->op != COMBINE_PROD)
      return fail("complex numbers have no \"%s\"; reduce their real parts or their sizes",
                  COMBINER_NAMES[request->op]);
    suits_nccl = false;
  }
  request->place = suits_nccl                                 ? ON_OWN_GPU
                   : context == context->runtime->contexts[0] ? ON_CPU
                                                              : ON_GPU;
  return OK;
}

Status message_context(const World *world, const Message *message, Context **context) {
  Place place = description_request(&message->description)->place;
  Runtime *runtime = world->job->runtime;
  *context = world->job->context;
  if (place == ON_CPU) return runtime_context(runtime, "cpu", context);
  if (place == ON_OWN_GPU || *context != runtime->contexts[0]) return OK;
  return runtime_context(runtime, "cuda", context);
}

Status message_result_shape(const World *world, const Message *message, Shape *shape) {
  const Request *request = description_request(&message->description);
  const PatternInfo *info = &PATTERNS[request->pattern];
  if (!info->cuts && !info->joins) return OK;
  int axis;
  TRY(request_axis(request, shape, &axis));
  int64_t *length = &shape->lengths[axis];
  if (info->cuts && *length % world->size != 0)
    return fail("%s cannot cut axis %d of shape %s into %d equal parts; pad it to a multiple, or "
                "send each rank its part",
                info->name, axis + 1, shape_text(shape).text, world->size);
  if (info->cuts) *length /= world->size;
  if (info->joins && __builtin_mul_overflow(*length, world->size, length)) *length = INT64_MAX;
  return shape_check(shape);
}

// ---- The exchange

static Status exchange_with_root(const Engine *engine, const Link *link, int root, bool gathers,
                                 const char *out, char *in, size_t bytes) {
  if (link->world->rank != root)
    return engine->shift(link, out, gathers ? root : NOBODY, in, gathers ? NOBODY : root, bytes);
  for (int rank = 0; rank < link->world->size; rank++) {
    int self = rank == root ? root : NOBODY;
    size_t at = (size_t)rank * bytes;
    TRY(gathers ? engine->shift(link, out, self, in + at, rank, bytes)
                : engine->shift(link, out + at, rank, in, self, bytes));
  }
  return OK;
}

static Status exchange_with_all(const Engine *engine, const Link *link, const char *out, char *in,
                                size_t bytes) {
  int rank = link->world->rank, size = link->world->size;
  for (int distance = 0; distance < size; distance++) {
    int to = (rank + distance) % size, from = (rank - distance + size) % size;
    TRY(engine->shift(link, out + (size_t)to * bytes, to, in + (size_t)from * bytes, from, bytes));
  }
  return OK;
}

static Status carry(const Engine *engine, const Link *link, const Message *message,
                    Bundle *bundle) {
  const Request *request = description_request(&message->description);
  char *out = bundle->parcels[OUTBOUND].data, *in = bundle->parcels[INBOUND].data;
  size_t bytes = bundle->part_bytes;
  Arithmetic arithmetic = arithmetic_for(bundle->dtype, request->op, bytes);
  switch (request->pattern) {
  case ALLREDUCE: return engine->reduce(link, out, arithmetic, EVERYONE);
  case REDUCE: return engine->reduce(link, out, arithmetic, request->root);
  case REDUCESCATTER: return engine->reducescatter(link, out, in, arithmetic);
  case BROADCAST: return engine->broadcast(link, out ? out : in, bytes, request->root);
  case ALLGATHER: return engine->allgather(link, out, in, bytes);
  case GATHER: return exchange_with_root(engine, link, request->root, true, out, in, bytes);
  case SCATTER: return exchange_with_root(engine, link, request->root, false, out, in, bytes);
  case ALLTOALL: return exchange_with_all(engine, link, out, in, bytes);
  case SEND: return engine->shift(link, out, message->peer, NULL, NOBODY, bytes);
  case RECV: return engine->shift(link, NULL, NOBODY, in, message->peer, bytes);
  default:
    return engine->shift(link, out, halo_neighbour(link->world, request, bundle->heading), in,
                         halo_neighbour(link->world, request, heading_reversed(bundle->heading)),
                         bytes);
  }
}

static Status meet(World *world, const Message *message) {
  Pattern pattern = description_request(&message->description)->pattern;
  if (pattern == SEND || pattern == RECV)
    return agree_with(world, message->peer, &message->description);
  return agree(world, &message->description, NULL);
}

static Status ride_along(World *world, const Message *message, Bundle *bundle) {
  Combiner op = description_request(&message->description)->op;
  Arithmetic arithmetic = arithmetic_for(bundle->dtype, op, bundle->part_bytes);
  char *data = bundle->parcels[OUTBOUND].data;
  Rider rider = {data, bundle->in_place ? data : NULL, bundle->part_bytes, (int)arithmetic.count,
                 combine_elements(arithmetic)};
  return agree(world, &message->description, &rider);
}

typedef struct {
  World *world;
  const Message *message;
} Exchange;

static Status exchange(Device *device, DeviceStream *stream, const LibraryCall *call) {
  World *world = ((const Exchange *)call->arguments)->world;
  const Message *message = ((const Exchange *)call->arguments)->message;
  Cargo *cargo = world->job->cargo;
  const Engine *engine = cargo->engine;
  Pattern pattern = description_request(&message->description)->pattern;
  if (engine->on_host && (pattern == ALLREDUCE || pattern == REDUCE) && cargo->bundle_count == 1 &&
      cargo->bundles[0].part_bytes <= RIDER_BYTES)
    return ride_along(world, message, &cargo->bundles[0]);
  TRY(meet(world, message));
  Link link = {world, device, stream};
  if (engine->begin) TRY(engine->begin(&link));
  Status status = OK;
  for (size_t i = 0; status == OK && i < cargo->bundle_count; i++)
    status = carry(engine, &link, message, &cargo->bundles[i]);
  Status ended = engine->end ? engine->end(&link) : OK;
  return status == OK ? ended : status;
}

static Status run(World *world, const Message *message, Cargo *cargo) {
  TRY(cargo_load(cargo, world, message));
  Exchange arguments = {world, message};
  Pattern pattern = description_request(&message->description)->pattern;
  Status status =
      queue_call(cargo->context, LIBRARY_CALL(exchange, &arguments, 0), PATTERNS[pattern].name);
  if (status == OK) status = cargo_unload(cargo);
  return status == DEVICE_FULL ? FAILED : status;
}

Status collective_run(World *world, const Message *message) {
  Job *job = world->job;
  const Request *request = description_request(&message->description);
  Context *context;
  TRY(check_items(world, message, &context));
  if (!context) return meet(world, message);
  const Engine *engine = request->place == ON_OWN_GPU ? &NCCL_ENGINE
                         : world->size == 1           ? &LONE_ENGINE
                                                      : &MPI_ENGINE;
  if (engine == &LONE_ENGINE && pattern_is_in_place(request->pattern)) return OK;
  if (!job->cargo && !(job->cargo = host_zalloc(1, sizeof *job->cargo))) return fail_host_memory();
  job->cargo->context = context;
  job->cargo->engine = engine;
  Status status = run(world, message, job->cargo);
  cargo_clear(job->cargo);
  return status;
}

Status collective_number(World *world, const Message *message, Scalar *value) {
  TRY(text_status(&message->description));
  const Request *request = description_request(&message->description);
  bool is_float = value->kind == SCALAR_FLOAT;
  Number number = {is_float ? 0 : value->integer, is_float,
                   is_float ? value->real : (double)value->integer};
  Rider rider = {&number, &number, sizeof number, 1, combine_numbers(request->op)};
  if (request->pattern == BROADCAST) { // as the sum of the root's bits and zeros
    if (world->rank != request->root) number = (Number){0};
    rider.count = sizeof number;
    rider.combine = combine_elements((Arithmetic){.dtype = UINT8, .op = COMBINE_SUM});
  }
  TRY(agree(world, &message->description, &rider));
  *value = number.is_float ? scalar_float(number.real) : scalar_integer(number.integer);
  return OK;
}
