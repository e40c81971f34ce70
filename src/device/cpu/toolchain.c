// Runs the C++ compiler directly, never through a shell.
#include "device/cpu/toolchain.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

#include "base/memory.h"

enum { OUTPUT_LIMIT = 1 << 20 };

static const char *const COMPILERS[] = {"g++", "clang++", "c++", NULL};

// clang-format off
static const char *const COMMON_FLAGS[] = {
    "-O2", "-falign-loops=32", "-pipe", "-fPIC", "-shared", "-fvisibility=hidden",
    "-nostdinc", "-nostdlib",
    // The arithmetic and aliasing that device code counts on.
    "-ffp-contract=off", "-fwrapv", "-fno-strict-aliasing", "-fno-math-errno", "-fno-trapping-math",
    "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-asynchronous-unwind-tables",
    "-fno-builtin-printf", "-fcheck-new",
    // A wild pointer must fault, and a large frame must not step over the stack's guard.
    "-fno-delete-null-pointer-checks", "-fstack-clash-protection", "-fno-stack-protector",
    "-Wno-narrowing", "-Wno-attributes", "-Wno-psabi", "-fdiagnostics-color=never",
    "-Wl,-z,norelro,-z,separate-code,--as-needed", NULL};

// The source that carets would point into is not on disk under the name that messages show.
static const char *const GCC_FLAGS[] = {
    "-fno-diagnostics-show-caret", "-fmax-errors=20", "-fno-extern-tls-init",
    "-ftrack-macro-expansion=0", // an error in a macro is at its use, as NVRTC has it
    "-fvect-cost-model=cheap", "-fno-use-linker-plugin",
    "-fno-tree-loop-distribute-patterns", // a short loop is quicker than a call of memcpy
#ifdef __x86_64__
    "-mtls-dialect=gnu2", // the default makes each use of threadIdx a full call
    "-fno-schedule-insns2", // these processors reorder instructions themselves
#endif
    NULL};
static const char *const CLANG_FLAGS[] = {
    "-fno-caret-diagnostics", "-Qunused-arguments", "-Wno-inline-new-delete", "-Wno-pass-failed",
    "-Wno-ignored-optimization-argument", "-Wno-return-type-c-linkage", NULL};

// What would change the compiler's output or language, or load a host's sanitizer into it.
static const char *const WITHHELD_VARIABLES[] = {
    "LC_ALL=", "LD_PRELOAD=", "CPATH=", "CPLUS_INCLUDE_PATH=", "DEPENDENCIES_OUTPUT=", NULL};
// clang-format on

static void add_words(Text *words, const char *const *list) {
  while (*list) add_word(words, *list++);
}

void toolchain_flags(const Toolchain *toolchain, Text *words) {
  add_words(words, COMMON_FLAGS);
  add_words(words, toolchain->is_clang ? CLANG_FLAGS : GCC_FLAGS);
#ifdef __x86_64__
  // Named one by one, and not as -march=native, so that they are part of the cache's key.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  add_words(words, (const char *const[]){"-mavx2", "-mfma", NULL});
#ifdef __GLIBC__
  // From this version on, libmvec has all that kernels/cpu/vector_maths.cuh takes from it.
  if (!toolchain->is_clang && strverscmp(gnu_get_libc_version(), "2.35") >= 0)
    add_word(words, "-DGPULUA_LIBMVEC");
#endif
#endif
}

static char **make_environment(void) {
  size_t count = 0;
  while (environ && environ[count]) count++;
  char **variables = host_zalloc(count + 2, sizeof *variables), **next = variables;
  if (!variables) return NULL;
  *next++ = "LC_ALL=C";
  for (size_t i = 0; i < count; i++) {
    const char *const *prefix = WITHHELD_VARIABLES;
    while (*prefix && strncmp(environ[i], *prefix, strlen(*prefix)) != 0) prefix++;
    if (!*prefix) *next++ = environ[i];
  }
  return variables;
}

