// Turns graphs into one kernel's program. A node is lowered once for each place at which it is
// needed, so a view, a pad or a broadcast of a pending array computes it again with its loads
// moved. This decides nothing: it reports what it met, and the planner chooses what to store.
#pragma once

#include "fuse/program.h"

enum { MOST_VISITS = 448, MOST_PLACES = 192, LONGEST_UNROLLED = 16, TURN_SLOTS = 8 };
enum { PLACE_BITS = 6 };

// What stops a node from being computed where it is needed.
typedef enum {
  NO_OBSTACLE,
  TOO_LARGE, // the program, for which no one node is to blame
  IS_OPAQUE,
  NO_STRIDES,
  OTHER_AXES, // it is a reduction that runs along other axes than the kernel's
} Obstacle;

// One node at one place.
typedef struct {
  Node *node;
  Value value, constants;
  uint16_t place;
  int16_t earlier; // the same node's previous visit, or -1
  bool is_last;
  bool is_whole;    // the kernel computes every element of the node
  bool is_repeated; // an earlier kernel computed the node, and none of those above it here
  float points;     // how many times the kernel computes it here
  float work;       // all that this visit and those under it add; see fuse/cost.h
} Visit;

// Where a node was found in one turn of an unrolled loop. The other turns differ only in its
// counter.
typedef struct {
  uint64_t walk;
  const Node *node;
  const Shape *shape;
  Place from, to;
} Turn;

typedef struct {
  // Set by the caller.
  uint32_t plan;
  int spread;             // an axis of the results that each thread computes whole, or -1
  int64_t unrolled_above; // a short reduction with more results than this gets no axis of its own
  Node *host;             // one with a recipe, whose kernel is to run the program; or NULL

  Obstacle obstacle;
  Node *blamed;
  bool has_repeated, has_unrolled_by_choice;
  Shape shape;         // of the results
  double work, points; // so far; and of the results
  uint64_t walk;
  Node *under_view; // the operand of the innermost view that is being lowered
  int visit_count, place_count;
  Visit visits[MOST_VISITS]; // operands before their users
  Place places[MOST_PLACES]; // the first is the results' own
  // A hash table of them, each as 1 + its index, since an unrolled loop looks up hundreds.
  uint8_t latest_places[1 << PLACE_BITS], earlier_places[MOST_PLACES];
  int16_t visits_before[MOST_PLACES]; // how many were made before each place was met
  Turn turns[TURN_SLOTS];
  Program program;
} Lowering;

// Each root is broadcast to the shape of `target`, and becomes an output with its strides; with
// `spread`, one for each position on that axis. Several roots keep their own dtypes, and may
// differ in axes of length 1.
// False if it met an obstacle.
bool lower(Lowering *lowering, Context *context, Node *const roots[], int count,
           const Array *target);

// Writes the constants of the lowering's nodes, which have taken the places of others like them.
void renew_constants(Lowering *lowering);

static inline bool was_computed_before(const Node *node, uint32_t plan) {
  return node->computed && node->first_planned != plan;
}

// Whether it counts as stored in this plan.
static inline bool is_stored(const Node *node, uint32_t plan) {
  return node->op == NODE_LOAD || node->assumed == plan;
}
