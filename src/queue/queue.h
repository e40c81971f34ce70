// All work reaches a device through here, on the context's current stream: this is where it is
// counted, profiled or recorded, and where faults become errors. Pass the gate (or block_use) for
// each piece of memory first.
#pragma once

#include "queue/fault.h"
#include "queue/stream.h"

Status queue_submit(Context *context, const Command *command, Origin origin);
// Submits a planned call under `name`, which profiles and faults show. Unless the call brings its
// own workspace, that comes from the pool.
Status queue_call(Context *context, LibraryCall call, const char *name);
Status queue_copy(Context *context, void *to, const void *from, size_t bytes);
// `width` is 1, 2 or 4 bytes.
Status queue_fill(Context *context, void *to, uint32_t pattern, int width, size_t count);

// Whether commands may wait in a backlog.
bool queue_may_hold(const Context *context);

// Has the driver take all that was submitted, for a host that orders its own work after ours.
void queue_deliver(Context *context);

// Returns once `from` may be reused. A capture fixes the bytes as they are now.
Status queue_upload(Context *context, void *to, const void *from, size_t bytes);

// These wait, so they report any fault since the last wait, and are refused during a capture.
Status queue_download(Context *context, void *to, const void *from, size_t bytes);
Status queue_wait(Context *context);
Status queue_wait_stream(Stream *stream);
Status queue_wait_all(Context *context);

// For a wait made directly on the device, such as an event's: counts it and reports faults.
Status queue_waited(Context *context, Status status);

// Refuses, during a capture, an operation that must see a result. `what` is "reading a value".
Status queue_refuse_capture(const Context *context, const char *what);

// Outside its own capture: refuses work on a lost device, or while another one is being captured.
Status queue_refuse(Context *context);

// During a capture, keeps an object (such as a kernel's module) until the graph is gone. It takes
// over one reference, and releases it at once on failure or outside a capture.
Status queue_keep(Context *context, void (*release)(void *), void *object);

// For a built-in kernel that checks its input; faults name the runtime's current site.
FaultLink queue_fault_link(const Context *context);

// Lists a kernel among those that a fault may name; queue_submit does this by itself.
void queue_note(Context *context, Origin origin);
