#include "queue/queue.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "queue/backlog.h"
#include "queue/moves.h"
#include "queue/recording.h"

Status queue_refuse_capture(const Context *context, const char *what) {
  if (!context->runtime->capture) return OK;
  return fail("%s is not possible inside gpu.capture, which records work without running it; do "
              "that outside, and carry results out with assign",
              what);
}

Status queue_waited(Context *context, Status status) {
  context->runtime->stats.syncs++;
  if (context->lost) status = DEVICE_LOST;
  if (status == OK && __atomic_load_n(&context->device->mailbox->fault.kind, __ATOMIC_ACQUIRE))
    status = fault_report(context);
  status = fault_check(context, status);
  if (!context->main_stream->next || context->runtime->settings.sync) context->recent_count = 0;
  return status;
}

static Status wait_for(Stream *stream) {
  Device *device = stream->context->device;
  TRY(device->ops->stream_wait(device, stream->handle));
  stream->finished_turn = stream->turn - 1;
  return OK;
}

Status queue_wait_stream(Stream *stream) {
  TRY(queue_refuse_capture(stream->context, "waiting"));
  TRY(context_catch_up(stream->context));
  return queue_waited(stream->context, wait_for(stream));
}

Status queue_wait(Context *context) { return queue_wait_stream(context->stream); }

Status queue_wait_all(Context *context) {
  TRY(queue_refuse_capture(context, "waiting"));
  TRY(context_catch_up(context));
  Status status = wait_for(context->main_stream);
  for (Stream *stream = context->main_stream->next; stream && status == OK; stream = stream->next)
    status = wait_for(stream);
  status = queue_waited(context, status);
  context->recent_count = 0;
  return status;
}

void queue_note(Context *context, Origin origin) {
  for (int i = context->recent_count - 1; i >= 0; i--)
    if (context->recent[i].name == origin.name && context->recent[i].source == origin.source)
      return;
  if (context->recent_count == RECENT_LAUNCHES)
    memmove(context->recent, context->recent + 1, (size_t)--context->recent_count * sizeof origin);
  context->recent[context->recent_count++] = origin;
}

static Status profile_row(Runtime *runtime, Label name, ProfileRow **row) {
  for (size_t i = 0; i < runtime->profile_count; i++) {
    *row = &runtime->profile[i];
    if ((*row)->name == name && (*row)->site == runtime->site && (*row)->scope == runtime->scope)
      return OK;
  }
  if (!host_reserve(&runtime->profile, &runtime->profile_capacity, runtime->profile_count + 1,
                    sizeof **row))
    return fail_host_memory();
  *row = &runtime->profile[runtime->profile_count++];
  **row = (ProfileRow){.name = name, .site = runtime->site, .scope = runtime->scope};
  return OK;
}

static Status time_command(Context *context, const Command *command, DeviceEvent *events[2],
                           double *seconds) {
  Device *device = context->device;
  DeviceStream *stream = context->stream->handle;
  TRY(device->ops->event_create(device, true, &events[0]));
  TRY(device->ops->event_create(device, true, &events[1]));
  TRY(device->ops->event_record(device, events[0], stream));
  TRY(device->ops->submit(device, stream, command));
  TRY(device->ops->event_record(device, events[1], stream));
  TRY(device->ops->event_wait(device, events[1]));
  return device->ops->event_seconds(device, events[0], events[1], seconds);
}

static Status submit_profiled(Context *context, const Command *command, Label name) {
  ProfileRow *row;
  TRY(profile_row(context->runtime, name, &row));
  DeviceEvent *events[2] = {0};
  double seconds = 0;
  Status status = time_command(context, command, events, &seconds);
  for (int i = 0; i < 2; i++)
    if (events[i]) context->device->ops->event_destroy(context->device, events[i]);
  row->calls++;
  row->seconds += seconds;
  return status;
}

Status queue_refuse(Context *context) {
  if (context->lost) return fault_report_lost(context);
  if (context->runtime->capture)
    return fail("gpu.capture records one device, and this work is on another (%s); move its "
                "arrays with :to first",
                context->device->info.id);
  return OK;
}

// Whoever shares our memory or stream may order work after ours at any time, and Nsight gives a
// launch the scope of the thread that makes it.
static bool may_post(const Context *context) {
  const Runtime *runtime = context->runtime;
  return runtime->settings.launch_thread && context->device->ops->post && !runtime->scopes &&
         !context->shared_buffers && context->stream->handle == context->stream->own_handle;
}

bool queue_may_hold(const Context *context) {
  const Settings *settings = &context->runtime->settings;
  return may_post(context) && !context->runtime->capture && !settings->sync && !settings->profile;
}

