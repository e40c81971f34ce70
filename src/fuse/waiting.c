#include "fuse/waiting.h"

#include "fuse/store.h"

// With no room, the node stays pending, and the error comes to whoever needs its values.
static Status run(Context *context, Node *node) {
  uint64_t launches = context->runtime->stats.launches;
  Status status = store_nodes(context, (Node *[]){node_retain(node)}, 1);
  planner_excuse_launches(context, launches);
  node_stop_waiting(context, node);
  node_release(context, node);
  return status == DEVICE_FULL ? OK : status;
}

// The newest comes first, since it may compute older ones on its way.
static Node *waiting_node(const Context *context, unsigned age) {
  return context->waiting[(context->waiting_turn - age) % MOST_WAITING];
}

static bool may_run(const Context *context) {
  return !context->runtime->capture && !planner_is_busy(context);
}

static Status run_all(Context *context) {
  for (unsigned age = 0; age < MOST_WAITING && may_run(context); age++)
    if (waiting_node(context, age)) TRY(run(context, waiting_node(context, age)));
  return OK;
}

Status waiting_add(Context *context, Node *node) {
  Planner *planner;
  TRY(planner_get(context, &planner));
  for (unsigned age = 0; age < MOST_WAITING && context->waiting_count; age++) {
    Node *older = waiting_node(context, age);
    if (older && (age == MOST_WAITING - 1 || plan_has_waited_enough(planner, older)))
      TRY(run(context, older));
  }
  node->queued = plan_clock(planner);
  context->run_waiting = run_all;
  node_start_waiting(context, node, (int)(++context->waiting_turn % MOST_WAITING));
  return OK;
}

Status waiting_before_write(Buffer *buffer, const Array *part, Node *spared) {
  Context *context = buffer->context;
  if (!context->waiting_count || !buffer->readers || !may_run(context)) return OK;
  Planner *planner;
  TRY(planner_get(context, &planner));
  Survey *survey = &planner->survey;
  survey_start(survey, context, planner->plan);
  survey_add(survey, spared);
  bool stays[MOST_WAITING];
  for (unsigned age = 0; age < MOST_WAITING; age++)
    stays[age] = waiting_node(context, age) && survey_has(survey, waiting_node(context, age));
  for (unsigned age = 0; age < MOST_WAITING; age++) {
    Node *node = waiting_node(context, age);
    if (!node || stays[age]) continue;
    survey_start(survey, context, planner->plan);
    survey_add(survey, node);
    if (survey_reads(survey, buffer, part)) TRY(run(context, node));
  }
  return OK;
}
