// What the planner's rules share. One that gives true has filled in its cut.
#pragma once

#include "fuse/plan/plan.h"

enum { LARGEST_PART = 144 }; // of a graph that is cut for its size

extern const char TOO_MUCH[]; // the reason for such a cut

static inline bool is_root(const Job *job, const Node *node) {
  for (int i = 0; i < job->count; i++)
    if (job->roots[i] == node) return true;
  return false;
}

static inline uint64_t most_held_bytes(const Context *context) {
  uint64_t limit = context->runtime->settings.memory_limit;
  return (limit ? limit : context->device->info.memory) / 8;
}

// ---- cuts.c

Survey *survey_of(Planner *planner, Node *const roots[], int count);
bool cut_at(Cut *cut, Node *node, const char *reason);
bool cut_narrowly(const Survey *survey, int most, Cut *cut, const char *reason);
bool cut_halfway(const Survey *survey, Cut *cut);

// ---- recipes.c

void plan_opaque(Planner *planner, const Job *job, Node *node, Decision *decision);
bool may_host(Planner *planner, const Job *job, const Node *node);
bool cut_unfit_host(Planner *planner, const Job *job, Decision *decision);

// ---- reductions.c

bool cut_reduction(Planner *planner, const Job *job, Node *node, Cut *cut, const char *reason);
bool cut_unfit_reduction(Planner *planner, const Job *job, Cut *cut);

// ---- waste.c

// The visit of the node that is most worth storing, by what the kernel wastes on it up to `slack`.
const Visit *find_waste(const Planner *planner, const Job *job, double slack, double *gain,
                        double *most_waste);
double work_beyond_memory(const Lowering *lowering);
int choose_spread(const Lowering *lowering, const Shape *shape, const Visit *wasted);

// ---- repeats.c

bool cut_repeated(Planner *planner, const Job *job, Decision *decision);
bool is_restless(Planner *planner, const Job *job, Decision *decision);
bool cut_piece(Planner *planner, const Job *job, Cut *cut);
