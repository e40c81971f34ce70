// One of the values that a file holds under a name.
#pragma once

#include "array/array.h"

typedef struct {
  const char *name;
  const Array *array;
  const char *text; // where there is no array
} NamedValue;

// Says which value a failure is about.
static inline Status blame_value(Status status, const char *name) {
  return status == OK ? OK : fail_as(status, "for '%.200s', %s", name, failure_message());
}
