#include "world/cargo.h"

#include "array/view.h"
#include "base/memory.h"
#include "fuse/assign.h"
#include "fuse/expression.h"
#include "fuse/gate.h"

typedef struct Leg {
  const Array *arrays[WAY_COUNT]; // NULL where this rank sends or receives nothing
  const Array *flat[WAY_COUNT];   // the same, or contiguous stand-ins of the bundle's dtype
  size_t bundle, offset;          // in each part of its parcels
  int64_t rows, row_bytes;        // of one part
} Leg;

// A leg may need a view and a stand-in each way.
enum { TEMPORARIES_PER_LEG = 2 * WAY_COUNT };

typedef struct {
  Cargo *cargo;
  const World *world;
  const Request *request;
  size_t parts[WAY_COUNT];
  size_t shared[HEADING_COUNT][DTYPE_COUNT]; // 1 + the bundle of each kind's small legs
} Planner;

static Array *new_temporary(Cargo *cargo) {
  Array *array = &cargo->temporaries[cargo->temporary_count++];
  array->buffer = NULL;
  return array;
}

static size_t choose_bundle(Planner *planner, DType dtype, Heading heading, size_t part_bytes) {
  Cargo *cargo = planner->cargo;
  size_t *shared = &planner->shared[heading][dtype];
  bool small = part_bytes < cargo->engine->packs_below;
  if (small && *shared) return *shared - 1;
  cargo->bundles[cargo->bundle_count++] = (Bundle){.dtype = dtype, .heading = heading};
  if (small) *shared = cargo->bundle_count;
  return cargo->bundle_count - 1;
}

static Status add_leg(Planner *planner, const Array *out, const Array *in, Heading heading) {
  Cargo *cargo = planner->cargo;
  const Array *model = out ? out : in;
  if (!model || array_size(model) == 0) return OK;
  const PatternInfo *info = &PATTERNS[planner->request->pattern];
  DType dtype = info->reduces ? cargo->engine->carrier(model->dtype) : model->dtype;
  size_t part_bytes = (size_t)array_size(model) * (size_t)dtype_size(dtype);
  int64_t rows = 1;
  if (info->cuts || info->joins) {
    int axis;
    TRY(request_axis(planner->request, &model->shape, &axis));
    while (axis-- > 0) rows *= model->shape.lengths[axis];
    part_bytes /= planner->parts[out ? OUTBOUND : INBOUND];
  }
  size_t index = choose_bundle(planner, dtype, heading, part_bytes);
  Bundle *bundle = &cargo->bundles[index];
  cargo->legs[cargo->leg_count++] = (Leg){.arrays = {out, in},
                                          .bundle = index,
                                          .offset = bundle->part_bytes,
                                          .rows = rows,
                                          .row_bytes = (int64_t)part_bytes / rows};
  bundle->leg_count++;
  bundle->part_bytes += part_bytes;
  bundle->in_place = out == in;
  bundle->has[OUTBOUND] = out != NULL;
  bundle->has[INBOUND] = in != NULL;
  return OK;
}

int halo_neighbour(const World *world, const Request *request, Heading heading) {
  int rank = world->rank + (heading == FORWARD ? 1 : -1);
  if (request->periodic) return (rank + world->size) % world->size;
  return rank >= 0 && rank < world->size ? rank : NOBODY;
}

static const Array *edge(Planner *planner, const Array *array, int axis, int64_t first,
                         Heading towards) {
  if (halo_neighbour(planner->world, planner->request, towards) == NOBODY) return NULL;
  Array *view = new_temporary(planner->cargo);
  *view = array_share(array);
  view_range(view, axis, first, planner->request->width, 1);
  return view;
}

