#include "fuse/program.h"

#include <stdlib.h>
#include <string.h>

#include "fuse/gate.h"

static const struct {
  const char *type, *name;
} REDUCERS[] = {
    [SUM] = {"Sum", "sum"},
    [SHORT_SUM] = {"ShortSum", "sum"},
    [MEAN] = {"Mean", "mean"},
    [MEAN_SQUARE] = {"MeanSquare", "var"},
    [ROOT_MEAN_SQUARE] = {"RootMeanSquare", "norm"},
    [PRODUCT] = {"Product", "prod"},
    [MINIMUM] = {"Minimum", "min"},
    [MAXIMUM] = {"Maximum", "max"},
    [ANY] = {"Any", "any"},
    [ALL] = {"All", "all"},
    [ARGMIN] = {"ArgMin", "argmin"},
    [ARGMAX] = {"ArgMax", "argmax"},
};

const char *reducer_type(Reducer reducer) { return REDUCERS[reducer].type; }
const char *reducer_name(Reducer reducer) { return REDUCERS[reducer].name; }

static Value overflow(Program *program) {
  program->is_full = true;
  return 0;
}

// -1 if the program is full.
static int find_group(Program *program, const int64_t strides[]) {
  int group = 0;
  while (group < program->group_count &&
         memcmp(program->groups[group], strides, sizeof *program->groups) != 0)
    group++;
  if (group == MOST_GROUPS) return overflow(program) - 1;
  if (group == program->group_count)
    memcpy(program->groups[program->group_count++], strides, sizeof *program->groups);
  return group;
}

Place program_place(const Shape *shape, const int64_t strides[]) {
  Place place = {0};
  for (int axis = 0, kept = 0; axis < shape->ndim; axis++)
    if (shape->lengths[axis] != 1) place.strides[kept++] = strides[axis];
  return place;
}

void program_start(Program *program, Context *context, const Shape *shape) {
  memset(program, 0, offsetof(Program, steps));
  program->context = context;
  for (int axis = 0; axis < shape->ndim; axis++)
    if (shape->lengths[axis] != 1)
      program->shape.lengths[program->shape.ndim++] = shape->lengths[axis];
}

Value program_add_words(Program *program, const void *bytes, size_t count) {
  int first = program->word_count, words = (int)(count + 7) / 8;
  if (first + words > MOST_WORDS) return overflow(program);
  program->word_count += words;
  memcpy(program->words + first, bytes, count);
  return (Value)(FROM_WORDS | first);
}

Value program_add_number(Program *program, int64_t number) {
  return program_add_words(program, &number, sizeof number);
}

static int phase_after(const Program *program, Value value) {
  const Step *step = program_step(program, value);
  if (step) return step->phase + (step->op == STEP_REDUCE);
  return (value & ~FROM_INDEX) == FROM_INPUT ? program->inputs[value & FROM_INDEX].phase : 0;
}

Value program_add_step(Program *program, int op, int type, int detail, const Use uses[],
                       int arity) {
  if (program->step_count == MOST_STEPS || program->use_count + arity > MOST_USES)
    return overflow(program);
  int phase = 0, depth = 0;
  for (int i = 0; i < arity; i++) {
    if (!uses[i].value) return 0;
    const Step *earlier = program_step(program, uses[i].value);
    if (earlier && earlier->depth > depth) depth = earlier->depth;
    if (program->phases && phase_after(program, uses[i].value) > phase)
      phase = phase_after(program, uses[i].value);
    program->uses[program->use_count + i] = uses[i];
  }
  program->steps[program->step_count] = (Step){(int8_t)op,
                                               (uint8_t)type,
                                               (uint8_t)arity,
                                               (uint8_t)detail,
                                               (uint16_t)program->use_count,
                                               (uint8_t)phase,
                                               (uint8_t)(depth + 1)};
  program->use_count += arity;
  if (op == STEP_REDUCE) {
    DType element = uses->type;
    program->state_bytes += element == COMPLEX128 ? 64 : element == FLOAT64 ? 32 : 16;
    if (++program->reduction_count > MOST_REDUCTIONS || program->state_bytes > MOST_STATE_BYTES)
      return overflow(program);
    if (phase >= program->phases) program->phases = phase + 1;
  }
  return (Value)(FROM_STEP | program->step_count++);
}

Value program_add_call(Program *program, const UserFunction *function, DType dtype,
                       const Use uses[], int arity) {
  int index = 0;
  while (index < program->function_count && (program->functions[index].source != function->source ||
                                             program->functions[index].name != function->name))
    index++;
  if (index == MOST_FUNCTIONS) return overflow(program);
  if (index == program->function_count) program->functions[program->function_count++] = *function;
  return program_add_step(program, STEP_CALL, dtype, index, uses, arity);
}

// Notes what an input owes to a computed position.
static void inherit(const Program *program, Value term, int64_t stride, Input *input, Feed *feed) {
  const Step *fold = program_step(program, term);
  if (phase_after(program, term) > input->phase) input->phase = (uint8_t)phase_after(program, term);
  Value position = step_uses(program, fold)->value;
  if (program_step(program, position)) {
    input->is_late = true;
    return;
  }
  input->is_late |= program->inputs[position & FROM_INDEX].is_late;
  for (int axis = 0; axis < MAX_AXES; axis++)
    feed->steps[axis] += stride * program->feeds[position & FROM_INDEX].steps[axis];
}

static FeedOrigin find_origin(const Array *array, const Node *node, int64_t offset) {
  if (!array || !array->buffer) return (FeedOrigin){offset, node};
  return (FeedOrigin){array->offset + offset * dtype_size(array->dtype), array->buffer};
}

