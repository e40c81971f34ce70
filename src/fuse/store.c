#include "fuse/store.h"

#include "base/memory.h"
#include "fuse/explain.h"
#include "fuse/gate.h"
#include "fuse/map.h"
#include "fuse/reduce_launch.h"
#include "fuse/rows.h"

typedef struct Storer {
  Planner planner;
  bool is_busy;
  Explanation *explanation;
} Storer;

void planner_close(Context *context) {
  if (!context->storer) return;
  recall_forget(&context->storer->planner.recall);
  host_free(context->storer->planner.jobs);
  host_free(context->storer);
}

void planner_excuse_launches(Context *context, uint64_t since) {
  if (context->storer)
    context->storer->planner.incidental_launches += context->runtime->stats.launches - since;
}

void planner_note_snapshot(Buffer *snapshot) {
  enum { LARGE = 256 << 10 };
  Storer *storer = snapshot->context->storer;
  snapshot->is_large_snapshot = snapshot->bytes >= LARGE;
  if (storer) storer->planner.large_snapshots += snapshot->is_large_snapshot;
}

Status planner_get(Context *context, Planner **planner) {
  if (!context->storer) {
    if (!(context->storer = host_zalloc(1, sizeof(Storer)))) return fail_host_memory();
    context->storer->planner.context = context;
    context->storer->planner.plan = 1;
  }
  *planner = &context->storer->planner;
  return OK;
}

bool planner_is_busy(const Context *context) { return context->storer && context->storer->is_busy; }

static void next_plan(Planner *planner) {
  if (++planner->plan == 0) planner->plan = 1;
}

static Status begin(Context *context, Storer **storer) {
  Planner *planner;
  TRY(planner_get(context, &planner));
  *storer = context->storer;
  if ((*storer)->is_busy)
    return fail("gpulua began one expression inside another; please report this");
  (*storer)->is_busy = true;
  planner->outer_job = NULL;
  next_plan(planner);
  return OK;
}

// ---- One kernel

// A reference to the node's owner, or to a new buffer, with a block that is ready to be written.
static Status make_room(Context *context, const Node *node, Array *array) {
  if (node->owner) {
    array->buffer = buffer_retain(node->owner);
    array->offset = 0;
    array->dtype = node->array.dtype;
    array->readonly = NULL;
    array->shape = node->array.shape;
    row_major_strides(&array->shape, array->strides);
  } else {
    TRY(array_declare(context, node->array.dtype, &node->array.shape, array));
  }
  Status status = scratch_alloc(context, array->buffer->bytes, &array->buffer->block);
  if (status != OK) array_release(array);
  return status;
}

static void give_room_back(Array *array) {
  block_release(array_context(array), array->buffer->block);
  array->buffer->block = NULL;
  array_release(array);
}

// Larger expressions that hold the node now read its result. Takes the caller's reference to both.
static void settle(Node *node, Array *array) {
  Context *context = array_context(array);
  node_stop_waiting(context, node);
  if (node->owner) {
    node->owner->pending = NULL;
    node->owner = NULL;
    node->references--;
  }
  if (node->references > 1) node_become_load(node, array);
  node_release(context, node);
  array_release(array);
}

static void note_computed(Planner *planner, Node *node, bool is_whole) {
  if (node->op == NODE_LOAD) return;
  if (!node->computed) node->first_planned = planner->plan;
  if (!node->computed || (node->first_planned != planner->plan && node->computed < UINT8_MAX))
    node->computed++;
  if (node->unchecked && !is_whole) return;
  if (node->waiting_at >= 0) node_stop_waiting(planner->context, node);
  node->unchecked = false;
}

static Node *stored_node(const Demand *demand, int index) {
  int roots = demand->job.target ? 0 : demand->job.count;
  return index < roots ? demand->job.roots[index] : demand->decision.beside[index - roots];
}

static void give_rooms_back(Demand *demand) {
  while (demand->fresh_count > 0) give_room_back(&demand->fresh[--demand->fresh_count]);
}

