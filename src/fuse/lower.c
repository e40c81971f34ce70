#include "fuse/lower.h"

#include "fuse/cost.h"
#include "fuse/expression.h"
#include "fused/parameters.h"
#include "queue/queue.h"

enum { FEW_POINTS = 2048 };

// How a node is reached.
typedef struct {
  int place; // -1 after an obstacle
  bool is_whole, was_computed;
} Path;

static Value lower_node(Lowering *lowering, Node *node, Path path);

static Value stop(Lowering *lowering, Obstacle obstacle, Node *blamed) {
  if (lowering->obstacle) return 0;
  lowering->obstacle = obstacle;
  lowering->blamed = blamed;
  return 0;
}

// Only a view can lead to a place that strides cannot follow, and storing its operand mends that.
static bool move(Lowering *lowering, const Place *from, const Shape *shape, const int64_t strides[],
                 Place *to) {
  if (place_through(from, &lowering->program.shape, shape, strides, to)) return true;
  return stop(lowering, NO_STRIDES, lowering->under_view);
}

static Value lower_at(Lowering *lowering, Node *node, const Place *place, Path path) {
  for (path.place = 0; path.place < lowering->place_count; path.place++)
    if (place_equal(&lowering->places[path.place], place)) return lower_node(lowering, node, path);
  if (lowering->place_count == MOST_PLACES) return stop(lowering, TOO_LARGE, NULL);
  lowering->places[lowering->place_count++] = *place;
  return lower_node(lowering, node, path);
}

static __attribute__((noinline)) Value lower_widened(Lowering *lowering, Node *node,
                                                     const Shape *shape, Path path) {
  Array layout = {.shape = node->array.shape};
  int64_t strides[MAX_AXES];
  row_major_strides(&layout.shape, layout.strides);
  array_broadcast_strides(&layout, shape, strides);
  Place place;
  if (!move(lowering, &lowering->places[path.place], shape, strides, &place)) return 0;
  return lower_at(lowering, node, &place, path);
}

static inline Value lower_broadcast(Lowering *lowering, Node *node, const Shape *shape, Path path) {
  return shape_equal(&node->array.shape, shape) ? lower_node(lowering, node, path)
                                                : lower_widened(lowering, node, shape, path);
}

// ---- Elementwise work

