// A pending right side is one of the target's readers like any other, so the gate alone makes
// overlap safe. What is here besides only saves copies.
#include "fuse/assign.h"

#include "array/mirror.h"
#include "fuse/expression.h"
#include "fuse/gate.h"
#include "fuse/map.h"
#include "fuse/rim.h"
#include "fuse/snapshot.h"
#include "fuse/store.h"
#include "fuse/waiting.h"

// Below this, a snapshot is as cheap as copying the rim.
enum { SMALLEST_PARTIAL_SWAP = 64 << 10 };

Status assign_check_cast(DType from, DType to) {
  if (dtype_is_complex(from) && !dtype_is_complex(to))
    return fail("cannot assign %s values to an array of %s without loss; take :real() first",
                dtype_name(from), dtype_name(to));
  if (!dtype_is_float(from) || !dtype_is_integer(to)) return OK;
  return fail("cannot assign %s values to an array of %s without loss; convert them with "
              ":astype(\"%s\")",
              dtype_name(from), dtype_name(to), dtype_name(to));
}

static Status check_fits(const Shape *source, const Shape *target) {
  for (int from = source->ndim - 1, to = target->ndim - 1; from >= 0; from--, to--)
    if (source->lengths[from] != 1 && (to < 0 || source->lengths[from] != target->lengths[to]))
      return fail("cannot assign shape %s to shape %s; it does not broadcast to it (see reshape)",
                  shape_text(source).text, shape_text(target).text);
  return OK;
}

// What is written: a program whose inputs are past the gate, else a stored array, else a constant.
typedef struct {
  Demand *demand;
  const Array *array;
  Element constant;
  // Its kernel can copy a rim too. Whether there is one to copy is up to the collector, so the same
  // kernel serves for a write in place.
  bool takes_rim;
} Source;

static const Rim NO_RIM;

// The target has passed the gate.
static Status write_source(const Source *source, const Array *target, const Rim *rim) {
  if (source->demand) demand_aim(source->demand, array_data(target));
  if (source->takes_rim) return map_launch_with_rim(source->demand->program, rim);
  TRY(source->demand  ? demand_run(source->demand)
      : source->array ? map_copy(target, source->array)
                      : map_fill(target, source->constant));
  return rim_copy(array_context(target), rim);
}

// Its pins are not asked about, as the collector can end those.
static bool suits_swap(const Array *target, Rim *rim) {
  const Buffer *buffer = target->buffer;
  if (buffer->shared || buffer->capture != buffer->context->runtime->capture) return false;
  size_t left_out = buffer->bytes - (size_t)array_size(target) * (size_t)dtype_size(target->dtype);
  if (left_out && (buffer->bytes < SMALLEST_PARTIAL_SWAP || left_out > buffer->bytes / 4))
    return false;
  return rim_find(target, rim);
}

static bool can_swap(const Array *target, Rim *rim) {
  return !target->buffer->pins && suits_swap(target, rim);
}

static Status fill_replacement(const Source *source, const Array *target, Rim *rim, Buffer *fresh) {
  Context *context = fresh->context;
  TRY(gate(target, READ));
  TRY(scratch_alloc(context, fresh->bytes, &fresh->block));
  Array view = *target;
  view.buffer = fresh;
  rim->parameters.to = fresh->block->data;
  rim->parameters.from = target->buffer->block->data;
  return write_source(source, &view, rim);
}

// Writes a new block and gives it to the target's buffer. The readers keep the old one.
static Status assign_by_swap(const Source *source, const Array *target, Rim *rim) {
  Buffer *buffer = target->buffer, *other;
  TRY(buffer_create(buffer->context, buffer->bytes, &other));
  Status status = fill_replacement(source, target, rim, other);
  if (status == OK) {
    Block *old = buffer->block;
    buffer->block = other->block;
    other->block = old;
    mirror_drop(buffer);
    if (!source->demand) planner_note_snapshot(other); // a fill or a copy would not move its clock
    while (buffer->readers) node_redirect(buffer->readers, other, 0);
  }
  buffer_release(other);
  return status;
}

// A program has its addresses already, so it reads in place while its nodes move to a snapshot.
static Status assign_in_place(const Source *source, const Array *target) {
  TRY(gate_part(target));
  return write_source(source, target, &NO_RIM);
}

static Status assign_stored(Source source, const Array *target) {
  TRY(waiting_before_write(target->buffer, target, NULL));
  if (source.array) TRY(gate(source.array, READ));
  bool overlaps = source.array && array_may_overlap(source.array, target);
  Rim rim;
  if ((overlaps || target->buffer->readers) && can_swap(target, &rim))
    return assign_by_swap(&source, target, &rim);
  if (!overlaps) return assign_in_place(&source, target);
  Array copy = {0};
  TRY(convert(source.array, source.array->dtype, &copy));
  Status status = assign_in_place(&(Source){.array = &copy}, target);
  array_release(&copy);
  return status;
}

// ---- A pending right side

// Whether writing the target could change what another position has yet to read.
static bool reads_across(const Program *program, const Array *target) {
  for (int i = 0; i < program->input_count; i++) {
    const Array *input = program->feeds[i].array;
    if (input && array_may_overlap(input, target) && !program_reads_in_place(program, i, target))
      return true;
  }
  return false;
}

