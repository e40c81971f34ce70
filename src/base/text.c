#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static bool make_room(Text *text, size_t more) {
  if (!text->failed && !host_reserve(&text->data, &text->capacity, text->length + more + 1, 1))
    text->failed = true;
  return !text->failed;
}

void text_append(Text *text, const void *bytes, size_t length) {
  if (!make_room(text, length)) return;
  if (length) memcpy(text->data + text->length, bytes, length);
  text->length += length;
  text->data[text->length] = '\0';
}

void text_add(Text *text, const char *string) { text_append(text, string, strlen(string)); }

void text_format(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (length < 0) text->failed = true;
  if (!make_room(text, (size_t)length)) return;
  va_start(arguments, format);
  vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
  va_end(arguments);
  text->length += (size_t)length;
}

void text_free(Text *text) {
  host_free(text->data);
  *text = (Text){0};
}

Status text_read_file(Text *text, const char *path) {
  FILE *file = fopen(path, "rbe");
  if (!file) return fail("cannot open '%s': %s", path, strerror(errno));
  char chunk[16384];
  size_t length;
  do {
    length = fread(chunk, 1, sizeof chunk, file);
    text_append(text, chunk, length);
  } while (length == sizeof chunk && !text->failed);
  Status status =
      ferror(file) ? fail("cannot read '%s': %s", path, strerror(errno)) : text_status(text);
  fclose(file);
  return status;
}
