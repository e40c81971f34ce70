// A grid-wide sync traps unless its launch was cooperative, and a trap costs the process its GPU.
// nvrtc/cooperative_groups/details/memory.h has it come here instead.
#pragma once

#include "user/span.cuh"

#define GPULUA_REFUSE_GRID_SYNC() gpulua_refuse_grid_sync()

__device__ __forceinline__ void gpulua_refuse_grid_sync() {
#ifndef GPULUA_CPU
  asm volatile("// gpulua_grid_sync"); // for the host to find in the PTX
#endif
  gpulua::report_fault(gpulua_sites.link, FAULT_GRID_SYNC, 0, 0);
  gpulua::stop_thread();
}
