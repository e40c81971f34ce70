// The driver takes about 3 µs over each command, which is more than a script takes to make one. So
// a run of commands goes through a ring to a second thread, which makes the driver's calls.
//
// Order never depends on that thread: every other use of the GPU first empties the ring, and runs
// what is left itself if the thread does not.
#pragma once

#include "device/cuda/driver.h"
#include "device/device.h"

typedef struct LaunchThread LaunchThread;

// For DeviceOps.
Status gpu_post(Device *device, DeviceStream *stream, const Command *command);
void gpu_deliver(Device *device);

// Whether all that was posted has reached the driver, and been accepted.
bool launch_thread_is_clear(const LaunchThread *thread);

// With the context current. Gives the first failure of a posted command, from then on.
CUresult launch_thread_catch_up(LaunchThread *thread);

// After catching up, and before a module goes: its kernels' handles may be used again.
// These take NULL.
void launch_thread_forget_kernels(LaunchThread *thread);
void launch_thread_close(LaunchThread *thread);
