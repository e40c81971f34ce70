#include "queue/builtin.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "compile/compiler.h"
#include "queue/backlog.h"

typedef struct {
  Builtin builtin;
  Device *device;
  DeviceModule *module;
} Loaded;

static void unload(void *value) {
  Loaded *loaded = value;
  if (loaded->module) loaded->device->ops->unload(loaded->device, loaded->module);
  host_free(loaded);
}

void builtins_close(Context *context) { map_free(&context->compiler->builtins, unload); }

const Builtin *builtin_find(const Context *context, const void *key, size_t key_bytes) {
  return map_find(&context->compiler->builtins, key, key_bytes);
}

static Status load(Loaded *loaded, Binary *binary) {
  Device *device = loaded->device;
  DeviceModule *module;
  TRY(device->ops->load(device, binary->image.data, binary->image.length, &module));
  loaded->module = module;
  binary->symbols.data[strcspn(binary->symbols.data, "\n")] = '\0';
  return device->ops->function(device, module, binary->symbols.data, &loaded->builtin.function);
}

static CompileRequest request_for(const char *source, const char *const *entry) {
  static const char *const OPTIONS[] = {"--fmad=false"};
  return (CompileRequest){.source = source,
                          .file_name = "builtin.cu",
                          .options = OPTIONS,
                          .option_count = 1,
                          .names = entry,
                          .name_count = 1,
                          .is_builtin = true};
}

static Status build(Context *context, const char *source, const char *entry, Loaded *loaded) {
  CompileRequest request = request_for(source, &entry);
  Binary binary = {0};
  Text log = {0};
  Status status = compiler_build(context->compiler, &request, &binary, &log);
  if (status == OK)
    status = fault_check(context, load(loaded, &binary));
  else if (log.length)
    set_failure("gpulua's own kernel %s did not compile; please report this:\n%s", entry, log.data);
  text_free(&binary.image);
  text_free(&binary.symbols);
  text_free(&log);
  return status;
}

// ---- Compiling while the script goes on

typedef struct {
  Errand errand;
  Loaded *loaded;
  char *source, *entry;
  Binary binary;
  bool is_good;
  double seconds;
} Pending;

static CompileRequest request_of(const Pending *pending) {
  return request_for(pending->source, (const char *const *)&pending->entry);
}

static void compile_pending(Errand *errand) {
  Pending *pending = (Pending *)errand;
  Device *device = pending->loaded->device;
  CompileRequest request = request_of(pending);
  Text log = {0};
  double start = clock_seconds();
  pending->is_good = device->ops->compile(device, &request, &pending->binary, &log) == OK;
  pending->seconds = clock_seconds() - start;
  text_free(&log);
}

// After a failure, a second try either works or puts it into words.
static Status load_pending(Errand *errand, Context *context) {
  Pending *pending = (Pending *)errand;
  if (!pending->is_good) return build(context, pending->source, pending->entry, pending->loaded);
  CompileRequest request = request_of(pending);
  context->runtime->stats.compile_seconds += pending->seconds;
  compiler_keep(context->compiler, &request, &pending->binary);
  return load(pending->loaded, &pending->binary);
}

static void discard_pending(Errand *errand) {
  Pending *pending = (Pending *)errand;
  host_free(pending->source);
  host_free(pending->entry);
  text_free(&pending->binary.image);
  text_free(&pending->binary.symbols);
  host_free(pending);
}

// The first compile is waited for, so that a missing compiler is an error at the script's line.
static bool start_build(Context *context, const char *source, const char *entry, Loaded *loaded) {
  CompileRequest request = request_for(source, &entry);
  if (!context->compiler->has_compiled || !queue_may_hold(context) ||
      compiler_has_cached(context->compiler, &request))
    return false;
  Pending *pending = host_alloc(sizeof *pending);
  if (!pending) return false;
  *pending = (Pending){{compile_pending, load_pending, discard_pending},
                       loaded,
                       host_strdup(source),
                       .entry = host_strdup(entry)};
  bool has_started = pending->source && pending->entry && backlog_start(context, &pending->errand);
  if (!has_started) discard_pending(&pending->errand);
  context->runtime->stats.compiles += has_started;
  return has_started;
}

// ---- Finding and launching

Status builtin_compile(Context *context, const void *key, size_t key_bytes, const char *name,
                       const char *source, const char *entry, const Builtin **builtin) {
  Loaded *loaded = host_zalloc(1, sizeof *loaded);
  if (!loaded) return fail_host_memory();
  loaded->device = context->device;
  Status status = label_intern(&context->runtime->labels, name, &loaded->builtin.origin.name);
  if (status == OK && !start_build(context, source, entry, loaded))
    status = build(context, source, entry, loaded);
  if (status == OK) status = map_add(&context->compiler->builtins, key, key_bytes, loaded);
  if (status != OK) {
    backlog_finish(context); // which may be about to fill it
    unload(loaded);
    return status;
  }
  *builtin = &loaded->builtin;
  return OK;
}

Status builtin_get(Context *context, const Builtin **builtin, const char *file, const char *entry,
                   ...) {
  char key[256];
  va_list arguments;
  va_start(arguments, entry);
  vsnprintf(key, sizeof key, entry, arguments);
  va_end(arguments);
  size_t length = strlen(key);
  if ((*builtin = builtin_find(context, key, length))) return OK;

  char source[128], name[64];
  const char *scope = strstr(key, "::"), *bare = scope ? scope + 2 : key;
  snprintf(source, sizeof source, "#include \"%s\"\n", file);
  snprintf(name, sizeof name, "%.*s", (int)strcspn(bare, "<"), bare);
  return builtin_compile(context, key, length, name, source, key, builtin);
}

Command builtin_command(const Context *context, const Builtin *builtin, Geometry geometry,
                        const void *parameters, size_t bytes) {
  Command command = {.kind = COMMAND_LAUNCH,
                     .launch = {.function = builtin->function.handle,
                                .builtin = &builtin->function,
                                .shared_bytes = geometry.shared_bytes,
                                .starts_early = context->device->limits.starts_early,
                                .parameters = parameters,
                                .parameter_bytes = bytes,
                                .offsets = geometry.offsets}};
  for (int axis = 0; axis < 3; axis++) {
    command.launch.grid[axis] = geometry.grid[axis] ? geometry.grid[axis] : 1;
    command.launch.block[axis] = geometry.block[axis] ? geometry.block[axis] : 1;
  }
  return command;
}

Status builtin_launch(Context *context, const Builtin *builtin, Geometry geometry,
                      const void *parameters, size_t bytes) {
  enum { USUAL_SHARED_BYTES = 48 << 10 };
  Device *device = context->device;
  bool needs_leave = geometry.shared_bytes > USUAL_SHARED_BYTES;
  if (!builtin->function.handle && (needs_leave || !queue_may_hold(context)))
    TRY(backlog_finish(context));
  if (needs_leave)
    TRY(fault_check(context, device->ops->allow_shared(device, builtin->function.handle,
                                                       geometry.shared_bytes)));
  Command command = builtin_command(context, builtin, geometry, parameters, bytes);
  return queue_submit(context, &command, builtin->origin);
}
