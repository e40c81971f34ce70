#include "queue/builtin.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "compile/compiler.h"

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

static Status build(Context *context, const char *source, const char *entry, Loaded *loaded) {
  static const char *const OPTIONS[] = {"--fmad=false"};
  CompileRequest request = {source, "builtin.cu", OPTIONS, 1, &entry, .name_count = 1};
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

Status builtin_compile(Context *context, const void *key, size_t key_bytes, const char *name,
                       const char *source, const char *entry, const Builtin **builtin) {
  Loaded *loaded = host_zalloc(1, sizeof *loaded);
  if (!loaded) return fail_host_memory();
  loaded->device = context->device;
  Status status = label_intern(&context->runtime->labels, name, &loaded->builtin.origin.name);
  if (status == OK) status = build(context, source, entry, loaded);
  if (status == OK) status = map_add(&context->compiler->builtins, key, key_bytes, loaded);
  if (status != OK) {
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

Status builtin_launch(Context *context, const Builtin *builtin, Geometry geometry,
                      const void *parameters, size_t bytes) {
  Command command = {.kind = COMMAND_LAUNCH,
                     .launch = {.function = builtin->function.handle,
                                .shared_bytes = geometry.shared_bytes,
                                .starts_early = context->device->limits.starts_early,
                                .parameters = parameters,
                                .parameter_bytes = bytes}};
  for (int axis = 0; axis < 3; axis++) {
    command.launch.grid[axis] = geometry.grid[axis] ? geometry.grid[axis] : 1;
    command.launch.block[axis] = geometry.block[axis] ? geometry.block[axis] : 1;
  }
  return queue_submit(context, &command, builtin->origin);
}
