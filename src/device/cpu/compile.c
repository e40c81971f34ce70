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
#define SPELLING(macro) #macro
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
  text_add(description, ", checked by ");
  if (cuda_describe_offline(description) != OK) text_add(description, "nothing");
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
  if (request->from_user) add_word(words, "-Wuninitialized");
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

// Nor does it know why such a name is undeclared.
static void explain_missing_names(Text *log) {
  static const struct {
    const char *name, *feature;
  } GPU_ONLY[] = {
      {"'tex1D", "textures"},       {"'tex2D", "textures"},        {"'tex3D", "textures"},
      {"'surf1D", "surfaces"},      {"'surf2D", "surfaces"},       {"'surf3D", "surfaces"},
      {"this_cluster", "clusters"}, {"cluster_group", "clusters"}, {"'__cluster", "clusters"}};
  for (size_t i = 0; i < sizeof GPU_ONLY / sizeof *GPU_ONLY; i++) {
    const char *name = strstr(text_string(log), GPU_ONLY[i].name);
    const char *end = name ? memrchr(log->data, '\n', (size_t)(name - log->data)) : NULL;
    const char *line = end ? end + 1 : text_string(log), *error = strstr(line, "error: ");
    if (!name || !error || error > name) continue;
    Text explained = {0};
    text_format(&explained, "%.*s%s cannot run on the CPU device; use a GPU\n%s",
                (int)(error - log->data + (ptrdiff_t)strlen("error: ")), log->data,
                GPU_ONLY[i].feature, name + strcspn(name, "\n"));
    explained.failed |= log->failed;
    text_free(log);
    *log = explained;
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
  if (status == OK && !succeeded) explain_missing_names(log);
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
  for (int i = 0; i < request->header_count; i++) {
    char name[32];
    snprintf(name, sizeof name, REQUEST_HEADER_NAME, i);
    TRY(workspace_write(workspace, name, request->headers[i], strlen(request->headers[i])));
  }
  TRY(run_compiler(toolchain, request, workspace, log));
  char path[sizeof workspace->path + sizeof IMAGE_FILE];
  snprintf(path, sizeof path, "%s" IMAGE_FILE, workspace->path);
  TRY(text_read_file(&binary->image, path));
  return image_finish(&binary->image, request->file_name, log);
}

// The host's compiler takes much that would fail on a GPU. Where NVRTC has an opinion, its log
// replaces the other. Names only bring templates in, and may be missing from a GPU's #if branch.
static Status ask_nvrtc(const CompileRequest *request, Text *log) {
  CompileRequest check = *request;
  check.product = PRODUCT_VERDICT;
  if (strstr(request->source, SPELLING(GPULUA_CPU))) check.name_count = 0;
  Text opinion = {0};
  Status status = cuda_compile_offline(&check, NULL, &opinion);
  bool has_opinion = status == OK || (opinion.length ? !strstr(opinion.data, "open source file")
                                                     : strstr(failure_message(), NO_HOST_MEMORY) ||
                                                           strstr(failure_message(), "OPTION"));
  text_free(has_opinion ? log : &opinion);
  if (has_opinion) *log = opinion;
  return has_opinion ? status : OK;
}

Status cpu_compile(Device *device, const CompileRequest *request, Binary *binary, Text *log) {
  if (request->product != PRODUCT_MODULE) return cuda_compile_offline(request, binary, log);
  Toolchain *toolchain = &((CpuDevice *)device)->toolchain;
  TRY(toolchain_find(toolchain));
  Workspace workspace;
  Status status = workspace_create(&workspace);
  if (status == OK) status = compile_in(&workspace, toolchain, request, binary, log);
  workspace_remove(&workspace);
  if (status == OK && request->from_user) status = ask_nvrtc(request, log);
  if (!log->failed) return status;
  text_free(log);
  return fail_host_memory();
}