static char **make_arguments(const char *program, const Text *words) {
  size_t count = 0;
  for (size_t at = 0; at < words->length; at++) count += words->data[at] == '\0';
  char **arguments = host_zalloc(count + 2, sizeof *arguments), **next = arguments;
  if (!arguments) return NULL;
  *next++ = (char *)program;
  for (size_t at = 0; at < words->length; at += strlen(words->data + at) + 1)
    *next++ = words->data + at;
  return arguments;
}

// Returns an errno value.
static int spawn(char **arguments, char **environment, int output, pid_t *child) {
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) return error;
  error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  if (!error) error = posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  if (!error) error = posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);

  // The compiler must be able to wait for its own children, whatever the host does with SIGCHLD.
  posix_spawnattr_t attributes;
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGCHLD);
  if (!error) error = posix_spawnattr_init(&attributes);
  if (!error) {
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    error = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
  }
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// A host that reaps its children itself leaves no status, and then the compiler's files decide.
static Status wait_for(pid_t child, bool *succeeded) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status))
    return fail("the C++ compiler was stopped by signal %d; try again", WTERMSIG(status));
  *succeeded = WEXITSTATUS(status) == 0;
  return OK;
}

static void read_output(int file, Text *output) {
  char chunk[4096];
  ssize_t length;
  for (off_t at = 0; at < OUTPUT_LIMIT && (length = pread(file, chunk, sizeof chunk, at)) > 0;
       at += length)
    text_append(output, chunk, (size_t)length);
}

// Output goes to a file: a pipe would stay open in any process that another thread forks meanwhile.
static Status run(const char *program, const Text *words, Text *output, int *error,
                  bool *succeeded) {
  TRY(text_status(words));
  char **arguments = make_arguments(program, words), **environment = make_environment();
  Status status = arguments && environment ? OK : fail_host_memory();
  int file = memfd_create("gpulua-log", MFD_CLOEXEC);
  pid_t child = 0;
  if (status == OK) *error = file < 0 ? errno : spawn(arguments, environment, file, &child);
  if (status == OK && *error)
    status = fail("cannot run the C++ compiler '%s': %s", program, strerror(*error));
  if (status == OK) status = wait_for(child, succeeded);
  if (status == OK) read_output(file, output);
  if (file >= 0) close(file);
  host_free(arguments);
  host_free(environment);
  return status == OK ? text_status(output) : status;
}

Status toolchain_run(const Toolchain *toolchain, const Text *words, Text *output, bool *succeeded) {
  int error = 0;
  return run(toolchain->program, words, output, &error, succeeded);
}

static Status try_compiler(Toolchain *toolchain, const char *program, int *error) {
  Text words = {0};
  bool succeeded = false;
  add_word(&words, "--version");
  Status status = run(program, &words, &toolchain->version, error, &succeeded);
  text_free(&words);
  if (status == OK && !succeeded)
    status = fail("'%s --version' failed; set GPULUA_CXX to a working g++ or clang++", program);
  if (status == OK && !(toolchain->program = host_strdup(program))) status = fail_host_memory();
  toolchain->is_clang = strstr(text_string(&toolchain->version), "clang") != NULL;
  if (status != OK) toolchain_free(toolchain);
  return status;
}

Status toolchain_find(Toolchain *toolchain) {
  if (toolchain->program) return OK;
  const char *chosen = getenv("GPULUA_CXX");
  if (chosen && *chosen) {
    int error = 0;
    Status status = try_compiler(toolchain, chosen, &error);
    return error ? fail("%s; set GPULUA_CXX to g++ or clang++", failure_message()) : status;
  }
  for (const char *const *program = COMPILERS; *program; program++) {
    int error = 0;
    Status status = try_compiler(toolchain, *program, &error);
    if (error != ENOENT && error != EACCES) return status;
  }
  return fail("the CPU device needs a C++ compiler, and none is on PATH; install g++ or clang++, "
              "or set GPULUA_CXX to one");
}

void toolchain_free(Toolchain *toolchain) {
  host_free(toolchain->program);
  text_free(&toolchain->version);
  *toolchain = (Toolchain){0};
}
