// What both devices' compilers share: options, which are spelt as NVRTC spells them, and #line.
#pragma once

#include <string.h>

#include "base/text.h"

// The value of an option in any of its spellings ("-Ix", "-I=x", "--include-path=x"), else NULL.
static inline const char *option_value(const char *option, const char *brief, const char *full) {
  const char *name = option[0] && option[1] == '-' ? full : brief;
  if (strncmp(option, name, strlen(name)) != 0) return NULL;
  const char *value = option + strlen(name);
  return value + strspn(value, "= ");
}

static inline void add_line_directive(Text *source, int line, const char *file) {
  text_format(source, "#line %d \"", line);
  for (const unsigned char *c = (const unsigned char *)file; *c; c++) {
    if (*c < ' ' || *c == '"' || *c == '\\')
      text_format(source, "\\%03o", *c);
    else
      text_append(source, c, 1);
  }
  text_add(source, "\"\n");
}
