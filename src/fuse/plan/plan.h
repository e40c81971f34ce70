// Every decision about what fuses and what is stored. The planner only looks and chooses;
// fuse/store.c carries its choices out, or describes them for gpu.explain.
//
// Lua has no reference counts, so a dead temporary looks alive, and no rule asks whether it is: the
// collector may save a copy, but it never chooses a kernel.
#pragma once

#include "fuse/lower/recall.h"
#include "fuse/plan/survey.h"
#include "fuse/recipe.h"

enum { MOST_ROOTS = 8, MOST_BESIDE = 3, SIGHTING_SLOTS = 256, REGRET_SLOTS = 64, FAMILIES = 256 };

// Nodes to store before the work that was asked about.
typedef struct {
  int count;
  Node *nodes[WIDEST_CUT];
  const char *reason; // completes "stored because"
  bool is_optional;   // with no room for them, the work can go on fused
} Cut;

// What one kernel is asked for.
typedef struct {
  int count;
  Node *roots[MOST_ROOTS]; // of one shape, but for axes of length 1
  const Array *target;     // where the one root goes, broadcast and cast; NULL to store each root
  bool is_sequential;      // the kernel is another operation's, which takes elements one by one
  bool is_piecemeal;       // the planner's note: it is being computed a few steps at a time
  int64_t most_turns;      // another: how many of its reductions' turns fitted in a kernel, or 0
  bool is_frugal;          // there was no room for an optional store
  bool is_optional;
  const char *reason;
} Job;

typedef struct {
  enum { CUT, PROGRAM, RECIPE } kind;
  Cut cut;
  // A program is the planner's lowering. These nodes are its last outputs, after the roots'.
  int beside_count;
  Node *beside[MOST_BESIDE];
  Novelty novelty; // for the buffers that it writes
  // The job's root is the last of these, or the node with the recipe if there are none.
  Node *with_recipe;
  int follower_count;
  Follower followers[MOST_FOLLOWERS];
  Node *following[MOST_FOLLOWERS];
} Decision;

// If the script later needs a value that a recipe's kernel skipped, the recipe must run again.
// Results of that shape then take on fewer operations from the start.
typedef struct {
  uint64_t shape_hash;
  int fewer;
} Regret;

typedef struct Planner {
  Context *context;
  uint32_t plan; // numbers each demand for values, with all the kernels that it takes
  bool is_explaining;
  uint64_t incidental_launches; // those that a collection could have saved
  uint64_t large_snapshots;
  uint64_t parts; // kernels for graphs that were cut for their size
  struct {
    uint64_t hash;
    uint32_t count;
    bool is_fused;
  } sightings[SIGHTING_SLOTS];
  uint32_t family_kernels[FAMILIES]; // how many new ones each has had; the first stays 0
  uint8_t last_family;
  Regret regrets[REGRET_SLOTS];
  // Jobs wait on a stack of their own, since cuts can nest as deep as a graph is. Each holds a
  // reference to its roots. The outer one, if there is one, waits for them all.
  Job *jobs;
  size_t job_count, job_capacity;
  const Job *outer_job;
  Lowering lowering;
  Recall recall;
  Survey survey;
} Planner;

// Launches so far, in a count that does not depend on the collector.
static inline uint64_t plan_clock(const Planner *planner) {
  return planner->context->runtime->stats.launches - planner->incidental_launches;
}

// Before a node joins the graph: what to store of its operands' graphs. Ask until there is nothing.
// Then the node has its notes.
bool plan_node(Planner *planner, Node *node, bool is_frugal, Cut *cut);

// Whether the node would be too costly to leave pending.
bool plan_runs_at_once(const Node *node);
bool plan_waits_in_line(const Node *node);
bool plan_has_waited_enough(const Planner *planner, const Node *node);

// Whether one kernel may be asked to store both.
bool plan_may_join(const Node *a, const Node *b);

void plan_kernel(Planner *planner, Job *job, Decision *decision);

// After a collection has marked the abandoned buffers: whether to store this pending one.
bool plan_compacts(Planner *planner, const Buffer *buffer, bool ran_out, bool is_asked);
