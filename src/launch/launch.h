// A user's kernel, and launching it on any device.
#pragma once

#include "compile/module.h"
#include "launch/pack.h"

typedef struct {
  int references;
  Module *module;
  const Root *root;            // on the first device; every other must agree with its signature
  const char *parameter_names; // see module_parameter_names
  Origin origin;
  struct KernelTarget *targets; // one for each device that it has run on
  Pack pack;                    // for the binding to reuse
  bool packing;                 // while `pack` is taken
} Kernel;

typedef struct {
  int64_t grid[3], block[3], shared_bytes;
  uint8_t cluster[3];      // zeros for none
  bool cooperative, plain; // the second if that option was given as false
  bool counts_threads;     // `grid` does, and the block is ours to choose
} LaunchShape;

// `name` is NULL for the module's only kernel.
Status kernel_create(Module *module, Context *context, const char *name, Kernel **result);
void kernel_release(Kernel *kernel);

// Appends a parameter's name, or "#2" if it has none.
void kernel_parameter_name(const Kernel *kernel, int index, Text *name);

// Runs on the device of the pack's arrays, else on the current one. It may be repeated after a
// failure. `launched` is false if there was nothing to do.
Status kernel_launch(Kernel *kernel, Runtime *runtime, const LaunchShape *shape, Pack *pack,
                     bool *launched);

// What the compiler made of the kernel, for that device.
Status kernel_attributes(Kernel *kernel, Context *context, DeviceFunction *attributes);

// How many blocks of that shape one processor holds at once. The grid is not looked at.
Status kernel_occupancy(Kernel *kernel, Context *context, const LaunchShape *shape,
                        uint32_t *blocks);
