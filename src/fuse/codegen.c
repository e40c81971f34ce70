// Only what varies is generated: a few constants, the lists of inputs and outputs, and the steps.
// The loops around them are in kernels/fused/, whose files say what they expect.
#include "fuse/codegen.h"

#include <string.h>

#include "fuse/operation.h"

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

// Writes one function's statements. Input n is xn and step n is tn, each written when first needed.
typedef struct {
  Text *text;
  const Program *program;
  const LayoutClass *class;
  bool has_input[MOST_INPUTS], has_step[MOST_STEPS];
  bool reads[MOST_INPUTS];     // by any function so far
  bool is_carried[MOST_STEPS]; // an earlier phase has left it in the Loaded
  bool is_packed;
} Writer;

static const char *type_name(int type) {
  return type == AS_OFFSET ? "Offset" : DTYPES[type].device_type;
}

static const char *wide_name(int dtype) {
  return type_name(dtype_is_half(dtype) ? FLOAT32 : dtype);
}

static int type_of(const Program *program, Value value) {
  int index = value & FROM_INDEX;
  return value - index == FROM_STEP ? program->steps[index].type : program->inputs[index].dtype;
}

static void write_use(Writer *writer, Use use) {
  int index = use.value & FROM_INDEX, kind = use.value - index;
  char letter = kind == FROM_INPUT ? 'x' : 't';
  if (use.type == AS_LINK)
    text_format(writer->text, "*reinterpret_cast<const FaultLink *>(o.words + %d)", index);
  else if (kind == FROM_WORDS)
    text_format(writer->text, "%s(from_bits<%s>(o.words + %d))", writer->is_packed ? "pack" : "",
                type_name(use.type), index);
  else if (type_of(writer->program, use.value) == use.type)
    text_format(writer->text, "%c%d", letter, index);
  else
    text_format(writer->text, "cast<%s>(%c%d)", type_name(use.type), letter, index);
}

// Operations take halves widened. Calls that would change nothing are left out, to compile faster.
static void write_arguments(Writer *writer, const Use uses[], int count) {
  for (int i = 0; i < count; i++) {
    bool widens = dtype_is_half(uses[i].type);
    text_format(writer->text, "%s%s", i ? ", " : "", widens ? "widen(" : "");
    write_use(writer, uses[i]);
    if (widens) text_add(writer->text, ")");
  }
}

static void need(Writer *writer, Value value);

static void need_terms(Writer *writer, const Input *input) {
  for (int term = 0; term < input->term_count; term++) need(writer, input->terms[term]);
}

// In elements, for the present lane, and without one term.
static void write_offset(Writer *writer, const Input *input, int except) {
  text_format(writer->text, "o.offset<%d>(at, lane)", input->group);
  for (int term = 0; term < input->term_count; term++)
    if (term != except)
      text_format(writer->text, " + t%d * Offset(o.words[%d])", input->terms[term] & FROM_INDEX,
                  input->word + term);
  if (input->kind != INPUT_MEMORY)
    text_format(writer->text, " + Offset(o.words[%d])", input->word + input->term_count);
}

static void write_address(Writer *writer, int index, int except) {
  const Input *input = &writer->program->inputs[index];
  text_format(writer->text, "static_cast<const %s *>(o.addresses[%d]) + (", type_name(input->dtype),
              index);
  write_offset(writer, input, except);
  text_add(writer->text, ")");
}

// A vector of `count` neighbouring elements.
static void write_read(Writer *writer, int index, const char *count) {
  const Input *input = &writer->program->inputs[index];
  if (input->kind == INPUT_MEMORY) {
    text_format(writer->text, "read<%s>(", count);
    write_address(writer, index, -1);
  } else {
    text_format(writer->text, "draw<%s, %s, %d, %s>(o.words + %d, ",
                distribution_type(input->detail), type_name(input->dtype),
                input->detail >= DRAWN_IN_GRAPH, count, input->word + input->term_count + 1);
    write_offset(writer, input, -1);
  }
  text_add(writer->text, ")");
}

