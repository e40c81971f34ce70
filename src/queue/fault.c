#include "queue/fault.h"

#include <stdio.h>

#include "base/memory.h"
#include "queue/lua_fault.h"
#include "queue/stream.h"

typedef struct {
  char text[512];
  int count;
} Names;

// The kernels launched since the last wait: all, or those of one source.
static Names recent_kernels(const Context *context, Label source) {
  Names names = {0};
  size_t length = 0;
  for (int i = 0; i < context->recent_count; i++) {
    const Origin *origin = &context->recent[i];
    if (source && origin->source != source) continue;
    length += (size_t)snprintf(names.text + length, sizeof names.text - length, "%s'%.56s'",
                               names.count++ ? (source ? " or " : ", ") : "",
                               label_text(&context->runtime->labels, origin->name));
  }
  return names;
}

static Status describe_matrix(const FaultRecord *fault, const char *source) {
  static const char *const TROUBLES[] = {
      [FAULT_SINGULAR] = "is singular; use lstsq or pinv, which need no inverse",
      [FAULT_NOT_POSITIVE] = "is not positive definite; add a little to its diagonal, or use eigh",
      [FAULT_NOT_FINITE] = "holds a NaN or an infinity; find it with isfinite",
      [FAULT_NO_CONVERGENCE] = "did not converge; scale it, or use float64"};
  if (fault->size == 1) return fail("the matrix at %s %s", source, TROUBLES[fault->kind]);
  return fail("matrix %lld of the %lld at %s %s", fault->index, fault->size, source,
              TROUBLES[fault->kind]);
}

static Status describe(const Context *context, const FaultRecord *fault) {
  const Labels *labels = &context->runtime->labels;
  const char *source = label_text(labels, fault->source);
  if (fault->kind >= FAULT_SINGULAR && fault->kind <= FAULT_NO_CONVERGENCE)
    return describe_matrix(fault, source);
  if (fault->kind == FAULT_LUA) return fail_in_lua(source, fault);
  char axis[32] = "";
  if (fault->axis >= 0) snprintf(axis, sizeof axis, " on axis %d", fault->axis);
  if (fault->kind == FAULT_NEGATIVE_POWER)
    return fail("the power at %s raised an integer to the negative integer %lld; convert the base "
                "with :astype(\"float64\")",
                source, fault->index);
  if (fault->kind == FAULT_POSITION)
    return fail("index %lld is out of range for length %lld%s in the operation at %s; positions "
                "count from 1, or from -1 at the end",
                fault->index, fault->size, axis, source);
  Names kernels = recent_kernels(context, fault->source);
  // A line in a header belongs to no kernel's own source.
  if (kernels.count == 0) kernels = recent_kernels(context, 0);
  if (fault->kernel || kernels.count == 0)
    snprintf(kernels.text, sizeof kernels.text, "'%s'", label_text(labels, fault->kernel));
  if (fault->kind == FAULT_GRID_SYNC)
    return fail("kernel %s was stopped at a grid-wide sync; launch it with {cooperative = true}",
                kernels.text);
  char line[16] = "";
  if (fault->line) snprintf(line, sizeof line, ":%d", fault->line);
  return fail("index %lld is out of bounds for size %lld%s in kernel %s at %s%s; that thread was "
              "stopped. Kernels count from 0: compare the index with the size first",
              fault->index, fault->size, axis, kernels.text, source, line);
}

Status fault_report(Context *context) {
  Device *device = context->device;
  // No other stream may be writing the record while it is cleared.
  streams_drain(context);
  FaultRecord fault = device->mailbox->fault;
  device->mailbox->fault.kind = FAULT_NONE;
  Command clear = {.kind = COMMAND_FILL, .fill = {device->fault_claim, 0, sizeof(unsigned), 1}};
  TRY(device->ops->submit(device, context->stream->handle, &clear));
  TRY(device->ops->stream_wait(device, context->stream->handle));
  return describe(context, &fault);
}

Status fault_report_lost(Context *context) {
  const char *id = context->device->info.id;
  if (context->lost)
    return fail_as(DEVICE_LOST, "device %s is lost, after this first fault: %s", id, context->lost);
  Names kernels = recent_kernels(context, 0);
  if (kernels.count == 1 && context->runtime->settings.sync)
    set_failure("%s in kernel %s. Take gpu::span parameters, which check their bounds, and restart "
                "the process",
                failure_message(), kernels.text);
  else if (kernels.count)
    set_failure("%s; kernels launched since the last wait: %s. Run again with --sync (or "
                "GPULUA_SYNC=1) to find the launch; gpu::span parameters check their bounds",
                failure_message(), kernels.text);
  context->lost = host_strdup(failure_message());
  return fail_as(DEVICE_LOST, "device %s is lost: %s", id, failure_message());
}
