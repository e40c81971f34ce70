// Only what varies is generated: a few constants, the list of inputs and the expression itself.
// The loops around it are in kernels/fused/.
#include "fuse/codegen.h"

#include <string.h>

#include "fuse/operation.h"

static const char *type_name(int dtype) { return DTYPES[dtype].device_type; }

static void write_layout(Text *text, const Program *program, const Space *space) {
  const LayoutClass *class = &space->class;
  text_format(text, "typedef %s Index;\ntypedef %s Offset;\n",
              class->long_index ? "uint64" : "unsigned", class->long_index ? "int64" : "int");
  text_format(text, "typedef %s Result;\ntypedef %s Output;\n", type_name(program->dtype),
              type_name(class->output));
  text_format(text,
              "constexpr int AXES = %d, GROUPS = %d, WIDTH = %d, UNROLL = %d;\n"
              "constexpr unsigned REPEATED = %u, STAGED = %u;\n"
              "template <int> struct Part;\n",
              space->axis_count, class->group_count, class->width, class->unroll, class->repeated,
              class->staged);
  for (int part = 0; part < MOST_PARTS; part++)
    text_format(text,
                "template <> struct Part<%d> { static constexpr int first = %d, end = %d; "
                "static constexpr unsigned flat = %u, still = %u; };\n",
                part, class->part_starts[part], class->part_starts[part + 1], class->flat[part],
                class->still[part]);
  text_add(text, "#define GPULUA_INPUTS(X)");
  for (int i = 0; i < program->input_count; i++)
    text_format(text, " X(%d, %s, %d)", i, type_name(program->inputs[i]->dtype),
                space->group_of[i]);
  // One spare entry each, as C++ has no empty arrays.
  text_format(text, "\nstruct Operands { const void *inputs[%d]; uint64 constants[%d];%s };\n",
              program->input_count + 1, program->constant_count + 1,
              program->can_fault ? " FaultLink link;" : "");
}

static void write_value(Text *text, int from, int dtype) {
  int index = from & FROM_INDEX, kind = from - index;
  if (kind == FROM_CONSTANT)
    text_format(text, "from_bits<%s>(operands.constants + %d)", type_name(dtype), index);
  else
    text_format(text, "cast<%s>(%c%d)", type_name(dtype), kind == FROM_INPUT ? 'x' : 't', index);
}

static void write_step(Text *text, const Step *step, bool can_fault) {
  if (step->op == NODE_CAST) {
    write_value(text, step->from[0], step->dtype);
    return;
  }
  text_format(text, "cast<%s>(op_%s(", type_name(step->dtype), op_info((Op)step->op)->name);
  for (int i = 0; i < step->arity; i++) {
    text_add(text, i ? ", widen(" : "widen(");
    write_value(text, step->from[i], step->types[i]);
    text_add(text, ")");
  }
  text_add(text, can_fault ? ", operands.link))" : "))");
}

static void write_source(Text *text, const Program *program, const Space *space, const char *file) {
  text_add(text, "#include \"fused/prelude.cuh\"\nnamespace gpulua {\n");
  write_layout(text, program, space);
  text_add(text, "GPULUA_INLINE Result expression(const Operands &operands");
  for (int i = 0; i < program->input_count; i++)
    text_format(text, ", %s x%d", type_name(program->inputs[i]->dtype), i);
  text_add(text, ") {\n");
  for (int i = 0; i < program->step_count; i++) {
    text_format(text, "  auto t%d = ", i);
    write_step(text, &program->steps[i], program->nodes[i]->can_fault);
    text_add(text, ";\n");
  }
  text_add(text, "  return ");
  write_value(text, program->result, program->dtype);
  text_format(text, ";\n}\n}\n#include \"fused/source.cuh\"\n#include \"%s\"\n", file);
}

static char *put(char *at, const void *bytes, size_t count) {
  memcpy(at, bytes, count);
  return at + count;
}

enum { ENTRY_LIMIT = 256, KEY_BYTES = 2048 + ENTRY_LIMIT, PARAMETER_BYTES = 4096 + 1024 };

// Starts with a zero byte, which no key from builtin_get does.
static size_t write_key(char *key, const Program *program, const Space *space, const char *entry) {
  uint16_t header[] = {0,
                       (uint16_t)program->step_count,
                       (uint16_t)program->input_count,
                       program->result,
                       program->dtype,
                       program->can_fault};
  char *at = put(key, header, sizeof header);
  at = put(at, &space->class, sizeof space->class);
  at = put(at, program->steps, (size_t)program->step_count * sizeof(Step));
  for (int i = 0; i < program->input_count; i++) {
    *at++ = (char)program->inputs[i]->dtype;
    *at++ = (char)space->group_of[i];
  }
  return (size_t)(put(at, entry, strnlen(entry, ENTRY_LIMIT)) - key);
}

// Lets a kernel divide by `length` with a multiplication, for dividends below 2^31.
static void find_divider(uint64_t length, uint32_t divider[2]) {
  int shift = length > 1 ? 64 - __builtin_clzll(length - 1) : 0;
  divider[0] = (uint32_t)((((UINT64_C(1) << shift) - length) << 32) / length + 1);
  divider[1] = (uint32_t)shift;
}

// As gpulua::Source lays them out.
static char *write_arguments(char *at, const Program *program, const Space *space) {
  static const uint64_t SPARE = 0;
  for (int i = 0; i < space->axis_count; i++) {
    const Axis *axis = &space->axes[i];
    uint32_t divider[2] = {0};
    if (i > 0 && !space->class.long_index) find_divider((uint64_t)axis->length, divider);
    at = put(at, &axis->length, sizeof axis->length);
    at = put(at, divider, sizeof divider);
    at = put(at, axis->strides, space->class.group_count * sizeof(int64_t));
  }
  at = put(at, program->addresses, (size_t)program->input_count * sizeof(void *));
  at = put(at, &SPARE, sizeof SPARE);
  at = put(at, program->constants, (size_t)program->constant_count * sizeof(uint64_t));
  at = put(at, &SPARE, sizeof SPARE);
  if (!program->can_fault) return at;
  FaultLink link = queue_fault_link(program->context);
  return put(at, &link, sizeof link);
}

Status program_launch(const Program *program, const Space *space, const FusedKernel *kernel) {
  Context *context = program->context;
  char key[KEY_BYTES];
  size_t key_bytes = write_key(key, program, space, kernel->entry);
  const Builtin *builtin = builtin_find(context, key, key_bytes);
  if (!builtin) {
    Text source = {0};
    write_source(&source, program, space, kernel->file);
    Status status = text_status(&source);
    if (status == OK)
      status = builtin_compile(context, key, key_bytes, kernel->name, source.data, kernel->entry,
                               &builtin);
    text_free(&source);
    TRY(status);
  }
  _Alignas(16) char parameters[PARAMETER_BYTES];
  char *end = write_arguments(parameters, program, space);
  end = put(end, kernel->parameters, kernel->parameter_bytes);
  return builtin_launch(context, builtin, kernel->geometry, parameters, (size_t)(end - parameters));
}
