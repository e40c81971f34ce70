#include "compile/first_unit.h"

#include "base/memory.h"
#include "compile/diagnostics.h"

// Each round may uncover more wrong guesses, or host code that needed what the last one removed.
// NVRTC stops at 100 errors, so the headers of a large project take a dozen.
enum { MAX_ROUNDS = 32 };

typedef struct {
  Source *source;
  Compiler *compiler;
  Extract *extract;
  // The listed instances, which must compile; then the scan's guesses; then its kernels again with
  // their types, for those that a name alone does not pick out.
  RootName *roots, *chosen;
  size_t listed, guessed, count;
  Text note; // 'y' for each root that is chosen, else 'n'; then with an extract, 'x' and what that
             // saves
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
  size_t most = instances->count + 2 * scan->count;
  if (!(plan->roots = host_zalloc(2 * most, sizeof(RootName)))) return fail_host_memory();
  plan->chosen = plan->roots + most;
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

static Status try_job(Plan *plan, Job job) {
  Binary binary = {0};
  Status status = unit_compile(&job, &binary, &plan->log);
  text_free(&binary.image);
  text_free(&binary.symbols);
  return status;
}

static Status try_roots(Plan *plan, size_t first, size_t count) {
  return try_job(plan, make_job(plan, first, count));
}

static Status build_chosen(Plan *plan, Labels *labels, Unit **unit) {
  Job job = {plan->source, plan->extract, plan->compiler, plan->chosen, .count = 0};
  for (size_t i = 0; i < plan->count; i++)
    if (plan->note.data[i] == 'y') plan->chosen[job.count++] = plan->roots[i];
  return unit_build(&job, labels, unit, &plan->log);
}

static bool may_lack_a_header(const char *log) {
  static const char *const SIGNS[] = {"qualified name is not allowed", "is not a template",
                                      "has no storage class", "no operator", "match for 'operator"};
  for (size_t i = 0; i < sizeof SIGNS / sizeof *SIGNS; i++)
    if (strstr(log, SIGNS[i])) return true;
  while (*log && !message_lacks_a_name(log)) log = next_message(log);
  return *log;
}

Status fail_job(const Job *job, const char *headline, Text *log) {
  if (!job->extract) return fail_compile(job->source, headline, log);
  Text missing = {0};
  extract_explain(job->extract, log);
  extract_list_missing(job->extract, &missing);
  Status status = log->failed ? fail_host_memory() : fail_compile(job->source, headline, log);
  if (missing.length && may_lack_a_header(failure_message()))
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

static Status explain_source(Plan *plan, Status status) {
  return explain(plan, status,
                 plan->source->image.length ? "the `declare` option does not compile:"
                                            : "the kernel source does not compile:");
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

static bool is_overload(const char *overload, const char *name) {
  size_t length = bare_name_length(overload);
  return strncmp(name, overload, length) == 0 && !name[length];
}

static void choose_only(Plan *plan, size_t count) {
  memset(plan->note.data, 'n', plan->count);
  accept(plan, 0, count);
}

// Where the compiler does not say which root it objects to: either an instance, or a guess.
static Status search_roots(Plan *plan) {
  static const RootName FAULTLESS = {ROOT_TYPE, "int"};
  Job plainest = {plan->source, plan->extract, plan->compiler, &FAULTLESS, .count = 1};
  TRY(explain(plan, try_job(plan, plainest),
              "the source compiles, but not with the lines that gpulua adds to learn its kernels' "
              "parameters; #undef at its end any macro that changes a word in them:"));
  if (plan->listed)
    TRY(explain(plan, try_roots(plan, 0, plan->listed), "one of `instances` does not compile:"));
  choose_only(plan, plan->listed);
  TRY(sift(plan, plan->listed, plan->guessed - plan->listed));
  for (size_t guess = plan->listed; guess < plan->guessed; guess++)
    for (size_t i = plan->guessed; plan->note.data[guess] == 'n' && i < plan->count; i++) {
      if (!is_overload(plan->roots[i].name, plan->roots[guess].name)) continue;
      Status status = try_roots(plan, i, 1);
      if (status != OK && !plan->log.length) return status;
      if (status == OK) accept(plan, i, 1);
    }
  return OK;
}

// Drops the guesses that the log names as absent or ambiguous, and chooses the second kind's
// overloads instead. False if it names none.
static bool blame_guesses(Plan *plan) {
  bool any = false;
  for (const char *at = plan->log.data; *at; at = next_message(at)) {
    long line = message_is_error(at) ? message_line(at, ROOTS_FILE_NAME, NULL) : 0;
    bool is_ambiguous = message_mentions(at, "overloaded");
    if (line < 1 || (size_t)line > plan->count || !(is_ambiguous || message_lacks_a_name(at)))
      continue;
    const char *name = plan->chosen[line - 1].name;
    for (size_t i = plan->listed; name && i < plan->count; i++) {
      if (plan->roots[i].name == name) {
        any |= plan->note.data[i] == 'y';
        plan->note.data[i] = 'n';
      } else if (is_ambiguous && i >= plan->guessed && is_overload(plan->roots[i].name, name)) {
        accept(plan, i, 1);
      }
    }
  }
  return any;
}

// Once the source has failed as it stands. Leaves no extract where that would change nothing.
static Status start_extract(Plan *plan) {
  if (plan->source->generated || !plan->source->scan.has_kernels) return OK;
  TRY(extract_create(plan->source, &plan->extract));
  TRY(extract_select(plan->extract, ""));
  choose_only(plan, plan->guessed);
  bool may_launch = strstr(text_string(&plan->source->text), "<<<"); // the extract explains that
  Extract *extract = plan->extract;
  if (extract->sheds || extract->libraries || extract->has_marked_lambdas || may_launch ||
      extract_supply_names(extract, plan->log.data))
    return OK;
  extract_free(plan->extract);
  plan->extract = NULL;
  return OK;
}

// Learns from a failure what to try next. `is_final` if nothing more can be learnt after that.
static Status revise(Plan *plan, bool *is_final) {
  bool is_blamed = log_blames_source(plan->source, plan->log.data), any = false;
  if (plan->extract) TRY(extract_blame(plan->extract, plan->log.data, &any));
  if (any || (!is_blamed && blame_guesses(plan))) return OK;
  if (plan->extract && extract_supply_names(plan->extract, plan->log.data)) return OK;
  // An error in a template's lines may be an instance's fault.
  bool is_sure = is_blamed && !plan->listed;
  Status status = is_sure ? FAILED : try_roots(plan, 0, 0);
  if (plan->log.length && !plan->extract) {
    TRY(start_extract(plan));
    if (plan->extract) return OK;
  }
  // With no roots, the errors are the source's alone.
  TRY(explain_source(plan, is_sure ? try_roots(plan, 0, 0) : status));
  *is_final = true;
  return search_roots(plan);
}

static bool recall(Plan *plan, const Job *as_written) {
  if (unit_recall(as_written, &plan->note) && strspn(text_string(&plan->note), "yn") == plan->count)
    return true;
  text_free(&plan->note);
  text_add(&plan->note, "");
  for (size_t i = 0; i < plan->count; i++) text_add(&plan->note, i < plan->guessed ? "y" : "n");
  return false;
}

static Status build(Plan *plan, Labels *labels, Unit **unit) {
  Job as_written = make_job(plan, 0, plan->guessed);
  bool is_final = recall(plan, &as_written);
  TRY(text_status(&plan->note));
  if (plan->note.length > plan->count) {
    TRY(extract_create(plan->source, &plan->extract));
    extract_restore(plan->extract, plan->note.data + plan->count + 1);
  }
  int rounds = 0;
  for (Status status; (status = build_chosen(plan, labels, unit)) != OK; rounds++) {
    if (!plan->log.length || is_final || rounds == MAX_ROUNDS) return explain_source(plan, status);
    TRY(revise(plan, &is_final));
  }
  // With no root left, the failure may have been the machine's, and no script works anyway.
  if (rounds == 0 || (plan->count && !strchr(plan->note.data, 'y'))) return OK;
  if (plan->extract) text_add(&plan->note, "x");
  if (plan->extract) extract_save(plan->extract, &plan->note);
  unit_note(&as_written, &plan->note);
  return OK;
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