static Status add_halo(Planner *planner, const Array *array) {
  int axis;
  TRY(request_axis(planner->request, &array->shape, &axis));
  int64_t width = planner->request->width, length = array->shape.lengths[axis];
  TRY(add_leg(planner, edge(planner, array, axis, length - 2 * width, FORWARD),
              edge(planner, array, axis, 0, BACKWARD), FORWARD));
  return add_leg(planner, edge(planner, array, axis, width, BACKWARD),
                 edge(planner, array, axis, length - width, FORWARD), BACKWARD);
}

static Status add_item(Planner *planner, Item item) {
  bool is_root = planner->world->rank == planner->request->root;
  const Array *given = item.given;
  switch (planner->request->pattern) {
  case HALO: return add_halo(planner, given);
  case ALLREDUCE: return add_leg(planner, given, given, FORWARD);
  case REDUCE: return add_leg(planner, given, is_root ? given : NULL, FORWARD);
  case BROADCAST: return add_leg(planner, is_root ? given : NULL, is_root ? NULL : given, FORWARD);
  case SCATTER: return add_leg(planner, is_root ? given : NULL, item.result, FORWARD);
  case RECV: return add_leg(planner, NULL, given ? given : item.result, FORWARD);
  default: return add_leg(planner, given, item.result, FORWARD);
  }
}

// Tied weights put one array in a table twice. Reduced in its own memory, it would be reduced
// twice.
static bool is_reduced_already(const Cargo *cargo, const Leg *leg) {
  if (!cargo->bundles[leg->bundle].in_place || cargo->bundles[leg->bundle].leg_count > 1)
    return false;
  for (const Leg *earlier = cargo->legs; earlier < leg; earlier++)
    if (cargo->bundles[earlier->bundle].leg_count == 1 &&
        array_may_overlap(earlier->arrays[OUTBOUND], leg->arrays[OUTBOUND]))
      return true;
  return false;
}

static Status gate_leg(Cargo *cargo, Leg *leg) {
  DType dtype = cargo->bundles[leg->bundle].dtype;
  const Array *out = leg->arrays[OUTBOUND], *in = leg->arrays[INBOUND];
  if (out) {
    leg->flat[OUTBOUND] = out;
    if (out->dtype != dtype || !array_is_contiguous(out) || is_reduced_already(cargo, leg)) {
      Array *copy = new_temporary(cargo);
      TRY(convert(out, dtype, copy));
      leg->flat[OUTBOUND] = copy;
    }
    TRY(gate(leg->flat[OUTBOUND], in == out ? WRITE : READ));
  }
  if (!in) return OK;
  leg->flat[INBOUND] = in == out ? leg->flat[OUTBOUND] : in;
  if (in != out && (in->dtype != dtype || !array_is_contiguous(in))) {
    Array *copy = new_temporary(cargo);
    TRY(gate_new(cargo->context, dtype, &in->shape, copy));
    leg->flat[INBOUND] = copy;
  }
  if (leg->flat[INBOUND] == out) return OK;
  // Even behind a stand-in: any copy for the array's pending readers is best made now.
  return gate_part(in);
}

static bool has_parcel(const Bundle *bundle, int way) {
  return bundle->has[way] && !(way == INBOUND && bundle->in_place);
}

static void list_pieces(Cargo *cargo, const size_t parts[WAY_COUNT]) {
  Piece *next = cargo->pieces;
  for (Bundle *bundle = cargo->bundles; bundle < cargo->bundles + cargo->bundle_count; bundle++)
    for (int way = 0; way < WAY_COUNT; way++) {
      if (!has_parcel(bundle, way)) continue;
      bundle->parcels[way] =
          (Parcel){.pieces = next, .parts = parts[way], .part_bytes = bundle->part_bytes};
      next += bundle->leg_count;
    }
  for (const Leg *leg = cargo->legs; leg < cargo->legs + cargo->leg_count; leg++)
    for (int way = 0; way < WAY_COUNT; way++) {
      Parcel *parcel = &cargo->bundles[leg->bundle].parcels[way];
      if (parcel->pieces)
        parcel->pieces[parcel->piece_count++] =
            (Piece){array_data(leg->flat[way]), (int64_t)leg->offset, leg->rows, leg->row_bytes, 0};
    }
}

