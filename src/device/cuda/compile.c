// Loads NVRTC on the first compile, and gives it our defaults and headers.
#include "device/cuda/compile.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/apart.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "device/cuda/places.h"
#include "device/cuda/toolkit.h"
#include "device/options.h"

#define NVRTC_FUNCTIONS(X)                                                                         \
  X(Version)                                                                                       \
  X(GetErrorString)                                                                                \
  X(GetNumSupportedArchs)                                                                          \
  X(GetSupportedArchs)                                                                             \
  X(CreateProgram)                                                                                 \
  X(DestroyProgram)                                                                                \
  X(AddNameExpression)                                                                             \
  X(CompileProgram)                                                                                \
  X(GetLoweredName)                                                                                \
  X(GetProgramLogSize)                                                                             \
  X(GetProgramLog)                                                                                 \
  X(GetCUBINSize)                                                                                  \
  X(GetCUBIN)                                                                                      \
  X(GetPTXSize)                                                                                    \
  X(GetPTX)

enum { MAX_ARCHITECTURES = 128, MAX_DEFAULT_OPTIONS = 20, HOPPER = 90 };

// Filled under the lock, and constant once `loaded`.
static struct {
#define DECLARE(name) __typeof__(nvrtc##name) *name;
  NVRTC_FUNCTIONS(DECLARE)
#undef DECLARE
  bool loaded;
  int major, minor;
  int architectures[MAX_ARCHITECTURES], architecture_count;
  Text header_folders; // each ended by a zero byte
} nvrtc;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static Status check(nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return OK;
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) return fail_host_memory();
  return fail("NVRTC failed: %s", nvrtc.GetErrorString(result));
}

// NVRTC opens this by name alone, which fails if its folder is not on the loader path.
static void preload_builtins(void) {
  char name[64], path[PATH_MAX];
  snprintf(name, sizeof name, "libnvrtc-builtins.so.%d.%d", nvrtc.major, nvrtc.minor);
  const char *library = toolkit_path(LIBRARY_NVRTC);
  snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(library, '/') - library), library, name);
  dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

// NVRTC frees megabytes after each compile, which glibc would hand back and then fault in again.
// glibc keeps up to twice the largest block that it has seen freed, unless the host sets a limit.
static void keep_freed_memory(void) {
  enum { BLOCK_BYTES = 8 << 20 };
  void *volatile block = malloc(BLOCK_BYTES);
  free(block);
}

static Status load_unguarded(void) {
  static const ToolkitSymbol SYMBOLS[] = {
#define ENTRY(name) {"nvrtc" #name, &nvrtc.name},
      NVRTC_FUNCTIONS(ENTRY){0},
#undef ENTRY
  };
  static ToolkitImports imports = {.library = LIBRARY_NVRTC, .symbols = SYMBOLS};
  TRY(toolkit_load(&imports));
  TRY(check(nvrtc.Version(&nvrtc.major, &nvrtc.minor)));
  TRY(check(nvrtc.GetNumSupportedArchs(&nvrtc.architecture_count)));
  if (nvrtc.architecture_count > MAX_ARCHITECTURES)
    return fail("NVRTC lists more than %d architectures", MAX_ARCHITECTURES);
  TRY(check(nvrtc.GetSupportedArchs(nvrtc.architectures)));
  preload_builtins();
  keep_freed_memory();
  text_free(&nvrtc.header_folders);
  places_add_headers(toolkit_path(LIBRARY_NVRTC), &nvrtc.header_folders);
  TRY(text_status(&nvrtc.header_folders));
  nvrtc.loaded = true;
  return OK;
}

static Status load(void) {
  pthread_mutex_lock(&lock);
  Status status = nvrtc.loaded ? OK : load_unguarded();
  pthread_mutex_unlock(&lock);
  return status;
}

Status nvrtc_describe(int architecture, Text *description) {
  TRY(toolkit_find(LIBRARY_NVRTC));
  const char *path = toolkit_path(LIBRARY_NVRTC);
  struct stat file;
  if (stat(path, &file) != 0) return fail("NVRTC (%s) has gone; reinstall the CUDA toolkit", path);
  text_format(description, "sm_%d, %s, %lld bytes, modified %lld\n", architecture, path,
              (long long)file.st_size, (long long)file.st_mtime);
  return text_status(description);
}

Status nvrtc_version(Text *version) {
  TRY(load());
  text_format(version, "%d.%d (%s)", nvrtc.major, nvrtc.minor, toolkit_path(LIBRARY_NVRTC));
  return OK;
}

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

