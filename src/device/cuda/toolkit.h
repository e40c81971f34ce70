// Finds and loads NVIDIA's shared libraries. Everything here may be called from any thread.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/text.h"

typedef enum {
  LIBRARY_NVRTC,
  LIBRARY_CUBLAS,
  LIBRARY_CUBLASLT,
  LIBRARY_CUFFT,
  LIBRARY_CUSOLVER,
  LIBRARY_CUSPARSE,
  LIBRARY_NCCL,
  LIBRARY_COUNT,
} ToolkitLibrary;

typedef struct {
  const char *name;
  void *slot; // the address of a function pointer
} ToolkitSymbol;

// What one file takes from one library. Make it static, and give the first two fields.
typedef struct {
  ToolkitLibrary library;
  const ToolkitSymbol *symbols; // ends with an entry with no name
  atomic_bool filled;
} ToolkitImports;

// Loads the library for good and fills the slots. Once that has worked, it only reads a flag.
// A failure names the package to install.
Status toolkit_load(ToolkitImports *imports);

// A symbol that only some versions of a loaded library have, or NULL.
void *toolkit_optional(ToolkitLibrary library, const char *name);

// Chooses a copy that the driver and the GPUs can use, if possible without loading it. The
// process's own comes first, since two copies would share some of their parts and not others.
Status toolkit_find(ToolkitLibrary library);

// Of a library that was found, with links resolved.
const char *toolkit_path(ToolkitLibrary library);

// Appends a "name: path" line, or why it is missing, for NVRTC's headers and each library from
// cuFFT on.
void toolkit_describe(Text *lines);

// Whether the process is exiting, so that the libraries may have torn themselves down. A host may
// close its state from an exit handler: leave their handles alone then.
bool toolkit_is_exiting(void);