static Status reserve(Cargo *cargo, size_t legs) {
  bool enough =
      host_reserve(&cargo->legs, &cargo->leg_capacity, legs, sizeof(Leg)) &&
      host_reserve(&cargo->bundles, &cargo->bundle_capacity, legs, sizeof(Bundle)) &&
      host_reserve(&cargo->pieces, &cargo->piece_capacity, WAY_COUNT * legs, sizeof(Piece)) &&
      host_reserve(&cargo->temporaries, &cargo->temporary_capacity, TEMPORARIES_PER_LEG * legs,
                   sizeof(Array));
  return enough ? OK : fail_host_memory();
}

// Expressions that are computed together can share their kernels.
static Status evaluate_given(const Message *message) {
  enum { BATCH = 64 };
  const Array *pending[BATCH];
  int count = 0;
  for (const Item *item = message->items; item < message->items + message->count; item++) {
    if (item->given && item->given->buffer->pending) pending[count++] = item->given;
    if (count < BATCH) continue;
    TRY(evaluate_together(pending, count, NULL));
    count = 0;
  }
  return count ? evaluate_together(pending, count, NULL) : OK;
}

Status cargo_load(Cargo *cargo, const World *world, const Message *message) {
  const Request *request = description_request(&message->description);
  const PatternInfo *info = &PATTERNS[request->pattern];
  size_t size = (size_t)world->size;
  Planner planner = {cargo, world, request,
                     .parts = {info->cuts ? size : 1, info->joins ? size : 1}};
  TRY(reserve(cargo, message->count * (request->pattern == HALO ? HEADING_COUNT : 1)));
  TRY(evaluate_given(message));
  for (size_t i = 0; i < message->count; i++) TRY(add_item(&planner, message->items[i]));
  for (size_t i = 0; i < cargo->leg_count; i++) TRY(gate_leg(cargo, &cargo->legs[i]));
  list_pieces(cargo, planner.parts);
  for (Bundle *bundle = cargo->bundles; bundle < cargo->bundles + cargo->bundle_count; bundle++) {
    for (int way = 0; way < WAY_COUNT; way++)
      if (has_parcel(bundle, way))
        TRY(parcel_open(cargo->context, &bundle->parcels[way], cargo->engine->on_host));
    if (bundle->has[OUTBOUND]) TRY(parcel_load(cargo->context, &bundle->parcels[OUTBOUND]));
  }
  return OK;
}

Status cargo_unload(Cargo *cargo) {
  for (Bundle *bundle = cargo->bundles; bundle < cargo->bundles + cargo->bundle_count; bundle++)
    if (bundle->has[INBOUND]) TRY(parcel_unload(cargo->context, bundle_inbound(bundle)));
  // Last, since an assignment may move its target to other memory.
  for (const Leg *leg = cargo->legs; leg < cargo->legs + cargo->leg_count; leg++)
    if (leg->flat[INBOUND] != leg->arrays[INBOUND])
      TRY(assign(leg->arrays[INBOUND], (Operand){.array = leg->flat[INBOUND]}));
  return OK;
}

void cargo_clear(Cargo *cargo) {
  for (size_t i = 0; i < cargo->bundle_count; i++)
    for (int way = 0; way < WAY_COUNT; way++)
      parcel_close(cargo->context, &cargo->bundles[i].parcels[way]);
  for (size_t i = 0; i < cargo->temporary_count; i++) array_release(&cargo->temporaries[i]);
  cargo->leg_count = cargo->bundle_count = cargo->temporary_count = 0;
}

void cargo_free(Cargo *cargo) {
  if (!cargo) return;
  host_free(cargo->legs);
  host_free(cargo->bundles);
  host_free(cargo->pieces);
  host_free(cargo->temporaries);
  host_free(cargo);
}
