// A growing string of bytes, always terminated. Start from {0}. A failed allocation sticks, so
// build freely and ask text_status once at the end.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/status.h"

typedef struct {
  char *data; // NULL until something is added
  size_t length, capacity;
  bool failed;
} Text;

void text_append(Text *text, const void *bytes, size_t length);
void text_add(Text *text, const char *string);
void text_format(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_free(Text *text);

// Appends a whole file.
Status text_read_file(Text *text, const char *path);

static inline const char *text_string(const Text *text) { return text->data ? text->data : ""; }
static inline Status text_status(const Text *text) {
  return text->failed ? fail_host_memory() : OK;
}
