// A private temporary folder for one compile, holding every header that a kernel may include.
#pragma once

#include <limits.h>

#include "base/text.h"

typedef struct {
  char path[PATH_MAX]; // ends with a slash; empty while there is no folder
} Workspace;

// Call workspace_remove even after a failure.
Status workspace_create(Workspace *workspace);
Status workspace_write(const Workspace *workspace, const char *name, const char *text,
                       size_t length);
void workspace_remove(Workspace *workspace);
