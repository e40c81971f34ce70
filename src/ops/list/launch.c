// Each step is spelled as in fuse/codegen.c, so a list gives its arrays' results bit for bit.
// Shapes, addresses and constants are arguments: one kernel serves every list.
#include "ops/list/launch.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "fuse/gate.h"
#include "queue/builtin.h"

enum { VECTOR_BYTES = 16, CONSTANT_WORDS = sizeof(Element) / sizeof(uint64_t) };
// Storing a step after the fact gives the expression another input, so each has room for one.
enum { KEY_BYTES = 32 + MOST_TERM_INPUTS + MOST_TERM_STEPS * (3 + 2 * MAX_OPERANDS) };

// As the kernel takes them. The words are the generated Operands: inputs, then constants.
typedef struct {
  ListParameters parameters;
  uint64_t words[MOST_TERM_INPUTS + MOST_TERM_STEPS * (1 + MAX_OPERANDS * CONSTANT_WORDS) + 2];
} Arguments;

static const char *type_name(DType dtype) { return DTYPES[dtype].device_type; }

static int constant_words(DType dtype) { return dtype_size(dtype) > 8 ? CONSTANT_WORDS : 1; }

static void write_step(Text *text, const Term *step, int *words) {
  const Resolved *operation = &step->operation;
  const OpInfo *info = op_info(operation->op);
  text_format(text, "  auto t%d = cast<%s>(op_%s(", step->slot, type_name(step->dtype), info->name);
  for (int i = 0; i < info->arity; i++) {
    const Term *operand = step->operands[i];
    const char *type = type_name(operation->operands[i]), *end = i + 1 < info->arity ? ", " : "";
    if (operand) {
      text_format(text, "widen(cast<%s>(%c%d))%s", type, operand->kind == TERM_STEP ? 't' : 'x',
                  operand->slot, end);
    } else {
      text_format(text, "widen(from_bits<%s>(operands.constants + %d))%s", type, *words, end);
      *words += constant_words(operation->operands[i]);
    }
  }
  text_add(text, "));\n");
}

// Each array of Operands has a spare entry, as C++ has no empty ones.
static void write_source(Text *text, const TermWalk *walk, const ListKernel *kernel) {
  const Term *result = walk->steps[walk->step_count - 1];
  int widest = dtype_size(kernel->reducer ? result->dtype : kernel->output), words = 0;
  text_add(text, "#include \"complex_math.cuh\"\n#include \"fused/prelude.cuh\"\n"
                 "namespace gpulua {\n#define GPULUA_INPUTS(X)");
  for (int i = 0; i < walk->input_count; i++) {
    const Term *input = walk->inputs[i];
    text_format(text, " X(%d, %s, %d)", i, type_name(input->dtype), input->kind == TERM_LIST);
    if (input->kind == TERM_LIST && dtype_size(input->dtype) > widest)
      widest = dtype_size(input->dtype);
  }
  text_add(text,
           "\ntemplate <class Operands> GPULUA_INLINE auto expression(const Operands &operands");
  for (int i = 0; i < walk->input_count; i++)
    text_format(text, ", %s x%d", type_name(walk->inputs[i]->dtype), i);
  text_add(text, ") {\n");
  for (int i = 0; i < walk->step_count; i++) write_step(text, walk->steps[i], &words);
  text_format(
      text,
      "  return t%d;\n}\ntypedef %s Result;\ntypedef %s Output;\nconstexpr int WIDTH = %d;\n"
      "struct Operands { const void *inputs[%d]; uint64 constants[%d]; };\n}\n"
      "#include \"list/%s.cuh\"\n",
      result->slot, type_name(result->dtype), type_name(kernel->output), VECTOR_BYTES / widest,
      walk->input_count + 1, words + 1, kernel->reducer ? "reduce" : "map");
}

