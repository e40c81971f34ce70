// The files under kernels/ and lua/, built into the library so that nothing is looked up on disk.
#pragma once

#include <stddef.h>

typedef struct {
  const char *name; // relative to its folder: "fused/map.cuh", "gpulua/format.lua"
  const char *text; // terminated
  size_t length;
} EmbeddedFile;

// Sorted by name, and ended by an entry with no name.
extern const EmbeddedFile KERNEL_FILES[], LUA_FILES[];

// Changes when any file under kernels/ does.
extern const char KERNEL_FILES_DIGEST[];

const EmbeddedFile *embedded_find(const EmbeddedFile *files, const char *name);
