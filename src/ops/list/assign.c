// Writes a list in place, in one launch. The gate would copy each entry for the expressions that
// read it, the right side among them, so those that came through this list step aside while it is
// passed. Afterwards the right side reads its own values in the target. If any other of them is
// left, the kernel itself saves the old values for it.
#include "fuse/assign.h"

#include "fuse/gate.h"
#include "ops/list/launch.h"
#include "ops/list/value.h"

static DType source_dtype(const ListOperand *source, size_t entry) {
  const ListValue *list = source->list;
  if (!list) return source->plain.array->dtype;
  return list->uniform ? list->dtype : list->stored->arrays[entry].dtype;
}

Status list_check_assign(ListValue *target, const ListOperand *source) {
  TRY(list_evaluate(target));
  for (size_t i = 0; i < target->stored->count; i++) {
    const Array *entry = &target->stored->arrays[i];
    TRY(array_check_writable(entry));
    if (i > 0 && target->uniform && (!source->list || source->list->uniform)) continue;
    Scalar value = source->plain.scalar;
    TRY(source->list || source->plain.array
            ? assign_check_cast(source_dtype(source, i), entry->dtype)
            : scalar_round(&value, entry->dtype));
  }
  return OK;
}

// A load that an array's expression has come to share stays, for the gate to move.
static Status gate_past_input(const List *list, Term *input) {
  for (size_t i = 0; input && i < list->count; i++)
    if (input->loads[i]->references == 1) node_redirect(input->loads[i], NULL, 0);
  Status status = OK;
  for (size_t i = 0; i < list->count && status == OK; i++) status = gate(&list->arrays[i], WRITE);
  for (size_t i = 0; input && i < list->count; i++)
    if (!input->loads[i]->array.buffer) node_redirect(input->loads[i], list->arrays[i].buffer, 0);
  return status;
}

static void move_to_backup(Term *input, const List *list, Buffer *backup) {
  int64_t offset = 0;
  input->is_backup = true;
  for (size_t i = 0; i < list->count; i++) {
    const Array *entry = &list->arrays[i];
    Node *load = input->loads[i];
    if (load->array.buffer == entry->buffer) node_redirect(load, backup, entry->offset - offset);
    offset += tiling_room(&entry->shape) * dtype_size(entry->dtype);
  }
}

// What an assignment holds while it runs.
typedef struct {
  Term *step;
  Term *written; // the target's new values, for the step to become
  Array backup;
} Assignment;

// Whether the step can do without its operands once the target holds its values.
static bool can_hand_over(const ListValue *target, const Term *step) {
  if (step->dtype != target->dtype) return false;
  for (size_t i = 0; i < target->stored->count; i++)
    if (!buffer_may_be_read_late(target->stored->arrays[i].buffer)) return false;
  return true;
}

static Status run(ListValue *target, const ListOperand *source, Assignment *held) {
  Tiling *tiling = target->tiling;
  Context *context = tiling->context;
  bool is_scalar = !source->list && !source->plain.array;
  TRY(list_step(source, context, is_scalar ? target->dtype : source_dtype(source, 0), &held->step));
  Term *old = list_current_input(target);
  if (old && old->references == 0) old = NULL; // asleep, so nothing reads through it
  TermWalk walk;
  walk_start(&walk, context);
  walk_add(&walk, held->step);
  bool outlives = held->step->references > 1;
  bool hands_over = outlives && can_hand_over(target, held->step);
  bool saves = old && (walk_has_rivals_for(&walk, old) || (outlives && !hands_over));

  ListKernel kernel = {"list map", NULL, target->dtype, .blocks = (uint32_t)tiling->tile_count};
  if (saves) {
    TRY(gate_new(context, target->dtype, &(Shape){1, {tiling->packed_size}}, &held->backup));
    kernel.parameters.backup = array_data(&held->backup);
  }
  TRY(gate_past_input(target->stored, old));
  TRY(list_send_addresses(target));
  kernel.parameters.outputs = (void **)target->addresses->block->data;
  // With no rivals, the old input goes on to stand for the new values.
  if (hands_over)
    TRY(saves ? list_new_input(target, &held->written) : list_input(target, &held->written));
  // Passing the gate may have walked other graphs, but never this one, so the walk still holds.
  TRY(list_launch(&walk, tiling, &kernel));

  if (saves) move_to_backup(old, target->stored, held->backup.buffer);
  if (saves && hands_over) list_share_input(target, held->written);
  if (hands_over) term_become(held->step, held->written);
  held->written = NULL;
  return OK;
}

Status list_assign(ListValue *target, const ListOperand *source) {
  if (source->list == target) return OK;
  Assignment held = {0};
  Status status = run(target, source, &held);
  term_release(held.written);
  term_release(held.step);
  array_release(&held.backup);
  return status;
}
