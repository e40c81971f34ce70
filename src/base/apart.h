// Calls other people's compilers, which assume a deep stack and may set the process's locale.
#pragma once

#include "base/status.h"

// Runs the function on a thread with a large stack and the C locale, and waits for it. The host's
// locale is as it was afterwards. A failure message set by the function stays on that thread.
Status run_apart(void (*function)(void *context), void *context);
