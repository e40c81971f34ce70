#include "queue/recording.h"

#include <string.h>

#include "base/memory.h"

// Graphs that run graphs multiply, and one line could otherwise fill the host's memory.
static Status check_room(size_t count) {
  enum { MAX_COMMANDS = 1 << 20 };
  if (count < MAX_COMMANDS) return OK;
  return fail("a graph is limited to %d launches and copies; capture one turn of the loop, and "
              "repeat it with graph:run(times)",
              MAX_COMMANDS);
}

static Status own_bytes(const void **data, size_t bytes) {
  void *copy = host_alloc(bytes);
  if (!copy) return fail_host_memory();
  if (bytes) memcpy(copy, *data, bytes);
  *data = copy;
  return OK;
}

Status recording_add(Recording *recording, const Command *command, Origin origin) {
  TRY(check_room(recording->count));
  size_t count = recording->count + 1;
  if (!host_reserve(&recording->commands, &recording->command_capacity, count, sizeof *command) ||
      !host_reserve(&recording->origins, &recording->origin_capacity, count, sizeof origin))
    return fail_host_memory();
  Command copy = *command;
  if (copy.kind == COMMAND_LAUNCH)
    TRY(own_bytes(&copy.launch.parameters, copy.launch.parameter_bytes));
  if (copy.kind == COMMAND_CALL) TRY(own_bytes(&copy.call.arguments, copy.call.argument_bytes));
  recording->commands[recording->count] = copy;
  recording->origins[recording->count++] = origin;
  return OK;
}

static Status append(KeptList *list, Kept kept) {
  if (!host_reserve(&list->items, &list->capacity, list->count + 1, sizeof kept))
    return fail_host_memory();
  list->items[list->count++] = kept;
  return OK;
}

Status recording_keep(const Recording *recording, KeptList *list, CaptureMark *mark, Kept kept,
                      int *references) {
  if (mark->capture == recording->number) {
    if (kept.access == WRITE) list->items[mark->index].access = WRITE;
    return OK;
  }
  TRY(append(list, kept));
  *mark = (CaptureMark){recording->number, (uint32_t)list->count - 1};
  ++*references;
  return OK;
}

Status recording_keep_block(Recording *recording, Block *block, Access access) {
  return recording_keep(recording, &recording->blocks, &block->kept, (Kept){block, access, NULL},
                        &block->references);
}

Status recording_keep_object(Recording *recording, void (*release)(void *), void *object) {
  TRY(check_room(recording->objects.count));
  return append(&recording->objects, (Kept){object, READ, release});
}

static void release_all(KeptList *list) {
  for (size_t i = 0; i < list->count; i++) list->items[i].release(list->items[i].object);
  host_free(list->items);
}

void recording_free(Context *context, Recording *recording) {
  for (size_t i = 0; i < recording->count; i++) {
    const Command *command = &recording->commands[i];
    if (command->kind == COMMAND_LAUNCH) host_free((void *)command->launch.parameters);
    if (command->kind == COMMAND_CALL) host_free((void *)command->call.arguments);
  }
  release_all(&recording->buffers);
  for (size_t i = 0; i < recording->blocks.count; i++)
    block_release(context, recording->blocks.items[i].object);
  release_all(&recording->objects);
  block_release(context, recording->random_base);
  host_free(recording->commands);
  host_free(recording->origins);
  host_free(recording->blocks.items);
  host_free(recording);
}
