#include "compile/first_unit.h"

#include "base/memory.h"
#include "compile/diagnostics.h"

// Each round may uncover more host code, which depended on what the last one removed.
enum { MAX_ROUNDS = 16 };

static const char SOURCE_FAILS[] = "the kernel source does not compile:";

typedef struct {
  Source *source;
  Compiler *compiler;
  Extract *extract;
  // The listed instances, which must compile; then the scan's guesses; then its kernels again with
  // their types, for those that a name alone does not pick out.
  RootName *roots;
  size_t listed, guessed, count;
  Text note; // 'y' or 'n' for each root; then with an extract, 'x' and what that saves
  Text log;
} Plan;

static Status add_root(Plan *plan, Map *seen, RootKind kind, const char *name) {
  if (map_find(seen, name, strlen(name))) return OK;
  plan->roots[plan->count++] = (RootName){kind, name};
  return map_add(seen, name, strlen(name), plan);
}

static Status list_roots(Plan *plan, Map *seen) {
  const Words *instances = &plan->source->instances;
  const Scan *scan = &plan->source->scan;
  plan->roots = host_zalloc(instances->count + 2 * scan->count, sizeof(RootName));
  if (!plan->roots) return fail_host_memory();
  for (size_t i = 0; i < instances->count; i++)
    TRY(add_root(plan, seen, ROOT_KERNEL, instances->items[i]));
  plan->listed = plan->count;
  for (size_t i = 0; i < scan->count; i++) {
    const Declaration *found = &scan->declarations[i];
    RootKind kind = found->kind == DECLARES_KERNEL ? ROOT_KERNEL : ROOT_VARIABLE;
    if (found->kind != DECLARES_TEMPLATE) TRY(add_root(plan, seen, kind, found->name));
  }
  plan->guessed = plan->count;
  for (size_t i = 0; i < scan->count; i++)
    if (scan->declarations[i].overload)
      TRY(add_root(plan, seen, ROOT_KERNEL, scan->declarations[i].overload));
  return OK;
}

static Job make_job(const Plan *plan, size_t first, size_t count) {
  return (Job){plan->source, plan->extract, plan->compiler, plan->roots + first, .count = count};
}

static Status try_roots(Plan *plan, size_t first, size_t count) {
  Binary binary = {0};
  Job job = make_job(plan, first, count);
  Status status = unit_compile(&job, &binary, &plan->log);
  text_free(&binary.image);
  text_free(&binary.symbols);
  return status;
}

static Status build_roots(Plan *plan, size_t count, Labels *labels, Unit **unit) {
  Job job = make_job(plan, 0, count);
  return unit_build(&job, labels, unit, &plan->log);
}

Status fail_job(const Job *job, const char *headline, Text *log) {
  if (!job->extract) return fail_compile(job->source, headline, log);
  Text missing = {0};
  extract_explain(job->extract, log);
  extract_list_missing(job->extract, &missing);
  Status status = log->failed ? fail_host_memory() : fail_compile(job->source, headline, log);
  if (missing.length && !log->failed)
    set_failure("%s\nthese headers were left out, since kernels have CUDA's and those for numbers, "
                "but not the C++ library: %s; give other headers' folders in the `include` option",
                failure_message(), missing.data);
  text_free(&missing);
  return status;
}

static Status explain(Plan *plan, Status status, const char *headline) {
  Job job = make_job(plan, 0, 0);
  return plan->log.length ? fail_job(&job, headline, &plan->log) : status;
}

static void accept(Plan *plan, size_t first, size_t count) {
  memset(plan->note.data + first, 'y', count);
}

// Halves a run of guesses that holds a wrong one.
static Status sift(Plan *plan, size_t first, size_t count) {
  size_t halves[] = {count / 2, count - count / 2};
  for (int i = 0; count > 1 && i < 2; first += halves[i++]) {
    Status status = try_roots(plan, first, halves[i]);
    if (status != OK && !plan->log.length) return status;
    if (status == OK)
      accept(plan, first, halves[i]);
    else
      TRY(sift(plan, first, halves[i]));
  }
  return OK;
}

static bool was_refused(const Plan *plan, const char *overload) {
  size_t length = bare_name_length(overload);
  for (size_t i = plan->listed; i < plan->guessed; i++)
    if (strncmp(plan->roots[i].name, overload, length) == 0 && !plan->roots[i].name[length])
      return plan->note.data[i] == 'n';
  return false;
}

