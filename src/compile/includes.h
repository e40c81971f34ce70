// Finds the files on disk that a compile may read, without running the preprocessor.
#pragma once

#include "device/device.h"

typedef void IncludeVisitor(void *data, const char *path, const Text *contents);

// Visits, once each, the files that the request could include: by any branch of an #if, and from
// any of its search folders. False if there may be others, as with `#include MACRO`.
bool visit_includes(const CompileRequest *request, IncludeVisitor *visit, void *data);
