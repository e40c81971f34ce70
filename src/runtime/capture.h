// Recording work once and replaying it. A capture covers one context, on any of its streams.
#pragma once

#include "queue/context.h"

typedef struct Graph Graph;

Status capture_begin(Context *context);

// Both end the capture, whatever they return.
Status capture_end(Context *context, Graph **result);
void capture_abandon(Context *context);

// On its context's current stream. During another capture, the work is recorded there.
Status graph_run(Graph *graph);
void graph_release(Graph *graph);

// Where a random kernel finds its seed and first counter. Inside a graph they change at each run:
// `base` then points at {seed, counter} in device memory, and `counter` is added to the second.
typedef struct {
  const uint64_t *base;
  uint64_t seed, counter;
} RandomDraw;

// Call random_peek for the launch, and random_advance once it is queued.
Status random_peek(Context *context, RandomDraw *draw);
void random_advance(Context *context, uint64_t counters);
