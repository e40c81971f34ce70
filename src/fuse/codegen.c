// Only what varies is generated: a few constants, the lists of inputs and outputs, and the steps.
// The loops around them are in kernels/fused/, whose files say what they expect.
#include "fuse/codegen.h"

#include <string.h>

#include "fuse/effort.h"
#include "fuse/headers.h"
#include "fuse/statements.h"

// Whether a step that a phase computes is kept for the later ones. The compiler drops what they do
// not use.
static bool can_carry(const Writer *writer, int index) {
  const Step *step = &writer->program->steps[index];
  return writer->class->carries && step->phase < writer->program->phases &&
         step->op != STEP_REDUCE && step->op != STEP_PICK;
}

static void write_loaded(Writer *writer) {
  const Program *program = writer->program;
  text_add(writer->text, "template <int N> struct Loaded {\n  Offsets at;\n");
  for (int i = 0; i < program->input_count; i++) {
    const Input *input = &program->inputs[i];
    int read = writer->class->reads[i];
    if (read < READ_RUN)
      text_format(writer->text, "  Vector<%s, N> x%d;\n", type_name(input->dtype), i);
    else if (read == READ_ADJACENT_RUNS)
      text_format(writer->text, "  Run<%s, %d * N, N> x%d;\n", type_name(input->dtype), input->run,
                  i);
    else if (read != READ_BY_LANE)
      text_format(writer->text, "  Run<%s, %d, %d> x%d;\n", type_name(input->dtype), input->run,
                  read == READ_RUN ? 1 : ACCESS_BYTES / dtype_size(input->dtype), i);
  }
  for (int i = 0; i < program->step_count; i++)
    if (can_carry(writer, i))
      text_format(writer->text, "  %s t%d[N];\n", type_name(program->steps[i].type), i);
  text_add(writer->text, "};\n");
}

static void write_fetch(Writer *writer) {
  const Program *program = writer->program;
  text_add(writer->text, "#define GPULUA_FETCH(N, loaded, lane)" GOES_ON);
  start_scope(writer);
  for (int i = 0; i < program->input_count; i++)
    if (writer->class->reads[i] != READ_BY_LANE && program->inputs[i].kind != INPUT_HOSTED)
      write_fetched(writer, i);
  text_add(writer->text, "\n");
}

#define FOR_EACH_REDUCTION(program, step, id)                                                      \
  for (int id = 0; id < (program)->step_count; id++)                                               \
    for (const Step *step = &(program)->steps[id]; step && step->op == STEP_REDUCE; step = NULL)

static void write_reducers(Writer *writer) {
  const Program *program = writer->program;
  Text *text = writer->text;
  FOR_EACH_REDUCTION(program, step, id)
  text_format(text, "typedef reducing::%s<%s, %s> Reducer%d;\n", reducer_type(step->detail),
              wide_name(step_uses(program, step)->type), type_name(step->type), id);
  text_add(text, "#define GPULUA_REDUCTIONS(X)");
  FOR_EACH_REDUCTION(program, step, id)
  text_format(text, " X(%d, %d, %d)", id, step->phase,
              step_uses(program, step)[1].value & FROM_INDEX);
  text_add(text, "\ntemplate <int> struct States;\n");
  for (int phase = 0; phase < program->phases; phase++) {
    text_format(text, "template <> struct States<%d> {", phase);
    FOR_EACH_REDUCTION(program, step, id)
    if (step->phase == phase) text_format(text, " Reducer%d::State s%d;", id, id);
    text_add(text, " };\n");
  }
}

static void write_terms(Writer *writer) {
  const Program *program = writer->program;
  Text *text = writer->text;
  text_add(text, "#define GPULUA_TERMS(X, loaded, lane)" GOES_ON);
  for (int phase = 0; phase < program->phases; phase++) {
    text_format(text, "  if constexpr (PHASE == %d) {" GOES_ON, phase);
    start_scope(writer);
    FOR_EACH_REDUCTION(program, step, id) {
      if (step->phase != phase) continue;
      write_value(writer, step_uses(program, step)->value);
      text_format(text, "  X(%d, ", id);
      write_arguments(writer, step_uses(program, step), 1);
      text_add(text, ")" GOES_ON);
    }
    for (int i = 0; i < program->step_count; i++) {
      if (!writer->has_step[i] || writer->is_carried[i] || !can_carry(writer, i)) continue;
      text_format(text, "  loaded.t%d[lane] = t%d;" GOES_ON, i, i);
      writer->is_carried[i] = true;
    }
    text_add(text, "  }" GOES_ON);
  }
  text_add(text, "\n");
}

static void write_output_list(Text *text, const Program *program) {
  const Output *outputs = program->outputs;
  text_format(text, "typedef %s Result;\n#define GPULUA_OUTPUTS(X)", type_name(outputs->dtype));
  for (int i = 0; i < program->output_count; i++)
    text_format(text, " X(%d, %s, %d)", program->input_count + i, type_name(outputs[i].dtype),
                outputs[i].group);
  text_add(text, "\n");
}

static void write_results(Writer *writer) {
  const Program *program = writer->program;
  Text *text = writer->text;
  const Output *outputs = program->outputs;
  // A row's outputs are computed from a Loaded of their own.
  if (program->per_row) memset(writer->is_carried, 0, sizeof writer->is_carried);
  text_format(text, "#define GPULUA_%sRESULTS(X, loaded, lane)" GOES_ON,
              writer->is_packed ? "PACKED_" : "");
  start_scope(writer);
  for (int i = 0; i < program->output_count; i++) write_value(writer, outputs[i].value);
  for (int i = 0; i < program->output_count; i++) {
    text_format(text, "  X(%d, ", program->input_count + i);
    write_use(writer, (Use){outputs[i].value, outputs[i].dtype});
    text_add(text, ")" GOES_ON);
  }
  text_add(text, "\n");
}

