// Each step is spelled as in fuse/codegen.c, so a list gives its arrays' results bit for bit.
// Shapes, addresses and constants are arguments: one kernel serves every list.
#include "ops/list/launch.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "fuse/gate.h"
#include "queue/builtin.h"

enum { VECTOR_BYTES = 16, CONSTANT_WORDS = sizeof(Element) / sizeof(uint64_t) };

// As the kernel takes them. The words are the generated Operands: inputs, then constants.
typedef struct {
  ListParameters parameters;
  uint64_t words[MOST_TERM_INPUTS + MOST_TERM_STEPS * (1 + MAX_OPERANDS * CONSTANT_WORDS) + 2];
  int word_count;
} Arguments;

static const char *type_name(DType dtype) { return DTYPES[dtype].device_type; }

static void write_step(Text *text, const Term *step, Arguments *arguments, int first_constant) {
  const Resolved *operation = &step->operation;
  const OpInfo *info = op_info(operation->op);
  text_format(text, "  auto t%d = cast<%s>(op_%s(", step->slot, type_name(step->dtype), info->name);
  for (int i = 0; i < info->arity; i++) {
    const Term *operand = step->operands[i];
    const char *type = type_name(operation->operands[i]), *end = i + 1 < info->arity ? ", " : "";
    if (operand) {
      text_format(text, "widen(cast<%s>(%c%d))%s", type, operand->kind == TERM_STEP ? 't' : 'x',
                  operand->slot, end);
      continue;
    }
    text_format(text, "widen(from_bits<%s>(operands.constants + %d))%s", type,
                arguments->word_count - first_constant, end);
    memcpy(&arguments->words[arguments->word_count], &step->constants[i], sizeof(Element));
    arguments->word_count += dtype_size(operation->operands[i]) > 8 ? 2 : 1;
  }
  text_add(text, "));\n");
}

// Also fills in the constants. Each array of Operands has a spare entry, as C++ has no empty ones.
static void write_source(Text *text, const TermWalk *walk, const ListKernel *kernel,
                         Arguments *arguments) {
  const Term *result = walk->steps[walk->step_count - 1];
  int widest = dtype_size(kernel->reducer ? result->dtype : kernel->output);
  text_add(text, "#include \"fused/prelude.cuh\"\nnamespace gpulua {\n#define GPULUA_INPUTS(X)");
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
  int first_constant = arguments->word_count = walk->input_count + 1;
  for (int i = 0; i < walk->step_count; i++)
    write_step(text, walk->steps[i], arguments, first_constant);
  arguments->word_count++;
  text_format(
      text,
      "  return t%d;\n}\ntypedef %s Result;\ntypedef %s Output;\nconstexpr int WIDTH = %d;\n"
      "struct Operands { const void *inputs[%d]; uint64 constants[%d]; };\n}\n"
      "#include \"list/%s.cuh\" // %s\n",
      result->slot, type_name(result->dtype), type_name(kernel->output), VECTOR_BYTES / widest,
      first_constant, arguments->word_count - first_constant, kernel->reducer ? "reduce" : "map",
      kernel->name);
}

// The source is its own key.
static Status find_kernel(Context *context, const Text *source, const ListKernel *kernel,
                          const Builtin **builtin) {
  TRY(text_status(source));
  if ((*builtin = builtin_find(context, source->data, source->length))) return OK;
  char entry[96] = "gpulua::list_map";
  if (kernel->reducer)
    snprintf(entry, sizeof entry, "gpulua::list_reduce<gpulua::%s<gpulua::Value>>",
             kernel->reducer);
  return builtin_compile(context, source->data, source->length, kernel->name, source->data, entry,
                         builtin);
}

static const Array *loaded_array(const void *input, size_t index) {
  return &((const Term *)input)->loads[index]->array;
}

static Status locate_input(Term *input, const Tiling *tiling, uint64_t *address) {
  for (size_t i = 0; i < input->count; i++) TRY(gate(loaded_array(input, i), READ));
  if (input->kind == TERM_ELEMENT) {
    *address = (uintptr_t)array_data(loaded_array(input, 0));
    return OK;
  }
  TRY(addresses_send(&input->addresses, tiling, loaded_array, input));
  *address = (uintptr_t)input->addresses->block->data;
  return OK;
}

Status list_launch(const TermWalk *walk, Tiling *tiling, const ListKernel *kernel) {
  Context *context = tiling->context;
  Arguments arguments = {.parameters = kernel->parameters};
  Text source = {0};
  write_source(&source, walk, kernel, &arguments);
  const Builtin *builtin;
  Status status = find_kernel(context, &source, kernel, &builtin);
  text_free(&source);
  TRY(status);
  for (int i = 0; i < walk->input_count; i++)
    TRY(locate_input(walk->inputs[i], tiling, &arguments.words[i]));
  TRY(tiling_send(tiling));
  arguments.parameters.tiles = (const ListTile *)tiling->tiles->data;
  arguments.parameters.tile_count = (uint64_t)tiling->tile_count;
  Geometry geometry = {.grid = {kernel->blocks},
                       .block = {context->device->limits.wide ? LIST_THREADS : 1}};
  size_t bytes = offsetof(Arguments, words) + (size_t)arguments.word_count * sizeof(uint64_t);
  TRY(builtin_launch(context, builtin, geometry, &arguments, bytes));
  for (int i = 0; i < walk->step_count; i++) walk->steps[i]->computed = true;
  return OK;
}
