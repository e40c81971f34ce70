#include "kernel/includes.h"

#include <string.h>
#include <sys/stat.h>

#include "base/embedded.h"
#include "base/hash.h"
#include "base/map.h"

enum { MAX_INCLUDE_DEPTH = 200 };

typedef struct {
  const CompileRequest *request;
  Text *description;
  Map seen; // by device and inode, since one file has many spellings
  int depth;
} Search;

static bool scan_text(Search *search, const char *text, const char *path);

// The value of an option in any of its spellings: "-Ix", "-I=x", "--include-path=x".
static const char *option_value(const char *option, const char *brief, const char *full) {
  const char *name = option[0] && option[1] == '-' ? full : brief;
  if (strncmp(option, name, strlen(name)) != 0) return NULL;
  const char *value = option + strlen(name);
  return value + strspn(value, "= ");
}

static bool visit_file(Search *search, const char *path) {
  struct stat about;
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode)) return true;
  uint64_t identity[] = {about.st_dev, about.st_ino};
  text_append(search->description, path, strlen(path) + 1);
  if (map_find(&search->seen, identity, sizeof identity)) return true;
  if (search->depth == MAX_INCLUDE_DEPTH ||
      map_add(&search->seen, identity, sizeof identity, search) != OK)
    return false;
  Text contents = {0};
  bool known = text_read_file(&contents, path) == OK;
  Digest digest = digest_bytes(text_string(&contents), contents.length);
  text_append(search->description, &digest, sizeof digest);
  search->depth++;
  known = known && scan_text(search, text_string(&contents), path);
  search->depth--;
  text_free(&contents);
  return known;
}

static bool visit_in(Search *search, const char *folder, size_t folder_length, const char *name) {
  Text path = {0};
  text_append(&path, folder, folder_length);
  text_format(&path, "%s%s", folder_length ? "/" : "", name);
  bool known = !path.failed && visit_file(search, path.data);
  text_free(&path);
  return known;
}

static bool visit_name(Search *search, const char *name, const char *includer) {
  bool known = true, embedded = embedded_find(KERNEL_FILES, name) != NULL;
  const char *slash = strrchr(includer, '/');
  if (!embedded) known = visit_file(search, name);
  if (*name == '/') return known;
  if (slash && (!embedded || search->depth))
    known = known && visit_in(search, includer, (size_t)(slash - includer), name);
  for (int i = 0; known && i < search->request->option_count; i++) {
    const char *folder = option_value(search->request->options[i], "-I", "--include-path");
    if (folder) known = visit_in(search, folder, strlen(folder), name);
  }
  return known;
}

// Whether the word `include` at `at` belongs to a directive or to __has_include.
static bool is_inclusion(const char *text, const char *at) {
  if (at - text >= 6 && memcmp(at - 6, "__has_", 6) == 0) return at[strlen("include")] == '(';
  while (at > text && (at[-1] == ' ' || at[-1] == '\t')) at--;
  return at > text && at[-1] == '#';
}

static bool scan_text(Search *search, const char *text, const char *path) {
  for (const char *at = text; (at = strstr(at, "include"));) {
    bool wanted = is_inclusion(text, at);
    at += strlen("include");
    if (!wanted) continue;
    if (strncmp(at, "_next", 5) == 0) at += 5;
    at += strspn(at, " \t(");
    if (*at != '"' && *at != '<') return false;
    size_t length = strcspn(at + 1, *at == '"' ? "\"\n" : ">\n");
    Text name = {0};
    text_append(&name, at + 1, length);
    bool known = !name.failed && visit_name(search, name.data, path);
    text_free(&name);
    if (!known) return false;
    at += 1 + length;
  }
  return true;
}

bool describe_includes(const CompileRequest *request, Text *description) {
  Search search = {.request = request, .description = description};
  const char *path = request->file_name ? request->file_name : "";
  bool known = scan_text(&search, request->source, path);
  for (int i = 0; known && i < request->option_count; i++) {
    const char *name = option_value(request->options[i], "-include", "--pre-include");
    if (name) known = visit_name(&search, name, path);
  }
  map_free(&search.seen, NULL);
  return known;
}
