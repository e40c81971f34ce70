// Learns from a failed compile which more of a source is host code, and tells what was left out.
#include <stdlib.h>

#include "base/memory.h"
#include "compile/diagnostics.h"
#include "compile/extract/extract.h"

static const char *file_name(const Extract *extract, const File *file) {
  return file->path ? file->path : source_compiled_name(extract->source);
}

static int first_line(const Extract *extract, const File *file) {
  return file->path ? 1 : source_compiled_line(extract->source);
}

static const Token *entry_name(const Entry *entry) {
  const Piece *piece = entry->piece;
  return piece->name_count ? &entry->file->outline.names.items[piece->first_name] : NULL;
}

// The innermost piece on the message's line, unless device code that is needed shares that line.
static Entry *find_culprit(const Extract *extract, const char *message) {
  Entry *culprit = NULL;
  const File *file = NULL;
  long line = 0;
  for (Entry *entry = extract->entries; entry < extract->entries + extract->count; entry++) {
    if (entry->file != file) {
      file = entry->file;
      line = message_line(message, file_name(extract, file), NULL) - first_line(extract, file) + 1;
    }
    const Piece *piece = entry->piece;
    if (!entry->kept || line < piece->first->line || line > piece->end[-1].line) continue;
    if (piece->for_device && entry->parent && entry->parent->spare) return entry->parent;
    if (piece->for_device && !piece->members && !entry->spare) return NULL;
    culprit = entry;
  }
  return culprit && (culprit->spare || !culprit->piece->for_device) ? culprit : NULL;
}

// With no sign of host code, a function that a kernel calls is one of its helpers.
static bool may_refuse(const Extract *extract, const Entry *entry, const char *message) {
  return extract->sheds && (extract->has_host_code || !entry_name(entry)) &&
         !message_mentions(message, "assertion failed") &&
         !message_mentions(message, "static_assert failed");
}

Status extract_blame(Extract *extract, const char *log, bool *any) {
  *any = false;
  for (const char *at = log; *at; at = next_message(at)) {
    Entry *entry = message_is_error(at) ? find_culprit(extract, at) : NULL;
    if (!entry || entry->refused || !may_refuse(extract, entry, at)) continue;
    Text reason = {0};
    text_format(&reason, "%.*s\n", (int)strcspn(at, "\n"), at);
    entry->reason = reason.data;
    TRY(text_status(&reason));
    *any = entry->refused = true;
  }
  return OK;
}

void extract_save(const Extract *extract, Text *note) {
  for (size_t i = 0; i < extract->count; i++)
    if (extract->entries[i].refused) text_format(note, " %zu", i);
}

void extract_restore(Extract *extract, const char *note) {
  for (char *end; *note == ' '; note = end) {
    size_t index = strtoul(note + 1, &end, 10);
    if (index < extract->count) extract->entries[index].refused = true;
  }
}

static bool has_word(const char *message, const char *word, size_t length) {
  const char *end = message + strcspn(message, "\n");
  for (const char *at = message; (at = memmem(at, (size_t)(end - at), word, length)); at++)
    if ((at == message || !is_word_letter(at[-1])) && !is_word_letter(at[length])) return true;
  return false;
}

// An operator has no name of its own.
static bool is_missed(const Entry *entry, const char *log) {
  const Token *name = entry_name(entry);
  for (const char *at = log; *at; at = next_message(at))
    if (message_is_error(at) &&
        (name ? has_word(at, name->text, name->length) : message_mentions(at, "operator")))
      return true;
  return false;
}

static void add_place(const Extract *extract, const File *file, int line, Text *log) {
  text_format(log, "%s:%d: ", file_name(extract, file), line + first_line(extract, file) - 1);
}

static bool has_error_on(const Extract *extract, const File *file, int line, const char *log) {
  for (const char *at = log; *at; at = next_message(at))
    if (message_is_error(at) &&
        message_line(at, file_name(extract, file), NULL) == line + first_line(extract, file) - 1)
      return true;
  return false;
}

void extract_explain(const Extract *extract, Text *log) {
  Text causes = {0};
  for (const Entry *entry = extract->entries; entry < extract->entries + extract->count; entry++) {
    const Token *launch = entry->kept ? piece_find_launch(entry->piece) : NULL;
    if (launch && has_error_on(extract, entry->file, launch->line, text_string(log))) {
      text_free(log);
      add_place(extract, entry->file, launch->line, log);
      text_add(log,
               entry->piece->is_joined && !entry->piece->is_kernel
                   ? "error: this macro makes a launcher along with other code, so the launcher "
                     "cannot be left out; give it a macro of its own\n"
                   : "error: child launches (dynamic parallelism) are not supported; launch "
                     "each kernel from Lua\n");
    }
    if (entry->reason && is_missed(entry, text_string(log))) text_add(&causes, entry->reason);
  }
  text_add(&causes, text_string(log));
  causes.failed |= log->failed;
  text_free(log);
  *log = causes;
}

void extract_add_notes(const Extract *extract, Text *log) {
  for (size_t i = 0; i < extract->tree.count; i++) {
    const File *file = extract->tree.files[i];
    for (const Include *next = file->includes; next < file->includes + file->include_count;
         next++) {
      if (next->kind != INCLUDES_MISSING) continue;
      add_place(extract, file, next->directive->line, log);
      text_format(log, "note: \"%s\" was not found, and is left out\n", next->name);
    }
  }
  for (const Entry *entry = extract->entries; entry < extract->entries + extract->count; entry++) {
    const Token *name = entry->refused ? entry_name(entry) : NULL;
    if (!name) continue;
    add_place(extract, entry->file, name->line, log);
    text_format(log,
                "note: %s'%.*s' does not compile for the device, and is left out as host code\n",
                entry->parent ? "member " : "", (int)name->length, name->text);
  }
}

void extract_list_missing(const Extract *extract, Text *names) {
  enum { MAX_LISTED_BYTES = 400 };
  for (size_t i = 0; i < extract->tree.count; i++) {
    const File *file = extract->tree.files[i];
    for (const Include *next = file->includes; next < file->includes + file->include_count; next++)
      if (next->kind >= INCLUDES_OTHER && names->length < MAX_LISTED_BYTES &&
          !strstr(text_string(names), next->name))
        text_format(names, "%s<%s>", names->length ? ", " : "", next->name);
  }
}