// A node that a kernel has already checked must not report the same fault again.
static Use add_link(Program *program, const Node *node) {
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

// ---- Other orders of the elements

// Whether the view holds every element of its operand.
static bool covers(const Node *view) {
  const Array *layout = &view->array;
  int64_t covered = 1;
  for (int axis = 0; axis < layout->shape.ndim; axis++) {
    int64_t stride = layout->strides[axis], length = layout->shape.lengths[axis];
    if (length == 1 || (stride != covered && stride != -covered)) continue;
    covered *= length;
    axis = -1;
  }
  return covered == node_size(view->operands->node);
}

static Value lower_view(Lowering *lowering, Node *node, Path path) {
  Place place;
  if (!move(lowering, &lowering->places[path.place], &node->array.shape, node->array.strides,
            &place))
    return 0;
  place.offset += node->array.offset;
  path.is_whole &= covers(node);
  Node *outer = lowering->under_view;
  lowering->under_view = node->operands->node;
  Value value = lower_at(lowering, node->operands->node, &place, path);
  lowering->under_view = outer;
  return value;
}

// A step on a position and a length. Stencils ask for the same ones many times.
static Value add_position_step(Program *program, int op, int mode, Value position, int64_t length) {
  for (int i = 0; i < program->step_count; i++) {
    const Step *step = &program->steps[i];
    const Use *uses = step_uses(program, step);
    if (step->op == op && step->detail == mode && uses[0].value == position &&
        program->words[uses[1].value & FROM_INDEX] == (uint64_t)length)
      return (Value)(FROM_STEP | i);
  }
  Use uses[] = {{position, AS_OFFSET}, {program_add_number(program, length), AS_OFFSET}};
  return program_add_step(program, op, op == STEP_INSIDE ? BOOL : AS_OFFSET, mode, uses, 2);
}

static Value choose(Program *program, Value position, int64_t length, Value inside, Value outside,
                    DType dtype) {
  Use uses[] = {{add_position_step(program, STEP_INSIDE, 0, position, length), BOOL},
                {inside, dtype},
                {outside, dtype}};
  return program_add_step(program, OP_WHERE, dtype, 0, uses, 3);
}

// An operand that starts at position `before` on one axis of the node, and continues past its ends
// by `mode`. Also gives the position along it.
static Value lower_piece(Lowering *lowering, Node *node, Node *piece, int axis, int64_t before,
                         int mode, Path path, Value *position) {
  Program *program = &lowering->program;
  const Place *own = &lowering->places[path.place];
  int64_t strides[MAX_AXES], along[MAX_AXES] = {0}, length = piece->array.shape.lengths[axis];
  row_major_strides(&piece->array.shape, strides);
  int64_t stride = strides[axis];
  strides[axis] = 0;
  along[axis] = 1;
  Place place;
  if (!move(lowering, own, &node->array.shape, along, &place)) return 0;
  place.offset -= before;
  *position = program_add_position(program, &place);
  Value folded = add_position_step(program, STEP_FOLD, mode, *position, length);
  if (!folded || !move(lowering, own, &node->array.shape, strides, &place)) return 0;
  if (!place_add_term(&place, folded, length, stride)) return stop(lowering, NO_STRIDES, node);
  return lower_at(lowering, piece, &place, path);
}

static Value lower_pad(Lowering *lowering, Node *node, Value constant, Path path) {
  Node *inner = node->operands->node;
  Value position, value = lower_piece(lowering, node, inner, node->pad.axis, node->pad.before,
                                      node->pad.mode, path, &position);
  if (!value || node->pad.mode != PAD_CONSTANT) return value;
  return choose(&lowering->program, position, inner->array.shape.lengths[node->pad.axis], value,
                constant, node->array.dtype);
}

static Value lower_join(Lowering *lowering, Node *node, Path path) {
  Value joined = 0;
  int64_t before = 0;
  for (int i = 0; i < node->arity; i++) {
    Node *piece = node->operands[i].node;
    int64_t length = piece->array.shape.lengths[node->join_axis];
    Value position, value = lower_piece(lowering, node, piece, node->join_axis, before,
                                        PAD_CONSTANT, path, &position);
    if (value && joined)
      value = choose(&lowering->program, position, length, value, joined, node->array.dtype);
    if (!(joined = value)) return 0;
    before += length;
  }
  return joined;
}

// The node's axes are the table's, with those of the positions in place of the fixed ones.
static Value lower_gather(Lowering *lowering, Node *node, Path path) {
  Program *program = &lowering->program;
  Node *table = node->operands[0].node, *list = node->operands[1].node;
  const Shape *shape = &node->array.shape, *own = &table->array.shape;
  int first = node->gather.axis, list_axes = list->array.shape.ndim - node->gather.in_rows;
  int fixed = own->ndim + list_axes - shape->ndim;
  int64_t table_strides[MAX_AXES], list_strides[MAX_AXES];
  int64_t in_table[MAX_AXES] = {0}, in_list[MAX_AXES] = {0};
  row_major_strides(own, table_strides);
  row_major_strides(&list->array.shape, list_strides);
  for (int axis = 0; axis < shape->ndim; axis++) {
    if (axis >= first && axis < first + list_axes)
      in_list[axis] = list_strides[axis - first];
    else
      in_table[axis] = table_strides[axis < first ? axis : axis - list_axes + fixed];
  }
  Place place, list_place;
  if (!move(lowering, &lowering->places[path.place], shape, in_table, &place) ||
      !move(lowering, &lowering->places[path.place], shape, in_list, &list_place))
    return 0;

  Value positions[MOST_TERMS];
  for (int i = 0; i < fixed; i++, list_place.offset++) {
    int64_t length = own->lengths[first + i];
    Use uses[4] = {{lower_at(lowering, list, &list_place, path), list->array.dtype}};
    uses[1] = (Use){program_add_number(program, length), AS_OFFSET};
    uses[2] = (Use){program_add_number(program, own->ndim == 1 ? -1 : first + i + 1), AS_OFFSET};
    uses[3] = add_link(program, node);
    positions[i] = program_add_step(program, STEP_CHECK, AS_OFFSET, 0, uses, 4);
    Value folded = add_position_step(program, STEP_FOLD, PAD_CONSTANT, positions[i], length);
    if (!folded) return 0;
    if (!place_add_term(&place, folded, length, table_strides[first + i]))
      return stop(lowering, NO_STRIDES, node);
  }
  // A bad position reads zero.
  Value value = lower_at(lowering, table, &place, path);
  Value zero = program_add_words(program, &(Element){0}, sizeof(Element));
  for (int i = 0; i < fixed; i++)
    value = choose(program, positions[i], own->lengths[first + i], value, zero, node->array.dtype);
  return value;
}

// ---- Reductions

// The reduced axes that are longer than 1, with the operand's strides.
typedef struct {
  int count;
  int64_t size, lengths[MAX_AXES], strides[MAX_AXES];
} Span;

static Value lower_unrolled(Lowering *lowering, Node *node, const Span *span, Place place,
                            Value scale, Path path) {
  Node *operand = node->operands->node;
  int last = span->count - 1, count = (int)span->size;
  if (last >= 0) place_unroll(&place, span->lengths[last], span->strides[last]);
  Use uses[LONGEST_UNROLLED + 1];
  for (int k = 0; k < count; k++) {
    Place each = place;
    int64_t rest = k;
    for (int axis = last; axis >= 0; rest /= span->lengths[axis--]) {
      if (axis == last)
        each.unrolled_at = (uint16_t)(rest % span->lengths[axis]);
      else
        each.offset += rest % span->lengths[axis] * span->strides[axis];
    }
    uses[k] = (Use){lower_at(lowering, operand, &each, path), operand->array.dtype};
    if (!uses[k].value) return 0;
  }
  uses[count] = (Use){scale, FLOAT64};
  bool adds_floats = node->reduce.reducer == SUM && dtype_is_inexact(operand->array.dtype);
  return program_add_step(&lowering->program, STEP_FEW, node->array.dtype,
                          adds_floats ? SHORT_SUM : node->reduce.reducer, uses, count + 1);
}

// The first reduction chooses the kernel's reduced axes: those along which it is broadcast, or else
// new ones. The others must agree with it.
static bool claim_axes(Program *program, const Span *span, Place *place) {
  Shape *shape = &program->shape;
  unsigned still = ((1u << shape->ndim) - 1) & ~place_axes(place);
  if (place->term_count || (program->reduced && still != program->reduced)) return false;
  if (!still) {
    if (shape->ndim + span->count > MAX_AXES) return false;
    for (int i = 0; i < span->count; i++) {
      still |= 1u << shape->ndim;
      shape->lengths[shape->ndim++] = span->lengths[i];
    }
    program->per_row = true;
  }
  if (__builtin_popcount(still) != span->count) return false;
  for (int axis = 0, i = 0; axis < shape->ndim; axis++)
    if (still >> axis & 1 && shape->lengths[axis] != span->lengths[i++]) return false;
  for (int axis = 0, i = 0; axis < shape->ndim; axis++)
    if (still >> axis & 1) place->strides[axis] = span->strides[i++];
  program->reduced = still;
  return true;
}

// x:mean() and x:var() both ask for the mean.
static Value find_reduction(const Program *program, const Node *node, const Use uses[2]) {
  for (int i = 0; i < program->step_count; i++) {
    const Step *step = &program->steps[i];
    const Use *theirs = step_uses(program, step);
    if (step->op == STEP_REDUCE && step->detail == node->reduce.reducer &&
        step->type == node->array.dtype && theirs[0].value == uses[0].value &&
        program->words[theirs[1].value & FROM_INDEX] == program->words[uses[1].value & FROM_INDEX])
      return (Value)(FROM_STEP | i);
  }
  return 0;
}

static Value lower_reduction(Lowering *lowering, Node *node, Value scale, Path path) {
  Program *program = &lowering->program;
  Node *operand = node->operands->node;
  Shape kept = operand->array.shape;
  int64_t strides[MAX_AXES];
  row_major_strides(&kept, strides);
  Span span = {.size = 1};
  for (int axis = 0; axis < kept.ndim; axis++) {
    if (!(node->reduce.axes >> axis & 1) || kept.lengths[axis] == 1) continue;
    span.size *= span.lengths[span.count] = kept.lengths[axis];
    span.strides[span.count++] = strides[axis];
    kept.lengths[axis] = 1;
  }
  Place place;
  if (!move(lowering, &lowering->places[path.place], &kept, strides, &place)) return 0;

  bool is_short = span.size <= LONGEST_UNROLLED;
  bool is_broadcast = place_axes(&place) + 1 != 1u << program->shape.ndim;
  bool unrolls =
      span.size == 1 || (is_short && !is_broadcast && node_size(node) > lowering->unrolled_above);
  lowering->has_unrolled_by_choice |= unrolls && span.size > 1;
  if (unrolls || !claim_axes(program, &span, &place))
    return is_short ? lower_unrolled(lowering, node, &span, place, scale, path)
                    : stop(lowering, OTHER_AXES, node);

  Use uses[] = {{lower_at(lowering, operand, &place, path), operand->array.dtype},
                {scale, FLOAT64}};
  Value value = uses[0].value ? find_reduction(program, node, uses) : 0;
  if (value || !uses[0].value) return value;
  return program_add_step(program, STEP_REDUCE, node->array.dtype, node->reduce.reducer, uses, 2);
}

// ---- Any node

static Value lower_load(Lowering *lowering, Node *node, const Place *place) {
  const Array *array = &node->array;
  Place in_memory;
  if (node->op == NODE_LOAD && !array_is_contiguous(array)) {
    if (place == lowering->places && lowering->spread < 0 &&
        shape_equal(&array->shape, &lowering->shape))
      in_memory = program_place(&array->shape, array->strides);
    else if (!move(lowering, place, &array->shape, array->strides, &in_memory))
      return 0;
    place = &in_memory;
  }
  return program_add_memory(&lowering->program, array, node, place);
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
  default: return stop(lowering, IS_OPAQUE, node);
  }
}

