// A user's kernel source with its options, and the whole text that a compiler gets for it.
#pragma once

#include "compile/scan.h"

enum { MAX_SOURCE_BYTES = 64 << 20 };

typedef struct {
  char **items;
  size_t count, capacity;
} Words;

// Start from {0}.
typedef struct {
  Text text;       // with plain line breaks and no byte-order mark
  Text name;       // of the file that holds it, for messages
  int line_offset; // added to a line of `text` to give one of that file
  Text path;       // of that file, where profilers are to be told of it
  bool unchecked, is_file;
  bool generated; // by gpulua, so that it has no host code and suits every device
  Text image;     // compiled code to run instead, where `text` only declares its kernels
  Text defines;
  Words options, instances;
  Scan scan;
  Words headers; // the paths behind Declaration.file, from 1
} Source;

// What stands in for a source's text; see extract/extract.h.
typedef struct {
  Text prelude, text;
  Words headers; // as in a CompileRequest
} Body;

typedef enum { ROOT_KERNEL, ROOT_VARIABLE, ROOT_TYPE } RootKind;

// In the compiler's messages, line n of this file is the nth root.
#define ROOTS_FILE_NAME "gpulua_roots"

// Something for the compiler to describe.
typedef struct {
  RootKind kind;
  const char *name; // an overload's ends with its types in parentheses
} RootName;

// Appends with plain line breaks, and without a byte-order mark.
void add_plain_text(Text *text, const char *bytes, size_t length);

Status source_set_text(Source *source, const char *text, size_t length);
Status source_add_define(Source *source, const char *name, const char *value);
Status source_add_folder(Source *source, const char *path);
Status source_add_flag(Source *source, const char *flag);
Status source_add_line_information(Source *source); // after the flags
Status source_add_instance(Source *source, const char *name);

// Once all of that is set.
Status source_scan(Source *source);

// What the compiler calls the source, and its first line. The true ones stay out of the cache key
// unless a profiler needs them.
static inline const char *source_compiled_name(const Source *source) {
  return source->path.length ? source->path.data : "gpulua_source.cu";
}
static inline int source_compiled_line(const Source *source) {
  return source->path.length ? source->line_offset + 1 : 1;
}

// `body` is NULL for the text as it was given. With no roots, nothing follows the user's own text.
void source_compose(const Source *source, const Body *body, const RootName *roots, size_t count,
                    Text *whole);

// Appends a C++ expression for a kernel or its address, or a variable's address.
void add_root_address(Text *text, RootName root);

// The length of a kernel's name without its template arguments or types.
static inline size_t bare_name_length(const char *name) { return strcspn(name, "<("); }

void source_free(Source *source);

// Appends a C++ name without the spaces that mean nothing. Refuses what could not be one.
Status add_plain_name(Text *text, const char *name);

// Takes a copy.
Status words_add(Words *words, const char *word);
void words_free(Words *words);
