// Finds and loads the CUDA toolkit's shared libraries. Callers guard each ToolkitLibrary.
#pragma once

#include <limits.h>
#include <stddef.h>

#include "base/status.h"

typedef struct {
  const char *title;   // "NVRTC"
  const char *stem;    // "libnvrtc"
  char path[PATH_MAX]; // with links resolved; empty until found
} ToolkitLibrary;

typedef struct {
  const char *name;
  void *slot; // the address of a function pointer
} ToolkitSymbol;

// Sets the path to that of a version that the driver can serve, if possible without loading it.
Status toolkit_find(ToolkitLibrary *library);

// Finds it, loads it for good and fills the slots. `symbols` ends with an entry with no name.
Status toolkit_load(ToolkitLibrary *library, const ToolkitSymbol symbols[]);

// The path of `name`, relative to a found library's folder. Empty if it would not fit.
void toolkit_beside(const ToolkitLibrary *library, const char *name, char path[PATH_MAX]);
