// One kernel's work, laid out flat: axes, inputs, steps and outputs. Its structure is the kernel's
// key; its constants, sizes and addresses are the kernel's arguments.
#pragma once

#include "array/node.h"
#include "fuse/place.h"

// The room in one kernel. What would pass it sets `is_full`, and the planner then cuts the graph.
enum {
  MOST_STEPS = 224,
  MOST_USES = 3 * MOST_STEPS,
  MOST_INPUTS = 40,
  MOST_OUTPUTS = 12,
  MOST_GROUPS = 20,
  MOST_WORDS = 208,
  MOST_FUNCTIONS = 8,
  MOST_REDUCTIONS = 8,
  MOST_STATE_BYTES = 160,
  MOST_DRAWS = 4,
};

// Where a value comes from: one of these, plus an index. 0 is no value.
typedef uint16_t Value;
enum { FROM_INPUT = 0x1000, FROM_WORDS = 0x2000, FROM_STEP = 0x3000, FROM_INDEX = 0x0fff };

// The reducers of kernels/fused/reducers/.
typedef enum {
  SUM,
  SHORT_SUM,
  MEAN,
  MEAN_SQUARE,
  ROOT_MEAN_SQUARE,
  PRODUCT,
  MINIMUM,
  MAXIMUM,
  ANY,
  ALL,
  ARGMIN,
  ARGMAX
} Reducer;

// As kernels/fused/reducers/ spells it, and as a profile shows it.
const char *reducer_type(Reducer reducer);
const char *reducer_name(Reducer reducer);

// The distributions of kernels/random.cuh.
typedef enum { UNIFORM, NORMAL, INTEGERS, DRAWN_IN_GRAPH = 4 } Distribution;

static inline const char *distribution_type(int distribution) {
  return (const char *[]){"Uniform", "Normal", "Integers"}[distribution & ~DRAWN_IN_GRAPH];
}

// What a step is, unless it is an Op, and what its detail and operands are.
enum {
  STEP_CAST = NODE_CAST,
  STEP_REDUCE = -2, // a Reducer, along the kernel's reduced axes: the value, the scale
  STEP_FEW = -3,    // a Reducer: the values, the scale
  STEP_CALL = -4,   // which function: its arguments
  STEP_FOLD = -5,   // a PadMode: a position, a length
  STEP_INSIDE = -6, // a position, a length
  STEP_CHECK = -7,  // a script's position, a length, an axis, a link
  STEP_PICK = -8,   // which element: an input that is a run
};

// A DType, or one of these.
enum { AS_OFFSET = DTYPE_COUNT, AS_LINK };

typedef struct {
  Value value;
  uint16_t type; // what it is converted to
} Use;

typedef struct {
  int8_t op;
  uint8_t type, arity, detail;
  uint16_t first_use;
  uint8_t phase; // how many rounds of reductions must come before it
  uint8_t depth; // of the longest chain of steps that ends in it
} Step;

// A hosted input is what a recipe's kernel has just computed, and hands over by itself.
typedef enum { INPUT_MEMORY, INPUT_RANDOM, INPUT_POSITION, INPUT_HOSTED } InputKind;

// Its words hold its terms' strides; then, unless it is memory, its offset; then a draw's own.
typedef struct {
  uint8_t kind, dtype, group, term_count;
  uint8_t run;    // if it is this many neighbouring elements, else 0
  uint8_t detail; // a Distribution
  uint8_t phase;
  bool is_late; // a gather places it, so it cannot be read before the steps run
  uint16_t word;
  Value terms[MOST_TERMS];
} Input;

// Where an input starts: in bytes within its buffer, or if it has none, in elements of its node.
typedef struct {
  int64_t offset;
  const void *holder;
} FeedOrigin;

// The rest of an input, which is no part of the key.
typedef struct {
  const Array *array; // in memory
  Node *node;
  FeedOrigin origin;
  int64_t offset;          // in elements, from the array's first
  int64_t steps[MAX_AXES]; // its usual stride along each axis, through its terms too
} Feed;

typedef struct {
  Value value;
  uint8_t dtype, group;
} Output;

typedef struct {
  Context *context;
  Shape shape;      // the kernel's axes; none has length 1
  unsigned reduced; // a bit for each axis that its reductions run along
  bool per_row;     // the outputs have only the other axes
  bool is_long;     // a position or offset may pass 32 bits
  bool is_full;
  int phases; // of reductions
  int step_count, use_count, input_count, output_count, group_count, word_count, function_count;
  int reduction_count, draw_count;
  int state_bytes; // no less than its reductions' states take together
  Step steps[MOST_STEPS];
  Use uses[MOST_USES];
  Input inputs[MOST_INPUTS];
  Feed feeds[MOST_INPUTS];
  Output outputs[MOST_OUTPUTS];
  int64_t output_offsets[MOST_OUTPUTS];  // in elements
  int64_t groups[MOST_GROUPS][MAX_AXES]; // the distinct strides of outputs and inputs
  UserFunction functions[MOST_FUNCTIONS];
  uint64_t words[MOST_WORDS];
  char *addresses[MOST_INPUTS + MOST_OUTPUTS]; // the inputs', then the outputs'
} Program;

// Its axes are those of the shape; reductions may add more.
void program_start(Program *program, Context *context, const Shape *shape);

// Where an array with those strides is, at each position of a program started with that shape.
Place program_place(const Shape *shape, const int64_t strides[]);

// Each of these gives 0 if the program is full, or an operand is 0.
Value program_add_words(Program *program, const void *bytes, size_t count);
Value program_add_number(Program *program, int64_t number);
Value program_add_step(Program *program, int op, int type, int detail, const Use uses[], int arity);
Value program_add_call(Program *program, const UserFunction *function, DType dtype,
                       const Use uses[], int arity);
// These reuse an equal input. The array is stored, and outlives the program.
Value program_add_memory(Program *program, const Array *array, Node *node, const Place *place);
Value program_add_draw(Program *program, Node *node, const Place *place);
Value program_add_hosted(Program *program, Node *node, const Place *place);
Value program_add_position(Program *program, const Place *place);

// Whether a computed position in the stored array may pass 32 bits.
static inline bool needs_long_terms(const Array *array) {
  return array->buffer->bytes >= (size_t)dtype_size(array->dtype) << 30;
}

// Has an input in memory read another load of the same layout.
void program_move_input(Program *program, int input, Node *load);

// The place has no terms. False if the program is full.
bool program_add_output(Program *program, Value value, DType dtype, const Place *place);

static inline const Use *step_uses(const Program *program, const Step *step) {
  return program->uses + step->first_use;
}

// The step that gives the value, or NULL.
static inline const Step *program_step(const Program *program, Value value) {
  return (value & ~FROM_INDEX) == FROM_STEP ? &program->steps[value & FROM_INDEX] : NULL;
}

// How many positions the axes in the mask have between them.
int64_t program_extent(const Program *program, unsigned axes);

// The bytes that an input covers, counting a broadcast element once.
int64_t program_input_bytes(const Program *program, int input);

// Whether an input reads, at each position, the very element that an output in `target` replaces.
bool program_reads_in_place(const Program *program, int input, const Array *target);

// Passes the gate for each input and notes its address.
Status program_gate(Program *program);

// `data` is the first element of the array in which the output lies.
static inline void program_aim(Program *program, int output, char *data) {
  program->addresses[program->input_count + output] =
      data + program->output_offsets[output] * dtype_size(program->outputs[output].dtype);
}