static Status prepare(Demand *demand) {
  Program *program = demand->program = &demand->planner->lowering.program;
  int roots = demand->job.target ? 0 : demand->job.count, beside = demand->decision.beside_count;
  int outputs_each = (program->output_count - beside) / demand->job.count;
  Status status = program_gate(program);
  demand->fresh_count = 0;
  for (int i = 0; i < roots + beside && status == OK; i++) {
    if ((status = make_room(program->context, stored_node(demand, i), &demand->fresh[i])) != OK)
      break;
    demand->fresh[demand->fresh_count++].buffer->novelty = demand->decision.novelty;
    int first = i < roots ? i * outputs_each : program->output_count - beside + i - roots;
    for (int k = 0; k < (i < roots ? outputs_each : 1); k++)
      program_aim(program, first + k, array_data(&demand->fresh[i]));
  }
  if (status != OK) give_rooms_back(demand);
  return status;
}

// Takes over the job's references to the roots that it stores.
static void conclude(Demand *demand) {
  const Lowering *lowering = &demand->planner->lowering;
  for (const Visit *visit = lowering->visits; visit < lowering->visits + lowering->visit_count;
       visit++)
    if (visit->earlier < 0 || visit->node->unchecked)
      note_computed(demand->planner, visit->node, visit->is_whole);
  for (int i = 0; i < demand->decision.beside_count; i++) node_retain(demand->decision.beside[i]);
  for (int i = 0; i < demand->fresh_count; i++) settle(stored_node(demand, i), &demand->fresh[i]);
  demand->fresh_count = 0;
}

static Status gate_operands(const Node *node, const Array *operands[]) {
  list_operands(node, operands);
  for (int i = 0; i < node->arity; i++) TRY(gate(operands[i], READ));
  return OK;
}

static Status run_hosted(const Node *host, const Program *program) {
  Runtime *runtime = program->context->runtime;
  const Array *operands[MOST_RECIPE_OPERANDS];
  TRY(gate_operands(host, operands));
  Label site = runtime->site;
  if (host->site) runtime->site = host->site;
  Status status = host->recipe->run_hosting(operands, program);
  runtime->site = site;
  return status;
}

Status demand_run(const Demand *demand) {
  const Program *program = demand->program;
  if (demand->planner->lowering.host) return run_hosted(demand->planner->lowering.host, program);
  if (!program->phases) return map_launch(program);
  return needs_rows(program) ? rows_launch(program) : reduce_launch(program);
}

static Status run_program(Demand *demand) {
  TRY(prepare(demand));
  Status status = demand_run(demand);
  if (status == OK)
    conclude(demand);
  else
    give_rooms_back(demand);
  return status;
}

static Status run_recipe(Planner *planner, Node *root, const Decision *decision) {
  Runtime *runtime = planner->context->runtime;
  Node *node = decision->with_recipe;
  const Array *operands[MOST_RECIPE_OPERANDS];
  TRY(gate_operands(node, operands));
  for (int i = 0; i < decision->follower_count; i++)
    if (decision->followers[i].array) TRY(gate(decision->followers[i].array, READ));
  Array out;
  TRY(make_room(planner->context, root, &out));
  Label site = runtime->site;
  if (node->site) runtime->site = node->site;
  Status status = node->recipe->run(operands, node->details, decision->followers,
                                    decision->follower_count, &out);
  runtime->site = site;
  if (status != OK) {
    give_room_back(&out);
    return status;
  }
  note_computed(planner, node, true);
  for (int i = 0; i < decision->follower_count; i++)
    note_computed(planner, decision->following[i], true);
  settle(root, &out);
  return OK;
}

// On success, it has taken over the job's references to its roots.
static Status run_decided(Demand *demand) {
  if (demand->decision.kind == PROGRAM) return run_program(demand);
  return run_recipe(demand->planner, demand->job.roots[0], &demand->decision);
}

