// How a kernel tells the host of a failed check without losing the device. Shared by C and kernels.
#pragma once

enum FaultKind {
  FAULT_NONE,
  FAULT_BOUNDS,         // a span or view in a user's kernel; `index` counts from 0
  FAULT_POSITION,       // an index array in a built-in operation; `index` is as the script gave it
  FAULT_NEGATIVE_POWER, // `index` is the exponent
  FAULT_GRID_SYNC,      // in a launch that was not cooperative
  FAULT_LUA, // in code compiled from Lua: `source` holds its messages, and `line` picks one
  // Of matrix `index`, from 1, in a batch of `size`.
  FAULT_SINGULAR,
  FAULT_NOT_POSITIVE,
  FAULT_NOT_FINITE,
  FAULT_NO_CONVERGENCE,
};

// Lives in host memory that the device can write. `kind` is written last, after a fence.
typedef struct {
  unsigned kind;
  unsigned source; // a label: the kernel's file, or for built-ins the script's "file:line"
  unsigned kernel; // a label: its name, or 0 where the module cannot tell
  int line;        // in `source`, for FAULT_BOUNDS; 0 if the compiler cannot tell
  int axis;        // as `index` counts, or -1 where there is only one
  long long index, size;
} FaultRecord;

// What a kernel needs in order to report. Only the thread that changes *claim from 0 writes the
// record; the claim is in device memory, since a million failing threads may all try for it.
typedef struct {
  FaultRecord *record;
  unsigned *claim;
  unsigned source, kernel;
  int line_offset; // added to the compiler's line
} FaultLink;
