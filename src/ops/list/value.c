#include "ops/list/value.h"

#include <stdlib.h>

#include "base/memory.h"
#include "fuse/gate.h"
#include "ops/list/launch.h"
#include "queue/recording.h"

void list_value_release(ListValue *list) {
  if (list->input) term_unshare(list->input);
  term_release(list->pending);
  list_release(list->stored);
  tiling_release(list->tiling);
  addresses_release(list->addresses);
  *list = (ListValue){0};
}

typedef struct {
  uintptr_t from, to;
} Extent;

static int compare_extents(const void *a, const void *b) {
  uintptr_t left = ((const Extent *)a)->from, right = ((const Extent *)b)->from;
  return (left > right) - (left < right);
}

static Status find_disjoint(const List *list, bool *disjoint) {
  Extent *extents = host_alloc(list->count * sizeof *extents);
  if (!extents) return fail_host_memory();
  size_t count = 0;
  for (const Array *entry = list->arrays; entry < list->arrays + list->count; entry++) {
    uintptr_t from = (uintptr_t)array_data(entry);
    uintptr_t bytes = (uintptr_t)(array_size(entry) * dtype_size(entry->dtype));
    if (bytes) extents[count++] = (Extent){from, from + bytes};
  }
  qsort(extents, count, sizeof *extents, compare_extents);
  *disjoint = true;
  for (size_t i = 1; i < count; i++) *disjoint &= extents[i - 1].to <= extents[i].from;
  host_free(extents);
  return OK;
}

// A list that only goes to users' kernels never needs this.
static Status list_describe(ListValue *value) {
  if (value->tiling) return OK;
  const List *list = value->stored;
  bool uniform = true, any_elements = false;
  for (const Array *entry = list->arrays; entry != list->arrays + list->count; entry++) {
    TRY(array_check(entry));
    uniform &= entry->dtype == list->arrays->dtype && array_is_contiguous(entry);
    any_elements |= array_size(entry) > 0;
  }
  value->uniform = uniform && any_elements;
  if (value->uniform) {
    value->dtype = list->arrays->dtype;
    TRY(find_disjoint(list, &value->disjoint));
  }
  return tiling_create(list, &value->tiling);
}

static Status check_capture(const ListValue *list) {
  const Term *term = list->pending;
  if (!term || !term->capture || term->capture == term->context->runtime->capture) return OK;
  return fail("this list was made inside gpu.capture and holds no values; make one before the "
              "capture, and assign to it there");
}

Status list_check_operands(const ListOperand operands[], int count, bool *uniform) {
  ListValue *first = NULL;
  *uniform = true;
  for (int i = 0; i < count; i++) {
    ListValue *list = operands[i].list;
    if (!list) continue;
    TRY(check_capture(list));
    TRY(list_describe(list));
    if (!first) first = list;
    TRY(tiling_match(&first->tiling, &list->tiling));
    *uniform &= list->uniform;
  }
  Context *context = first ? first->tiling->context : NULL;
  for (int i = 0; i < count; i++) {
    const Array *array = operands[i].plain.array;
    if (!array) continue;
    TRY(context ? array_check_context(array, context) : array_check(array));
    if (array_size(array) != 1)
      return fail("an array that meets a list must have one element, got shape %s; loop over the "
                  "list, or make a list with an array for each entry",
                  shape_text(&array->shape).text);
  }
  bool is_idle = context && (context->lost || (context->runtime->capture && !context->recording));
  return is_idle ? queue_refuse(context) : OK;
}

Operand list_operand_type(const ListOperand *operand, Array *stand_in) {
  if (!operand->list) return operand->plain;
  *stand_in = (Array){.dtype = operand->list->dtype};
  return (Operand){.array = stand_in};
}

static const Array *stored_entry(const void *list, size_t index) {
  return &((const List *)list)->arrays[index];
}

