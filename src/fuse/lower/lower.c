#include "fuse/lower/lower.h"

#include "fuse/cost.h"
#include "fuse/expression.h"
#include "fuse/lower/path.h"
#include "queue/queue.h"

enum { FEW_POINTS = 2048 };

static Value lower_node(Lowering *lowering, Node *node, Path path);

static uint8_t *latest_like(Lowering *lowering, const Place *place) {
  return &lowering->latest_places[place_digest(place) >> (64 - PLACE_BITS)];
}

static int add_place(Lowering *lowering, const Place *place, uint8_t *latest) {
  int index = lowering->place_count++;
  lowering->places[index] = *place;
  lowering->visits_before[index] = (int16_t)lowering->visit_count;
  lowering->earlier_places[index] = *latest;
  *latest = (uint8_t)(index + 1);
  return index;
}

Value lower_at(Lowering *lowering, Node *node, const Place *place, Path path) {
  uint8_t *latest = latest_like(lowering, place);
  path.place = *latest - 1;
  while (path.place >= 0 && memcmp(&lowering->places[path.place], place, sizeof *place) != 0)
    path.place = lowering->earlier_places[path.place] - 1;
  if (path.place < 0) {
    if (lowering->place_count == MOST_PLACES) return stop(lowering, TOO_LARGE, NULL);
    path.place = add_place(lowering, place, latest);
  }
  return lower_node(lowering, node, path);
}

// Follows a place over `shape` to the node's elements: in memory, if `shape` is the node's own.
static bool locate(Lowering *lowering, const Node *node, const Shape *shape, const Place *from,
                   Place *to) {
  bool is_in_memory = shape == &node->array.shape;
  Turn *turn = &lowering->turns[(node->serial + is_in_memory * TURN_SLOTS / 2) % TURN_SLOTS];
  if (from->unrolled_at && turn->walk == lowering->walk && turn->node == node &&
      turn->shape == shape && memcmp(&turn->from, from, offsetof(Place, unrolled_at)) == 0) {
    *to = turn->to;
    to->unrolled_at = to->unrolled_length ? from->unrolled_at : 0;
    return true;
  }
  int64_t widened[MAX_AXES];
  if (!is_in_memory) {
    Array layout = {.shape = node->array.shape};
    row_major_strides(&layout.shape, layout.strides);
    array_broadcast_strides(&layout, shape, widened);
  }
  if (!move(lowering, from, shape, is_in_memory ? node->array.strides : widened, to)) return false;
  if (from->unrolled_length) *turn = (Turn){lowering->walk, node, shape, *from, *to};
  return true;
}

static __attribute__((noinline)) Value lower_widened(Lowering *lowering, Node *node,
                                                     const Shape *shape, Path path) {
  Place place;
  if (!locate(lowering, node, shape, &lowering->places[path.place], &place)) return 0;
  return lower_at(lowering, node, &place, path);
}

static inline Value lower_broadcast(Lowering *lowering, Node *node, const Shape *shape, Path path) {
  return shape_equal(&node->array.shape, shape) ? lower_node(lowering, node, path)
                                                : lower_widened(lowering, node, shape, path);
}

// ---- Elementwise work

// A node that a kernel has already checked must not report the same fault again.
Use add_link(Program *program, const Node *node) {
  FaultLink link = queue_fault_link(program->context);
  link.source = node->site;
  if (!node->unchecked) link.claim = NULL;
  return (Use){program_add_words(program, &link, sizeof link), AS_LINK};
}

static size_t constant_bytes(const Edge *edge) { return dtype_size(edge->type) > 8 ? 16 : 8; }

// A node's constants lie together, and all its visits share them.
static Value add_constants(Program *program, const Node *node) {
  Value first = (Value)(FROM_WORDS | program->word_count);
  for (const Edge *edge = node->operands; edge < node->operands + node->arity; edge++)
    if (!edge->node && !program_add_words(program, &edge->constant, constant_bytes(edge))) return 0;
  return first;
}

void renew_constants(Lowering *lowering) {
  for (const Visit *visit = lowering->visits, *last = visit + lowering->visit_count; visit < last;
       visit++) {
    if (visit->earlier >= 0) continue;
    uint64_t *word = lowering->program.words + (visit->constants & FROM_INDEX);
    for (const Edge *edge = visit->node->operands, *end = edge + visit->node->arity; edge < end;
         edge++) {
      if (edge->node) continue;
      *word++ = edge->constant.words[0];
      if (constant_bytes(edge) > 8) *word++ = edge->constant.words[1];
    }
  }
}

static Value lower_operation(Lowering *lowering, Node *node, Value constants, Path path) {
  Program *program = &lowering->program;
  Use uses[MOST_CALL_OPERANDS + 1];
  int count = 0;
  for (const Edge *edge = node->operands; count < node->arity; edge++) {
    Value value =
        edge->node ? lower_broadcast(lowering, edge->node, &node->array.shape, path) : constants;
    if (!value) return 0;
    if (!edge->node) constants += constant_bytes(edge) / 8;
    uses[count++] = (Use){value, edge->type};
  }
  if (node->can_fault) uses[count++] = add_link(program, node);
  if (node->op == NODE_CALL)
    return program_add_call(program, &node->function, node->array.dtype, uses, count);
  return program_add_step(program, node->op, node->array.dtype, 0, uses, count);
}

// ---- Any node

static Value lower_load(Lowering *lowering, Node *node, const Place *place) {
  const Array *array = &node->array;
  Place in_memory;
  if (node->op == NODE_LOAD && !array_is_contiguous(array)) {
    if (place == lowering->places && lowering->spread < 0 &&
        shape_equal(&array->shape, &lowering->shape))
      in_memory = program_place(&array->shape, array->strides);
    else if (!locate(lowering, node, &array->shape, place, &in_memory))
      return 0;
    place = &in_memory;
  }
  return program_add_memory(&lowering->program, array, node, place);
}

