#include "fuse/lower/recall.h"

#include "base/memory.h"

enum { MOST_BYTES = 4 << 20, NO_NODE = -1 };

// What is kept: the parts of a lowering that are in use, and then its nodes' places in the sketch.
#define FOR_EACH_PART(lowering, X)                                                                 \
  X(&(lowering)->obstacle, offsetof(Lowering, visits) - offsetof(Lowering, obstacle))              \
  X(&(lowering)->program, offsetof(Program, steps))                                                \
  ITEMS(X, (lowering)->visits, (lowering)->visit_count)                                            \
  ITEMS(X, (lowering)->places, (lowering)->place_count)                                            \
  ITEMS(X, (lowering)->program.feeds, (lowering)->program.input_count)                             \
  ITEMS(X, (lowering)->program.output_offsets, (lowering)->program.output_count)                   \
  ITEMS(X, (lowering)->program.groups, (lowering)->program.group_count)                            \
  ITEMS(X, (lowering)->program.words, (lowering)->program.word_count)                              \
  ITEMS(X, (lowering)->program.steps, (lowering)->program.step_count)                              \
  ITEMS(X, (lowering)->program.uses, (lowering)->program.use_count)                                \
  ITEMS(X, (lowering)->program.inputs, (lowering)->program.input_count)                            \
  ITEMS(X, (lowering)->program.outputs, (lowering)->program.output_count)
#define ITEMS(X, items, count) X(items, (size_t)(count) * sizeof *(items))

static int16_t place_of(const Node *node) { return node ? (int16_t)node->slot : NO_NODE; }

static void write_kept(char *at, const Lowering *lowering, const Sketch *sketch) {
#define WRITE(part, bytes) at = (char *)memcpy(at, part, bytes) + (bytes);
  FOR_EACH_PART(lowering, WRITE)
  for (int i = 0; i < sketch->node_count; i++) sketch->nodes[i]->slot = (uint16_t)i;
  int16_t *places = (int16_t *)at;
  *places++ = place_of(lowering->obstacle ? lowering->blamed : NULL);
  for (int i = 0; i < lowering->visit_count; i++) *places++ = place_of(lowering->visits[i].node);
  for (int i = 0; i < lowering->program.input_count; i++)
    *places++ = place_of(lowering->program.feeds[i].node);
}

static void read_kept(const char *at, Lowering *lowering, Node *const nodes[]) {
  Program *program = &lowering->program;
#define READ(part, bytes) memcpy(part, at, bytes), at += (bytes);
  FOR_EACH_PART(lowering, READ)
  const int16_t *places = (const int16_t *)at;
  lowering->blamed = *places == NO_NODE ? NULL : nodes[*places];
  for (int i = 0; i < lowering->visit_count; i++) lowering->visits[i].node = nodes[*++places];
  renew_constants(lowering);
  for (int i = 0; i < program->input_count; i++)
    if (*++places != NO_NODE) program_move_input(program, i, nodes[*places]);
}

void recall_forget(Recall *recall) {
  map_free(&recall->by_sketch, host_free);
  recall->bytes = 0;
}

// With no memory for it, the next turn lowers afresh.
static void keep(Recall *recall, const Lowering *lowering, size_t key_bytes) {
  size_t places = 1 + (size_t)lowering->visit_count + (size_t)lowering->program.input_count;
  size_t total = places * sizeof(int16_t);
#define COUNT(part, bytes) total += (bytes);
  FOR_EACH_PART(lowering, COUNT)
  if (recall->bytes > MOST_BYTES) recall_forget(recall);
  char *kept = host_alloc(total);
  if (!kept) return;
  write_kept(kept, lowering, &recall->sketch);
  if (map_add(&recall->by_sketch, recall->sketch.words, key_bytes, kept) == OK)
    recall->bytes += total + key_bytes;
  else
    host_free(kept);
}

static bool is_one_step(Node *const roots[], int count) {
  for (const Edge *edge = roots[0]->operands, *end = edge + roots[0]->arity; edge < end; edge++)
    if (edge->node && edge->node->op != NODE_LOAD) return false;
  return count == 1;
}

// A loop whose sketches never repeat pays for few of them.
static bool is_worth_trying(Recall *recall) {
  enum { PATIENCE = 64, BETWEEN_TRIES = 17 };
  return ++recall->misses < PATIENCE || recall->misses % BETWEEN_TRIES == 0;
}

bool lower_or_recall(Recall *recall, Lowering *lowering, Context *context, Node *const roots[],
                     int count, const Array *target) {
  Sketch *sketch = &recall->sketch;
  if (is_one_step(roots, count) || !is_worth_trying(recall) ||
      !sketch_make(sketch, lowering, context, roots, count, target))
    return lower(lowering, context, roots, count, target);
  size_t key_bytes = (size_t)sketch->word_count * sizeof *sketch->words;
  const char *kept = map_find(&recall->by_sketch, sketch->words, key_bytes);
  if (kept) {
    recall->misses = 0;
    read_kept(kept, lowering, sketch->nodes);
    return lowering->obstacle == NO_OBSTACLE;
  }
  bool has_succeeded = lower(lowering, context, roots, count, target);
  keep(recall, lowering, key_bytes);
  return has_succeeded;
}