static void write_input(Writer *writer, int index) {
  const Input *input = &writer->program->inputs[index];
  writer->reads[index] = true;
  if (writer->class->reads[index] == READ_BY_LANE) need_terms(writer, input);
  text_format(writer->text, "  const auto &x%d = ", index);
  if (writer->class->reads[index] != READ_BY_LANE) {
    text_format(writer->text,
                input->run          ? "loaded.x%d"
                : writer->is_packed ? "pack(loaded.x%d, lane)"
                                    : "loaded.x%d.lanes[lane]",
                index);
  } else if (input->kind == INPUT_POSITION) {
    write_offset(writer, input, -1);
  } else if (input->run) {
    write_address(writer, index, -1);
  } else {
    text_format(writer->text, "static_cast<%s>(", type_name(input->dtype));
    write_read(writer, index, "1");
    text_add(writer->text, ".lanes[0])");
  }
  text_add(writer->text, ";\n");
}

static void write_few(Writer *writer, const Step *step) {
  const Use *uses = step_uses(writer->program, step);
  const char *element = wide_name(uses->type);
  text_format(writer->text, "reducing::reduce_few<reducing::%s<%s, %s>, %d, %s>({",
              reducer_type(step->detail), element, type_name(step->type), step->arity - 1, element);
  write_arguments(writer, uses, step->arity - 1);
  text_add(writer->text, "}, ");
  write_use(writer, uses[step->arity - 1]);
  text_add(writer->text, ")");
}

static void write_call(Writer *writer, const Step *step) {
  const Program *program = writer->program;
  Text *text = writer->text;
  text_format(text, "cast<%s>(", type_name(step->type));
  switch (step->op) {
  case STEP_FOLD: text_format(text, "fold<%d>(", step->detail); break;
  case STEP_INSIDE: text_add(text, "is_inside("); break;
  case STEP_CHECK: text_add(text, "check_position("); break;
  case STEP_CALL:
    text_format(
        text, "%s(",
        label_text(&program->context->runtime->labels, program->functions[step->detail].name));
    break;
  default:
    if (step->op == OP_DIVIDE && dtype_is_half(step->type))
      text_format(text, "divide_halves<%s>(", type_name(step->type));
    else
      text_format(text, "op_%s(", op_info((Op)step->op)->name);
  }
  write_arguments(writer, step_uses(program, step), step->arity);
  text_add(text, "))");
}

static void write_step(Writer *writer, int index) {
  const Step *step = &writer->program->steps[index];
  const Use *uses = step_uses(writer->program, step);
  if (writer->is_carried[index]) {
    text_format(writer->text, "  auto t%d = loaded.t%d[lane];\n", index, index);
    return;
  }
  for (int i = 0; i < step->arity && step->op != STEP_REDUCE; i++) need(writer, uses[i].value);
  text_format(writer->text, "  auto t%d = ", index);
  switch (step->op) {
  case STEP_CAST: write_use(writer, uses[0]); break;
  case STEP_REDUCE: text_format(writer->text, "row.r%d", index); break;
  case STEP_FEW: write_few(writer, step); break;
  case STEP_PICK:
    text_format(writer->text, "x%d[%d]", uses->value & FROM_INDEX, step->detail);
    break;
  default: write_call(writer, step);
  }
  text_add(writer->text, ";\n");
}

static void need(Writer *writer, Value value) {
  int index = value & FROM_INDEX, kind = value - index;
  if (kind == FROM_WORDS) return;
  bool *has = kind == FROM_INPUT ? &writer->has_input[index] : &writer->has_step[index];
  if (*has) return;
  *has = true;
  (kind == FROM_INPUT ? write_input : write_step)(writer, index);
}

static void start_scope(Writer *writer) {
  memset(writer->has_input, 0, sizeof writer->has_input);
  memset(writer->has_step, 0, sizeof writer->has_step);
}