static Status hand_over(Context *context, const Command *command) {
  Device *device = context->device;
  MoveParameters parameters;
  Command launch;
  bool is_move = command->kind == COMMAND_COPY || command->kind == COMMAND_FILL;
  if (is_move && queue_may_hold(context) && move_as_launch(context, command, &parameters, &launch))
    command = &launch;
  if (context->backlog && queue_may_hold(context) && command->kind != COMMAND_CALL &&
      (command->kind != COMMAND_LAUNCH || command->launch.builtin))
    return backlog_add(context, command);
  DeviceStream *stream = context->stream->handle;
  return (may_post(context) ? device->ops->post : device->ops->submit)(device, stream, command);
}

void queue_deliver(Context *context) {
  if (context->device->ops->deliver) context->device->ops->deliver(context->device);
}

Status queue_submit(Context *context, const Command *command, Origin origin) {
  if (context->recording) return recording_add(context->recording, command, origin);
  TRY(queue_refuse(context));
  Runtime *runtime = context->runtime;
  bool is_kernel = command->kind != COMMAND_COPY && command->kind != COMMAND_FILL;
  if (is_kernel) queue_note(context, origin);
  if (!is_kernel && runtime->settings.profile)
    TRY(label_intern(&runtime->labels, command->kind == COMMAND_COPY ? "copy" : "fill",
                     &origin.name));
  Status status = runtime->settings.profile ? submit_profiled(context, command, origin.name)
                                            : hand_over(context, command);
  if (status == FAILED && origin.source)
    set_failure("kernel '%s' failed: %s", label_text(&runtime->labels, origin.name),
                failure_message());
  if (status != OK) return fault_check(context, status);
  runtime->stats.launches += is_kernel;
  runtime->stats.copies += command->kind == COMMAND_COPY;
  return is_kernel && runtime->settings.sync ? queue_waited(context, wait_for(context->stream))
                                             : OK;
}

Status queue_call(Context *context, LibraryCall call, const char *name) {
  Origin origin = {0};
  TRY(label_intern(&context->runtime->labels, name, &origin.name));
  Block *workspace = NULL;
  if (call.workspace_bytes && !call.workspace) {
    TRY(scratch_alloc(context, call.workspace_bytes, &workspace));
    call.workspace = workspace->data;
  }
  Status status = queue_submit(context, &(Command){.kind = COMMAND_CALL, .call = call}, origin);
  block_release(context, workspace);
  return status;
}

Status queue_copy(Context *context, void *to, const void *from, size_t bytes) {
  Command command = {.kind = COMMAND_COPY, .copy = {to, from, .bytes = bytes}};
  return bytes ? queue_submit(context, &command, (Origin){0}) : OK;
}

Status queue_fill(Context *context, void *to, uint32_t pattern, int width, size_t count) {
  pattern &= ~0U >> (32 - 8 * width);
  Command command = {.kind = COMMAND_FILL, .fill = {to, pattern, width, count}};
  return count ? queue_submit(context, &command, (Origin){0}) : OK;
}

// The bytes go up now, into a block that the graph keeps and copies from at each run.
static Status record_upload(Context *context, void *to, const void *from, size_t bytes) {
  Recording *recording = recording_pause(context);
  Block *fixed = NULL;
  Status status = scratch_alloc(context, bytes, &fixed);
  if (status == OK) status = queue_upload(context, fixed->data, from, bytes);
  recording_resume(context, recording);
  if (status == OK) status = block_use(context, fixed, READ);
  if (status == OK) status = queue_copy(context, to, fixed->data, bytes);
  block_release(context, fixed);
  return status;
}

Status queue_upload(Context *context, void *to, const void *from, size_t bytes) {
  if (bytes == 0) return OK;
  if (context->recording) return record_upload(context, to, from, bytes);
  TRY(queue_refuse(context));
  Device *device = context->device;
  Stats *stats = &context->runtime->stats;
  double start = clock_seconds();
  TRY(fault_check(context, device->ops->upload(device, context->stream->handle, to, from, bytes)));
  stats->transfer_seconds += clock_seconds() - start;
  stats->copies++;
  stats->uploaded_bytes += bytes;
  return OK;
}

Status queue_download(Context *context, void *to, const void *from, size_t bytes) {
  TRY(queue_refuse_capture(context, "reading a value"));
  if (bytes == 0) return queue_wait(context);
  TRY(queue_refuse(context));
  TRY(context_catch_up(context));
  Device *device = context->device;
  Stats *stats = &context->runtime->stats;
  double start = clock_seconds();
  Status status = device->ops->download(device, context->stream->handle, to, from, bytes);
  stats->transfer_seconds += clock_seconds() - start;
  stats->copies++;
  stats->downloaded_bytes += bytes;
  return queue_waited(context, status);
}

Status queue_keep(Context *context, void (*release)(void *), void *object) {
  Status status = OK;
  if (context->recording) status = recording_keep_object(context->recording, release, object);
  if (!context->recording || status != OK) release(object);
  return status;
}

FaultLink queue_fault_link(const Context *context) {
  return (FaultLink){.record = &context->device->mailbox->fault,
                     .claim = context->device->fault_claim,
                     .source = context->runtime->site};
}
