#include "compile/unit.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "compile/precompiled.h"
#include "user/sites.h"

typedef struct {
  CompileRequest request;
  Body body;
  Text whole;
  Words names;
} Request;

static Status add_name(Words *names, RootName root) {
  Text name = {0};
  add_root_address(&name, root);
  Status status = name.failed ? fail_host_memory() : words_add(names, name.data);
  text_free(&name);
  return status;
}

static Status write_body(const Job *job, Body *body) {
  Text seeds = {0};
  for (size_t i = 0; i < job->source->instances.count; i++)
    text_format(&seeds, "%s;", job->source->instances.items[i]);
  for (size_t i = 0; i < job->count; i++) text_format(&seeds, "%s;", job->roots[i].name);
  Status status = text_status(&seeds);
  if (status == OK) status = extract_select(job->extract, text_string(&seeds));
  text_free(&seeds);
  TRY(status);
  return extract_write(job->extract, body);
}

static Status make_request(const Job *job, Request *made) {
  const Source *source = job->source;
  if (job->extract) TRY(write_body(job, &made->body));
  source_compose(source, job->extract ? &made->body : NULL, job->roots, job->count, &made->whole);
  TRY(text_status(&made->whole));
  for (size_t i = 0; i < job->count; i++)
    if (job->roots[i].kind != ROOT_TYPE) TRY(add_name(&made->names, job->roots[i]));
  made->request = (CompileRequest){.source = made->whole.data,
                                   .file_name = "gpulua_module.cu",
                                   .options = (const char *const *)source->options.items,
                                   .option_count = (int)source->options.count,
                                   .names = (const char *const *)made->names.items,
                                   .name_count = (int)made->names.count,
                                   .headers = (const char *const *)made->body.headers.items,
                                   .header_count = (int)made->body.headers.count,
                                   .product = job->product,
                                   .from_user = !source->generated};
  return OK;
}

static void free_request(Request *made) {
  text_free(&made->body.prelude);
  text_free(&made->body.text);
  words_free(&made->body.headers);
  text_free(&made->whole);
  words_free(&made->names);
}

Status unit_compile(const Job *job, Binary *binary, Text *log) {
  Request made = {0};
  text_free(log);
  Status status = make_request(job, &made);
  if (status == OK) status = compiler_build(job->compiler, &made.request, binary, log);
  // A compile that passed with warnings may still have run out of memory afterwards.
  if (status != FAILED || log->failed || strstr(failure_message(), NO_HOST_MEMORY)) text_free(log);
  free_request(&made);
  return status;
}

void unit_note(const Job *job, const Text *note) {
  Request made = {0};
  if (make_request(job, &made) == OK) compiler_note(job->compiler, &made.request, note);
  free_request(&made);
}

bool unit_recall(const Job *job, Text *note) {
  Request made = {0};
  bool found =
      make_request(job, &made) == OK && compiler_recall(job->compiler, &made.request, note);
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
        (bare_name_length(root->name) != length || memcmp(root->name, declared, length) != 0))
      continue;
    if (found) return NULL;
    found = root->name;
  }
  return found;
}

static Status add_site(const Source *source, Labels *labels, const Declaration *lines,
                       const char *kernel, GpuluaSites *sites) {
  const char *header = lines->file ? source->headers.items[lines->file - 1] : NULL;
  int shift = header ? 0 : source_compiled_line(source) - 1;
  GpuluaSite site = {.file = gpulua_file_hash(header ? header : source_compiled_name(source)),
                     .first_line = lines->first_line + shift,
                     .last_line = lines->last_line + shift,
                     .kernel = sites->link.kernel,
                     .line_offset = header ? 0 : sites->link.line_offset};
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
  GpuluaSites sites = {
      .link = {.record = &device->mailbox->fault,
               .claim = device->fault_claim,
               .line_offset = source->line_offset + 1 - source_compiled_line(source)}};
  TRY(map_sites(source, labels, unit, &sites));
  void *address;
  size_t bytes;
  Status found = device->ops->global(device, unit->loaded, "gpulua_sites", &address, &bytes);
  // Only code that gpulua compiled has checks to report.
  if (source->image.length && (found == FAILED || (found == OK && bytes != sizeof sites)))
    return OK;
  TRY(found);
  TRY(device->ops->upload(device, stream, address, &sites, sizeof sites));
  return device->ops->stream_wait(device, stream);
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
    root->syncs_grid = end > symbol && end[-1] == SYNCS_GRID_MARK;
    end[-root->syncs_grid] = '\0';
    root->symbol = symbol;
    symbol = end + 1;
  }
  unit->warnings = symbol;
  return whole ? OK : fail("the compiler's description does not match the source");
}

// On a stream of its own, so that it neither waits for other work nor is captured.
static Status introduce(const Source *source, Labels *labels, Unit *unit) {
  Device *device = unit->compiler->device;
  DeviceStream *stream;
  TRY(device->ops->stream_create(device, &stream));
  Status status = read_description(unit, stream);
  if (status == OK) status = match_roots(unit);
  if (status == OK && source->image.length) status = precompiled_adopt(source, unit);
  if (status == OK) status = write_sites(source, labels, unit, stream);
  device->ops->stream_destroy(device, stream);
  return status;
}

static Status load(const Job *job, Labels *labels, const Text *image, Unit *unit) {
  unit->warnings = unit->symbols.data;
  if (job->count == 0) return OK;
  if (!(unit->roots = host_zalloc(job->count, sizeof(Root)))) return fail_host_memory();
  for (const RootName *given = job->roots; given < job->roots + job->count; given++) {
    Root *root = &unit->roots[unit->count++];
    *root = (Root){given->kind, host_strdup(given->name), .spelling = host_strdup(given->name)};
    if (!root->name || !root->spelling) return fail_host_memory();
  }
  Device *device = unit->compiler->device;
  DeviceModule *loaded;
  TRY(device->ops->load(device, image->data, image->length, &loaded));
  unit->loaded = loaded;
  return introduce(job->source, labels, unit);
}

Status unit_build(const Job *job, Labels *labels, Unit **result, Text *log) {
  Unit *unit = host_zalloc(1, sizeof *unit);
  text_free(log);
  if (!unit) return fail_host_memory();
  unit->compiler = job->compiler;
  Binary binary = {0};
  Status status = unit_compile(job, &binary, log);
  unit->symbols = binary.symbols;
  if (status == OK) status = load(job, labels, &binary.image, unit);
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
  for (size_t i = 0; i < unit->count; i++) {
    host_free(unit->roots[i].name);
    host_free(unit->roots[i].spelling);
    host_free(unit->roots[i].offsets);
  }
  host_free(unit->roots);
  text_free(&unit->symbols);
  description_free(&unit->description);
  extract_free(unit->extract);
  host_free(unit);
}
