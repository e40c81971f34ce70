// A module's __device__ and __constant__ variables, as arrays that keep the module loaded.
#pragma once

#include "array/array.h"
#include "compile/module.h"

Status global_array(Module *module, Context *context, const char *name, Array *out);

// Any kernel of the module may touch them, so a launch counts as a write for streams and graphs.
Status globals_use(const Module *module, Context *context);