// NVRTC objects to an option given twice, so a default yields to either spelling of it.
static bool has_option(const CompileRequest *request, const char *brief, const char *full) {
  for (int i = 0; i < request->option_count; i++)
    if (option_value(request->options[i], brief, full)) return true;
  return false;
}

static Status target_option(int architecture, Product product, char *option, size_t size) {
  int best = 0;
  for (int i = 0; i < nvrtc.architecture_count; i++)
    if (nvrtc.architectures[i] <= architecture && nvrtc.architectures[i] > best)
      best = nvrtc.architectures[i];
  if (!best)
    return fail(
        "NVRTC %d.%d no longer compiles for this GPU (sm_%d); run `pip install "
        "nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12`, or set CUDA_HOME to a CUDA 12 toolkit",
        nvrtc.major, nvrtc.minor, architecture);
  // From Hopper on, an "a" adds the instructions that later GPUs may lack, such as wgmma.
  bool is_exact = best == architecture, is_binary = is_exact && product != PRODUCT_VERDICT;
  snprintf(option, size, "-arch=%s_%d%s", is_binary ? "sm" : "compute", best,
           is_exact && best >= HOPPER ? "a" : "");
  return OK;
}

// Files under nvrtc/ stand in for standard headers, and those under cpu/ are not for us.
static Status create_program(const CompileRequest *request, nvrtcProgram *program) {
  size_t files = 0;
  while (KERNEL_FILES[files].name) files++;
  size_t room = files + (size_t)request->header_count;
  typedef char HeaderName[32];
  const char **names = host_zalloc(room, 2 * sizeof *names + sizeof(HeaderName));
  if (!names) return fail_host_memory();
  const char **texts = names + room;
  HeaderName *numbered = (HeaderName *)(texts + room);
  int count = 0;
  for (; count < request->header_count; count++) {
    snprintf(numbered[count], sizeof *numbered, REQUEST_HEADER_NAME, count);
    names[count] = numbered[count];
    texts[count] = request->headers[count];
  }
  for (const EmbeddedFile *file = KERNEL_FILES; file->name; file++) {
    if (starts_with(file->name, "cpu/")) continue;
    names[count] = file->name + (starts_with(file->name, "nvrtc/") ? strlen("nvrtc/") : 0);
    texts[count++] = file->text;
  }
  nvrtcResult result =
      nvrtc.CreateProgram(program, request->source, request->file_name, count, texts, names);
  host_free(names);
  return check(result);
}

// Appends one of a program's outputs. NVRTC counts the terminator of those that are text.
static Status append_output(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *),
                            nvrtcResult (*read)(nvrtcProgram, char *), Text *output) {
  size_t bytes = 0;
  TRY(check(measure(program, &bytes)));
  if (bytes == 0) return OK;
  char *data = host_alloc(bytes);
  if (!data) return fail_host_memory();
  Status status = check(read(program, data));
  if (status == OK) text_append(output, data, bytes);
  host_free(data);
  return status == OK ? text_status(output) : status;
}

static Status read_outcome(nvrtcProgram program, nvrtcResult result, Text *log) {
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) return fail_host_memory();
  Text messages = {0};
  Status status = append_output(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, &messages);
  if (status == OK && (result == NVRTC_SUCCESS || result == NVRTC_ERROR_COMPILATION)) {
    if (*text_string(&messages)) text_add(log, messages.data);
    status = text_status(log);
    if (status == OK && result != NVRTC_SUCCESS) status = fail("the kernel does not compile");
  } else if (status == OK) {
    status = fail("NVRTC failed (%s): %s", nvrtc.GetErrorString(result), text_string(&messages));
  }
  text_free(&messages);
  return status;
}

typedef struct {
  nvrtcProgram program;
  int option_count;
  const char **options;
  nvrtcResult result;
} Compilation;

static void compile_program(void *context) {
  Compilation *call = context;
  call->result = nvrtc.CompileProgram(call->program, call->option_count, call->options);
}

