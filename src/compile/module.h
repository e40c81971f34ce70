// A user's source and its compiles. On each device the first unit holds all that the scan found and
// the listed instances; anything asked for later gets a unit of its own.
#pragma once

#include "compile/unit.h"

typedef struct Module {
  int references;
  Source source;
  Labels *labels;
  Unit *units;
  struct Global *globals; // the variables that are in use as arrays; see launch/global.h
} Module;

// Fill in its source, and scan that, before any other call.
Status module_create(Labels *labels, Module **module);

static inline Module *module_retain(Module *module) {
  module->references++;
  return module;
}
void module_release(void *object);

// The device's first unit, built if need be.
Status module_build(Module *module, Compiler *compiler, Unit **unit);

Status module_find(Module *module, Compiler *compiler, RootKind kind, const char *name, Unit **unit,
                   Root **root);

// The name of the one kernel in the source.
Status module_sole_kernel(Module *module, Compiler *compiler, const char **name);

// The kernel's parameter names as in a Declaration, or NULL if the scan missed them.
const char *module_parameter_names(const Module *module, const Root *kernel);

// Appends what the compiler has said of the source, at the user's own lines.
Status module_warnings(Module *module, Compiler *compiler, Text *warnings);

// The PTX or cubin of all the kernels compiled so far. `code` starts from {0}; free it whatever is
// returned.
Status module_export(Module *module, Compiler *compiler, Product product, Text *code);
