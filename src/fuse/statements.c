#include "fuse/statements.h"

#include <string.h>

#include "fuse/operation.h"
#include "fuse/packing.h"

int type_of(const Program *program, Value value) {
  int index = value & FROM_INDEX;
  return value - index == FROM_STEP ? program->steps[index].type : program->inputs[index].dtype;
}

void write_use(Writer *writer, Use use) {
  int index = use.value & FROM_INDEX, kind = use.value - index;
  char letter = kind == FROM_INPUT ? 'x' : 't';
  if (use.type == AS_LINK)
    text_format(writer->text, "*reinterpret_cast<const FaultLink *>(operands.words + %d)", index);
  else if (kind == FROM_WORDS)
    text_format(writer->text, "%s(from_bits<%s>(operands.words + %d))",
                writer->is_packed ? "pack" : "", type_name(use.type), index);
  else if (type_of(writer->program, use.value) == use.type)
    text_format(writer->text, "%c%d", letter, index);
  else
    text_format(writer->text, "GPULUA_CAST<%s>(%c%d)", type_name(use.type), letter, index);
}

// Operations take halves widened. Calls that would change nothing are left out, to compile faster.
void write_arguments(Writer *writer, const Use uses[], int count) {
  for (int i = 0; i < count; i++) {
    bool widens = dtype_is_half(uses[i].type);
    text_format(writer->text, "%s%s", i ? ", " : "", widens ? "widen(" : "");
    write_use(writer, uses[i]);
    if (widens) text_add(writer->text, ")");
  }
}

static void write_places(Writer *writer, const Input *input) {
  for (int term = 0; term < input->term_count; term++) write_value(writer, input->terms[term]);
}

// In elements, for the present lane, and without one term.
static void write_offset(Writer *writer, const Input *input, int except) {
  const LayoutClass *class = writer->class;
  text_format(writer->text, "loaded.at.of[%d]", input->group);
  if (!(class->repeated >> input->group & 1))
    text_format(writer->text,
                class->unit >> input->group & 1
                    ? " + lane"
                    : " + lane * Offset(operands.axes[ALONG].strides[%d])",
                input->group);
  for (int term = 0; term < input->term_count; term++)
    if (term != except)
      text_format(writer->text, " + t%d * Offset(operands.words[%d])",
                  input->terms[term] & FROM_INDEX, input->word + term);
  if (input->kind != INPUT_MEMORY)
    text_format(writer->text, " + Offset(operands.words[%d])", input->word + input->term_count);
}

static void write_address(Writer *writer, int index, int except) {
  const Input *input = &writer->program->inputs[index];
  text_format(writer->text, "static_cast<const %s *>(operands.addresses[%d]) + (",
              type_name(input->dtype), index);
  write_offset(writer, input, except);
  text_add(writer->text, ")");
}

// A vector of `count` neighbouring elements.
static void write_read(Writer *writer, int index, const char *count) {
  const Input *input = &writer->program->inputs[index];
  if (input->kind == INPUT_MEMORY) {
    text_format(writer->text, "GPULUA_READ(%s, %s, ", type_name(input->dtype), count);
    write_address(writer, index, -1);
  } else {
    text_format(writer->text, "draw<%s, %s, %d, %s>(operands.words + %d, ",
                distribution_type(input->detail), type_name(input->dtype),
                input->detail >= DRAWN_IN_GRAPH, count, input->word + input->term_count + 1);
    write_offset(writer, input, -1);
  }
  text_add(writer->text, ")");
}

