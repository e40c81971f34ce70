// Work with a kernel of its own, and the operations that it takes on.
#include "base/hash.h"
#include "fuse/plan/rules.h"
#include "fuse/space.h"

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

static uint64_t hash_shape(const Node *node) {
  const Shape *shape = &node->array.shape;
  return hash_bytes(shape->lengths, (size_t)shape->ndim * sizeof(int64_t));
}

static int regret_for(const Planner *planner, const Node *node) {
  uint64_t hash = hash_shape(node);
  const Regret *regret = &planner->regrets[hash % REGRET_SLOTS];
  return regret->shape_hash == hash ? regret->fewer : 0;
}

static void note_regret(Planner *planner, const Node *node, int fewer) {
  uint64_t hash = hash_shape(node);
  if (!planner->is_explaining) planner->regrets[hash % REGRET_SLOTS] = (Regret){hash, fewer};
}

// A recipe takes on the operations that alone use its result.
static void find_followers(Planner *planner, const Job *job, Node *node, Decision *decision) {
  decision->with_recipe = node;
  decision->follower_count = 0;
  if (!node->recipe->takes) return;
  int most = MOST_FOLLOWERS - regret_for(planner, node);
  const Survey *survey = survey_of(planner, job->roots, job->count);
  int count = 0;
  for (Node *last = node, *user; count < most; last = user) {
    if (is_root(job, last) || survey_users(survey, last, &user) != 1 ||
        (node->computed && !user->computed) ||
        !describe_follower(last, user, &decision->followers[count]))
      break;
    decision->following[count++] = user;
  }
  if (node->computed) note_regret(planner, node, MOST_FOLLOWERS - count);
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

// A host reads its operands at many positions, so it must not write where they lie. It writes whole
// vectors.
static bool may_write(const Node *host, const Array *target) {
  if (!target->buffer || target->buffer->shared) return false;
  if (!array_is_contiguous(target) || target->offset % ACCESS_BYTES) return false;
  for (int i = 0; i < host->arity; i++)
    if (host->operands[i].node->array.buffer == target->buffer) return false;
  return true;
}

static void survey_job(Survey *survey, const Job *job) {
  for (int i = 0; job && i < job->count; i++) survey_add(survey, job->roots[i]);
}

// Whether a waiting job reaches the node other than through this one's results.
static bool is_needed_later(Planner *planner, const Job *job, const Node *node) {
  Survey *survey = survey_of(planner, NULL, 0);
  for (int i = 0; i < job->count; i++) survey_skip(survey, job->roots[i]);
  for (size_t i = 0; i < planner->job_count; i++) survey_job(survey, &planner->jobs[i]);
  survey_job(survey, planner->outer_job);
  return survey->is_full || (survey_has(survey, node) && !is_root(job, node));
}

bool may_host(Planner *planner, const Job *job, const Node *node) {
  if (!node->recipe->hosts) return false;
  if (node->computed) note_regret(planner, node, MOST_FOLLOWERS);
  // Once it has hosted, its other kernel might add in another order and give other values.
  if (!job->target && is_root(job, node)) return node->computed;
  if (node->computed || regret_for(planner, node)) return false;
  if (job->target && (job->is_sequential || !may_write(node, job->target))) return false;
  return !is_needed_later(planner, job, node);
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