static void write_fetched(Writer *writer, int index) {
  const Program *program = writer->program;
  int read = writer->class->reads[index];
  need_terms(writer, &program->inputs[index]);
  text_format(writer->text,
              read >= READ_RUN ? "  loaded.x%d.read_from(" : "  loaded.x%d = ", index);
  if (read >= READ_RUN) {
    write_address(writer, index, -1);
    text_add(writer->text, ")");
  } else if (read == READ_VECTOR) {
    write_read(writer, index, "N");
  } else if (read == READ_REPEATED) {
    text_add(writer->text, "repeat<N>(");
    write_read(writer, index, "1");
    text_add(writer->text, ".lanes[0])");
  } else {
    const Step *fold = program_step(program, program->inputs[index].terms[read - READ_SHIFTED]);
    text_format(writer->text, "read_shifted<%d, N>(", fold->detail);
    write_address(writer, index, read - READ_SHIFTED);
    text_add(writer->text, ", ");
    write_arguments(writer, step_uses(program, fold), 2);
    text_add(writer->text, ")");
  }
  text_add(writer->text, ";\n");
}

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
    else if (read != READ_BY_LANE)
      text_format(writer->text, "  Run<%s, %d, %d> x%d;\n", type_name(input->dtype), input->run,
                  read == READ_RUN ? 1 : ACCESS_BYTES / dtype_size(input->dtype), i);
  }
  for (int i = 0; i < program->step_count; i++)
    if (can_carry(writer, i))
      text_format(writer->text, "  mutable %s t%d[N];\n", type_name(program->steps[i].type), i);
  text_add(writer->text, "};\n");
}

static void write_fetch(Writer *writer) {
  const Program *program = writer->program;
  text_add(
      writer->text,
      "template <int N> GPULUA_INLINE Loaded<N> fetch(const Operands &o, const Offsets &at) {\n"
      "  constexpr int lane = 0;\n  Loaded<N> loaded;\n  loaded.at = at;\n");
  start_scope(writer);
  for (int i = 0; i < program->input_count; i++)
    if (writer->class->reads[i] != READ_BY_LANE) write_fetched(writer, i);
  text_add(writer->text, "  return loaded;\n}\n");
}

#define FOR_EACH_REDUCTION(program, step, id)                                                      \
  for (int id = 0; id < (program)->step_count; id++)                                               \
    for (const Step *step = &(program)->steps[id]; step && step->op == STEP_REDUCE; step = NULL)

#define LANE_FUNCTION_START                                                                        \
  "(const Operands &o, const Loaded<N> &loaded, int lane, const Row &row) {\n"                     \
  "  const Offsets &at = loaded.at;\n"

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
  text_add(text, "struct Terms {");
  FOR_EACH_REDUCTION(program, step, id)
  text_format(text, " %s v%d;", wide_name(step_uses(program, step)->type), id);
  text_add(text, " };\ntemplate <int PHASE, int N> GPULUA_INLINE Terms terms" LANE_FUNCTION_START
                 "  Terms values;\n");
  for (int phase = 0; phase < program->phases; phase++) {
    text_format(text, "  if constexpr (PHASE == %d) {\n", phase);
    start_scope(writer);
    FOR_EACH_REDUCTION(program, step, id) {
      if (step->phase != phase) continue;
      need(writer, step_uses(program, step)->value);
      text_format(text, "  values.v%d = ", id);
      write_arguments(writer, step_uses(program, step), 1);
      text_add(text, ";\n");
    }
    for (int i = 0; i < program->step_count; i++) {
      if (!writer->has_step[i] || writer->is_carried[i] || !can_carry(writer, i)) continue;
      text_format(text, "  loaded.t%d[lane] = t%d;\n", i, i);
      writer->is_carried[i] = true;
    }
    text_add(text, "  }\n");
  }
  text_add(text, "  return values;\n}\n");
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
  const char *type = writer->is_packed ? "PackedResults" : "Results";
  // A row's outputs are computed from a Loaded of their own.
  if (program->per_row) memset(writer->is_carried, 0, sizeof writer->is_carried);
  text_format(text, "struct %s {", type);
  for (int i = 0; i < program->output_count; i++)
    text_format(text, writer->is_packed ? " Packed<%s> y%d;" : " %s y%d;",
                type_name(outputs[i].dtype), program->input_count + i);
  text_format(text, " };\ntemplate <int N> GPULUA_INLINE %s %sresults" LANE_FUNCTION_START, type,
              writer->is_packed ? "packed_" : "");
  start_scope(writer);
  for (int i = 0; i < program->output_count; i++) need(writer, outputs[i].value);
  for (int i = 0; i < program->output_count; i++) {
    text_add(text, i ? ", " : "  return {");
    write_use(writer, (Use){outputs[i].value, outputs[i].dtype});
  }
  text_add(text, "};\n}\n");
}