static Status run(nvrtcProgram program, const char *target, const CompileRequest *request,
                  Text *log) {
  const char **options =
      host_zalloc((size_t)request->option_count + MAX_DEFAULT_OPTIONS, sizeof *options);
  if (!options) return fail_host_memory();
  int count = 0;
  for (; count < request->option_count; count++) options[count] = request->options[count];
  if (!has_option(request, "-arch", "--gpu-architecture")) options[count++] = target;
  if (!has_option(request, "-std", "--std")) options[count++] = "-std=c++17";
  if (!has_option(request, "-default-device", "--device-as-default-execution-space"))
    options[count++] = "-default-device";
  if (request->product == PRODUCT_VERDICT) options[count++] = "-D" CHECK_ONLY_MACRO;
  int version = 100 * nvrtc.major + nvrtc.minor;
  if (request->product == PRODUCT_VERDICT && version >= 1208)
    options[count++] = "-fdevice-syntax-only";
  if (request->is_builtin && version >= 1204) options[count++] = "-minimal";
  if (request->is_builtin && version >= 1300 && starts_with(request->source, QUICK_COMPILE_MARK))
    options[count++] = "-Ofc=min";
  // NVRTC's own cache starts the driver, which the CPU device must not: a later fork would lose it.
  if (request->product != PRODUCT_MODULE && version >= 1209 &&
      !has_option(request, "-no-cache", "--no-cache"))
    options[count++] = "-no-cache";
  const Text *folders = &nvrtc.header_folders;
  for (size_t at = 0; at < folders->length; at += strlen(folders->data + at) + 1) {
    options[count++] = "-I";
    options[count++] = folders->data + at;
  }
  Compilation call = {program, count, options, NVRTC_SUCCESS};
  Status status = run_apart(compile_program, &call);
  host_free(options);
  TRY(status);
  return read_outcome(program, call.result, log);
}

// See user/grid_sync.cuh. One in a function that was not inlined is missed.
static bool syncs_grid(const char *ptx, const char *symbol) {
  static const char ENTRY[] = ".entry ";
  for (const char *at = ptx; (at = strstr(at, ENTRY));) {
    at += strlen(ENTRY);
    if (!starts_with(at, symbol) || at[strlen(symbol)] != '(') continue;
    const char *mark = strstr(at, "// gpulua_grid_sync"), *next = strstr(at, ENTRY);
    return mark && (!next || mark < next);
  }
  return false;
}

static Status list_symbols(nvrtcProgram program, const CompileRequest *request, const char *ptx,
                           Text *symbols) {
  for (int i = 0; i < request->name_count; i++) {
    const char *symbol;
    TRY(check(nvrtc.GetLoweredName(program, request->names[i], &symbol)));
    text_add(symbols, symbol);
    if (syncs_grid(ptx, symbol)) text_format(symbols, "%c", SYNCS_GRID_MARK);
    text_add(symbols, "\n");
  }
  return text_status(symbols);
}

static Status collect(nvrtcProgram program, const CompileRequest *request, Binary *binary) {
  if (request->product != PRODUCT_PTX)
    TRY(append_output(program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, &binary->image));
  if (binary->image.length == 0 && request->product == PRODUCT_CUBIN)
    return fail("NVRTC made only PTX, since the GPU is newer than it, or by the -arch flag");
  if (binary->image.length == 0)
    TRY(append_output(program, nvrtc.GetPTXSize, nvrtc.GetPTX, &binary->image));
  if (binary->image.length <= 1)
    return fail("NVRTC made no code that can be loaded; remove flags such as -dlto");
  Text ptx = {0};
  Status status =
      request->from_user ? append_output(program, nvrtc.GetPTXSize, nvrtc.GetPTX, &ptx) : OK;
  if (status == OK) status = list_symbols(program, request, text_string(&ptx), &binary->symbols);
  text_free(&ptx);
  return status;
}

Status nvrtc_compile(int architecture, const CompileRequest *request, Binary *binary, Text *log) {
  TRY(load());
  char target[32];
  TRY(target_option(architecture, request->product, target, sizeof target));
  nvrtcProgram program;
  TRY(create_program(request, &program));
  Status status = OK;
  for (int i = 0; status == OK && i < request->name_count; i++)
    status = check(nvrtc.AddNameExpression(program, request->names[i]));
  if (status == OK) status = run(program, target, request, log);
  if (status == OK && request->product != PRODUCT_VERDICT)
    status = collect(program, request, binary);
  nvrtc.DestroyProgram(&program);
  return status;
}

Status cuda_describe_offline(Text *description) { return nvrtc_describe(HOPPER, description); }

Status cuda_compile_offline(const CompileRequest *request, Binary *binary, Text *log) {
  return nvrtc_compile(HOPPER, request, binary, log);
}
