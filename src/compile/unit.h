// One compile of a user's source, loaded on one device, with the types of the things named in it.
#pragma once

#include "base/labels.h"
#include "compile/compiler.h"
#include "compile/signature.h"
#include "compile/source.h"

typedef struct {
  RootKind kind;
  char *name;
  const char *symbol;
  const Signature *signature;
  uint32_t allowed_shared; // what a kernel has opted in to
} Root;

typedef struct Unit {
  Compiler *compiler;
  DeviceModule *loaded;
  Root *roots;
  size_t count;
  Text symbols;
  Description description;
  struct Unit *next;
} Unit;

// Whether the source compiles with these roots. If not, `log` is empty unless they are to blame.
Status unit_compile(const Source *source, Compiler *compiler, const RootName *roots, size_t count,
                    Binary *binary, Text *log);

// compiler_note and compiler_recall, for that same request.
void unit_note(const Source *source, Compiler *compiler, const RootName *roots, size_t count,
               const Text *note);
bool unit_recall(const Source *source, Compiler *compiler, const RootName *roots, size_t count,
                 Text *note);

// Compiles and loads. `log` is as above.
Status unit_build(const Source *source, Compiler *compiler, Labels *labels, const RootName *roots,
                  size_t count, Unit **result, Text *log);
void unit_free(Unit *unit);