// All that the source depends on. It starts with the kernel's name, whose space no other key has.
static size_t write_key(char *key, const TermWalk *walk, const ListKernel *kernel) {
  char *at = stpcpy(key, kernel->name) + 1;
  *at++ = (char)kernel->output;
  *at++ = (char)walk->input_count;
  for (int i = 0; i < walk->input_count; i++)
    *at++ = (char)(2 * walk->inputs[i]->dtype + (walk->inputs[i]->kind == TERM_LIST));
  for (int i = 0; i < walk->step_count; i++) {
    const Term *step = walk->steps[i];
    *at++ = (char)step->operation.op;
    *at++ = (char)step->dtype;
    for (int k = 0; k < MAX_OPERANDS; k++) {
      const Term *operand = step->operands[k];
      *at++ = (char)step->operation.operands[k];
      *at++ = (char)(operand ? 1 + 2 * operand->slot + (operand->kind == TERM_STEP) : 0);
    }
  }
  return (size_t)(at - key);
}

static Status find_kernel(Context *context, const TermWalk *walk, const ListKernel *kernel,
                          const Builtin **builtin) {
  char key[KEY_BYTES], entry[96] = "gpulua::list_map";
  size_t key_bytes = write_key(key, walk, kernel);
  if ((*builtin = builtin_find(context, key, key_bytes))) return OK;
  if (kernel->reducer)
    snprintf(entry, sizeof entry, "gpulua::list_reduce<gpulua::%s<gpulua::Value>>",
             kernel->reducer);
  Text source = {0};
  write_source(&source, walk, kernel);
  Status status = text_status(&source);
  if (status == OK)
    status = builtin_compile(context, key, key_bytes, kernel->name, source.data, entry, builtin);
  text_free(&source);
  return status;
}

// Returns the word after the last.
static uint64_t *put_constants(uint64_t *words, const TermWalk *walk) {
  for (int i = 0; i < walk->step_count; i++) {
    const Term *step = walk->steps[i];
    for (int k = 0; k < op_info(step->operation.op)->arity; k++) {
      if (step->operands[k]) continue;
      memcpy(words, &step->constants[k], sizeof(Element));
      words += constant_words(step->operation.operands[k]);
    }
  }
  return words;
}

static const Array *loaded_array(const void *input, size_t index) {
  return &((const Term *)input)->loads[index]->array;
}

static Status locate_input(Term *input, const Tiling *tiling, uint64_t *address) {
  bool has_moved = !input->sharing;
  for (size_t i = 0; i < input->count; i++) {
    const Array *array = loaded_array(input, i);
    TRY(gate(array, READ));
    has_moved = has_moved || array->buffer != input->originals[i].buffer;
  }
  if (input->kind == TERM_ELEMENT) {
    *address = (uintptr_t)array_data(loaded_array(input, 0));
    return OK;
  }
  if (has_moved) {
    term_unshare(input);
    AddressTable *stale = input->addresses;
    TRY(addresses_create(tiling, loaded_array, input, &input->addresses));
    addresses_release(stale);
  }
  *address = (uintptr_t)input->addresses->block->data;
  return block_use(tiling->context, input->addresses->block, READ);
}

Status list_launch(const TermWalk *walk, Tiling *tiling, const ListKernel *kernel) {
  Context *context = tiling->context;
  const Builtin *builtin;
  TRY(find_kernel(context, walk, kernel, &builtin));
  Arguments arguments = {.parameters = kernel->parameters};
  const uint64_t *end = put_constants(arguments.words + walk->input_count + 1, walk) + 1;
  for (int i = 0; i < walk->input_count; i++)
    TRY(locate_input(walk->inputs[i], tiling, &arguments.words[i]));
  TRY(tiling_send(tiling));
  arguments.parameters.tiles = (const ListTile *)tiling->tiles->data;
  arguments.parameters.tile_count = (uint64_t)tiling->tile_count;
  Geometry geometry = {.grid = {kernel->blocks},
                       .block = {context->device->limits.wide ? LIST_THREADS : 1}};
  size_t bytes = (size_t)((const char *)end - (const char *)&arguments);
  TRY(builtin_launch(context, builtin, geometry, &arguments, bytes));
  for (int i = 0; i < walk->step_count; i++) walk->steps[i]->computed = true;
  return OK;
}
