// How a failed bounds check in a user's module learns its file and kernel. Shared by C and kernels.
#pragma once

#include "fault_record.h"

enum { GPULUA_MAX_SITES = 64 };

// Some lines of one file.
typedef struct {
  unsigned file; // gpulua_file_hash of its name
  int first_line, last_line;
  unsigned source, kernel; // as in a FaultLink
  int line_offset;
} GpuluaSite;

// The first site that holds the failing line overrides the link.
typedef struct {
  FaultLink link;
  int count;
  GpuluaSite sites[GPULUA_MAX_SITES];
} GpuluaSites;

// Leaves out the folders, which each compiler spells in its own way.
static inline unsigned gpulua_file_hash(const char *path) {
  unsigned hash = 0;
  for (; *path; path++) hash = *path == '/' ? 0 : hash * 16777619u + (unsigned char)*path;
  return hash;
}
