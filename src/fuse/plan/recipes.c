// Work with a kernel of its own, and the operations that it takes on.
#include "base/hash.h"
#include "fuse/plan/rules.h"

static bool describe_follower(const Node *result, const Node *user, Follower *follower) {
  DType dtype = result->array.dtype;
  if (user->op < 0 || user->arity > 2 || user->can_fault || user->array.dtype != dtype ||
      !shape_equal(&user->array.shape, &result->array.shape))
    return false;
  *follower = (Follower){.op = (Op)user->op, .result_first = user->operands->node == result};
  if (user->arity == 1) return true;
  const Edge *other = &user->operands[follower->result_first];
  if (!other->node) follower->constant = other->constant;
  if (other->node) follower->array = &other->node->array;
  return other->type == dtype &&
         (!other->node || (other->node->op == NODE_LOAD && other->node->array.dtype == dtype));
}

// If the script later needs a value that a recipe's kernel skipped, the recipe must run again.
// Results of that shape then take on this many fewer operations from the start.
static uint8_t *regret_for(Planner *planner, const Node *node) {
  const Shape *shape = &node->array.shape;
  uint64_t hash = hash_bytes(shape->lengths, (size_t)shape->ndim * sizeof(int64_t));
  return &planner->regrets[hash % REGRET_SLOTS];
}

// A recipe takes on the operations that alone use its result.
static void find_followers(Planner *planner, const Job *job, Node *node, Decision *decision) {
  decision->with_recipe = node;
  decision->follower_count = 0;
  if (node->recipe->hosts && node->computed && !planner->is_explaining)
    *regret_for(planner, node) = MOST_FOLLOWERS;
  if (!node->recipe->takes) return;
  uint8_t *regret = regret_for(planner, node);
  const Survey *survey = survey_of(planner, job->roots, job->count);
  int count = 0;
  for (Node *last = node, *user; count < MOST_FOLLOWERS - *regret; last = user) {
    if (is_root(job, last) || survey_users(survey, last, &user) != 1 ||
        (node->computed && !user->computed) ||
        !describe_follower(last, user, &decision->followers[count]))
      break;
    decision->following[count++] = user;
  }
  if (node->computed && !planner->is_explaining) *regret = (uint8_t)(MOST_FOLLOWERS - count);
  const Array *operands[MOST_RECIPE_OPERANDS];
  list_operands(node, operands);
  if (count)
    decision->follower_count =
        node->recipe->takes(operands, node->details, &node->array, decision->followers, count);
}

void plan_opaque(Planner *planner, const Job *job, Node *node, Decision *decision) {
  find_followers(planner, job, node, decision);
  Node *last = decision->follower_count ? decision->following[decision->follower_count - 1] : node;
  if (!job->target && job->count == 1 && last == job->roots[0])
    decision->kind = RECIPE;
  else
    cut_at(&decision->cut, last, "it has a kernel of its own");
}

// A host reads its operands at many positions, so it must not write where they lie.
static bool may_write(const Node *host, const Array *target) {
  if (!target->buffer || target->buffer->shared || !array_is_contiguous(target)) return false;
  for (int i = 0; i < host->arity; i++)
    if (host->operands[i].node->array.buffer == target->buffer) return false;
  return true;
}

bool may_host(Planner *planner, const Job *job, const Node *node) {
  if (!node->recipe->hosts || node->computed || *regret_for(planner, node)) return false;
  return job->target ? !job->is_sequential && may_write(node, job->target) : !is_root(job, node);
}

bool cut_unfit_host(Planner *planner, const Job *job, Decision *decision) {
  const Lowering *lowering = &planner->lowering;
  Node *host = lowering->host;
  if (!host) return false;
  const Array *operands[MOST_RECIPE_OPERANDS];
  list_operands(host, operands);
  if (!lowering->obstacle && !lowering->program.phases &&
      host->recipe->hosts(operands, &lowering->program, lowering->work / lowering->points))
    return false;
  plan_opaque(planner, job, host, decision);
  return true;
}
