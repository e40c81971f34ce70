// Compiles a request into a shared object with the host's C++ compiler.
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "device/cpu/cpu.h"
#include "device/cpu/image.h"
#include "device/cpu/workspace.h"
#include "device/options.h"

#define SOURCE_FILE "<source>"
#define IMAGE_FILE "<image>"
#define FATAL_ERROR "fatal error: "

Status cpu_describe_compiler(Device *device, Text *description) {
  Toolchain *toolchain = &((CpuDevice *)device)->toolchain;
  TRY(toolchain_find(toolchain));
  struct utsname system = {0};
  uname(&system);
  const char *version = text_string(&toolchain->version);
  text_format(description, "%s %.*s", system.machine, (int)strcspn(version, "\n"), version);
  Text flags = {0};
  toolchain_flags(toolchain, &flags);
  for (size_t at = 0; !flags.failed && at < flags.length; at += strlen(flags.data + at) + 1)
    text_format(description, " %s", flags.data + at);
  Status status = text_status(&flags);
  text_free(&flags);
  return status == OK ? text_status(description) : status;
}

// The shim needs C++17, which takes nearly all earlier code. Options that tune GPU code are
// ignored.
static void add_options(const CompileRequest *request, Text *words) {
  bool cxx20 = false;
  for (int i = 0; i < request->option_count; i++) {
    const char *value = option_value(request->options[i], "-I", "--include-path");
    if (value && *value) {
      add_word(words, "-I");
      add_word(words, value);
    } else if ((value = option_value(request->options[i], "-std", "--std"))) {
      cxx20 = strcmp(value, "c++20") == 0;
    }
  }
  add_word(words, cxx20 ? "-std=c++20" : "-std=c++17");
}

static void add_path(Text *words, const char *before, const Workspace *workspace,
                     const char *after) {
  text_format(words, "%s%s", before, workspace->path);
  add_word(words, after);
}

static void build_arguments(const Toolchain *toolchain, const CompileRequest *request,
                            const Workspace *workspace, Text *words) {
  toolchain_flags(toolchain, words);
  add_path(words, "-I", workspace, "");
  add_options(request, words);
  add_path(words, "-I", workspace, "cpu/include");
  add_path(words, "-I", workspace, "nvrtc"); // the standard headers, alike on both devices
  add_path(words, "-fmacro-prefix-map=", workspace, "=");
  add_path(words, "-o", workspace, IMAGE_FILE);
  add_word(words, "-xc++");
  add_path(words, "", workspace, SOURCE_FILE);
  add_word(words, "-lm");
  add_word(words, "-lc");
  add_word(words, "-lgcc");
}

static void append_without(Text *log, const char *messages, const char *unwanted) {
  for (const char *found; (found = strstr(messages, unwanted)); messages = found + strlen(unwanted))
    text_append(log, messages, (size_t)(found - messages));
  if (*messages) text_add(log, messages);
}

// The compiler can only say that such a header is missing.
static void explain_missing_header(const char *messages, Text *log) {
  static const struct {
    const char *header, *feature;
  } GPU_ONLY[] = {{"cub/", "CUB"},
                  {"thrust/", "Thrust"},
                  {"cuda/", "libcu++"},
                  {"mma.h", "wmma"},
                  {"curand", "cuRAND"},
                  {"cuda_", "this part of the CUDA toolkit"},
                  {"cooperative_groups/", "this part of cooperative groups"}};
  const char *header = strstr(messages, FATAL_ERROR);
  if (!header) return;
  header += strlen(FATAL_ERROR);
  header += *header == '\'';
  for (size_t i = 0; i < sizeof GPU_ONLY / sizeof *GPU_ONLY; i++) {
    if (strncmp(header, GPU_ONLY[i].header, strlen(GPU_ONLY[i].header)) != 0 || log->failed)
      continue;
    log->length = (size_t)(strstr(log->data, FATAL_ERROR) - log->data);
    text_format(log,
                "error: <%.*s>: %s cannot run on the CPU device; put it under #ifndef GPULUA_CPU\n",
                (int)strcspn(header, ":'\n"), header, GPU_ONLY[i].feature);
  }
}

static Status run_compiler(const Toolchain *toolchain, const CompileRequest *request,
                           const Workspace *workspace, Text *log) {
  Text words = {0}, messages = {0};
  bool succeeded = false;
  build_arguments(toolchain, request, workspace, &words);
  Status status = toolchain_run(toolchain, &words, &messages, &succeeded);
  if (status == OK) append_without(log, text_string(&messages), workspace->path);
  if (status == OK) explain_missing_header(text_string(&messages), log);
  text_free(&words);
  text_free(&messages);
  TRY(status);
  return succeeded ? OK : fail("the kernel did not compile");
}

static Status compile_in(const Workspace *workspace, const Toolchain *toolchain,
                         const CompileRequest *request, Binary *binary, Text *log) {
  Text source = {0};
  Status status = cpu_write_source(request, &source, &binary->symbols);
  if (status == OK) status = workspace_write(workspace, SOURCE_FILE, source.data, source.length);
  text_free(&source);
  TRY(status);
  TRY(run_compiler(toolchain, request, workspace, log));
  char path[sizeof workspace->path + sizeof IMAGE_FILE];
  snprintf(path, sizeof path, "%s" IMAGE_FILE, workspace->path);
  TRY(text_read_file(&binary->image, path));
  return image_finish(&binary->image, request->file_name, log);
}

Status cpu_compile(Device *device, const CompileRequest *request, Binary *binary, Text *log) {
  Toolchain *toolchain = &((CpuDevice *)device)->toolchain;
  TRY(toolchain_find(toolchain));
  Workspace workspace;
  Status status = workspace_create(&workspace);
  if (status == OK) status = compile_in(&workspace, toolchain, request, binary, log);
  workspace_remove(&workspace);
  if (!log->failed) return status;
  text_free(log);
  return fail_host_memory();
}
