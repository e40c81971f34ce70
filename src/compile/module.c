#include "compile/module.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "compile/diagnostics.h"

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

// The first unit's roots: the listed instances, which must compile, and then the scan's guesses.
typedef struct {
  Module *module;
  Compiler *compiler;
  RootName *roots;
  size_t listed, count;
  Text verdicts; // 'y' or 'n' for each root
  Text log;
} Plan;

static Status add_root(Plan *plan, Map *seen, RootKind kind, const char *name) {
  if (map_find(seen, name, strlen(name))) return OK;
  plan->roots[plan->count++] = (RootName){kind, name};
  return map_add(seen, name, strlen(name), plan);
}

static Status list_roots(Plan *plan) {
  const Source *source = &plan->module->source;
  plan->roots = host_zalloc(source->instances.count + source->scan.count, sizeof(RootName));
  if (!plan->roots) return fail_host_memory();
  Map seen = {0};
  Status status = OK;
  for (size_t i = 0; status == OK && i < source->instances.count; i++)
    status = add_root(plan, &seen, ROOT_KERNEL, source->instances.items[i]);
  plan->listed = plan->count;
  for (size_t i = 0; status == OK && i < source->scan.count; i++) {
    const Declaration *found = &source->scan.declarations[i];
    if (found->kind != DECLARES_TEMPLATE)
      status = add_root(plan, &seen, found->kind == DECLARES_KERNEL ? ROOT_KERNEL : ROOT_VARIABLE,
                        found->name);
  }
  map_free(&seen, NULL);
  return status;
}

static Status try_roots(Plan *plan, size_t first, size_t count) {
  Binary binary = {0};
  Status status = unit_compile(&plan->module->source, plan->compiler, plan->roots + first, count,
                               &binary, &plan->log);
  text_free(&binary.image);
  text_free(&binary.symbols);
  return status;
}

static Status explain(const Plan *plan, Status status, const char *headline) {
  return plan->log.length ? fail_compile(&plan->module->source, headline, &plan->log) : status;
}

// Halves a run of guesses that holds a wrong one.
static Status sift(Plan *plan, size_t first, size_t count) {
  if (count == 1) {
    text_add(&plan->verdicts, "n");
    return OK;
  }
  size_t halves[] = {count / 2, count - count / 2};
  for (int i = 0; i < 2; first += halves[i++]) {
    Status status = try_roots(plan, first, halves[i]);
    if (status != OK && !plan->log.length) return status;
    if (status != OK) TRY(sift(plan, first, halves[i]));
    for (size_t j = 0; status == OK && j < halves[i]; j++) text_add(&plan->verdicts, "y");
  }
  return OK;
}

// After a failure with every root: either the source is at fault, or an instance, or a guess.
static Status judge_roots(Plan *plan) {
  TRY(explain(plan, try_roots(plan, 0, 0), "the kernel source does not compile:"));
  if (plan->listed)
    TRY(explain(plan, try_roots(plan, 0, plan->listed), "one of `instances` does not compile:"));
  for (size_t i = 0; i < plan->listed; i++) text_add(&plan->verdicts, "y");
  if (plan->count > plan->listed) TRY(sift(plan, plan->listed, plan->count - plan->listed));
  TRY(text_status(&plan->verdicts));
  // With nothing left, the failure may have been the machine's, and no script works anyway.
  if (strchr(text_string(&plan->verdicts), 'y'))
    unit_note(&plan->module->source, plan->compiler, plan->roots, plan->count, &plan->verdicts);
  return OK;
}

static Status build_roots(Plan *plan, Unit **unit) {
  Module *module = plan->module;
  return unit_build(&module->source, plan->compiler, module->labels, plan->roots, plan->count, unit,
                    &plan->log);
}

static Status build_first(Plan *plan, Unit **unit) {
  TRY(list_roots(plan));
  if (!unit_recall(&plan->module->source, plan->compiler, plan->roots, plan->count,
                   &plan->verdicts) ||
      plan->verdicts.length != plan->count) {
    text_free(&plan->verdicts);
    Status status = build_roots(plan, unit);
    if (!plan->log.length) return status;
    TRY(judge_roots(plan));
  }
  size_t kept = 0;
  for (size_t i = 0; i < plan->count; i++)
    if (plan->verdicts.data[i] == 'y') plan->roots[kept++] = plan->roots[i];
  plan->count = kept;
  return explain(plan, build_roots(plan, unit), "the kernel source does not compile:");
}

Status module_build(Module *module, Compiler *compiler, Unit **unit) {
  Unit **end = &module->units;
  while (*end && (*end)->compiler != compiler) end = &(*end)->next;
  Plan plan = {.module = module, .compiler = compiler};
  Status status = *end ? OK : build_first(&plan, end);
  host_free(plan.roots);
  text_free(&plan.verdicts);
  text_free(&plan.log);
  *unit = *end;
  return status;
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
  size_t length = strcspn(name, "<");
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

static Status fail_later_root(Module *module, const Unit *first, RootName root, const Text *log) {
  const Declaration *declaration = find_declaration(module, root.name);
  if (root.kind == ROOT_TYPE) return fail("the module has no type '%s'", root.name);
  if (!declaration) return fail_missing(first, root.kind, root.name, "");
  if (declaration->kind == DECLARES_TEMPLATE && !strchr(root.name, '<'))
    return fail("kernel '%s' is a template; name an instance, such as \"%s<float>\"", root.name,
                root.name);
  char headline[256];
  snprintf(headline, sizeof headline,
           "kernel '%.100s' does not compile, or is overloaded:", root.name);
  return fail_compile(&module->source, headline, log);
}

static Status build_later(Module *module, Unit *first, RootName root, Unit **unit) {
  if (root.kind == ROOT_VARIABLE) return fail_missing(first, root.kind, root.name, "");
  if (root.kind == ROOT_KERNEL && has_mutable_variables(first))
    return fail_missing(first, root.kind, root.name,
                        "; a kernel compiled now could not share the module's globals, so list it "
                        "in the `instances` option");
  Text log = {0};
  Status status =
      unit_build(&module->source, first->compiler, module->labels, &root, 1, unit, &log);
  if (log.length) status = fail_later_root(module, first, root, &log);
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
      if ((*root)->kind == wanted.kind && strcmp((*root)->name, wanted.name) == 0) return OK;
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
    if (declares(found, kernel->name) && found->parameter_count == kernel->signature->count &&
        (!best || !best->last_line))
      best = found;
  }
  return best ? best->parameters : NULL;
}
