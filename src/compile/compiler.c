#include "compile/compiler.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "compile/cache.h"
#include "compile/includes.h"

static void add_part(Text *text, const char *part) { text_append(text, part, strlen(part) + 1); }

static void add_include(void *parts, const char *path, const Text *contents) {
  Digest digest = digest_bytes(text_string(contents), contents->length);
  add_part(parts, path);
  text_append(parts, &digest, sizeof digest);
}

// False if the result cannot be cached.
static bool make_key(Compiler *compiler, const CompileRequest *request, Digest *key) {
  if (compiler->target.length == 0 || compiler->target.failed) {
    text_free(&compiler->target);
    if (compiler->device->ops->describe_compiler(compiler->device, &compiler->target) != OK)
      compiler->target.failed = true;
    if (compiler->target.failed) return false;
  }
  Text parts = {0};
  text_format(&parts, "%s %s %d %d %d %d %d ", GPULUA_VERSION, KERNEL_FILES_DIGEST,
              request->option_count, request->name_count, request->header_count, request->product,
              request->from_user);
  add_part(&parts, text_string(&compiler->target));
  add_part(&parts, request->file_name ? request->file_name : "");
  for (int i = 0; i < request->option_count; i++) add_part(&parts, request->options[i]);
  for (int i = 0; i < request->name_count; i++) add_part(&parts, request->names[i]);
  for (int i = 0; i < request->header_count; i++) add_part(&parts, request->headers[i]);
  add_part(&parts, request->source);
  bool known = visit_includes(request, add_include, &parts) && !parts.failed;
  if (known) *key = digest_bytes(parts.data, parts.length);
  text_free(&parts);
  return known;
}

// Lets the project's checks hand NVRTC the kernels that the specs built on the CPU device: all but
// those that include files on disk, which may be gone by then.
static void dump_request(const CompileRequest *request) {
  const char *folder = secure_getenv("GPULUA_DUMP_KERNELS");
  if (!folder || !*folder || request->header_count) return;
  Text dump = {0};
  visit_includes(request, add_include, &dump);
  if (dump.length) {
    text_free(&dump);
    return;
  }
  for (int i = 0; i < request->option_count; i++)
    text_format(&dump, "// option: %s\n", request->options[i]);
  for (int i = 0; i < request->name_count; i++)
    text_format(&dump, "// name: %s\n", request->names[i]);
  text_add(&dump, request->is_builtin ? "// source of a built-in\n" : "// source\n");
  text_add(&dump, request->source);
  cache_write_file(folder, digest_bytes(text_string(&dump), dump.length), ".cu", &dump);
  text_free(&dump);
}

Status compiler_build(Compiler *compiler, const CompileRequest *request, Binary *binary,
                      Text *log) {
  Digest key = {0};
  bool cacheable = make_key(compiler, request, &key);
  if (cacheable && cache_load(compiler->settings, key, binary)) {
    compiler->stats->cache_hits++;
  } else {
    double start = clock_seconds();
    Status status = compiler->device->ops->compile(compiler->device, request, binary, log);
    compiler->stats->compile_seconds += clock_seconds() - start;
    TRY(status);
    if (request->from_user) text_add(&binary->symbols, text_string(log));
    TRY(text_status(&binary->image));
    TRY(text_status(&binary->symbols));
    compiler->stats->compiles++;
    compiler->has_compiled = true;
    // A header that was saved during the compile must not be credited with the old one's code.
    Digest after;
    if (cacheable && make_key(compiler, request, &after) && memcmp(&key, &after, sizeof key) == 0)
      cache_store(compiler->settings, key, binary);
  }
  dump_request(request);
  return OK;
}

bool compiler_has_cached(Compiler *compiler, const CompileRequest *request) {
  Digest key;
  Binary binary = {0};
  bool is_cached =
      make_key(compiler, request, &key) && cache_load(compiler->settings, key, &binary);
  text_free(&binary.image);
  text_free(&binary.symbols);
  return is_cached;
}

void compiler_keep(Compiler *compiler, const CompileRequest *request, const Binary *binary) {
  Digest key;
  if (make_key(compiler, request, &key)) cache_store(compiler->settings, key, binary);
  dump_request(request);
}

static bool make_note_key(Compiler *compiler, const CompileRequest *request, Digest *key) {
  if (!make_key(compiler, request, key)) return false;
  *key = digest_bytes(key, sizeof *key);
  return true;
}

void compiler_note(Compiler *compiler, const CompileRequest *request, const Text *note) {
  Digest key;
  if (!note->failed && make_note_key(compiler, request, &key))
    cache_store(compiler->settings, key, &(Binary){.symbols = *note});
}

bool compiler_recall(Compiler *compiler, const CompileRequest *request, Text *note) {
  Digest key;
  Binary stored = {0};
  if (!make_note_key(compiler, request, &key) || !cache_load(compiler->settings, key, &stored))
    return false;
  text_free(&stored.image);
  *note = stored.symbols;
  return true;
}

void compiler_close(Compiler *compiler) { text_free(&compiler->target); }
