// What to store after a collection, so that its inputs can go.
#include "fuse/plan/rules.h"

// A few readers each answer for all of an abandoned buffer, and many for their share of it.
static size_t bytes_to_answer_for(const Buffer *input) {
  enum { FEW_READERS = 64 };
  if (!input->abandoned) return 0;
  return input->references <= FEW_READERS ? input->bytes : input->bytes / (size_t)input->references;
}

// While memory is plentiful, only a chain that the script has left alone, and that holds many times
// its own size, is worth a kernel that it did not ask for.
bool plan_compacts(Planner *planner, const Buffer *buffer, bool ran_out, bool is_asked) {
  enum { MANY_TIMES = 16, RECENT_NODES = 32 };
  const Context *context = planner->context;
  Node *node = buffer->pending;
  bool is_short = ran_out || context->pool.live_bytes > 2 * most_held_bytes(context);
  if (!is_short && !is_asked && context->nodes_made - node->serial < RECENT_NODES) return false;
  Holdings holdings = survey_holdings(survey_of(planner, &node, 1));
  // A mask of a large array, say, would make a write to that array copy it.
  if (ran_out && (size_t)holdings.bytes >= 2 * buffer->bytes && holdings.count == 1) return true;
  size_t held =
      node->op == NODE_LOAD && node->array.buffer ? bytes_to_answer_for(node->array.buffer) : 0;
  for (int i = 0; i < holdings.count; i++) held += bytes_to_answer_for(holdings.buffers[i]);
  return held / (is_short || is_asked ? 1 : MANY_TIMES) > buffer->bytes;
}
