// Fuzzes the removal of host code, and the checks on compiled code. The input is the source, the
// compiler's log, a file of compiled code and its declarations.
#include <string.h>

#include "base/embedded.h"
#include "compile/precompiled.h"
#include "harness.h"

const EmbeddedFile KERNEL_FILES[] = {{"nvrtc/math.h", "", 0}, {NULL, NULL, 0}};

static size_t count_lines(const Text *text) {
  size_t lines = 0;
  for (size_t i = 0; i < text->length; i++) lines += text->data[i] == '\n';
  return lines;
}

static void check_written(Extract *extract) {
  Body body = {0};
  if (extract_select(extract, "k<E>;") == OK && extract_write(extract, &body) == OK &&
      extract->source->text.length)
    REQUIRE(count_lines(&body.text) == count_lines(&extract->source->text) + 1);
  for (size_t i = 0; i < extract->count && body.text.length; i++) {
    const Entry *entry = &extract->entries[i], *outer = entry->parent ? entry->parent : entry;
    REQUIRE(!entry->piece->for_device || entry->kept || (outer->spare && outer->refused) ||
            (entry->spare && entry->refused));
  }
  text_free(&body.prelude);
  text_free(&body.text);
  words_free(&body.headers);
}

static void check_program(Source *source) {
  Extract *extract;
  Text log = {0};
  bool any;
  if (extract_create(source, &extract) == OK) {
    check_written(extract);
    text_add(&log, text_string(&source->text));
    if (extract_blame(extract, text_string(&log), &any) == OK && any) check_written(extract);
    extract_explain(extract, &log);
    extract_add_notes(extract, &log);
    extract_restore(extract, text_string(&log));
  }
  extract_free(extract);
  text_free(&log);
}

bool fuzz_target(const char *bytes, size_t length) {
  Source source = {0}, compiled = {0};
  Text contents = {0};
  text_append(&contents, bytes, length);
  // The input must not have files read for it.
  bool is_source = !memchr(bytes, '/', length) && source_set_text(&source, bytes, length) == OK &&
                   source_scan(&source) == OK;
  if (is_source) check_program(&source);
  bool is_compiled = precompiled_recognises(&contents);
  precompiled_declare(&compiled, text_string(&contents));
  if (is_compiled) precompiled_set_image(&compiled, &contents);
  text_free(&contents);
  source_free(&source);
  source_free(&compiled);
  return is_source || is_compiled;
}
