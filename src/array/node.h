// The graph of a pending expression. Nodes are counted here in C, since Lua's collector cannot tell
// a dead temporary from a live one in time. fuse/ builds and computes them.
#pragma once

#include "array/array.h"
#include "random_parameters.h"

// What a node is, unless it is an Op. Only a load's elements are not in row-major order.
enum {
  NODE_CAST = -1,
  NODE_LOAD = -2,
  NODE_VIEW = -3,   // of its operand, by array.offset (in elements) and array.strides
  NODE_PAD = -4,    // the operand continued along one axis; a second is PAD_CONSTANT's value
  NODE_JOIN = -5,   // the operands end to end along one axis
  NODE_REDUCE = -6, // a second operand is its scale; see kernels/fused/reducers/
  NODE_GATHER = -7, // of its first operand, at the positions in its second
  NODE_RANDOM = -8,
  NODE_CALL = -9,    // of a user's function
  NODE_OPAQUE = -10, // only its recipe can compute it
};

enum { INLINE_OPERANDS = 3, DETAIL_BYTES = 56 };

typedef struct {
  struct Node *node; // NULL for a constant
  DType type;        // what it is converted to
  Element constant;
} Edge;

// A device function as CUDA text, and its C++ name.
typedef struct {
  Label source, name;
  Label site; // what its faults name
  bool can_fault;
} UserFunction;

typedef struct {
  int axis;     // the first that the positions fix
  bool in_rows; // their last axis holds the coordinates of one
} GatherDetails;

typedef struct {
  DrawParameters draw;
  int distribution; // a Distribution
} RandomDetails;

typedef struct Node {
  int references;
  int8_t op; // an Op, or one of the above
  uint8_t arity;
  int8_t waiting_at; // its place in its context's `waiting`, else -1
  bool can_fault;
  bool unchecked;   // it can fault, and no kernel has yet computed all of it
  uint32_t capture; // the capture that made it, else 0
  Label site;       // of one that can fault
  Buffer *owner;    // the buffer whose `pending` it is, if that is still alive

  // The planner's notes; see fuse/plan/.
  uint8_t computed;  // by how many kernels that did not store it, up to 255
  uint8_t shifts;    // the weight of the chains of shifted chains under it
  uint8_t height;    // how many levels of its graph were made since the planner last reviewed it
  uint16_t slot;     // a walk's name for it,
  uint64_t visit;    // valid while this is that walk's number
  uint64_t serial;   // counts nodes in the order that the script made them
  uint64_t born;     // the context's clock when it was made
  uint64_t reviewed; // the clock when the planner last knew what its graph holds
  uint64_t queued;   // the clock when it began to wait in line
  uint32_t first_planned; // the first plan to compute it
  uint32_t assumed;       // the plan in which gpu.explain has pretended to store it

  const struct Recipe *recipe; // fuse/recipe.h; NULL if it has no kernel of its own
  Edge *operands;
  union {
    Edge inline_operands[INLINE_OPERANDS];
    struct {
      struct Node *previous, *next; // a load, among its buffer's readers
    };
  };
  Array array; // its dtype and shape; for a load, all of what it reads
  union {
    struct {
      int axis, mode; // a PadMode
      int64_t before; // the position at which the operand starts
    } pad;
    int join_axis;
    struct {
      int reducer; // a Reducer
      unsigned axes;
    } reduce;
    GatherDetails gather;
    RandomDetails random;
    UserFunction function;
    _Alignas(8) char details[DETAIL_BYTES]; // what a recipe is given
  };
} Node;

// With no operands yet; more than INLINE_OPERANDS need node_reserve. They give NULL and false when
// the host is out of memory.
Node *node_create(Context *context, int op, DType dtype, const Shape *shape);
bool node_reserve(Node *node, int operand_count);

static inline Node *node_retain(Node *node) {
  node->references++;
  return node;
}

static inline int64_t node_size(const Node *node) { return array_size(&node->array); }
static inline int64_t node_bytes(const Node *node) {
  return node_size(node) * dtype_size(node->array.dtype);
}

// A reader of that stored array: a recent one if there is one, else a new one or NULL.
Node *node_load(const Array *array);

// Makes the node, whatever it was, a reader of that stored array.
void node_become_load(Node *node, const Array *array);

// Moves a load to a buffer that holds the same bytes, `shift` bytes earlier. NULL leaves it reading
// nothing, for a load that can never be computed.
void node_redirect(Node *node, Buffer *buffer, int64_t shift);

void node_destroy(Context *context, Node *node);

// Takes NULL.
static inline void node_release(Context *context, Node *node) {
  if (node && --node->references == 0) node_destroy(context, node);
}

// Lists the node in a free place of `waiting`, which keeps it alive if it is unchecked.
void node_start_waiting(Context *context, Node *node, int place);
// Takes a node that is not waiting too.
void node_stop_waiting(Context *context, Node *node);
