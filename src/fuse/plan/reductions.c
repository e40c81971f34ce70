// Reductions that cannot share a kernel with the work that uses them.
#include "fuse/plan/rules.h"
#include "fuse/rows.h"

static bool is_sibling(const Node *a, const Node *b) {
  return b->op == NODE_REDUCE && a->reduce.axes == b->reduce.axes &&
         shape_equal(&a->operands->node->array.shape, &b->operands->node->array.shape);
}

static bool reaches(const Node *from, const Node *to, int depth) {
  enum { NEAR = 6 };
  if (!from || from->serial <= to->serial) return from == to;
  if (depth == NEAR) return true;
  for (int i = 0; i < from->arity; i++)
    if (reaches(from->operands[i].node, to, depth + 1)) return true;
  return false;
}

// Reductions along the same axes, none of which needs another, share one pass.
bool cut_reduction(Planner *planner, const Job *job, Node *node, Cut *cut, const char *reason) {
  cut_at(cut, node, reason);
  if (is_root(job, node)) return true;
  const Survey *survey = survey_of(planner, job->roots, job->count);
  for (int i = 0; i < survey->count && cut->count < MOST_ROOTS; i++) {
    Node *other = survey->nodes[i];
    bool joins = is_sibling(node, other) && !is_root(job, other);
    for (int k = 0; k < cut->count && joins; k++)
      joins = !reaches(other, cut->nodes[k], 0) && !reaches(cut->nodes[k], other, 0);
    if (joins) cut->nodes[cut->count++] = other;
  }
  return true;
}

bool cut_unfit_reduction(Planner *planner, const Job *job, Cut *cut) {
  const Lowering *lowering = &planner->lowering;
  const Program *program = &lowering->program;
  if (!program->phases) return false;
  const char *reason = job->is_sequential ? "the operation that takes it cannot reduce as well"
                       : reductions_disagree(program)
                           ? "it runs through memory in another direction"
                       : needs_rows(program) ? rows_refusal(program)
                                             : NULL;
  for (int i = 0; reason && i < lowering->visit_count; i++) {
    const Step *step = program_step(program, lowering->visits[i].value);
    Node *node = lowering->visits[i].node;
    if (node->op != NODE_REDUCE || step->op != STEP_REDUCE) continue;
    return reductions_disagree(program) ? cut_at(cut, node, reason)
                                        : cut_reduction(planner, job, node, cut, reason);
  }
  return false;
}