// ---- The stack of jobs

// A load with an owner holds values that an assignment has put elsewhere.
static bool needs_storing(const Planner *planner, const Node *node) {
  if (node->assumed == planner->plan) return false;
  return node->op != NODE_LOAD || node->owner || !array_is_contiguous(&node->array);
}

static void drop_stored_roots(const Planner *planner, Job *job) {
  int count = 0;
  for (int i = 0; i < job->count; i++) {
    if (needs_storing(planner, job->roots[i]))
      job->roots[count++] = job->roots[i];
    else
      node_release(planner->context, job->roots[i]);
  }
  job->count = count;
}

static void drop_job(Planner *planner) {
  const Job *job = &planner->jobs[--planner->job_count];
  for (int i = 0; i < job->count; i++) node_release(planner->context, job->roots[i]);
}

static bool is_listed(Node *const nodes[], int count, const Node *node) {
  for (int i = 0; i < count; i++)
    if (nodes[i] == node) return true;
  return false;
}

// The first node's job ends up on top.
static Status push_cut(Planner *planner, const Cut *cut) {
  size_t first = planner->job_count;
  if (!host_reserve((void *)&planner->jobs, &planner->job_capacity, first + (size_t)cut->count,
                    sizeof(Job)))
    return fail_host_memory();
  for (int i = cut->count - 1; i >= 0; i--) {
    Node *node = cut->nodes[i];
    if (is_listed(cut->nodes, i, node)) continue;
    Job *job = planner->jobs + first, *end = planner->jobs + planner->job_count;
    while (job < end && (job->count == MOST_ROOTS || !plan_may_join(job->roots[0], node))) job++;
    if (job == end)
      planner->jobs[planner->job_count++] =
          (Job){.reason = cut->reason, .is_optional = cut->is_optional};
    for (int k = job->count++; k > 0; k--) job->roots[k] = job->roots[k - 1];
    job->roots[0] = node_retain(node);
  }
  return OK;
}

// A cut that holds all of a job's roots would only ask the same again, so they go one by one.
static void keep_progress(const Job *job, Cut *cut) {
  for (int i = 0; i < job->count; i++)
    if (!is_listed(cut->nodes, cut->count, job->roots[i])) return;
  cut->count = 1;
}

static Status advance(Storer *storer) {
  Planner *planner = &storer->planner;
  Job *job = &planner->jobs[planner->job_count - 1];
  drop_stored_roots(planner, job);
  Demand demand;
  demand.planner = planner;
  if (job->count && node_size(job->roots[0]) == 0) {
    Array empty;
    TRY(make_room(planner->context, job->roots[0], &empty));
    settle(node_retain(job->roots[0]), &empty);
    return OK;
  }
  if (job->count) plan_kernel(planner, job, &demand.decision);
  if (job->count && demand.decision.kind == CUT) {
    keep_progress(job, &demand.decision.cut);
    return push_cut(planner, &demand.decision.cut);
  }
  if (!job->count || storer->explanation) {
    if (job->count) explain_kernel(storer->explanation, planner, job, &demand.decision);
    drop_job(planner);
    return OK;
  }
  demand.job = *job;
  Status status = run_decided(&demand);
  if (status == DEVICE_FULL && demand.decision.beside_count) return job->is_frugal = true, OK;
  if (status == OK) planner->job_count--;
  return status;
}

// Runs the cut, and whatever it needs. Sets `is_frugal` if it was optional and had no room.
static Status run_cut(Storer *storer, const Cut *cut, bool *is_frugal) {
  Planner *planner = &storer->planner;
  Status status = push_cut(planner, cut);
  while (planner->job_count > 0) {
    if (status == OK) {
      status = advance(storer);
      continue;
    }
    bool is_excused = status == DEVICE_FULL && planner->jobs[planner->job_count - 1].is_optional;
    drop_job(planner);
    if (!is_excused) continue;
    status = OK;
    *is_frugal = true;
    for (size_t i = 0; i < planner->job_count; i++) planner->jobs[i].is_frugal = true;
  }
  return status;
}

