// A user's kernel source with its options, and the whole text that a compiler gets for it.
#pragma once

#include "compile/scan.h"

// What the compiler calls the source. Its true name and line stay out of the cache key.
#define SOURCE_FILE_NAME "gpulua_source.cu"

typedef struct {
  char **items;
  size_t count, capacity;
} Words;

// Start from {0}.
typedef struct {
  Text text;       // with plain line breaks and no byte-order mark
  Text name;       // of the file that holds it, for messages
  int line_offset; // added to a line of `text` to give one of that file
  bool unchecked;
  Text defines;
  Words options, instances;
  Scan scan;
  Words headers; // the paths behind Declaration.file, from 1
} Source;

typedef enum { ROOT_KERNEL, ROOT_VARIABLE, ROOT_TYPE } RootKind;

// Something for the compiler to describe.
typedef struct {
  RootKind kind;
  const char *name;
} RootName;

// Appends with plain line breaks, and without a byte-order mark.
void add_plain_text(Text *text, const char *bytes, size_t length);

Status source_set_text(Source *source, const char *text, size_t length);
Status source_add_define(Source *source, const char *name, const char *value);
Status source_add_folder(Source *source, const char *path);
Status source_add_flag(Source *source, const char *flag);
Status source_add_instance(Source *source, const char *name);

// Once all of that is set.
Status source_scan(Source *source);

// With no roots, nothing follows the user's own text.
void source_compose(const Source *source, const RootName *roots, size_t count, Text *whole);
void source_free(Source *source);

// Appends a C++ name without the spaces that mean nothing. Refuses what could not be one.
Status add_plain_name(Text *text, const char *name);

// Takes a copy.
Status words_add(Words *words, const char *word);
void words_free(Words *words);
