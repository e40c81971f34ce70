#include "fuse/explain.h"

#include <inttypes.h>

#include "fuse/rows.h"

static const char *node_name(const Node *node) {
  switch (node->op) {
  case NODE_CAST: return "astype";
  case NODE_LOAD: return "copy";
  case NODE_VIEW: return "view";
  case NODE_PAD: return node_size(node) == node_size(node->operands->node) ? "roll" : "pad";
  case NODE_JOIN: return "concat";
  case NODE_REDUCE: return reducer_name((Reducer)node->reduce.reducer);
  case NODE_CALL: return "function";
  default: return node->recipe ? node->recipe->name : op_info((Op)node->op)->name;
  }
}

static void describe_array(Text *text, const char *before, const Node *node) {
  text_format(text, "%s%s %s", before, dtype_name(node->array.dtype),
              shape_text(&node->array.shape).text);
}

static void describe_loops(Text *text, const Program *program) {
  int64_t rows = program_extent(program, ~program->reduced);
  int64_t length = program_extent(program, program->reduced);
  if (!program->phases)
    text_format(text, "map over %" PRId64 " elements", rows);
  else
    text_format(text, "%s %" PRId64 " row%s of %" PRId64,
                needs_rows(program) ? "keep on chip" : "reduce", rows, rows == 1 ? "" : "s",
                length);
}

static void describe_program(Text *text, const Planner *planner) {
  enum { MOST_NAMED = 24 };
  const Lowering *lowering = &planner->lowering;
  const Node *host = lowering->host;
  if (host)
    text_add(text, node_name(host));
  else
    describe_loops(text, &lowering->program);
  int steps = 0, reads = 0;
  for (const Visit *visit = lowering->visits; visit < lowering->visits + lowering->visit_count;
       visit++)
    if (visit->earlier < 0 && !is_stored(visit->node, planner->plan) && ++steps <= MOST_NAMED)
      text_format(text, "%s%s", steps == 1 ? "\n  computes " : ", ", node_name(visit->node));
  if (steps > MOST_NAMED) text_format(text, ", and %d more", steps - MOST_NAMED);
  for (int i = 0; host && i < host->arity; i++)
    describe_array(text, reads++ ? ", " : "\n  reads    ", host->operands[i].node);
  for (const Visit *visit = lowering->visits; visit < lowering->visits + lowering->visit_count;
       visit++)
    if (visit->earlier < 0 && is_stored(visit->node, planner->plan))
      describe_array(text, reads++ ? ", " : "\n  reads    ", visit->node);
}

static void describe_recipe(Text *text, const Decision *decision) {
  const Node *node = decision->with_recipe;
  text_format(text, "%s\n  computes %s", node_name(node), node_name(node));
  for (int i = 0; i < decision->follower_count; i++)
    text_format(text, ", %s", node_name(decision->following[i]));
  for (int i = 0; i < node->arity; i++)
    describe_array(text, i ? ", " : "\n  reads    ", node->operands[i].node);
}

void explain_kernel(Explanation *explanation, const Planner *planner, const Job *job,
                    const Decision *decision) {
  Text *text = explanation->text;
  text_format(text, "kernel %d: ", ++explanation->kernel_count);
  if (decision->kind == RECIPE)
    describe_recipe(text, decision);
  else
    describe_program(text, planner);
  for (int i = 0; i < job->count; i++) {
    describe_array(text, i ? ", " : "\n  stores   ", job->roots[i]);
    job->roots[i]->assumed = planner->plan;
  }
  text_format(text, ", because %s\n", job->reason ? job->reason : "it was asked for");
  for (int i = 0; i < decision->beside_count; i++) {
    describe_array(text, "  stores   ", decision->beside[i]);
    text_add(text, ", because an earlier kernel computed it too\n");
    decision->beside[i]->assumed = planner->plan;
  }
}
