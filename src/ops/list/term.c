#include "ops/list/term.h"

#include "base/memory.h"

static Status create(Context *context, TermKind kind, DType dtype, size_t loads, Term **term) {
  if (!(*term = host_alloc(sizeof **term + loads * sizeof(Node *)))) return fail_host_memory();
  **term = (Term){.references = 1,
                  .kind = kind,
                  .context = context,
                  .dtype = dtype,
                  .capture = context->runtime->capture};
  return OK;
}

Status term_step(Context *context, const Resolved *operation, Term **term) {
  TRY(create(context, TERM_STEP, operation->result, 0, term));
  (*term)->operation = *operation;
  return OK;
}

// Never a node that others have already: a list's own are moved together.
static Status add_load(Term *term, const Array *array) {
  TRY(array_check(array));
  Node *load = node_create(term->context, NODE_CAST, array->dtype, &array->shape);
  if (!load) return fail_host_memory();
  node_become_load(load, array);
  term->loads[term->count++] = load;
  term->is_urgent |= !buffer_may_be_read_late(array->buffer);
  return OK;
}

Status term_input(TermKind kind, const Array arrays[], size_t count, Term **result) {
  Term *term;
  TRY(create(array_context(arrays), kind, arrays->dtype, count, &term));
  Status status = OK;
  for (size_t i = 0; i < count && status == OK; i++) status = add_load(term, &arrays[i]);
  if (status == OK)
    *result = term;
  else
    term_release(term);
  return status;
}

static void destroy(Term *term) {
  for (size_t i = 0; i < term->count; i++) node_release(term->context, term->loads[i]);
  addresses_release(term->addresses);
  host_free(term);
}

bool term_is_current(const Term *input) {
  if (input->capture != input->context->runtime->capture) return false;
  for (size_t i = 0; input->references > 0 && i < input->count; i++)
    if (input->loads[i]->array.buffer != input->originals[i].buffer) return false;
  return true;
}

Status term_wake(Term *input) {
  if (input->references == 0) {
    input->is_urgent = false;
    for (size_t i = 0; i < input->count; i++) {
      TRY(buffer_check(input->originals[i].buffer));
      input->is_urgent |= !buffer_may_be_read_late(input->originals[i].buffer);
    }
    for (size_t i = 0; i < input->count; i++)
      node_redirect(input->loads[i], input->originals[i].buffer, 0);
  }
  input->references++;
  return OK;
}

// False if a load has moved, or an array's expression has come to share it.
static bool fall_asleep(Term *input) {
  for (size_t i = 0; i < input->count; i++) {
    Node *load = input->loads[i];
    if (load->references > 1 || load->array.buffer != input->originals[i].buffer) return false;
    node_redirect(load, NULL, 0);
  }
  return true;
}

void term_unshare(Term *term) {
  if (term->sharing) *term->sharing = NULL;
  term->sharing = NULL;
  if (term->references == 0) destroy(term);
}

static void release_operands(Term *term) {
  for (int i = 0; i < MAX_OPERANDS; i++) {
    term_release(term->operands[i]);
    term->operands[i] = NULL;
  }
}

void term_become(Term *step, Term *input) {
  release_operands(step);
  step->operation = (Resolved){OP_POSITIVE, {step->dtype}, step->dtype, false};
  step->operands[0] = input;
  step->computed = false;
}

// The recursion is no deeper than MOST_TERM_STEPS.
void term_release(Term *term) {
  if (!term || --term->references > 0) return;
  release_operands(term);
  if (!term->sharing || !fall_asleep(term)) term_unshare(term);
}

void walk_start(TermWalk *walk, Context *context) {
  walk->number = ++context->runtime->walks;
  walk->step_count = walk->input_count = 0;
  walk->any_computed = false;
}

void walk_add(TermWalk *walk, Term *term) {
  if (!term || term->visit == walk->number) return;
  term->visit = walk->number;
  if (term->kind != TERM_STEP) {
    walk->inputs[term->slot = walk->input_count++] = term;
    return;
  }
  for (int i = 0; i < MAX_OPERANDS; i++) walk_add(walk, term->operands[i]);
  walk->steps[term->slot = walk->step_count++] = term;
  walk->any_computed |= term->computed;
}

static bool is_held_elsewhere(const TermWalk *walk, const Term *term) {
  int uses = 0;
  for (int i = 0; i < walk->step_count; i++)
    for (int k = 0; k < MAX_OPERANDS; k++) uses += walk->steps[i]->operands[k] == term;
  return term->references > uses;
}

bool walk_has_rivals_for(const TermWalk *walk, const Term *input) {
  if (is_held_elsewhere(walk, input)) return true;
  bool depends[MOST_TERM_STEPS] = {false};
  for (int i = 0; i < walk->step_count - 1; i++) {
    for (int k = 0; k < MAX_OPERANDS; k++) {
      const Term *operand = walk->steps[i]->operands[k];
      if (operand)
        depends[i] |= operand->kind == TERM_STEP ? depends[operand->slot] : operand == input;
    }
    if (depends[i] && is_held_elsewhere(walk, walk->steps[i])) return true;
  }
  return false;
}
