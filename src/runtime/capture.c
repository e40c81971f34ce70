#include "runtime/capture.h"

#include "base/memory.h"
#include "fuse/gate.h"
#include "queue/recording.h"

struct Graph {
  Context *context;
  Recording *recording;
  DeviceGraph *native; // NULL where the device has no graphs
  uint64_t launches, copies;
  Origin kernels[RECENT_LAUNCHES]; // some of those inside, for faults to name
  int kernel_count;
  int references;
  Graph *next_dead;
};

Status capture_begin(Context *context) {
  Runtime *runtime = context->runtime;
  TRY(queue_refuse_capture(context, "another capture"));
  Recording *recording = host_zalloc(1, sizeof *recording);
  if (!recording) return fail_host_memory();
  recording->number = ++runtime->captures_made;
  context->tracks_blocks = true;
  recording_resume(context, recording);
  return OK;
}

static Recording *stop_recording(Context *context) {
  context->tracks_blocks = context->main_stream->next != NULL;
  return recording_pause(context);
}

void capture_abandon(Context *context) {
  if (context->recording) recording_free(context, stop_recording(context));
}

static void list_kernel(Graph *graph, Origin origin) {
  for (int i = 0; i < graph->kernel_count; i++)
    if (graph->kernels[i].name == origin.name) return;
  if (graph->kernel_count < RECENT_LAUNCHES) graph->kernels[graph->kernel_count++] = origin;
}

// Drops the snapshots that nothing read (see gate.c), and counts what is left.
static void tidy(Graph *graph) {
  Recording *recording = graph->recording;
  size_t kept = 0;
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): capture_begin made the recording
  for (size_t i = 0; i < recording->count; i++) {
    const Command *command = &recording->commands[i];
    if (command->kind == COMMAND_COPY && command->copy.bytes == 0) continue;
    if (command->kind == COMMAND_COPY) {
      graph->copies++;
    } else if (command->kind != COMMAND_FILL) {
      graph->launches++;
      list_kernel(graph, recording->origins[i]);
    }
    recording->commands[kept] = *command;
    recording->origins[kept++] = recording->origins[i];
  }
  recording->count = kept;
}

Status capture_end(Context *context, Graph **result) {
  Recording *recording = stop_recording(context);
  Graph *graph = host_alloc(sizeof *graph);
  if (!graph) {
    recording_free(context, recording);
    return fail_host_memory();
  }
  *graph = (Graph){.context = context, .recording = recording, .references = 1};
  tidy(graph);
  Device *device = context->device;
  if (device->ops->graph_create && recording->count) {
    DeviceGraph *native;
    Status status = DEVICE_FULL;
    for (int attempt = 0; status == DEVICE_FULL && attempt < 2; attempt++)
      status = fault_check(context, device->ops->graph_create(device, recording->commands,
                                                              recording->count, &native));
    if (status != OK) {
      graph_release(graph);
      return status;
    }
    graph->native = native;
  }
  *result = graph;
  return OK;
}

static void release_kept_graph(void *graph) { graph_release(graph); }

// Lets go of the graphs that this one runs, and lists after it those that nothing else holds.
static void release_inner_graphs(Graph *graph) {
  KeptList *objects = &graph->recording->objects;
  size_t others = 0;
  for (size_t i = 0; i < objects->count; i++) {
    Graph *inner = objects->items[i].object;
    if (objects->items[i].release != release_kept_graph) {
      objects->items[others++] = objects->items[i];
    } else if (--inner->references == 0) {
      inner->next_dead = graph->next_dead;
      graph->next_dead = inner;
    }
  }
  objects->count = others;
}

// A loop, since a script can chain graphs further than the stack would reach.
void graph_release(Graph *graph) {
  if (--graph->references > 0) return;
  for (Graph *next; graph; graph = next) {
    release_inner_graphs(graph);
    next = graph->next_dead;
    Device *device = graph->context->device;
    if (graph->native) device->ops->graph_destroy(device, graph->native);
    recording_free(graph->context, graph->recording);
    host_free(graph);
  }
}

// Tells the graph's random kernels where in the sequence this run starts.
static Status set_random_base(Graph *graph) {
  Context *context = graph->context;
  Block *base = graph->recording->random_base;
  if (!base) return OK;
  TRY(queue_refuse_capture(context, "running a graph that draws random numbers"));
  uint64_t start[2] = {context->runtime->random.seed, context->runtime->random.counter};
  TRY(block_use(context, base, WRITE));
  return queue_upload(context, base->data, start, sizeof start);
}

static Status launch_native(Graph *graph) {
  Context *context = graph->context;
  Device *device = context->device;
  for (int i = 0; i < graph->kernel_count; i++) queue_note(context, graph->kernels[i]);
  TRY(fault_check(context,
                  device->ops->graph_launch(device, graph->native, context->stream->handle)));
  context->runtime->stats.launches += graph->launches;
  context->runtime->stats.copies += graph->copies;
  return OK;
}

Status graph_run(Graph *graph) {
  Context *context = graph->context;
  Runtime *runtime = context->runtime;
  const Recording *recording = graph->recording;
  for (size_t i = 0; i < recording->buffers.count; i++)
    TRY(gate_buffer(recording->buffers.items[i].object, recording->buffers.items[i].access));
  for (size_t i = 0; context->tracks_blocks && i < recording->blocks.count; i++)
    TRY(block_use(context, recording->blocks.items[i].object, recording->blocks.items[i].access));
  TRY(set_random_base(graph));
  if (context->recording) {
    graph->references++;
    TRY(queue_keep(context, release_kept_graph, graph));
  }
  bool one_by_one = runtime->capture || runtime->settings.sync || runtime->settings.profile;
  if (graph->native && !one_by_one && !context->lost)
    TRY(launch_native(graph));
  else
    for (size_t i = 0; i < recording->count; i++)
      TRY(queue_submit(context, &recording->commands[i], recording->origins[i]));
  runtime->random.counter += recording->random_counters;
  return OK;
}

Status random_peek(Context *context, RandomDraw *draw) {
  Recording *recording = context->recording;
  if (!recording) {
    *draw = (RandomDraw){NULL, context->runtime->random.seed, context->runtime->random.counter};
    return OK;
  }
  if (!recording->random_base) {
    // Not a temporary of the capture, whose earlier commands could overwrite it.
    recording_pause(context);
    Status status = block_alloc(context, 2 * sizeof(uint64_t), &recording->random_base);
    recording_resume(context, recording);
    TRY(status);
  }
  *draw =
      (RandomDraw){(const uint64_t *)recording->random_base->data, 0, recording->random_counters};
  return OK;
}

void random_advance(Context *context, uint64_t counters) {
  if (context->recording)
    context->recording->random_counters += counters;
  else
    context->runtime->random.counter += counters;
}
