#include "compile/includes.h"

#include <string.h>
#include <sys/stat.h>

#include "base/embedded.h"
#include "base/map.h"
#include "device/options.h"

enum { MAX_INCLUDE_DEPTH = 200 };

typedef struct {
  const CompileRequest *request;
  IncludeVisitor *visit;
  void *data;
  Map seen; // by device and inode, since one file has many spellings
  int depth;
  bool incomplete;
} Search;

static void search_text(Search *search, const char *text, const char *path);

static void try_file(Search *search, const char *path) {
  struct stat about;
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode)) return;
  uint64_t identity[] = {about.st_dev, about.st_ino};
  if (map_find(&search->seen, identity, sizeof identity)) return;
  Text contents = {0};
  if (search->depth < MAX_INCLUDE_DEPTH &&
      map_add(&search->seen, identity, sizeof identity, search) == OK &&
      text_read_file(&contents, path) == OK) {
    search->visit(search->data, path, &contents);
    search->depth++;
    search_text(search, text_string(&contents), path);
    search->depth--;
  } else {
    search->incomplete = true;
  }
  text_free(&contents);
}

static void try_folder(Search *search, const char *folder, size_t length, const char *name) {
  Text path = {0};
  text_append(&path, folder, length);
  text_format(&path, "/%s", name);
  if (path.failed)
    search->incomplete = true;
  else
    try_file(search, path.data);
  text_free(&path);
}

static void try_name(Search *search, const char *name, const char *includer) {
  bool embedded = embedded_find(KERNEL_FILES, name) != NULL;
  const char *slash = strrchr(includer, '/');
  if (!embedded) try_file(search, name);
  if (*name == '/') return;
  if (slash && (!embedded || search->depth))
    try_folder(search, includer, (size_t)(slash - includer), name);
  for (int i = 0; i < search->request->option_count; i++) {
    const char *folder = option_value(search->request->options[i], "-I", "--include-path");
    if (folder) try_folder(search, folder, strlen(folder), name);
  }
}

// Whether the word `include` at `at` belongs to a directive or to __has_include.
static bool is_inclusion(const char *text, const char *at) {
  if (at - text >= 6 && memcmp(at - 6, "__has_", 6) == 0) return at[strlen("include")] == '(';
  while (at > text && (at[-1] == ' ' || at[-1] == '\t')) at--;
  return at > text && at[-1] == '#';
}

static void search_text(Search *search, const char *text, const char *path) {
  for (const char *at = text; (at = strstr(at, "include"));) {
    bool wanted = is_inclusion(text, at);
    at += strlen("include");
    if (!wanted) continue;
    if (strncmp(at, "_next", 5) == 0) at += 5;
    at += strspn(at, " \t(");
    Text name = {0};
    if (*at == '"' || *at == '<')
      text_append(&name, at + 1, strcspn(at + 1, *at == '"' ? "\"\n" : ">\n"));
    if (name.data)
      try_name(search, name.data, path);
    else
      search->incomplete = true;
    at += name.length;
    text_free(&name);
  }
}

bool visit_includes(const CompileRequest *request, IncludeVisitor *visit, void *data) {
  Search search = {.request = request, .visit = visit, .data = data};
  const char *path = request->file_name ? request->file_name : "";
  search_text(&search, request->source, path);
  for (int i = 0; i < request->header_count; i++) search_text(&search, request->headers[i], path);
  for (int i = 0; i < request->option_count; i++) {
    const char *name = option_value(request->options[i], "-include", "--pre-include");
    if (name) try_name(&search, name, path);
  }
  map_free(&search.seen, NULL);
  return !search.incomplete;
}
