// Carries out the planner's choices: gives nodes their memory, and runs their kernels.
#pragma once

#include "base/text.h"
#include "fuse/plan/plan.h"

// The context's, made at first use. It serves one demand at a time.
Status planner_get(Context *context, Planner **planner);
bool planner_is_busy(const Context *context);
void planner_close(Context *context);

// Keeps the launches since that count out of the planner's clock, as a collection could have saved
// them.
void planner_excuse_launches(Context *context, uint64_t since);

// Lets the planner free a snapshot that is large enough to matter, by storing what reads it.
void planner_note_snapshot(Buffer *snapshot);

// Each node becomes a load, of its owner if it has one. Those of one shape may share a kernel.
// They are at most WIDEST_CUT.
Status store_nodes(Context *context, Node *const nodes[], int count);

// Stores what the planner wants stored before the node, which has its operands, joins the graph.
Status store_for_node(Context *context, Node *node);

// Describes the kernels that store_nodes would run.
Status explain_nodes(Context *context, Node *const nodes[], int count, Text *text);

// ---- For a kernel whose output is the caller's.

typedef struct {
  Planner *planner;
  Job job;
  Decision decision;
  Program *program; // its inputs are past the gate, and every output but the caller's is aimed
  int fresh_count;
  Array fresh[MOST_ROOTS + MOST_BESIDE]; // for the nodes that it stores
} Demand;

// Stores what must be stored first, and leaves the program for the rest. The target gives only a
// dtype and a layout. Until demand_end, which must follow success, nothing else may be evaluated.
Status demand_begin(Demand *demand, Context *context, Node *root, const Array *target,
                    bool is_sequential);

// Points the caller's outputs at the target's first element.
void demand_aim(const Demand *demand, char *data);

// Launches the program, once all its outputs are aimed.
Status demand_run(const Demand *demand);

// Returns `status`, which is that of the kernel's launch.
Status demand_end(Demand *demand, Status status);

// Ends it with nothing launched.
void demand_abandon(Demand *demand);
