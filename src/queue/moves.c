#include "queue/moves.h"

#include "queue/builtin.h"

enum { WORD = 4, MOVES_WORTH_A_COMPILE = 64 };

static bool describe(const Command *move, MoveParameters *parameters) {
  size_t bytes;
  if (move->kind == COMMAND_COPY) {
    if (move->copy.is_from_peer) return false;
    *parameters = (MoveParameters){.to = move->copy.to, .from = move->copy.from};
    bytes = move->copy.bytes;
  } else {
    static const uint32_t REPEATING[] = {[1] = 0x01010101, [2] = 0x00010001, [4] = 1};
    uint32_t pattern = move->fill.pattern * REPEATING[move->fill.width];
    *parameters = (MoveParameters){.to = move->fill.to, .pattern = pattern};
    bytes = move->fill.count * (size_t)move->fill.width;
  }
  parameters->count = (unsigned)(bytes / WORD);
  return bytes && bytes <= SHORT_MOVE_BYTES &&
         ((uintptr_t)parameters->to | (uintptr_t)parameters->from | bytes) % WORD == 0;
}

bool move_as_launch(Context *context, const Command *move, MoveParameters *parameters,
                    Command *launch) {
  if (!context->device->limits.starts_early || !describe(move, parameters)) return false;
  // Without the kernel, the commands still work.
  if (!context->mover && ++context->small_moves == MOVES_WORTH_A_COMPILE &&
      builtin_get(context, &context->mover, "move.cuh", "gpulua::move_words") != OK)
    context->mover = NULL;
  if (!context->mover) return false;
  uint32_t blocks = (uint32_t)divide_up(parameters->count, (int64_t)MOVE_THREADS * MOVE_WORDS);
  *launch = builtin_command(context, context->mover,
                            (Geometry){.grid = {blocks}, .block = {MOVE_THREADS}}, parameters,
                            sizeof *parameters);
  return true;
}
