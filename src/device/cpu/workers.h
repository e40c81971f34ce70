// The process's worker threads, which help whichever thread is running a launch.
#pragma once

#include "device/cpu/executor.h"

// The cores that this process may use.
unsigned worker_limit(void);

// Runs every block before it returns. `*brief` says that the launch should be over before a worker
// could wake, so that none is called unless it drags on; it is set to whether that was so.
Status workers_run(Work *work, bool *brief);