Status list_send_addresses(ListValue *list) {
  if (!list->addresses)
    TRY(addresses_create(list->tiling, stored_entry, list->stored, &list->addresses));
  return block_use(list->tiling->context, list->addresses->block, READ);
}

Term *list_current_input(ListValue *list) {
  if (list->input && !term_is_current(list->input)) term_unshare(list->input);
  return list->input;
}

Status list_new_input(ListValue *list, Term **input) {
  TRY(term_input(TERM_LIST, list->stored->arrays, list->stored->count, input));
  Status status = list_send_addresses(list);
  if (status == OK) {
    ((*input)->addresses = list->addresses)->references++;
  } else {
    term_release(*input);
    *input = NULL;
  }
  return status;
}

void list_share_input(ListValue *list, Term *input) {
  if (list->input) term_unshare(list->input);
  input->sharing = &list->input;
  input->originals = list->stored->arrays;
  list->input = input;
}

Status list_input(ListValue *list, Term **input) {
  if (list_current_input(list)) {
    TRY(term_wake(list->input));
    *input = list->input;
    return OK;
  }
  TRY(list_new_input(list, input));
  list_share_input(list, *input);
  return OK;
}

// ---- Storing

static Status create_entries(const ListValue *value, List *list) {
  for (size_t i = 0; i < value->tiling->count; i++) {
    Array entry = {0};
    TRY(gate_new(value->tiling->context, value->dtype, &value->tiling->shapes[i], &entry));
    Status status = list_append(list, &entry);
    array_release(&entry);
    TRY(status);
  }
  return OK;
}

// Larger expressions that hold this one then read its result.
static Status fill_stored(ListValue *list) {
  Term *step = list->pending, *input = NULL;
  TRY(create_entries(list, list->stored));
  TRY(list_send_addresses(list));
  ListKernel kernel = {"list map", NULL, list->dtype, (uint32_t)list->tiling->tile_count,
                       .parameters.outputs = (void **)list->addresses->block->data};
  TermWalk walk;
  walk_start(&walk, step->context);
  walk_add(&walk, step);
  TRY(list_launch(&walk, list->tiling, &kernel));
  if (step->references == 1) return OK;
  TRY(list_input(list, &input));
  term_become(step, input);
  return OK;
}

static Status store(ListValue *list) {
  TRY(list_create(&list->stored));
  Status status = fill_stored(list);
  if (status == OK) {
    term_release(list->pending);
    list->pending = NULL;
  } else {
    list_release(list->stored);
    list->stored = NULL;
    addresses_release(list->addresses);
    list->addresses = NULL;
  }
  return status;
}

Status list_evaluate(ListValue *list) {
  if (!list->pending) return OK;
  TRY(check_capture(list));
  if (list->pending->capture) return store(list);
  // An expression from before a capture is no part of it.
  Context *context = list->pending->context;
  Recording *recording = recording_pause(context);
  Status status = store(list);
  recording_resume(context, recording);
  return status;
}

// ---- Building

static int greatest_novelty(const ListOperand operands[], int arity) {
  int most = 0;
  for (int i = 0; i < arity; i++)
    if (operands[i].list && operands[i].list->novelty > most) most = operands[i].list->novelty;
  return most;
}

// A loop whose operations never repeat would compile every part of its chain. So after many new
// kernels it goes on in short parts, of which there are few kinds.
static int most_steps_in_part(const ListOperand operands[], int arity) {
  enum { MANY_NEW_KERNELS = 16, SHORT_PART = 3 };
  return greatest_novelty(operands, arity) < MANY_NEW_KERNELS ? MOST_TERM_STEPS : SHORT_PART;
}

static Status store_part(Context *context, ListValue *list) {
  const Stats *stats = &context->runtime->stats;
  uint64_t kernels = stats->compiles + stats->cache_hits;
  TRY(list_evaluate(list));
  list->novelty += stats->compiles + stats->cache_hits > kernels;
  return OK;
}

