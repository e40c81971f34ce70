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

// A recipe takes on the operations that alone use its result. If the script later needs a value
// that they skipped, it must run again; results of that shape then stop there from the start.
static void find_followers(Planner *planner, const Job *job, Node *node, Decision *decision) {
  decision->with_recipe = node;
  decision->follower_count = 0;
  if (!node->recipe->takes) return;
  const Shape *shape = &node->array.shape;
  uint8_t *regret =
      &planner->regrets[hash_bytes(shape->lengths, (size_t)shape->ndim * sizeof(int64_t)) %
                        REGRET_SLOTS];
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
  for (int i = 0; i < node->arity; i++) operands[i] = &node->operands[i].node->array;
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