// A host has only the element that lies at the place of each result.
static Value lower_opaque(Lowering *lowering, Node *node, Path path) {
  if (node != lowering->host || path.place != 0 || lowering->spread >= 0 ||
      node_size(node) != shape_size(&lowering->shape))
    return stop(lowering, IS_OPAQUE, node);
  return program_add_hosted(&lowering->program, node, lowering->places);
}

// Kept out of lower_node, so that plain chains run through little code.
static __attribute__((noinline)) Value lower_rearranged(Lowering *lowering, Node *node,
                                                        Value constants, Path path) {
  lowering->program.is_long |= node_size(node) > INT32_MAX / 2;
  switch (node->op) {
  case NODE_VIEW: return lower_view(lowering, node, path);
  case NODE_PAD: return lower_pad(lowering, node, constants, path);
  case NODE_JOIN: return lower_join(lowering, node, path);
  case NODE_GATHER: return lower_gather(lowering, node, path);
  case NODE_REDUCE: return lower_reduction(lowering, node, constants, path);
  case NODE_RANDOM:
    return program_add_draw(&lowering->program, node, &lowering->places[path.place]);
  default: return lower_opaque(lowering, node, path);
  }
}

static Value lower_node(Lowering *lowering, Node *node, Path path) {
  Program *program = &lowering->program;
  int earlier = node->visit == lowering->walk ? node->slot : -1;
  for (int i = earlier; i >= lowering->visits_before[path.place]; i = lowering->visits[i].earlier)
    if (lowering->visits[i].place == path.place) return lowering->visits[i].value;

  bool stored = is_stored(node, lowering->plan), was_computed = path.was_computed;
  path.was_computed |= !stored && was_computed_before(node, lowering->plan);
  lowering->has_repeated |= path.was_computed;
  Value constants = 0, value = 0;
  double work = lowering->work;
  bool is_free = false; // another view has read the same elements
  if (stored) {
    int inputs = program->input_count;
    value = lower_load(lowering, node, &lowering->places[path.place]);
    is_free = program->input_count == inputs && !program_step(program, value);
  } else {
    constants = earlier >= 0 ? lowering->visits[earlier].constants : add_constants(program, node);
    bool is_operation = node->op >= NODE_CAST || node->op == NODE_CALL;
    if (constants)
      value = is_operation ? lower_operation(lowering, node, constants, path)
                           : lower_rearranged(lowering, node, constants, path);
  }
  if (!value || lowering->visit_count == MOST_VISITS) return stop(lowering, TOO_LARGE, NULL);

  const Place *place = &lowering->places[path.place];
  double points = lowering->points;
  if (program->reduced) {
    bool is_per_row = !place->term_count && !(place_axes(place) & program->reduced);
    points = (double)program_extent(program, is_per_row ? ~program->reduced : ~0u);
  }
  // On so few elements, no work could be worth a launch.
  if (!is_free)
    lowering->work +=
        points < FEW_POINTS ? points : points * (stored ? load_cost(node) : node_cost(node));
  lowering->visits[lowering->visit_count] =
      (Visit){.node = node,
              .value = value,
              .constants = constants,
              .place = (uint16_t)path.place,
              .earlier = (int16_t)earlier,
              .is_last = true,
              .is_whole = path.is_whole,
              .is_repeated = path.was_computed && !was_computed,
              .points = (float)points,
              .work = (float)(lowering->work - work)};
  if (earlier >= 0) lowering->visits[earlier].is_last = false;
  node->visit = lowering->walk;
  node->slot = (uint16_t)lowering->visit_count++;
  return value;
}

static Place spread_place(Shape shape, const int64_t strides[], int axis) {
  int64_t length = shape.lengths[axis];
  shape.lengths[axis] = 1;
  Place place = program_place(&shape, strides);
  place_unroll(&place, length, strides[axis]);
  return place;
}

bool lower(Lowering *lowering, Context *context, Node *const roots[], int count,
           const Array *target) {
  Program *program = &lowering->program;
  Shape shape = target->shape;
  int64_t strides[MAX_AXES];
  row_major_strides(&shape, strides);
  int spread = lowering->spread, turns = spread < 0 ? 1 : (int)shape.lengths[spread];
  Place own = spread < 0 ? program_place(&shape, strides) : spread_place(shape, strides, spread);
  Place output = spread < 0 ? program_place(&shape, target->strides)
                            : spread_place(shape, target->strides, spread);
  if (spread >= 0) shape.lengths[spread] = 1;
  program_start(program, context, &shape);
  lowering->obstacle = NO_OBSTACLE;
  lowering->has_repeated = lowering->has_unrolled_by_choice = false;
  lowering->work = 0;
  lowering->shape = target->shape;
  lowering->points = (double)shape_size(&shape);
  lowering->walk = ++context->runtime->walks;
  lowering->visit_count = lowering->place_count = 0;
  memset(lowering->latest_places, 0, sizeof lowering->latest_places);
  for (; own.unrolled_at < turns; own.unrolled_at++)
    add_place(lowering, &own, latest_like(lowering, &own));

  for (int i = 0; i < count; i++) {
    const Array *form = count > 1 ? &roots[i]->array : target;
    for (int turn = 0; turn < turns; turn++) {
      output.unrolled_at = (uint16_t)turn;
      Value value = lower_broadcast(lowering, roots[i], &form->shape, (Path){turn, true, false});
      if (!value || !program_add_output(program, value, form->dtype, &output))
        return stop(lowering, TOO_LARGE, NULL);
    }
  }
  return true;
}