static Value lower_node(Lowering *lowering, Node *node, Path path) {
  Program *program = &lowering->program;
  int earlier = node->visit == lowering->walk ? node->slot : -1;
  for (int i = earlier; i >= 0; i = lowering->visits[i].earlier)
    if (lowering->visits[i].place == path.place) return lowering->visits[i].value;

  bool stored = is_stored(node, lowering->plan), was_computed = path.was_computed;
  path.was_computed |= !stored && node->computed && node->first_planned != lowering->plan;
  lowering->has_repeated |= path.was_computed;
  Value constants = 0, value = 0;
  double work = lowering->work;
  if (stored) {
    value = lower_load(lowering, node, &lowering->places[path.place]);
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
  lowering->work +=
      points < FEW_POINTS ? points : points * (stored ? load_cost(node) : node_cost(node));
  lowering->visits[lowering->visit_count] =
      (Visit){.node = node,
              .value = value,
              .constants = constants,
              .place = (uint16_t)path.place,
              .earlier = (int16_t)earlier,
              .is_whole = path.is_whole,
              .is_repeated = path.was_computed && !was_computed,
              .points = (float)points,
              .work = (float)(lowering->work - work)};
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
  Place *own = lowering->places;
  *own = spread < 0 ? program_place(&shape, strides) : spread_place(shape, strides, spread);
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
  lowering->visit_count = 0;
  lowering->place_count = turns;
  for (int turn = 1; turn < turns; turn++) {
    own[turn] = *own;
    own[turn].unrolled_at = (uint16_t)turn;
  }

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
