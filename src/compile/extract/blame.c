// Learns from a failed compile which more of a source is host code, and tells what was left out.
#include <stdio.h>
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

static Status refuse(Entry *entry, const char *message) {
  if (entry->refused) return OK;
  Text reason = {0};
  text_format(&reason, "%.*s\n", (int)strcspn(message, "\n"), message);
  entry->reason = reason.data;
  entry->refused = true;
  return text_status(&reason);
}

// Compilers quote the name that they lack.
static bool read_lacked_name(const char *message, char name[static 64]) {
  return message_is_error(message) && message_lacks_a_name(message) &&
         sscanf(message + strcspn(message, "\"'\n"), "%*1[\"']%63[^\"'\n]", name) == 1;
}

static bool takes_type(const Piece *piece, const char *type) {
  const Token word = {.text = type, .length = strlen(type)};
  for (const Token *token = piece->first; token < piece->end && token->kind != '{'; token++)
    if (token_equal(token, &word) && token_is_mark(token + 1, "a&*")) return true;
  return false;
}

// NVRTC skips what follows a function with an unknown type, so its overloads would take a round
// each.
static Status refuse_overloads(const Extract *extract, Entry *entry, const char *message) {
  char type[64];
  const Token *name = entry_name(entry);
  if (!name || !read_lacked_name(message, type) || !takes_type(entry->piece, type)) return OK;
  for (Entry *other = entry + 1;
       other < extract->entries + extract->count && other->file == entry->file; other++) {
    const Token *theirs = entry_name(other);
    if (other->kept && other->parent == entry->parent && !other->piece->for_device && theirs &&
        token_equal(theirs, name) && takes_type(other->piece, type))
      TRY(refuse(other, message));
  }
  return OK;
}

Status extract_blame(Extract *extract, const char *log, bool *any) {
  *any = false;
  for (const char *at = log; *at; at = next_message(at)) {
    Entry *entry = message_is_error(at) ? find_culprit(extract, at) : NULL;
    if (!entry || !may_refuse(extract, entry, at)) continue;
    *any |= !entry->refused;
    TRY(refuse(entry, at));
    TRY(refuse_overloads(extract, entry, at));
  }
  return OK;
}

static LibrarySet lacked_libraries(const char *log) {
  LibrarySet lacked = 0;
  char name[64];
  for (const char *at = log; *at; at = next_message(at))
    if (read_lacked_name(at, name)) lacked |= libraries_for_word(name);
  return lacked;
}

bool extract_supply_names(Extract *extract, const char *log) {
  Entry *end = extract->entries + extract->count;
  LibrarySet lacked = lacked_libraries(log);
  for (Entry *entry = extract->entries; entry < end; entry++)
    if (entry->reason) lacked |= lacked_libraries(entry->reason);
  if (!(lacked & ~extract->libraries)) return false;
  extract->missed |= lacked;
  extract->libraries |= lacked;
  for (Entry *entry = extract->entries; entry < end; entry++) {
    host_free(entry->reason);
    entry->reason = NULL;
    entry->refused = false;
  }
  return true;
}

void extract_save(const Extract *extract, Text *note) {
  for (size_t i = 0; i < extract->count; i++)
    if (extract->entries[i].refused) text_format(note, " %zu", i);
  text_format(note, "+%llx", (unsigned long long)extract->missed);
}

void extract_restore(Extract *extract, const char *note) {
  for (char *end; *note == ' '; note = end) {
    size_t index = strtoul(note + 1, &end, 10);
    if (index < extract->count) extract->entries[index].refused = true;
  }
  if (*note == '+') extract->missed = strtoull(note + 1, NULL, 16);
}

// Past the file's name and the word "error", which a declaration may share.
static bool has_word(const char *message, const char *word, size_t length) {
  const char *label = memmem(message, strcspn(message, "\n"), "error: ", strlen("error: "));
  if (label) message = label + strlen("error: ");
  return has_whole_word(message, message + strcspn(message, "\n"), word, length);
}

// An operator has no name of its own, and the outline lists none for a struct's alias.
static bool is_missed(const Entry *entry, const char *log) {
  const Token *name = entry_name(entry), *first = entry->piece->first;
  if (!name && token_among(first, " using ")) name = first + 1;
  if (!name && token_among(first, " typedef ")) name = entry->piece->end - 2;
  if (name && name->kind != TOKEN_WORD) return false;
  for (const char *at = log; *at; at = next_message(at))
    if (message_is_error(at) && !message_mentions(at, "#error") &&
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

// Last to first, since what one refusal lacked was declared, and refused, before it.
static void add_causes(const Extract *extract, Text *log) {
  enum { MAX_CAUSES = 3 }; // which leaves room in the message for the error itself
  for (size_t i = extract->count, count = 0; i-- > 0 && count < MAX_CAUSES;) {
    const Entry *entry = &extract->entries[i];
    if (!entry->reason || !is_missed(entry, text_string(log))) continue;
    Text longer = {.failed = log->failed};
    text_format(&longer, "%s%s", entry->reason, text_string(log));
    text_free(log);
    *log = longer;
    count++;
  }
}

void extract_explain(const Extract *extract, Text *log) {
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
  }
  add_causes(extract, log);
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

static void list_includes(const Extract *extract, bool quoted, Text *names) {
  enum { MAX_LISTED_BYTES = 400 };
  for (size_t i = 0; i < extract->tree.count; i++) {
    const File *file = extract->tree.files[i];
    for (const Include *next = file->includes; next < file->includes + file->include_count; next++)
      if (next->kind == (quoted ? INCLUDES_MISSING : INCLUDES_OTHER) &&
          names->length < MAX_LISTED_BYTES && !strstr(text_string(names), next->name))
        text_format(names, quoted ? "%s\"%s\"" : "%s<%s>", names->length ? ", " : "", next->name);
  }
}

// The project's own come first, as the likelier cause in a list that may be cut short.
void extract_list_missing(const Extract *extract, Text *names) {
  list_includes(extract, true, names);
  list_includes(extract, false, names);
}
