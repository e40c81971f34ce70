#include "compile/unit.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "user/sites.h"

typedef struct {
  CompileRequest request;
  Text whole;
  Words names;
} Request;

static Status add_name(Words *names, RootName root) {
  Text name = {0};
  text_format(&name, "%s%s", root.kind == ROOT_VARIABLE ? "&" : "", root.name);
  Status status = name.failed ? fail_host_memory() : words_add(names, name.data);
  text_free(&name);
  return status;
}

static Status make_request(const Source *source, const RootName *roots, size_t count,
                           Request *made) {
  source_compose(source, roots, count, &made->whole);
  TRY(text_status(&made->whole));
  for (size_t i = 0; i < count; i++)
    if (roots[i].kind != ROOT_TYPE) TRY(add_name(&made->names, roots[i]));
  made->request = (CompileRequest){.source = made->whole.data,
                                   .file_name = "gpulua_module.cu",
                                   .options = (const char *const *)source->options.items,
                                   .option_count = (int)source->options.count,
                                   .names = (const char *const *)made->names.items,
                                   .name_count = (int)made->names.count};
  return OK;
}

static void free_request(Request *made) {
  text_free(&made->whole);
  words_free(&made->names);
}

Status unit_compile(const Source *source, Compiler *compiler, const RootName *roots, size_t count,
                    Binary *binary, Text *log) {
  Request made = {0};
  text_free(log);
  Status status = make_request(source, roots, count, &made);
  if (status == OK) status = compiler_build(compiler, &made.request, binary, log);
  // A compile that passed with warnings may still have run out of memory afterwards.
  if (status != FAILED || log->failed || strstr(failure_message(), NO_HOST_MEMORY)) text_free(log);
  free_request(&made);
  return status;
}

void unit_note(const Source *source, Compiler *compiler, const RootName *roots, size_t count,
               const Text *note) {
  Request made = {0};
  if (make_request(source, roots, count, &made) == OK) compiler_note(compiler, &made.request, note);
  free_request(&made);
}

bool unit_recall(const Source *source, Compiler *compiler, const RootName *roots, size_t count,
                 Text *note) {
  Request made = {0};
  bool found = make_request(source, roots, count, &made) == OK &&
               compiler_recall(compiler, &made.request, note);
  free_request(&made);
  return found;
}

static Status read_description(Unit *unit, DeviceStream *stream) {
  Device *device = unit->compiler->device;
  void *address;
  size_t bytes;
  TRY(device->ops->global(device, unit->loaded, "gpulua_description", &address, &bytes));
  char *text = host_alloc(bytes);
  if (!text) return fail_host_memory();
  Status status = device->ops->download(device, stream, text, address, bytes);
  if (status == OK) status = description_parse(text, bytes, &unit->description);
  host_free(text);
  return status;
}

// The one kernel among the roots that `declared` (or, if NULL, any declaration) could stand for.
static const char *sole_kernel(const Unit *unit, const char *declared) {
  const char *found = NULL;
  size_t length = declared ? strlen(declared) : 0;
  for (const Root *root = unit->roots; root < unit->roots + unit->count; root++) {
    if (root->kind != ROOT_KERNEL) continue;
    if (declared &&
        (strcspn(root->name, "<") != length || memcmp(root->name, declared, length) != 0))
      continue;
    if (found) return NULL;
    found = root->name;
  }
  return found;
}

static Status add_site(const Source *source, Labels *labels, const Declaration *lines,
                       const char *kernel, GpuluaSites *sites) {
  const char *header = lines->file ? source->headers.items[lines->file - 1] : NULL;
  GpuluaSite site = {.file = gpulua_file_hash(header ? header : SOURCE_FILE_NAME),
                     .first_line = lines->first_line,
                     .last_line = lines->last_line,
                     .kernel = sites->link.kernel,
                     .line_offset = header ? 0 : source->line_offset};
  TRY(label_intern(labels, header ? header : text_string(&source->name), &site.source));
  if (kernel) TRY(label_intern(labels, kernel, &site.kernel));
  if (sites->count < GPULUA_MAX_SITES) sites->sites[sites->count++] = site;
  return OK;
}

// A line that two kernels share tells nothing.
static bool has_own_lines(const Scan *scan, const Declaration *kernel) {
  const Declaration *before = kernel > scan->declarations ? kernel - 1 : NULL;
  const Declaration *after = kernel + 1 < scan->declarations + scan->count ? kernel + 1 : NULL;
  return kernel->last_line &&
         !(before && before->file == kernel->file && before->last_line == kernel->first_line) &&
         !(after && after->file == kernel->file && after->first_line == kernel->last_line);
}

