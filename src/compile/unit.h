// One compile of a user's source, loaded on one device, with the types of the things named in it.
#pragma once

#include "base/labels.h"
#include "compile/compiler.h"
#include "compile/extract/extract.h"
#include "compile/signature.h"

typedef struct {
  RootKind kind;
  char *name;
  char *spelling; // as the compiler was given it, which may have needed the types
  const char *symbol;
  const Signature *signature;
  uint32_t allowed_shared; // what a kernel has opted in to
  bool syncs_grid;         // as its code shows, or a cooperative launch suggests
  uint32_t *offsets;       // for its launches, where they need them
} Root;

typedef struct Unit {
  Compiler *compiler;
  DeviceModule *loaded;
  Root *roots;
  size_t count;
  Text symbols;
  const char *warnings; // the compiler's
  Description description;
  Extract *extract; // a device's first unit owns the one that all of them use
  struct Unit *next;
} Unit;

// What to compile, and with what.
typedef struct {
  const Source *source;
  Extract *extract; // NULL for the source as it stands
  Compiler *compiler;
  const RootName *roots;
  size_t count;
  Product product;
} Job;

// Whether the source compiles with these roots. If not, `log` is empty unless they are to blame.
Status unit_compile(const Job *job, Binary *binary, Text *log);

// compiler_note and compiler_recall, for that same request.
void unit_note(const Job *job, const Text *note);
bool unit_recall(const Job *job, Text *note);

// Compiles and loads. `log` is as above.
Status unit_build(const Job *job, Labels *labels, Unit **result, Text *log);
void unit_free(Unit *unit);