// A moving average of weights that are assigned on each turn would keep every turn's.
static bool hoards_backups(const TermWalk *walk) {
  enum { MOST_BACKUPS = 2 };
  int backups = 0;
  for (int i = 0; i < walk->input_count; i++) backups += walk->inputs[i]->is_backup;
  return backups > MOST_BACKUPS;
}

// As with arrays, what a kernel has computed is stored before it is built upon: a loop would
// otherwise grow a new expression, and need a new kernel, on each turn.
static ListValue *choose_to_store(Context *context, const ListOperand operands[], int arity) {
  TermWalk walk;
  ListValue *largest = NULL;
  int most_steps = 0;
  for (int i = 0; i < arity; i++) {
    ListValue *list = operands[i].list;
    if (!list || !list->pending) continue;
    walk_start(&walk, context);
    walk_add(&walk, list->pending);
    if (walk.any_computed || list->pending->capture != context->runtime->capture) return list;
    if (hoards_backups(&walk)) return list;
    if (walk.step_count <= most_steps) continue;
    most_steps = walk.step_count;
    largest = list;
  }
  int new_inputs = 0;
  walk_start(&walk, context);
  for (int i = 0; i < arity; i++) {
    const ListValue *list = operands[i].list;
    if (list && list->pending)
      walk_add(&walk, list->pending);
    else
      new_inputs += list || operands[i].plain.array;
  }
  bool fits = walk.step_count < most_steps_in_part(operands, arity) &&
              walk.input_count + new_inputs <= MOST_TERM_INPUTS;
  return fits ? NULL : largest;
}

static Status attach(Term *step, int index, const ListOperand *operand) {
  ListValue *list = operand->list;
  const Array *array = operand->plain.array;
  if (list && list->pending) {
    (step->operands[index] = list->pending)->references++;
    return OK;
  }
  if (list) return list_input(list, &step->operands[index]);
  if (array) return term_input(TERM_ELEMENT, array, 1, &step->operands[index]);
  return scalar_store(operand->plain.scalar, step->operation.operands[index],
                      &step->constants[index]);
}

static Status build(Context *context, const Resolved *operation, const ListOperand operands[],
                    Term **result) {
  int arity = op_info(operation->op)->arity;
  for (int i = 0; i < arity; i++)
    if (operands[i].plain.array) TRY(evaluate(operands[i].plain.array));
  for (ListValue *list; (list = choose_to_store(context, operands, arity));)
    TRY(store_part(context, list));
  Term *step;
  TRY(term_step(context, operation, &step));
  Status status = OK;
  for (int i = 0; i < arity && status == OK; i++) status = attach(step, i, &operands[i]);
  if (status == OK)
    *result = step;
  else
    term_release(step);
  return status;
}

Status list_step(const ListOperand *operand, Context *context, DType dtype, Term **step) {
  Term *pending = operand->list ? operand->list->pending : NULL;
  if (!pending || pending->capture != context->runtime->capture)
    return build(context, &(Resolved){OP_POSITIVE, {dtype}, dtype, false}, operand, step);
  (*step = pending)->references++;
  return OK;
}

Status list_elementwise(const Resolved *operation, const ListOperand operands[], ListValue *out) {
  const ListOperand *model = operands;
  while (!model->list) model++;
  Context *context = model->list->tiling->context;
  TRY(build(context, operation, operands, &out->pending));
  (out->tiling = model->list->tiling)->references++;
  out->uniform = out->disjoint = true;
  out->dtype = operation->result;
  out->novelty = greatest_novelty(operands, op_info(operation->op)->arity);
  bool at_once = !context->runtime->settings.fuse;
  for (int i = 0; i < MAX_OPERANDS; i++)
    at_once |= out->pending->operands[i] && out->pending->operands[i]->is_urgent;
  Status status = at_once ? list_evaluate(out) : OK;
  if (status != OK) list_value_release(out);
  return status;
}
