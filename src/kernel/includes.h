// Finds the files on disk that a compile may read, without running the preprocessor.
#pragma once

#include "device/device.h"

// Appends the name and digest of each file that the request could include, by any branch of an #if
// and from any of its search folders. False if that cannot be known, as with `#include MACRO`.
bool describe_includes(const CompileRequest *request, Text *description);
