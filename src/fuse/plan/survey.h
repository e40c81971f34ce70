// A list of the pending nodes in some graphs, and what the planner asks about them.
#pragma once

#include "array/node.h"

enum { SURVEY_ROOM = 1024, MOST_HELD = 32, WIDEST_CUT = 24 };

typedef struct {
  uint64_t walk;
  uint32_t plan;
  bool is_full; // so some are missing
  int count, reader_count;
  Node *nodes[SURVEY_ROOM];   // operands before their users
  Node *readers[SURVEY_ROOM]; // those with a load among their operands
  uint16_t last_uses[SURVEY_ROOM];
} Survey;

// A node is in one survey, or one lowering, at a time.
void survey_start(Survey *survey, Context *context, uint32_t plan);
void survey_add(Survey *survey, Node *root);

static inline bool survey_has(const Survey *survey, const Node *node) {
  return node->visit == survey->walk;
}

// Keeps the node, and whatever only it leads to, from being added.
static inline void survey_skip(const Survey *survey, Node *node) { node->visit = survey->walk; }

// How many edges lead to the node, and the last node that has one.
int survey_users(const Survey *survey, const Node *node, Node **user);

// The stored arrays that the graphs read.
typedef struct {
  int count; // of buffers; more than MOST_HELD are not listed
  Buffer *buffers[MOST_HELD];
  int64_t bytes;          // that are read, counting no buffer's more than once
  int64_t snapshot_bytes; // those of them in large snapshots
} Holdings;
Holdings survey_holdings(const Survey *survey);

// Whether the graphs read the buffer, or if `part` is given, that part of it.
bool survey_reads(const Survey *survey, const Buffer *buffer, const Array *part);

// Whether everything pending that depends on the array's elements does so through the survey's one
// root.
bool survey_alone_reads(Survey *survey, const Array *stored);

// Puts the nodes in the order in which the script made them, and notes where each is last used.
void survey_sort(Survey *survey, Node *const roots[], int count);

// After sorting: those of the first `count` nodes that later ones need. Stored, they would part the
// graph in two. -1 if they are more than WIDEST_CUT, or a view is among them.
int survey_frontier(const Survey *survey, int count, Node *nodes[WIDEST_CUT]);

// Sets bytes[count] to the size of that frontier, or to -1, for each count from 1 to `most`.
void survey_frontier_bytes(const Survey *survey, int most, int64_t bytes[]);

// After sorting: how many of the first nodes have no more than these inputs and draws between them.
int survey_prefix(const Survey *survey, int most_nodes, int most_inputs, int most_draws);
