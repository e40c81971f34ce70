#include "queue/backlog.h"

#include <locale.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/threads.h"
#include "queue/stream.h"

enum { MOST_COMPILES = 16, MOST_COMMANDS = 1 << 14, ROOM_TO_LOAD = 256 << 20 };

// A compile, or else a command.
typedef struct Item {
  struct Item *next;
  Errand *errand;
  pthread_t thread;
  pid_t process;
  atomic_bool is_compiled;
  long allocations; // that its thread leaves to the script's
  DeviceStream *stream;
  Command command;
  _Alignas(16) char parameters[];
} Item;

typedef struct Backlog {
  Item *first, **end;
  int compiles, commands, most_compiles;
  char failure[1024]; // kept, since clean-up may be the first to meet it
} Backlog;

// The compiler survives neither its destructors running under it, nor a fork while it holds a lock.
static atomic_int running_compiles;

static void await_compiles(void) {
  while (running_compiles) usleep(1000);
}

static void watch_process(void) {
  atexit(await_compiles);
  pthread_atfork(await_compiles, NULL, NULL);
}

static void *compile(void *argument) {
  Item *item = argument;
  item->errand->compile(item->errand);
  item->allocations = outstanding_allocations();
  item->is_compiled = true;
  running_compiles--;
  return NULL;
}

static Status run(Context *context, Item *item) {
  if (item->errand) return item->errand->load(item->errand, context);
  Launch *launch = &item->command.launch;
  if (item->command.kind == COMMAND_LAUNCH) launch->function = launch->builtin->handle;
  return context->device->ops->post(context->device, item->stream, &item->command);
}

// A forked child has none of the threads, and leaves what they were making alone.
static Status take_first(Context *context, bool runs) {
  Backlog *backlog = context->backlog;
  Item *item = backlog->first;
  backlog->first = item->next;
  --*(item->errand ? &backlog->compiles : &backlog->commands);
  if (item->errand && item->process != getpid()) return OK;
  if (item->errand) {
    pthread_join(item->thread, NULL);
    adopt_allocations(item->allocations);
  }
  Status status = runs ? run(context, item) : OK;
  if (item->errand) item->errand->discard(item->errand);
  host_free(item);
  return status;
}

static Status finish_for_device(void *context) { return backlog_finish(context); }

static bool must_wait(const Backlog *backlog) {
  return backlog->commands >= MOST_COMMANDS || backlog->compiles > backlog->most_compiles;
}

static Status advance(Context *context, bool waits) {
  Backlog *backlog = context->backlog;
  Device *device = context->device;
  device->before_use = NULL;
  for (const Item *item; (item = backlog->first);) {
    if (item->errand && !item->is_compiled && !waits && !must_wait(backlog)) break;
    if (take_first(context, !backlog->failure[0] && !context->lost) == OK) continue;
    snprintf(backlog->failure, sizeof backlog->failure, "%.1000s", failure_message());
    waits = true;
  }
  if (!backlog->first && !backlog->failure[0]) {
    backlog_close(context);
    return OK;
  }
  device->before_use = finish_for_device;
  if (!backlog->failure[0]) return OK;
  context->recent_count = 0; // no kernel is to blame
  return fail_as(DEVICE_LOST, "%s", backlog->failure);
}

static bool has_room(const Context *context, size_t more_bytes) {
  return context->device->ops->free_bytes(context->device) >= more_bytes + ROOM_TO_LOAD;
}

Status backlog_before_growth(Context *context, size_t bytes) {
  return context->backlog && !has_room(context, bytes) ? advance(context, true) : OK;
}

static void append(Context *context, Item *item) {
  Backlog *backlog = context->backlog;
  *(backlog->first ? backlog->end : &backlog->first) = item;
  backlog->end = &item->next;
  ++*(item->errand ? &backlog->compiles : &backlog->commands);
  context->device->before_use = finish_for_device;
  context->device->user = context;
}

// NVRTC may set the process's locale to "C" while it runs.
bool backlog_start(Context *context, Errand *errand) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!has_room(context, 0) || strcmp(setlocale(LC_ALL, NULL), "C") != 0) return false;
  pthread_once(&once, watch_process);
  Backlog *backlog = context->backlog ? context->backlog : host_zalloc(1, sizeof *backlog);
  Item *item = backlog ? host_zalloc(1, sizeof *item) : NULL;
  if (item) {
    item->errand = errand;
    item->process = getpid();
  }
  running_compiles++;
  if (!item || thread_start(&item->thread, NULL, compile, item) != 0) {
    running_compiles--;
    host_free(item);
    if (!context->backlog) host_free(backlog);
    return false;
  }
  int cores = usable_cores();
  backlog->most_compiles = cores < MOST_COMPILES ? cores : MOST_COMPILES;
  context->backlog = backlog;
  append(context, item);
  return true;
}

Status backlog_add(Context *context, const Command *command) {
  size_t bytes = command->kind == COMMAND_LAUNCH ? command->launch.parameter_bytes : 0;
  Item *item = host_zalloc(1, sizeof *item + bytes);
  if (!item) return fail_host_memory();
  item->stream = context->stream->handle;
  item->command = *command;
  if (bytes)
    item->command.launch.parameters = memcpy(item->parameters, command->launch.parameters, bytes);
  append(context, item);
  return advance(context, false);
}

Status backlog_finish(Context *context) { return context->backlog ? advance(context, true) : OK; }

void backlog_close(Context *context) {
  if (!context->backlog) return;
  context->device->before_use = NULL;
  while (context->backlog->first) take_first(context, false);
  host_free(context->backlog);
  context->backlog = NULL;
}
