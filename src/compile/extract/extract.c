#include "compile/extract/extract.h"

#include "base/memory.h"
#include "device/device.h"
#include "device/options.h"

static void add_entries(Extract *extract, const File *file) {
  const Outline *outline = &file->outline;
  Entry *parent = NULL;
  for (size_t i = 0; i < outline->count; i++) {
    const Piece *piece = &outline->pieces[i];
    if (parent && piece > parent->piece + parent->piece->members) parent = NULL;
    Entry *entry = &extract->entries[extract->count++];
    *entry = (Entry){.piece = piece, .file = file, .parent = parent};
    if (piece->members) parent = entry;
    extract->has_host_code |= piece->for_host;
  }
  extract->has_marked_lambdas |= outline->lambda_marks.count > 0;
  for (size_t i = 0; i < file->include_count; i++)
    extract->sheds |= file->includes[i].kind == INCLUDES_OTHER;
}

Status extract_create(Source *source, Extract **result) {
  Extract *extract = *result = host_zalloc(1, sizeof *extract);
  if (!extract) return fail_host_memory();
  extract->source = source;
  Tree *tree = &extract->tree;
  TRY(tree_read(tree, source));
  size_t pieces = 1;
  for (size_t i = 0; i < tree->count; i++) pieces += tree->files[i]->outline.count;
  if (!(extract->entries = host_zalloc(pieces, sizeof(Entry)))) return fail_host_memory();
  for (size_t i = 0; i < tree->count; i++) add_entries(extract, tree->files[i]);
  extract->sheds |= extract->has_host_code || source->is_file;
  return OK;
}

void extract_free(Extract *extract) {
  if (!extract) return;
  for (size_t i = 0; i < extract->count; i++) host_free(extract->entries[i].reason);
  host_free(extract->entries);
  tree_free(&extract->tree);
  host_free(extract);
}

static void blank(const File *file, const char *from, const char *to, Text *copy) {
  for (char *at = copy->data + (from - file->text.data); from < to; from++, at++)
    if (*at != '\n') *at = ' ';
}

// Words before a declaration's first token are macros that seemed empty, but an #if may say not.
static const char *find_start(const File *file, const Token *token) {
  const char *at = token->origin;
  while (at > file->text.data && (is_word_letter(at[-1]) || at[-1] == ' ' || at[-1] == '\t')) at--;
  bool starts_line = (at == file->text.data || at[-1] == '\n') && token[-1].line < token->line;
  return starts_line ? at : token->origin;
}

// A blanked function may hold half of an #if, or define a macro that a kernel uses.
static void restore_directives(const File *file, Text *copy) {
  const Tokens *directives = &file->outline.directives;
  for (size_t i = 0; i < directives->count; i++) {
    const Token *line = &directives->items[i];
    const char *pragma = directive_argument(line, "pragma");
    bool is_local = directive_argument(line, "include") ||
                    (pragma && (!strncmp(pragma, "omp", 3) || !strncmp(pragma, "unroll", 6)));
    if (!is_local) memcpy(copy->data + (line->text - file->text.data), line->text, line->length);
  }
}

// The macros of the host's compiler, and those that a file defines by testing them.
typedef struct {
  Token names[32];
  size_t count;
} HostMacros;

static void add_host_macro(HostMacros *macros, const char *name) {
  size_t length = 0;
  while (is_word_letter(name[length])) length++;
  if (length && macros->count < sizeof macros->names / sizeof *macros->names)
    macros->names[macros->count++] = (Token){.text = name, .length = length};
}

static bool asks_about_host(const HostMacros *macros, const Token *directive) {
  const char *end = directive->text + directive->length;
  for (const Token *name = macros->names; name < macros->names + macros->count; name++)
    if (has_whole_word(directive->text, end, name->text, name->length)) return true;
  return false;
}

