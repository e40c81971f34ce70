#include "compile/extract/tree.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "compile/extract/libraries.h"
#include "device/options.h"

enum { MAX_FILES = 4096 };

const char *directive_argument(const Token *directive, const char *name) {
  const char *at = directive->text + 1;
  at += strspn(at, " \t");
  if (strncmp(at, name, strlen(name)) != 0) return NULL;
  at += strlen(name);
  return is_word_letter(*at) ? NULL : at + strspn(at, " \t");
}

static Status add_file(Tree *tree, const char *path, const Text *contents) {
  if (tree->count == MAX_FILES)
    return fail("a source with host code is limited to %d headers", MAX_FILES);
  File *file = host_zalloc(1, sizeof *file);
  if (!file || !host_reserve(&tree->files, &tree->capacity, tree->count + 1, sizeof(File *))) {
    host_free(file);
    return fail_host_memory();
  }
  tree->files[tree->count++] = file;
  if (path && !(file->path = host_strdup(path))) return fail_host_memory();
  add_plain_text(&file->text, text_string(contents), strlen(text_string(contents)));
  return text_status(&file->text);
}

static Status use_file(Tree *tree, const char *path, Include *include) {
  struct stat about;
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode)) return OK;
  if (about.st_size > MAX_SOURCE_BYTES) return fail("header '%s' is larger than 64 MiB", path);
  uint64_t identity[] = {about.st_dev, about.st_ino};
  include->kind = INCLUDES_FILE;
  include->file = (uintptr_t)map_find(&tree->by_identity, identity, sizeof identity);
  if (include->file) return OK;
  include->file = tree->count;
  Text contents = {0};
  Status status = text_read_file(&contents, path);
  if (status == OK) status = add_file(tree, path, &contents);
  text_free(&contents);
  TRY(status);
  return map_add(&tree->by_identity, identity, sizeof identity, (void *)include->file);
}

static Status look_in(Tree *tree, const char *folder, size_t length, Include *include) {
  if (include->kind == INCLUDES_FILE) return OK;
  Text path = {0};
  if (length && *include->name != '/') text_format(&path, "%.*s/", (int)length, folder);
  text_add(&path, include->name);
  Status status = path.failed ? fail_host_memory() : use_file(tree, path.data, include);
  text_free(&path);
  return status;
}

static Status resolve(Tree *tree, const Source *source, const File *includer, Include *include) {
  bool quoted = include->kind == INCLUDES_MISSING, known = libraries_know(include->name);
  const char *slash = includer->path ? strrchr(includer->path, '/') : NULL;
  if (quoted && slash)
    TRY(look_in(tree, includer->path, (size_t)(slash - includer->path), include));
  // The toolkit's own folder may be among the user's.
  for (size_t i = 0; (quoted || !known) && i < source->options.count; i++) {
    const char *folder = option_value(source->options.items[i], "-I", "--include-path");
    if (folder) TRY(look_in(tree, folder, strlen(folder), include));
  }
  if (quoted && !known) TRY(look_in(tree, "", 0, include));
  if (known && include->kind != INCLUDES_FILE) include->kind = INCLUDES_LIBRARY;
  return OK;
}

static Status read_includes(Tree *tree, const Source *source, File *file) {
  const Outline *outline = &file->outline;
  if (!(file->includes = host_zalloc(outline->directives.count + 1, sizeof(Include))))
    return fail_host_memory();
  size_t next = 0; // the first piece that does not end before the directive
  for (size_t i = 0; i < outline->directives.count; i++) {
    const Token *directive = &outline->directives.items[i];
    while (next < outline->count && outline->pieces[next].end[-1].origin < directive->text)
      next += 1 + outline->pieces[next].members;
    bool is_inside = next < outline->count && outline->pieces[next].first->origin < directive->text;
    const char *name = directive_argument(directive, "include");
    if (is_inside || !name) continue;
    Include *include = &file->includes[file->include_count++];
    *include = (Include){directive, .kind = INCLUDES_MACRO};
    if (*name != '"' && *name != '<') continue;
    include->kind = *name == '"' ? INCLUDES_MISSING : INCLUDES_OTHER;
    Text copy = {0};
    text_format(&copy, "%.*s", (int)strcspn(name + 1, "\">\n"), name + 1);
    include->name = copy.data;
    TRY(text_status(&copy));
    TRY(resolve(tree, source, file, include));
  }
  return OK;
}

Status tree_read(Tree *tree, Source *source) {
  TRY(add_file(tree, NULL, &source->text));
  for (size_t i = 0; i < tree->count; i++) {
    File *file = tree->files[i];
    TRY(outline_read(&file->outline, &source->scan.macros, text_string(&file->text),
                     file->text.length));
    TRY(read_includes(tree, source, file));
  }
  return OK;
}

void tree_free(Tree *tree) {
  for (size_t i = 0; i < tree->count; i++) {
    File *file = tree->files[i];
    for (size_t j = 0; j < file->include_count; j++) host_free(file->includes[j].name);
    host_free(file->includes);
    outline_free(&file->outline);
    text_free(&file->text);
    host_free(file->path);
    host_free(file);
  }
  host_free(tree->files);
  map_free(&tree->by_identity, NULL);
}