static Status map_sites(const Source *source, Labels *labels, const Unit *unit,
                        GpuluaSites *sites) {
  const char *only = sole_kernel(unit, NULL);
  TRY(label_intern(labels, text_string(&source->name), &sites->link.source));
  if (only) TRY(label_intern(labels, only, &sites->link.kernel));
  for (size_t i = 0; !only && i < source->scan.count; i++) {
    const Declaration *declaration = &source->scan.declarations[i];
    const char *kernel = sole_kernel(unit, declaration->name);
    if (kernel && has_own_lines(&source->scan, declaration))
      TRY(add_site(source, labels, declaration, kernel, sites));
  }
  for (size_t i = 0; i < source->headers.count; i++)
    TRY(add_site(source, labels, &(Declaration){.file = (int)i + 1, .last_line = INT_MAX}, NULL,
                 sites));
  return OK;
}

static Status write_sites(const Source *source, Labels *labels, Unit *unit, DeviceStream *stream) {
  Device *device = unit->compiler->device;
  GpuluaSites sites = {.link = {.record = &device->mailbox->fault,
                                .claim = device->fault_claim,
                                .line_offset = source->line_offset}};
  TRY(map_sites(source, labels, unit, &sites));
  void *address;
  size_t bytes;
  TRY(device->ops->global(device, unit->loaded, "gpulua_sites", &address, &bytes));
  TRY(device->ops->upload(device, stream, address, &sites, sizeof sites));
  return device->ops->stream_wait(device, stream);
}

// On a stream of its own, so that it neither waits for other work nor is captured.
static Status introduce(const Source *source, Labels *labels, Unit *unit) {
  Device *device = unit->compiler->device;
  DeviceStream *stream;
  TRY(device->ops->stream_create(device, &stream));
  Status status = read_description(unit, stream);
  if (status == OK) status = write_sites(source, labels, unit, stream);
  device->ops->stream_destroy(device, stream);
  return status;
}

static Status match_roots(Unit *unit) {
  char *symbol = unit->symbols.data;
  bool whole = unit->description.count == unit->count;
  for (size_t i = 0; whole && i < unit->count; i++) {
    Root *root = &unit->roots[i];
    root->signature = &unit->description.signatures[i];
    whole = root->kind == ROOT_KERNEL || root->signature->count == 1;
    if (root->kind == ROOT_TYPE) continue;
    char *end = symbol ? strchr(symbol, '\n') : NULL;
    if (!end) return fail("the compiler gave no symbol for '%s'", root->name);
    *end = '\0';
    root->symbol = symbol;
    symbol = end + 1;
  }
  return whole ? OK : fail("the compiler's description does not match the source");
}

static Status load(const Source *source, Labels *labels, const RootName *roots, size_t count,
                   const Text *image, Unit *unit) {
  if (count == 0) return OK;
  if (!(unit->roots = host_zalloc(count, sizeof(Root)))) return fail_host_memory();
  for (; unit->count < count; unit->count++) {
    Root *root = &unit->roots[unit->count];
    root->kind = roots[unit->count].kind;
    if (!(root->name = host_strdup(roots[unit->count].name))) return fail_host_memory();
  }
  Device *device = unit->compiler->device;
  DeviceModule *loaded;
  TRY(device->ops->load(device, image->data, image->length, &loaded));
  unit->loaded = loaded;
  TRY(introduce(source, labels, unit));
  return match_roots(unit);
}

Status unit_build(const Source *source, Compiler *compiler, Labels *labels, const RootName *roots,
                  size_t count, Unit **result, Text *log) {
  Unit *unit = host_zalloc(1, sizeof *unit);
  text_free(log);
  if (!unit) return fail_host_memory();
  unit->compiler = compiler;
  Binary binary = {0};
  Status status = unit_compile(source, compiler, roots, count, &binary, log);
  unit->symbols = binary.symbols;
  if (status == OK) status = load(source, labels, roots, count, &binary.image, unit);
  text_free(&binary.image);
  if (status == OK)
    *result = unit;
  else
    unit_free(unit);
  return status;
}

void unit_free(Unit *unit) {
  Device *device = unit->compiler->device;
  if (unit->loaded) device->ops->unload(device, unit->loaded);
  for (size_t i = 0; i < unit->count; i++) host_free(unit->roots[i].name);
  host_free(unit->roots);
  text_free(&unit->symbols);
  description_free(&unit->description);
  host_free(unit);
}
