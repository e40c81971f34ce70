// A script need not wait for each of the runtime's own kernels to compile. Each compiles on a
// thread of its own while the script goes on and comes to the next, and the commands from then on
// wait here in order. Any other use of the device first waits for them all.
#pragma once

#include "queue/context.h"

// A compile. `load` runs on the script's thread, before the commands that came after it.
typedef struct Errand {
  void (*compile)(struct Errand *errand);
  Status (*load)(struct Errand *errand, Context *context);
  void (*discard)(struct Errand *errand);
} Errand;

// False if it must be compiled at once instead. Otherwise it is discarded in the end.
bool backlog_start(Context *context, Errand *errand);

// With a backlog, for a copy, a fill or a built-in kernel.
Status backlog_add(Context *context, const Command *command);

// A failure is final, since the script has gone on as if these commands had run.
Status backlog_finish(Context *context);
void backlog_close(Context *context);

// Call it before taking memory from the device. It finishes the backlog if too little would be left
// to load its kernels, since nothing can be trimmed until then.
Status backlog_before_growth(Context *context, size_t bytes);
