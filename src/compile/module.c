#include "compile/module.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "compile/diagnostics.h"
#include "compile/first_unit.h"
#include "compile/precompiled.h"

Status module_create(Labels *labels, Module **module) {
  if (!(*module = host_zalloc(1, sizeof **module))) return fail_host_memory();
  (*module)->references = 1;
  (*module)->labels = labels;
  return OK;
}

void module_release(void *object) {
  Module *module = object;
  if (!module || --module->references > 0) return;
  for (Unit *unit = module->units, *next; unit; unit = next) {
    next = unit->next;
    unit_free(unit);
  }
  source_free(&module->source);
  host_free(module);
}

Status module_build(Module *module, Compiler *compiler, Unit **unit) {
  Unit **end = &module->units;
  while (*end && (*end)->compiler != compiler) end = &(*end)->next;
  if (!*end) TRY(first_unit_build(&module->source, compiler, module->labels, end));
  *unit = *end;
  return OK;
}

// Appends "a, b", and returns how many.
static size_t list_names(const Unit *unit, RootKind kind, Text *names) {
  size_t count = 0;
  for (size_t i = 0; i < unit->count; i++)
    if (unit->roots[i].kind == kind)
      text_format(names, "%s%s", count++ ? ", " : "", unit->roots[i].name);
  return count;
}

static bool has_mutable_variables(const Unit *unit) {
  for (const Root *root = unit->roots; root < unit->roots + unit->count; root++)
    if (root->kind == ROOT_VARIABLE && !root->signature->parameters[0].is_const) return true;
  return false;
}

static bool declares(const Declaration *declaration, const char *name) {
  size_t length = bare_name_length(name);
  return declaration->kind != DECLARES_VARIABLE && strlen(declaration->name) == length &&
         memcmp(declaration->name, name, length) == 0;
}

static const Declaration *find_declaration(const Module *module, const char *name) {
  const Scan *scan = &module->source.scan;
  for (size_t i = 0; i < scan->count; i++)
    if (declares(&scan->declarations[i], name)) return &scan->declarations[i];
  return NULL;
}

static Status fail_missing(const Unit *first, RootKind kind, const char *name, const char *advice) {
  const char *noun = kind == ROOT_KERNEL ? "kernel" : "__device__ or __constant__ variable";
  Text names = {0};
  list_names(first, kind, &names);
  set_failure("the module has no %s '%s'; it has %s%s", noun, name,
              names.length ? names.data : "none", advice);
  text_free(&names);
  return FAILED;
}

static Status refuse_overloaded(const Unit *first, const char *name) {
  Text names = {0};
  size_t length = strlen(name);
  for (const Root *root = first->roots; root < first->roots + first->count; root++)
    if (strncmp(root->name, name, length) == 0 && root->name[length] == '(')
      text_format(&names, "%s\"%s\"", names.length ? " or " : "", root->name);
  Status status = text_status(&names);
  if (names.length) status = fail("kernel '%s' is overloaded; name one: %s", name, names.data);
  text_free(&names);
  return status;
}

static Status fail_later_root(Module *module, const Unit *first, const Job *job, Text *log) {
  RootName root = *job->roots;
  const Declaration *declaration = find_declaration(module, root.name);
  if (root.kind == ROOT_TYPE) return fail("the module has no type '%s'", root.name);
  const char *advice = module->source.image.length ? "; add it to `declare`, with __global__" : "";
  if (!declaration) return fail_missing(first, root.kind, root.name, advice);
  if (declaration->kind == DECLARES_TEMPLATE && !strchr(root.name, '<'))
    return fail("kernel '%s' is a template; name an instance, such as \"%s<float>\"", root.name,
                root.name);
  char headline[400];
  snprintf(headline, sizeof headline,
           "kernel '%.100s' does not compile, or is overloaded and needs its parameters' types, as "
           "in \"%.100s(float*, int)\":",
           root.name, declaration->name);
  return fail_job(job, headline, log);
}

static Status build_later(Module *module, Unit *first, RootName root, Unit **unit) {
  if (root.kind == ROOT_VARIABLE) return fail_missing(first, root.kind, root.name, "");
  if (root.kind == ROOT_KERNEL) TRY(refuse_overloaded(first, root.name));
  if (root.kind == ROOT_KERNEL && has_mutable_variables(first))
    return fail_missing(first, root.kind, root.name,
                        "; a kernel compiled now could not share the module's globals, so list it "
                        "in the `instances` option");
  Text log = {0};
  Job job = {&module->source, first->extract, first->compiler, &root, .count = 1};
  Status status = unit_build(&job, module->labels, unit, &log);
  if (log.length) status = fail_later_root(module, first, &job, &log);
  text_free(&log);
  TRY(status);
  (*unit)->next = first->next;
  first->next = *unit;
  return OK;
}