static Status run_all(Storer *storer, Node *const nodes[], int count) {
  Cut cut;
  cut.reason = NULL;
  cut.is_optional = false;
  for (cut.count = 0; cut.count < count; cut.count++) cut.nodes[cut.count] = nodes[cut.count];
  bool is_frugal;
  Status status = run_cut(storer, &cut, &is_frugal);
  storer->is_busy = false;
  return status;
}

// The usual demand, of one node, needs the stack only for its cuts.
static Status run_alone(Storer *storer, Node *node) {
  Demand demand;
  demand.planner = &storer->planner;
  demand.job = (Job){.count = 1, .roots = {node}};
  demand.planner->outer_job = &demand.job;
  for (;;) {
    plan_kernel(demand.planner, &demand.job, &demand.decision);
    if (demand.decision.kind == CUT) {
      TRY(run_cut(storer, &demand.decision.cut, &demand.job.is_frugal));
      continue;
    }
    Status status = run_decided(&demand);
    if (status != DEVICE_FULL || !demand.decision.beside_count) return status;
    demand.job.is_frugal = true;
  }
}

Status store_nodes(Context *context, Node *const nodes[], int count) {
  Storer *storer;
  TRY(begin(context, &storer));
  Node *node = nodes[0];
  if (count > 1 || node->op == NODE_LOAD || node_size(node) == 0)
    return run_all(storer, nodes, count);
  Status status = run_alone(storer, node_retain(node));
  if (status != OK) node_release(context, node);
  storer->is_busy = false;
  return status;
}

Status explain_nodes(Context *context, Node *const nodes[], int count, Text *text) {
  Storer *storer;
  TRY(begin(context, &storer));
  Explanation explanation = {.text = text};
  storer->explanation = &explanation;
  storer->planner.is_explaining = true;
  Status status = run_all(storer, nodes, count);
  storer->explanation = NULL;
  storer->planner.is_explaining = false;
  next_plan(&storer->planner);
  return status;
}

Status store_for_node(Context *context, Node *node) {
  Planner *planner;
  TRY(planner_get(context, &planner));
  Cut cut;
  for (bool is_frugal = false; plan_node(planner, node, is_frugal, &cut);) {
    Storer *storer;
    TRY(begin(context, &storer));
    Status status = run_cut(storer, &cut, &is_frugal);
    storer->is_busy = false;
    TRY(status);
  }
  return OK;
}

// ---- Demands

static Status plan_demand(Storer *storer, Demand *demand) {
  Job *job = &demand->job;
  demand->planner->outer_job = job;
  for (;;) {
    plan_kernel(demand->planner, job, &demand->decision);
    if (demand->decision.kind == CUT) {
      TRY(run_cut(storer, &demand->decision.cut, &job->is_frugal));
      continue;
    }
    Status status = prepare(demand);
    if (status != DEVICE_FULL || !demand->decision.beside_count) return status;
    job->is_frugal = true;
  }
}

Status demand_begin(Demand *demand, Context *context, Node *root, const Array *target,
                    bool is_sequential) {
  Storer *storer;
  TRY(begin(context, &storer));
  demand->planner = &storer->planner;
  demand->job = (Job){1, {root}, .target = target, .is_sequential = is_sequential};
  Status status = plan_demand(storer, demand);
  storer->is_busy = status == OK;
  return status;
}

void demand_aim(const Demand *demand, char *data) {
  int count = demand->planner->lowering.spread < 0 ? 1 : demand->program->output_count;
  for (int i = 0; i < count; i++) program_aim(demand->program, i, data);
}

void demand_abandon(Demand *demand) {
  give_rooms_back(demand);
  demand->planner->context->storer->is_busy = false;
}

Status demand_end(Demand *demand, Status status) {
  if (status == OK) conclude(demand);
  demand_abandon(demand);
  return status;
}