// For each input in a Loaded: its id, type and group, and whether a function so far has read it.
static void write_input_list(Writer *writer) {
  const Program *program = writer->program;
  text_add(writer->text, "#define GPULUA_INPUTS(X)");
  for (int i = 0; i < program->input_count; i++)
    if (writer->class->reads[i] < READ_RUN)
      text_format(writer->text, " X(%d, %s, %d, %d)", i, type_name(program->inputs[i].dtype),
                  program->inputs[i].group, writer->reads[i]);
  text_add(writer->text, "\n");
}

static void write_layout(Text *text, const Space *space) {
  const Program *program = space->program;
  const LayoutClass *class = &space->class;
  text_format(text,
              "#define GPULUA_RAGGED %d\n#define GPULUA_CLUSTERED %d\n#define GPULUA_PACKS %d\n",
              class->is_ragged, class->is_clustered, class->is_packed);
  // The host's compiler vectorises a loop only if its offsets cannot wrap.
  text_format(text, "typedef %s Index;\ntypedef %s Offset;\n",
              class->is_long ? "uint64" : "unsigned",
              class->is_long || !program->context->device->limits.wide ? "int64" : "int");
  // One spare word, as C++ has no empty arrays.
  text_format(text,
              "constexpr int AXES = %d, ALONG = %d, GROUPS = %d, ADDRESSES = %d, WORDS = %d;\n"
              "constexpr int THREADS = %d, WIDTH = %d, UNROLL = %d, PHASES = %d, PER_ROW = %d;\n"
              "constexpr unsigned REPEATED = %u, UNIT = %u, STAGED = %u;\n"
              "template <int> struct Part;\n",
              space->axis_count, class->along, program->group_count,
              program->input_count + program->output_count, program->word_count + 1,
              32 * class->most_warps, class->width, class->unroll, program->phases,
              program->per_row, class->repeated, class->unit, class->staged);
  for (int part = 0; part < space->part_count; part++)
    text_format(text,
                "template <> struct Part<%d> { static constexpr int first = %d, end = %d; "
                "static constexpr unsigned flat = %u, still = %u; };\n",
                part, class->part_starts[part], class->part_starts[part + 1], class->flat[part],
                class->still[part]);
}

static bool has_step(const Program *program, int op) {
  for (int i = 0; i < program->step_count; i++)
    if (program->steps[i].op == op) return true;
  return false;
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
  text_add(text, "#include \"fused/prelude.cuh\"\n");
  write_functions(text, program);
  text_add(text, "namespace gpulua {\n");
  write_layout(text, space);
  text_add(text, "}\n#include \"fused/operands.cuh\"\n");
  if (has_step(program, STEP_FOLD)) text_add(text, "#include \"fused/positions.cuh\"\n");
  if (space->class.is_packed) text_add(text, "#include \"fused/packed.cuh\"\n");
  if (program->draw_count) text_add(text, "#include \"fused/draws.cuh\"\n");
  if (program->phases || has_step(program, STEP_FEW))
    text_add(text, "#include \"fused/reducers.cuh\"\n");

  text_add(text, "namespace gpulua {\nstruct Row {");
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