// For each input in a Loaded: its id, type and group, and whether a phase has read it.
static void write_input_list(Writer *writer) {
  const Program *program = writer->program;
  text_add(writer->text, "#define GPULUA_INPUTS(X)");
  for (int i = 0; i < program->input_count; i++)
    if (writer->class->reads[i] < READ_RUN)
      text_format(writer->text, " X(%d, %s, %d, %d)", i, type_name(program->inputs[i].dtype),
                  program->inputs[i].group, writer->reads[i]);
  text_add(writer->text, "\n");
}

static bool calls_nothing(const Program *program) {
  for (const Step *step = program->steps; step < program->steps + program->step_count; step++)
    if (step->op != STEP_CAST && step->op != STEP_REDUCE && !is_infix(step)) return false;
  return true;
}

// The first axis of the part that vectors run along.
static int first_axis_along(const LayoutClass *class) {
  int part = 0;
  while (class->part_starts[part + 1] <= class->along) part++;
  return class->part_starts[part];
}

static void write_layout(Text *text, const Space *space) {
  const Program *program = space->program;
  const LayoutClass *class = &space->class;
  text_format(
      text,
      "#define GPULUA_RAGGED %d\n#define GPULUA_CLUSTERED %d\n#define GPULUA_PACKS %d\n"
      "#define GPULUA_SPLITS %d\n#define GPULUA_PER_ROW %d\n"
      "#define GPULUA_CALLS_NOTHING %d\n#define GPULUA_PLAIN %d\n#define GPULUA_UNROLLS %d\n",
      class->is_ragged, class->is_clustered, class->is_packed, class->may_split, program->per_row,
      calls_nothing(program), is_plain(program), class->unroll > 1);
  // The host's compiler vectorises a loop only if its offsets cannot wrap.
  text_format(text, "typedef %s Index;\ntypedef %s Offset;\n",
              class->is_long ? "uint64" : "unsigned",
              class->is_long || !program->context->device->limits.wide ? "int64" : "int");
  // One spare word, as C++ has no empty arrays.
  text_format(text,
              "enum : int { AXES = %d, ALONG = %d, GROUPS = %d, ADDRESSES = %d, WORDS = %d,\n"
              "  THREADS = %d, WIDTH = %d, UNROLL = %d, PHASES = %d, FIRST_ALONG = %d };\n"
              "enum : unsigned { REPEATED = %u, UNIT = %u, STAGED = %u, STILL = %u };\n",
              space->axis_count, class->along, program->group_count,
              program->input_count + program->output_count, program->word_count + 1,
              32 * class->most_warps, class->width, class->unroll, program->phases,
              first_axis_along(class), class->repeated, class->unit, class->staged,
              class->still[0]);
}

// Peels the part's axes off the index, from the last, if any group has strides along them.
static void write_locate(Text *text, const Space *space, int part) {
  const LayoutClass *class = &space->class;
  int first = class->part_starts[part], end = class->part_starts[part + 1];
  int groups = space->program->group_count;
  uint32_t strided = ~(class->flat[part] | class->still[part]) & (uint32_t)((1ULL << groups) - 1);
  text_format(text, "#define GPULUA_LOCATE_%d(at, rest)" GOES_ON, part);
  for (int group = 0; group < groups && first < end; group++)
    if (class->flat[part] >> group & 1)
      text_format(text, "  at.of[%d] += Offset(rest);" GOES_ON, group);
  for (int axis = end - 1; axis >= first && strided; axis--) {
    text_format(text, "  Index i%d = rest;" GOES_ON, axis);
    if (axis > first)
      text_format(text, "  GPULUA_PEEL(i%d, rest, operands.axes[%d])" GOES_ON, axis, axis);
    for (int group = 0; group < groups; group++)
      if (strided >> group & 1)
        text_format(text,
                    "  at.of[%d] += Offset(i%d) * Offset(operands.axes[%d].strides[%d]);" GOES_ON,
                    group, axis, axis, group);
  }
  text_add(text, "\n");
}

static void write_functions(Text *text, const Program *program) {
  for (int i = 0; i < program->function_count; i++) {
    Label source = program->functions[i].source;
    int first = 0;
    while (program->functions[first].source != source) first++;
    if (first == i)
      text_format(text, "%s\n", label_text(&program->context->runtime->labels, source));
  }
}

void write_kernel(Text *text, const Space *space, const char *file) {
  const Program *program = space->program;
  if (can_compile_quickly(space)) text_add(text, QUICK_COMPILE_MARK);
  text_add(text, "#include \"fused/prelude.cuh\"\n");
  write_functions(text, program);
  text_add(text, "namespace gpulua {\n");
  write_layout(text, space);
  text_add(text, "}\n");
  write_includes(text, space);

  text_add(text, "namespace gpulua {\n");
  for (int part = 0; part < MOST_PARTS; part++) write_locate(text, space, part);
  text_add(text, "struct Row {");
  FOR_EACH_REDUCTION(program, step, id) text_format(text, " %s r%d;", type_name(step->type), id);
  text_add(text, " };\n");
  Writer writer = {.text = text, .program = program, .class = &space->class};
  write_loaded(&writer);
  write_fetch(&writer);
  if (program->phases) {
    write_reducers(&writer);
    write_terms(&writer);
  }
  write_input_list(&writer);
  write_output_list(text, program);
  write_results(&writer);
  if ((writer.is_packed = space->class.is_packed)) write_results(&writer);
  bool is_ours = strncmp(file, "fused/", strlen("fused/")) == 0;
  text_format(text, "}\n%s#include \"%s\"\n", is_ours ? "" : "#include \"fused/source.cuh\"\n",
              file);
}
