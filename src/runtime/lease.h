// Memory that another library holds. It may let go on any thread, and after the runtime has closed.
#pragma once

#include "array/buffer.h"

typedef struct Lease Lease;

Status lease_begin(Buffer *buffer, Lease **result);

// NULL if the lease is from another context, whose buffers are not this thread's to touch.
Buffer *lease_buffer(const Lease *lease, const Context *context);

// From any thread. The runtime lets go of the buffer at its next leases_collect.
void lease_end(Lease *lease);

void leases_collect(Runtime *runtime);

// Before the runtime's buffers go: each lease keeps its memory without one.
void leases_detach(Runtime *runtime);

// Calls `finish` when no lease is left: now, or on the thread that ends the last.
void leases_close(Runtime *runtime, void (*finish)(Runtime *runtime));
