#include "fuse/dispatch.h"

#include <string.h>

#include "base/divider.h"
#include "fuse/codegen.h"

// Room for a full program, so nothing here can overflow.
enum {
  ENTRY_LIMIT = 256,
  KEY_BYTES = 16 + sizeof(LayoutClass) + MOST_STEPS * sizeof(Step) + MOST_USES * sizeof(Use) +
              MOST_INPUTS * sizeof(Input) + MOST_OUTPUTS * sizeof(Output) +
              MOST_FUNCTIONS * (2 * sizeof(Label)) + ENTRY_LIMIT,
  PARAMETER_BYTES = sizeof(uint64_t) * ((MAX_AXES + 1) * (2 + MOST_GROUPS) + MOST_INPUTS +
                                        MOST_OUTPUTS + MOST_WORDS + 1) +
                    FUSED_PARAMETER_BYTES,
};
_Static_assert(PARAMETER_BYTES <= 4096, "every GPU takes that many");

static char *put(char *at, const void *bytes, size_t count) {
  memcpy(at, bytes, count);
  return at + count;
}

// Starts with a zero byte, which no key from builtin_get does.
static size_t write_key(char *key, const Space *space, const char *entry) {
  const Program *program = space->program;
  uint16_t header[8] = {0,
                        (uint16_t)program->step_count,
                        (uint16_t)program->input_count,
                        (uint16_t)program->output_count,
                        (uint16_t)program->group_count,
                        (uint16_t)program->word_count,
                        program->per_row};
  char *at = put(key, header, sizeof header);
  at = put(at, &space->class, offsetof(LayoutClass, reads) + (size_t)program->input_count);
  at = put(at, program->steps, (size_t)program->step_count * sizeof(Step));
  at = put(at, program->uses, (size_t)program->use_count * sizeof(Use));
  at = put(at, program->inputs, (size_t)program->input_count * sizeof(Input));
  at = put(at, program->outputs, (size_t)program->output_count * sizeof(Output));
  for (const UserFunction *function = program->functions;
       function < program->functions + program->function_count; function++)
    at = put(at, (Label[]){function->source, function->name}, 2 * sizeof(Label));
  return (size_t)(put(at, entry, strnlen(entry, ENTRY_LIMIT)) - key);
}

// As gpulua::Operands lays them out.
static char *write_arguments(char *at, const Space *space) {
  static const uint64_t SPARE = 0;
  const Program *program = space->program;
  for (int i = 0; i < space->axis_count; i++) {
    const Axis *axis = &space->axes[i];
    Divider divider = {0};
    if (i > 0 && !space->class.is_long) divider = divider_for((uint64_t)axis->length, 32);
    at = put(at, &axis->length, sizeof axis->length);
    // The kernel supplies the multiplier's top bit.
    at = put(at, (uint32_t[]){(uint32_t)divider.multiplier, (uint32_t)divider.shift},
             2 * sizeof(uint32_t));
    at = put(at, axis->strides, (size_t)program->group_count * sizeof(int64_t));
  }
  size_t addresses = (size_t)program->input_count + (size_t)program->output_count;
  at = put(at, program->addresses, addresses * sizeof(void *));
  at = put(at, program->words, (size_t)program->word_count * sizeof(uint64_t));
  return put(at, &SPARE, sizeof SPARE);
}

static Status find_kernel(const Space *space, const FusedKernel *kernel, const Builtin **builtin) {
  Context *context = space->program->context;
  char key[KEY_BYTES];
  size_t key_bytes = write_key(key, space, kernel->entry);
  if ((*builtin = builtin_find(context, key, key_bytes))) return OK;
  Text source = {0};
  write_kernel(&source, space, kernel->file);
  Status status = text_status(&source);
  if (status == OK)
    status =
        builtin_compile(context, key, key_bytes, kernel->name, source.data, kernel->entry, builtin);
  text_free(&source);
  return status;
}

Status dispatch(const Space *space, const FusedKernel *kernel) {
  if (kernel->parameter_bytes > FUSED_PARAMETER_BYTES)
    return fail("gpulua's own kernel %s has too many parameters; please report this", kernel->name);
  const Builtin *builtin;
  TRY(find_kernel(space, kernel, &builtin));
  _Alignas(16) char parameters[PARAMETER_BYTES];
  char *end =
      kernel->geometry.offsets
          ? write_arguments(put(parameters, kernel->parameters, kernel->parameter_bytes), space)
          : put(write_arguments(parameters, space), kernel->parameters, kernel->parameter_bytes);
  return builtin_launch(space->program->context, builtin, kernel->geometry, parameters,
                        (size_t)(end - parameters));
}