static Status find_root(Module *module, Compiler *compiler, RootName wanted, Unit **unit,
                        Root **root) {
  Unit *first;
  TRY(module_build(module, compiler, &first));
  *unit = first;
  do {
    for (size_t i = 0; (*unit)->compiler == compiler && i < (*unit)->count; i++) {
      *root = &(*unit)->roots[i];
      if ((*root)->kind == wanted.kind &&
          (strcmp((*root)->name, wanted.name) == 0 || strcmp((*root)->spelling, wanted.name) == 0))
        return OK;
    }
  } while ((*unit = (*unit)->next));
  TRY(build_later(module, first, wanted, unit));
  *root = (*unit)->roots;
  return OK;
}

Status module_find(Module *module, Compiler *compiler, RootKind kind, const char *name, Unit **unit,
                   Root **root) {
  Text plain = {0};
  Status status = add_plain_name(&plain, name);
  if (status == OK) status = find_root(module, compiler, (RootName){kind, plain.data}, unit, root);
  text_free(&plain);
  return status;
}

Status module_sole_kernel(Module *module, Compiler *compiler, const char **name) {
  Unit *unit;
  TRY(module_build(module, compiler, &unit));
  Text names = {0};
  size_t count = list_names(unit, ROOT_KERNEL, &names);
  if (count > 1)
    set_failure("the source has %zu kernels (%s); use gpu.module(source):kernel(name)", count,
                text_string(&names));
  text_free(&names);
  if (count > 1) return FAILED;
  for (size_t i = 0; i < unit->count; i++) {
    *name = unit->roots[i].name;
    if (unit->roots[i].kind == ROOT_KERNEL) return OK;
  }
  const Scan *scan = &module->source.scan;
  for (size_t i = 0; i < scan->count; i++) {
    *name = scan->declarations[i].name;
    // Looking for a guess that was dropped brings out the compiler's reason.
    if (scan->declarations[i].kind == DECLARES_KERNEL) return OK;
    if (scan->declarations[i].kind == DECLARES_TEMPLATE)
      return fail("kernel '%s' is a template; choose its arguments, as in {instances = "
                  "{\"%s<float>\"}}",
                  *name, *name);
  }
  return fail("no __global__ function was found in the source; declare the kernel as in "
              "`__global__ void scale(float *x)`");
}

const char *module_parameter_names(const Module *module, const Root *kernel) {
  const Declaration *best = NULL;
  const Scan *scan = &module->source.scan;
  for (size_t i = 0; i < scan->count; i++) {
    const Declaration *found = &scan->declarations[i];
    if (found->overload && strcmp(found->overload, kernel->spelling) == 0) return found->parameters;
    if (declares(found, kernel->name) && found->parameter_count == kernel->signature->count &&
        (!best || !best->last_line))
      best = found;
  }
  return best ? best->parameters : NULL;
}

Status module_warnings(Module *module, Compiler *compiler, Text *warnings) {
  Unit *first;
  TRY(module_build(module, compiler, &first));
  Text notes = {0};
  if (first->extract) extract_add_notes(first->extract, &notes);
  add_warnings(&module->source, text_string(&notes), warnings);
  warnings->failed |= notes.failed;
  for (const Unit *unit = first; unit; unit = unit->next) {
    if (unit->compiler != compiler || !unit->warnings) continue;
    // Each unit compiles the whole source again, and mostly says the same.
    text_free(&notes);
    add_warnings(&module->source, unit->warnings, &notes);
    if (!strstr(text_string(warnings), text_string(&notes))) text_add(warnings, notes.data);
    warnings->failed |= notes.failed;
  }
  text_free(&notes);
  return text_status(warnings);
}

Status module_export(Module *module, Compiler *compiler, Product product, Text *code) {
  if (module->source.image.length) return precompiled_export(&module->source, product, code);
  Unit *first;
  TRY(module_build(module, compiler, &first));
  size_t count = 1 + first->count;
  for (const Unit *unit = first->next; unit; unit = unit->next) count += unit->count;
  RootName *roots = host_zalloc(count, sizeof *roots);
  if (!roots) return fail_host_memory();
  Job job = {&module->source, first->extract, compiler, roots, .product = product};
  for (const Unit *unit = first; unit; unit = unit->next)
    for (size_t i = 0; unit->compiler == compiler && i < unit->count; i++)
      roots[job.count++] = (RootName){unit->roots[i].kind, unit->roots[i].spelling};
  Binary binary = {0};
  Text log = {0};
  Status status = unit_compile(&job, &binary, &log);
  if (log.length) status = fail_job(&job, "the source does not compile for a GPU:", &log);
  *code = binary.image;
  text_free(&binary.symbols);
  text_free(&log);
  host_free(roots);
  return status;
}
