// The folders where NVIDIA's libraries and headers may lie: toolkits, conda and Python's wheels.
#pragma once

#include <stdbool.h>

#include "base/text.h"

// Returns true to end the walk.
typedef bool PlaceVisitor(const char *folder, void *context);

// Visits folders, the best first, until one is accepted. They need not exist. `wheel` is the folder
// that a library has to itself among CUDA 12's wheels, such as "cublas".
bool places_visit(const char *wheel, PlaceVisitor *visit, void *context);

// The same for the folders around those of NVIDIA's libraries that the process has loaded.
bool places_visit_loaded(const char *wheel, PlaceVisitor *visit, void *context);

// Adds the header folders that belong with the library at `path`, each ended by a zero byte.
void places_add_headers(const char *path, Text *folders);
