#pragma once
#include <stdlib.h>
static inline int tuning(const char *name, int usual) {
  const char *text = getenv(name);
  return text ? (int)strtol(text, NULL, 10) : usual;
}
#define TUNING(name, usual)                                                                        \
  ({                                                                                               \
    static int value = -2;                                                                         \
    if (value == -2) value = tuning(name, -1);                                                     \
    value < 0 ? (usual) : value;                                                                   \
  })