// NVRTC names no host compiler or system, so it takes the #else that refuses unknown ones.
static void blank_platform_errors(const File *file, Text *copy) {
  static const char *const NAMES[] = {"__GNUC__", "__linux__", "__unix__", "__x86_64__"};
  HostMacros macros = {0};
  for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) add_host_macro(&macros, NAMES[i]);
  const Tokens *directives = &file->outline.directives;
  uint64_t asked = 0, in_else = 0; // a bit for each open #if, with the innermost lowest
  for (size_t i = 0; i < directives->count; i++) {
    const Token *line = &directives->items[i];
    bool opens = directive_argument(line, "if") || directive_argument(line, "ifdef");
    if (opens || directive_argument(line, "ifndef")) {
      asked <<= 1;
      in_else <<= 1;
    } else if (directive_argument(line, "endif")) {
      asked >>= 1;
      in_else >>= 1;
    }
    if (opens || directive_argument(line, "elif")) asked |= asks_about_host(&macros, line);
    if (directive_argument(line, "else")) in_else |= 1;
    const char *defined = directive_argument(line, "define");
    if (defined && asked & ~in_else & 1) add_host_macro(&macros, defined);
    if (asked & in_else && directive_argument(line, "error"))
      blank(file, line->text, line->text + line->length, copy);
  }
}

// They say nothing here, where all code is the device's.
static void blank_lambda_marks(const File *file, Text *copy) {
  const Tokens *marks = &file->outline.lambda_marks;
  for (size_t i = 0; i < marks->count; i++) {
    char *word = copy->data + (marks->items[i].origin - file->text.data);
    while (is_word_letter(*word)) *word++ = ' ';
  }
}

static void add_include(const Extract *extract, const Include *include, Text *text) {
  if (include->kind == INCLUDES_MACRO)
    return text_append(text, include->directive->text, include->directive->length);
  const char *library = include->kind == INCLUDES_LIBRARY
                            ? libraries_choose(include->name, extract->libraries)
                            : NULL;
  if (include->kind == INCLUDES_FILE)
    text_format(text, "#include \"" REQUEST_HEADER_NAME "\"", (int)include->file - 1);
  else if (library)
    text_format(text, "#include <%s>", library);
  else if (include->kind == INCLUDES_MISSING && !extract->has_host_code)
    text_format(text, "#include \"%s\"", include->name);
  for (size_t i = 0; i < include->directive->length; i++)
    if (include->directive->text[i] == '\n') text_add(text, "\n");
}

static void write_file(const Extract *extract, const File *file, const Entry *entries, Text *text) {
  Text copy = {0};
  text_add(&copy, text_string(&file->text));
  text->failed |= copy.failed;
  if (copy.failed || !copy.length) return text_free(&copy);
  for (const Entry *entry = entries; entry < entries + file->outline.count; entry++)
    if (!entry->kept)
      blank(file, find_start(file, entry->piece->first), find_start(file, entry->piece->end),
            &copy);
  restore_directives(file, &copy);
  blank_platform_errors(file, &copy);
  blank_lambda_marks(file, &copy);
  size_t done = 0;
  for (const Include *next = file->includes; next < file->includes + file->include_count; next++) {
    size_t start = (size_t)(next->directive->text - file->text.data);
    text_append(text, copy.data + done, start - done);
    add_include(extract, next, text);
    done = start + next->directive->length;
  }
  text_format(text, "%s\n", copy.data + done);
  text_free(&copy);
}

Status extract_write(const Extract *extract, Body *body) {
  const Entry *entries = extract->entries;
  libraries_add_implicit(extract->libraries, &body->prelude);
  write_file(extract, extract->tree.files[0], entries, &body->text);
  for (size_t i = 1; i < extract->tree.count; i++) {
    const File *file = extract->tree.files[i];
    Text header = {0};
    add_line_directive(&header, 1, file->path);
    write_file(extract, file, entries += extract->tree.files[i - 1]->outline.count, &header);
    Status status = header.failed ? fail_host_memory() : words_add(&body->headers, header.data);
    text_free(&header);
    TRY(status);
  }
  TRY(text_status(&body->prelude));
  return text_status(&body->text);
}