static void write_input(Writer *writer, int index) {
  const Input *input = &writer->program->inputs[index];
  writer->reads[index] = true;
  if (writer->class->reads[index] == READ_BY_LANE) write_places(writer, input);
  text_format(writer->text, input->run ? "  const auto &x%d = " : "  auto x%d = ", index);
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
  text_add(writer->text, ";" GOES_ON);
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

bool is_infix(const Step *step) {
  switch (step->op) {
  case OP_DIVIDE: return step->type == FLOAT32 || step->type == FLOAT64;
  case OP_ADD:
  case OP_SUBTRACT:
  case OP_MULTIPLY:
  case OP_SQUARE: return dtype_is_float(step->type);
  default: return false;
  }
}

bool has_form_for_halves(const Step *step) {
  return (step->op == OP_DIVIDE || step->op == OP_SIGMOID) && dtype_is_half(step->type);
}

static void write_infix(Writer *writer, const Step *step) {
  const Use *uses = step_uses(writer->program, step);
  write_arguments(writer, uses, 1);
  text_format(writer->text, " %s ", step->op == OP_SQUARE ? "*" : op_info((Op)step->op)->symbol);
  write_arguments(writer, uses + step->arity - 1, 1);
}

static void write_call(Writer *writer, const Step *step) {
  const Program *program = writer->program;
  Text *text = writer->text;
  bool unpacks = writer->is_packed && !has_packed_form(step->op, step->type);
  if (unpacks) text_add(text, "on_both([](auto... x) { return ");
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
    if (has_form_for_halves(step))
      text_format(text, "%s_halves<%s>(", op_info((Op)step->op)->name, type_name(step->type));
    else
      text_format(text, "op_%s(", op_info((Op)step->op)->name);
  }
  if (unpacks) text_add(text, "x...); }, ");
  write_arguments(writer, step_uses(program, step), step->arity);
  text_add(text, ")");
}

// Every function gives the step's own type, but for a script's and those that widen halves.
static void write_operation(Writer *writer, const Step *step) {
  bool casts = step->op == STEP_CALL || dtype_is_half(step->type);
  if (casts) text_format(writer->text, "cast<%s>(", type_name(step->type));
  (is_infix(step) && !writer->is_packed ? write_infix : write_call)(writer, step);
  if (casts) text_add(writer->text, ")");
}

static void write_pick(Writer *writer, int input, int element) {
  bool is_adjacent = writer->class->reads[input] == READ_ADJACENT_RUNS;
  text_format(writer->text, "x%d[%d * lane + %d]", input,
              is_adjacent ? writer->program->inputs[input].run : 0, element);
}

static void write_step(Writer *writer, int index) {
  const Step *step = &writer->program->steps[index];
  const Use *uses = step_uses(writer->program, step);
  if (writer->is_carried[index]) {
    text_format(writer->text, "  auto t%d = loaded.t%d[lane];" GOES_ON, index, index);
    return;
  }
  for (int i = 0; i < step->arity && step->op != STEP_REDUCE; i++)
    write_value(writer, uses[i].value);
  text_format(writer->text, "  auto t%d = ", index);
  switch (step->op) {
  case STEP_CAST: write_use(writer, uses[0]); break;
  case STEP_REDUCE: text_format(writer->text, "row.r%d", index); break;
  case STEP_FEW: write_few(writer, step); break;
  case STEP_PICK: write_pick(writer, uses->value & FROM_INDEX, step->detail); break;
  default: write_operation(writer, step);
  }
  text_add(writer->text, ";" GOES_ON);
}

void write_value(Writer *writer, Value value) {
  int index = value & FROM_INDEX, kind = value - index;
  if (kind == FROM_WORDS) return;
  bool *has = kind == FROM_INPUT ? &writer->has_input[index] : &writer->has_step[index];
  if (*has) return;
  *has = true;
  (kind == FROM_INPUT ? write_input : write_step)(writer, index);
}

void start_scope(Writer *writer) {
  memset(writer->has_input, 0, sizeof writer->has_input);
  memset(writer->has_step, 0, sizeof writer->has_step);
}

void write_fetched(Writer *writer, int index) {
  const Program *program = writer->program;
  int read = writer->class->reads[index];
  write_places(writer, &program->inputs[index]);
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
  text_add(writer->text, ";" GOES_ON);
}
