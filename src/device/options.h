// Reads compiler options, which are spelt as NVRTC spells them.
#pragma once

#include <string.h>

// The value of an option in any of its spellings ("-Ix", "-I=x", "--include-path=x"), else NULL.
static inline const char *option_value(const char *option, const char *brief, const char *full) {
  const char *name = option[0] && option[1] == '-' ? full : brief;
  if (strncmp(option, name, strlen(name)) != 0) return NULL;
  const char *value = option + strlen(name);
  return value + strspn(value, "= ");
}