// Once the source itself is known to compile: either an instance is at fault, or a guess.
static Status judge_roots(Plan *plan) {
  if (plan->listed)
    TRY(explain(plan, try_roots(plan, 0, plan->listed), "one of `instances` does not compile:"));
  accept(plan, 0, plan->listed);
  TRY(sift(plan, plan->listed, plan->guessed - plan->listed));
  for (size_t i = plan->guessed; i < plan->count; i++) {
    if (!was_refused(plan, plan->roots[i].name)) continue;
    Status status = try_roots(plan, i, 1);
    if (status != OK && !plan->log.length) return status;
    if (status == OK) accept(plan, i, 1);
  }
  return OK;
}

static bool has_kernels(const Scan *scan) {
  for (size_t i = 0; i < scan->count; i++)
    if (scan->declarations[i].kind != DECLARES_VARIABLE) return true;
  return false;
}

// Leaves `unit` alone, and returns OK, if only some of the roots can be at fault.
static Status build_extract(Plan *plan, Labels *labels, Unit **unit) {
  TRY(extract_create(plan->source, &plan->extract));
  TRY(extract_select(plan->extract, ""));
  if (!plan->extract->sheds && !plan->extract->libraries)
    return explain(plan, FAILED, SOURCE_FAILS);
  for (int round = 0; round < MAX_ROUNDS; round++) {
    Status status = build_roots(plan, plan->guessed, labels, unit);
    if (!plan->log.length) return status;
    bool any;
    TRY(extract_blame(plan->extract, plan->log.data, &any));
    if (!any) break;
  }
  return explain(plan, try_roots(plan, 0, 0), SOURCE_FAILS);
}

// After the source has failed as it stands, with every guess.
static Status investigate(Plan *plan, Labels *labels, Unit **unit) {
  Job as_written = make_job(plan, 0, plan->guessed);
  for (size_t i = 0; i < plan->count; i++) text_add(&plan->note, "n");
  text_add(&plan->note, "");
  TRY(text_status(&plan->note));
  bool is_blamed = !plan->listed && log_blames_source(plan->source, plan->log.data);
  Status status = is_blamed ? FAILED : try_roots(plan, 0, 0);
  if (plan->log.length && !plan->source->generated && has_kernels(&plan->source->scan))
    TRY(build_extract(plan, labels, unit));
  else
    TRY(explain(plan, status, SOURCE_FAILS));
  if (*unit)
    accept(plan, 0, plan->guessed);
  else
    TRY(judge_roots(plan));
  // With nothing left, the failure may have been the machine's, and no script works anyway.
  if (!*unit && !strchr(plan->note.data, 'y')) return OK;
  if (plan->extract) text_add(&plan->note, "x");
  if (plan->extract) extract_save(plan->extract, &plan->note);
  unit_note(&as_written, &plan->note);
  return OK;
}

static Status build(Plan *plan, Labels *labels, Unit **unit) {
  Job as_written = make_job(plan, 0, plan->guessed);
  if (!unit_recall(&as_written, &plan->note) ||
      strspn(text_string(&plan->note), "yn") != plan->count) {
    text_free(&plan->note);
    Status status = build_roots(plan, plan->guessed, labels, unit);
    if (!plan->log.length) return status;
    TRY(investigate(plan, labels, unit));
    if (*unit) return OK;
  } else if (plan->note.length > plan->count) {
    TRY(extract_create(plan->source, &plan->extract));
    extract_restore(plan->extract, plan->note.data + plan->count + 1);
  }
  size_t kept = 0;
  for (size_t i = 0; i < plan->count; i++)
    if (plan->note.data[i] == 'y') plan->roots[kept++] = plan->roots[i];
  return explain(plan, build_roots(plan, kept, labels, unit), SOURCE_FAILS);
}

// A kernel that shares its name only with other kinds of function goes by that name.
static void shorten_names(Unit *unit) {
  for (Root *root = unit->roots; root < unit->roots + unit->count; root++) {
    size_t length = bare_name_length(root->name), sharing = 0;
    if (root->name[length] != '(') continue;
    for (const Root *other = unit->roots; other < unit->roots + unit->count; other++)
      sharing += strncmp(other->spelling, root->spelling, length + 1) == 0;
    if (sharing == 1) root->name[length] = '\0';
  }
}

Status first_unit_build(Source *source, Compiler *compiler, Labels *labels, Unit **unit) {
  Plan plan = {.source = source, .compiler = compiler};
  Map seen = {0};
  Status status = list_roots(&plan, &seen);
  if (status == OK) status = build(&plan, labels, unit);
  if (status == OK) {
    (*unit)->extract = plan.extract;
    shorten_names(*unit);
  } else {
    extract_free(plan.extract);
  }
  map_free(&seen, NULL);
  host_free(plan.roots);
  text_free(&plan.note);
  text_free(&plan.log);
  return status;
}
