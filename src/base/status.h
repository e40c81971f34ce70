// How failures travel below the Lua binding: a function returns a Status, and the message waits in
// a per-thread slot, as errno does. Nothing here jumps, so clean-up code always runs.
#pragma once

typedef enum {
  OK = 0,
  FAILED,
  DEVICE_FULL, // the binding collects garbage and retries the whole operation
  DEVICE_LOST, // final for the process
} Status;

enum { MESSAGE_LIMIT = 8192 };

// The arguments may include failure_message(), to add to it.
void set_failure(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *failure_message(void);

// Macros, so that the compiler and the analyser see that the result is never OK.
#define fail_as(status, ...) (set_failure(__VA_ARGS__), (status))
#define fail(...) fail_as(FAILED, __VA_ARGS__)
#define NO_HOST_MEMORY "not enough host memory"
#define fail_host_memory() fail(NO_HOST_MEMORY "; release some and try again")

#define TRY(call)                                                                                  \
  do {                                                                                             \
    Status tried = (call);                                                                         \
    if (tried != OK) return tried;                                                                 \
  } while (0)