// The input that the target itself is, if the kernel can have one more output; else -1.
static int find_own_input(const Demand *demand, const Array *target) {
  const Program *program = demand->program;
  if (program->context->recording || demand->planner->lowering.spread >= 0 ||
      program->output_count == MOST_OUTPUTS || program->group_count == MOST_GROUPS)
    return -1;
  for (int i = 0; i < program->input_count; i++)
    if (program->feeds[i].array && program_reads_in_place(program, i, target)) return i;
  return -1;
}

// For a[j] = a[j] * 2: the kernel that replaces the elements writes their snapshot as well.
static Status assign_keeping_old(const Source *source, int input, const Array *target) {
  const Demand *demand = source->demand;
  Program *program = demand->program;
  Array old;
  TRY(gate_new(program->context, target->dtype, &target->shape, &old));
  program_add_output(program, (Value)(FROM_INPUT | input), old.dtype,
                     demand->planner->lowering.places);
  program_aim(program, program->output_count - 1, array_data(&old));
  for (Node *reader = target->buffer->readers, *next; reader; reader = next) {
    next = reader->next;
    if (reads_now(reader, program->context) && array_same(&reader->array, target))
      node_become_load(reader, &old);
  }
  Status status = assign_in_place(source, target);
  if (status != OK) program->output_count--;
  while (status != OK && old.buffer->readers) node_become_load(old.buffer->readers, target);
  array_release(&old);
  return status;
}

// x:assign(x * 2) can work with no copy at all: afterwards the target holds the source's values, so
// the source can read them there and nothing needs the old ones.
static bool can_hand_over(const Demand *demand, const Array *target) {
  Node *root = demand->job.roots[0];
  if (root->op == NODE_LOAD || root->op == NODE_VIEW || demand->program->context->recording ||
      target->buffer->shared || root->array.dtype != target->dtype ||
      !shape_equal(&root->array.shape, &target->shape))
    return false;
  Survey *survey = &demand->planner->survey;
  survey_start(survey, demand->program->context, demand->planner->plan);
  survey_add(survey, root);
  return survey_alone_reads(survey, target);
}

static Status assign_and_hand_over(const Source *source, const Array *target) {
  Status status = gate_past_readers(target);
  if (status == OK) status = write_source(source, target, &NO_RIM);
  TRY(demand_end(source->demand, status));
  node_become_load(source->demand->job.roots[0], target);
  return OK;
}

// Ends the demand. `rim` is NULL if the target cannot swap.
static Status assign_position_for_position(const Source *source, const Array *target, Rim *rim) {
  enum { WORTH_HANDING_OVER = 1 << 20 };
  Demand *demand = source->demand;
  int own_input = find_own_input(demand, target);
  bool swaps = target->buffer->readers && rim;
  bool is_costly = swaps ? rim->count > 0 : array_distinct_bytes(target) >= WORTH_HANDING_OVER;
  if (own_input >= 0 && is_costly && can_hand_over(demand, target))
    return assign_and_hand_over(source, target);
  Status status = swaps           ? assign_by_swap(source, target, rim)
                  : own_input < 0 ? assign_in_place(source, target)
                                  : assign_keeping_old(source, own_input, target);
  if (status == DEVICE_FULL && can_hand_over(demand, target))
    return assign_and_hand_over(source, target);
  return demand_end(demand, status);
}

static Status assign_node(Node *root, const Array *target) {
  Context *context = array_context(target);
  TRY(waiting_before_write(target->buffer, target, root));
  Demand demand;
  TRY(demand_begin(&demand, context, root, target, false));
  Rim rim;
  bool suits = suits_swap(target, &rim), may_swap = suits && !target->buffer->pins;
  bool is_map = !demand.program->phases && !demand.planner->lowering.host;
  Source source = {.demand = &demand, .takes_rim = suits && rim.count && is_map};
  if (reads_across(demand.program, target)) {
    if (may_swap) return demand_end(&demand, assign_by_swap(&source, target, &rim));
    // The gate moves what overlaps to a snapshot, where it may have other strides.
    Status status = gate_part(target);
    demand_abandon(&demand);
    TRY(status);
    TRY(demand_begin(&demand, context, root, target, false));
  }
  target->buffer->novelty = demand.decision.novelty;
  return assign_position_for_position(&source, target, may_swap ? &rim : NULL);
}

Status assign(const Array *target, Operand source) {
  TRY(array_check_writable(target));
  Context *context = array_context(target);
  Element constant = {0};
  if (source.array) {
    TRY(array_check_context(source.array, context));
    TRY(assign_check_cast(source.array->dtype, target->dtype));
    TRY(check_fits(&source.array->shape, &target->shape));
  } else {
    TRY(scalar_store(source.scalar, target->dtype, &constant));
  }
  if (array_size(target) == 0 || (source.array && array_same(source.array, target))) return OK;
  TRY(evaluate(target));
  if (!source.array || !source.array->buffer->pending)
    return assign_stored((Source){.array = source.array, .constant = constant}, target);
  Node *root;
  TRY(expression_node(source.array, &root));
  Status status = assign_node(root, target);
  node_release(context, root);
  return status;
}

Status array_full(Context *context, DType dtype, const Shape *shape, Scalar value, Array *out) {
  TRY(array_create(context, dtype, shape, out));
  Status status = assign(out, (Operand){.scalar = value});
  if (status != OK) array_release(out);
  return status;
}