static bool same_origin(FeedOrigin a, FeedOrigin b) {
  return a.offset == b.offset && a.holder == b.holder;
}

static Value add_input(Program *program, Input input, Feed *feed, const Place *place) {
  int group = find_group(program, place->strides);
  if (group < 0) return 0;
  input.group = (uint8_t)group;
  input.term_count = (uint8_t)place->term_count;
  memcpy(input.terms, place->terms, sizeof input.terms);
  memcpy(feed->steps, place->strides, sizeof feed->steps);
  const int64_t *term_strides = place->strides + MAX_AXES;
  size_t term_bytes = place->term_count * sizeof *term_strides;
  for (int i = 0; i < place->term_count; i++)
    inherit(program, place->terms[i], term_strides[i], &input, feed);

  FeedOrigin origin = feed->origin = find_origin(feed->array, feed->node, feed->offset);
  for (int i = program->input_count - 1; i >= 0; i--) {
    if (!same_origin(origin, program->feeds[i].origin)) continue;
    input.word = program->inputs[i].word;
    if (memcmp(&input, &program->inputs[i], sizeof input) == 0 &&
        memcmp(program->words + input.word, term_strides, term_bytes) == 0)
      return (Value)(FROM_INPUT | i);
  }
  if (program->input_count == MOST_INPUTS) return overflow(program);
  input.word = (uint16_t)program->word_count;
  if (term_bytes) program_add_words(program, term_strides, term_bytes);
  if (input.kind != INPUT_MEMORY) program_add_number(program, feed->offset);
  if (input.kind == INPUT_RANDOM) {
    program_add_words(program, &feed->node->random.draw, sizeof(DrawParameters));
    if (++program->draw_count > MOST_DRAWS) overflow(program);
  }
  if (program->is_full) return 0;
  program->inputs[program->input_count] = input;
  program->feeds[program->input_count] = *feed;
  return (Value)(FROM_INPUT | program->input_count++);
}

static Value add_fixed(Program *program, Input input, Feed *feed, const Place *place) {
  feed->offset = place->offset + place->unrolled_at * place->strides[UNROLLED];
  return add_input(program, input, feed, place);
}

Value program_add_memory(Program *program, const Array *array, Node *node, const Place *place) {
  Input input = {.kind = INPUT_MEMORY, .dtype = array->dtype};
  Feed feed; // add_input fills in the rest
  feed.array = array;
  feed.node = node;
  feed.offset = place->offset;
  if (place->term_count && array->buffer) program->is_long |= needs_long_terms(array);
  if (place->strides[UNROLLED] != 1) return add_fixed(program, input, &feed, place);
  input.run = (uint8_t)place->unrolled_length;
  Use run = {add_input(program, input, &feed, place), array->dtype};
  return program_add_step(program, STEP_PICK, array->dtype, place->unrolled_at, &run, 1);
}

void program_move_input(Program *program, int input, Node *load) {
  Feed *feed = &program->feeds[input];
  feed->node = load;
  feed->array = &load->array;
  feed->origin = find_origin(feed->array, load, feed->offset);
}

Value program_add_draw(Program *program, Node *node, const Place *place) {
  Input input = {.kind = INPUT_RANDOM,
                 .dtype = node->array.dtype,
                 .detail = (uint8_t)node->random.distribution};
  return add_fixed(program, input, &(Feed){.node = node}, place);
}

Value program_add_hosted(Program *program, Node *node, const Place *place) {
  Input input = {.kind = INPUT_HOSTED, .dtype = node->array.dtype};
  return add_fixed(program, input, &(Feed){.node = node}, place);
}

Value program_add_position(Program *program, const Place *place) {
  return add_fixed(program, (Input){.kind = INPUT_POSITION, .dtype = AS_OFFSET}, &(Feed){0}, place);
}

bool program_add_output(Program *program, Value value, DType dtype, const Place *place) {
  int group = find_group(program, place->strides), index = program->output_count;
  if (group < 0 || index == MOST_OUTPUTS) return overflow(program);
  program->outputs[index] = (Output){value, (uint8_t)dtype, (uint8_t)group};
  program->output_offsets[index] = place->offset + place->unrolled_at * place->strides[UNROLLED];
  program->output_count++;
  return true;
}

int64_t program_extent(const Program *program, unsigned axes) {
  int64_t extent = 1;
  for (int axis = 0; axis < program->shape.ndim; axis++)
    if (axes >> axis & 1) extent *= program->shape.lengths[axis];
  return extent;
}

int64_t program_input_bytes(const Program *program, int input) {
  const Input *form = &program->inputs[input];
  if (form->kind != INPUT_MEMORY) return 0;
  int64_t bytes = (int64_t)dtype_size(form->dtype) * (form->run ? form->run : 1);
  for (int axis = 0; axis < program->shape.ndim; axis++)
    if (program->feeds[input].steps[axis]) bytes *= program->shape.lengths[axis];
  return bytes;
}

bool program_reads_in_place(const Program *program, int input, const Array *target) {
  const Input *form = &program->inputs[input];
  const Feed *feed = &program->feeds[input];
  return form->group == program->outputs[0].group && !form->term_count && !form->run &&
         form->dtype == target->dtype &&
         same_origin(feed->origin, find_origin(target, NULL, program->output_offsets[0]));
}

Status program_gate(Program *program) {
  for (int i = 0; i < program->input_count; i++) {
    const Feed *feed = &program->feeds[i];
    program->addresses[i] = NULL;
    if (!feed->array) continue;
    TRY(gate(feed->array, READ));
    program->addresses[i] = array_data(feed->array) + feed->offset * dtype_size(feed->array->dtype);
  }
  return OK;
}
