// Reporting a failed check from a kernel in a way that leaves the device usable.
#pragma once

#include "fault_record.h"

namespace gpulua {

// Takes the link by value: a reference to a kernel parameter would put a copy of it in local memory
// on the path where nothing fails.
static __device__ __attribute__((noinline, unused)) void
write_fault(FaultLink link, unsigned kind, long long index, long long size, int axis, int line) {
  if (!link.claim || atomicCAS(link.claim, 0u, 1u) != 0u) return;
  volatile FaultRecord *record = link.record;
  record->source = link.source;
  record->kernel = link.kernel;
  record->line = line ? line + link.line_offset : 0;
  record->axis = axis;
  record->index = index;
  record->size = size;
  __threadfence_system();
  record->kind = kind;
  __threadfence_system();
}

// Records the first fault since the host last looked, and returns.
__device__ __forceinline__ void report_fault(const FaultLink &link, unsigned kind, long long index,
                                             long long size, int axis = -1, int line = 0) {
  write_fault(link, kind, index, size, axis, line);
}

// Ends the calling thread alone. Barriers do not wait for it.
[[noreturn]] __device__ __forceinline__ void stop_thread() {
#ifdef GPULUA_CPU
  __gpulua_exit_thread();
#else
  asm volatile("exit;" ::: "memory");
#endif
  __builtin_unreachable();
}

} // namespace gpulua
