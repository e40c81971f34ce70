// Turns source into a loaded module on one device, through the disk cache.
#pragma once

#include "base/map.h"
#include "base/stats.h"
#include "device/device.h"

typedef struct Compiler {
  Device *device;
  const Settings *settings;
  Stats *stats;
  Map builtins; // see queue/builtin.h
  Text target;  // what the device says of its compiler, once asked
  bool has_compiled;
} Compiler;

// Fills `binary` from the cache, or compiles and stores it. Counts compiles, cache_hits and
// compile_seconds. A cache that cannot be read or written is no error. `log` is as for the device's
// compile. The caller frees the binary's texts and the log, whatever is returned.
Status compiler_build(Compiler *compiler, const CompileRequest *request, Binary *binary, Text *log);

// For a caller that runs the device's compiler itself, on a request that includes no file on disk.
bool compiler_has_cached(Compiler *compiler, const CompileRequest *request);
void compiler_keep(Compiler *compiler, const CompileRequest *request, const Binary *binary);

// Keeps in the cache what was learnt from a request that does not compile, so that the next process
// need not fail again. `note` starts empty for compiler_recall, which says whether there is one.
void compiler_note(Compiler *compiler, const CompileRequest *request, const Text *note);
bool compiler_recall(Compiler *compiler, const CompileRequest *request, Text *note);

// Frees what it holds, but for `builtins`.
void compiler_close(Compiler *compiler);
