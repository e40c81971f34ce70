#include "compile/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "compile/includes.h"
#include "compile/tokens.h"
#include "device/options.h"

enum { MAX_SCANNED_HEADERS = 256, MAX_NAME_BYTES = 4096 };

Status words_add(Words *words, const char *word) {
  if (!host_reserve(&words->items, &words->capacity, words->count + 1, sizeof(char *)) ||
      !(words->items[words->count] = host_strdup(word)))
    return fail_host_memory();
  words->count++;
  return OK;
}

void words_free(Words *words) {
  for (size_t i = 0; i < words->count; i++) host_free(words->items[i]);
  host_free(words->items);
  *words = (Words){0};
}

void add_plain_text(Text *text, const char *bytes, size_t length) {
  const char *end = bytes + length;
  if (length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0) bytes += 3;
  for (const char *mark; (mark = memchr(bytes, '\r', (size_t)(end - bytes))); bytes = mark + 1) {
    text_append(text, bytes, (size_t)(mark - bytes));
    if (mark + 1 == end || mark[1] != '\n') text_add(text, "\n");
  }
  text_append(text, bytes, (size_t)(end - bytes));
}

Status add_plain_name(Text *text, const char *name) {
  const char *start = name + strspn(name, " :");
  bool plausible =
      is_word_letter(*start) && strlen(name) < MAX_NAME_BYTES && !strpbrk(name, "\n\r;#\"\\/{}");
  if (!plausible) return fail("'%.80s' is not a C++ name, such as \"ns::scale<float>\"", name);
  char previous = '\0';
  for (const char *at = start; *at; at++) {
    if (*at == ' ' && !(is_word_letter(previous) && is_word_letter(at[1]))) continue;
    text_append(text, at, 1);
    previous = *at;
  }
  return text_status(text);
}

Status source_set_text(Source *source, const char *text, size_t length) {
  if (length > MAX_SOURCE_BYTES) return fail("kernel source is limited to 64 MiB; split it");
  if (memchr(text, '\0', length))
    return fail("kernel source holds a zero byte; it must be CUDA C++ text in UTF-8");
  add_plain_text(&source->text, text, length);
  return text_status(&source->text);
}

// A final backslash, or an open comment or raw string, would take in the lines after it.
static Status check_one_line(const char *name, const char *value) {
  Text lines = {0};
  Tokens code = {0}, macros = {0};
  text_format(&lines, "#define %s %s", name, value);
  while (lines.length && strchr(" \t\f\v", lines.data[lines.length - 1])) lines.length--;
  text_add(&lines, "\nnext");
  Status status = text_status(&lines);
  if (status == OK) status = tokenize(lines.data, lines.length, &code, &macros);
  if (status == OK && (strpbrk(name, "\r\n") || strpbrk(value, "\r\n") || code.count != 3))
    status = fail("the value of macro '%.80s' must be one line, with no backslash at its end and "
                  "no open comment",
                  name);
  text_free(&lines);
  host_free(code.items);
  host_free(macros.items);
  return status;
}

// Defines go after our own headers, which -DN=4 or -DT=float would break.
Status source_add_define(Source *source, const char *name, const char *value) {
  size_t length = 0;
  while (is_word_letter(name[length])) length++;
  if (length == 0 || *name <= '9' || (name[length] && name[length] != '(') || strchr(name, '\n'))
    return fail("'%.80s' is not a macro's name", name);
  TRY(check_one_line(name, value));
  text_format(&source->defines, "#define %s %s\n", name, value);
  TRY(text_status(&source->defines));
  // The compiler's own headers look at this one.
  return strcmp(name, "NDEBUG") == 0 ? words_add(&source->options, "-DNDEBUG=1") : OK;
}

Status source_add_folder(Source *source, const char *path) {
  char *absolute = realpath(path, NULL);
  if (!absolute) return fail("cannot use include folder '%s': %s", path, strerror(errno));
  Text option = {0};
  text_format(&option, "-I%s", absolute);
  free(absolute);
  Status status = option.failed ? fail_host_memory() : words_add(&source->options, option.data);
  text_free(&option);
  return status;
}

// One that starts with an underscore may be meant for the compiler's own headers.
static Status add_define_flag(Source *source, const char *flag, const char *definition) {
  char *name = host_strdup(definition);
  if (!name) return fail_host_memory();
  char *equals = strchr(name, '=');
  if (equals) *equals = '\0';
  const char *value = equals ? equals + 1 : "1";
  Status status =
      *name == '_' ? check_one_line(name, value) : source_add_define(source, name, value);
  if (status == OK && *name == '_') status = words_add(&source->options, flag);
  host_free(name);
  return status;
}

// Options from an nvcc command line that concern the host or the linker, or are on anyway.
static bool is_needless(const char *flag) {
  static const char *const PREFIXES[] = {"-O0",
                                         "-O1",
                                         "-O2",
                                         "-O3",
                                         "-Xcompiler",
                                         "--compiler-options",
                                         "-ccbin",
                                         "-m64",
                                         "-L",
                                         "-Xlinker",
                                         "-rdc",
                                         "--relocatable-device-code",
                                         "--expt-",
                                         "-expt-",
                                         "--extended-lambda",
                                         "-extended-lambda",
                                         "-gencode",
                                         "--generate-code",
                                         "-Wno-deprecated-gpu-targets"};
  for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++)
    if (strncmp(flag, PREFIXES[i], strlen(PREFIXES[i])) == 0) return true;
  bool names_library = flag[1] == 'l' && strncmp(flag, "-lineinfo", strlen("-lineinfo")) != 0;
  return names_library || strcmp(flag, "-g") == 0 || strcmp(flag, "-arch=native") == 0;
}

Status source_add_flag(Source *source, const char *flag) {
  // What follows an ignored flag must not be ignored with it.
  if (*flag != '-' || strcmp(flag, "-D") == 0 || strstr(flag, is_needless(flag) ? " -" : " -D") ||
      strpbrk(flag, "\r\n"))
    return fail("'%.80s' is not a flag; give each as one word, as in {\"-DN=4\", \"-Xptxas=-v\"}",
                flag);
  const char *definition = option_value(flag, "-D", "--define-macro");
  if (definition) return add_define_flag(source, flag, definition);
  if (is_needless(flag)) return OK;
  const char *standard = option_value(flag, "-std", "--std");
  // Our headers need C++17, which is the default.
  if (standard && strlen(standard) == 5 && strstr("c++03 c++11 c++14", standard)) return OK;
  return words_add(&source->options, flag);
}

// NVRTC objects to an option given twice, and -G includes this one.
Status source_add_line_information(Source *source) {
  for (size_t i = 0; i < source->options.count; i++)
    if (option_value(source->options.items[i], "-lineinfo", "--generate-line-info") ||
        option_value(source->options.items[i], "-G", "--device-debug"))
      return OK;
  return words_add(&source->options, "-lineinfo");
}

Status source_add_instance(Source *source, const char *name) {
  Text plain = {0};
  Status status = add_plain_name(&plain, name);
  if (status == OK) status = words_add(&source->instances, plain.data);
  text_free(&plain);
  return status;
}

typedef struct {
  Source *source;
  Status status;
} HeaderScan;

static void learn_header(void *data, const char *path, const Text *contents) {
  (void)path;
  HeaderScan *headers = data;
  if (headers->status == OK)
    headers->status = scan_macros(&headers->source->scan, text_string(contents), contents->length);
}

static void scan_header(void *data, const char *path, const Text *contents) {
  HeaderScan *headers = data;
  Source *source = headers->source;
  if (headers->status != OK || source->headers.count == MAX_SCANNED_HEADERS) return;
  headers->status = words_add(&source->headers, path);
  if (headers->status == OK)
    headers->status = scan_source(&source->scan, text_string(contents), contents->length,
                                  (int)source->headers.count);
}

Status source_scan(Source *source) {
  CompileRequest request = {.source = text_string(&source->text),
                            .options = (const char *const *)source->options.items,
                            .option_count = (int)source->options.count};
  HeaderScan headers = {source, OK};
  TRY(scan_macros(&source->scan, text_string(&source->defines), source->defines.length));
  TRY(scan_macros(&source->scan, request.source, source->text.length));
  visit_includes(&request, learn_header, &headers);
  TRY(scan_source(&source->scan, request.source, source->text.length, 0));
  visit_includes(&request, scan_header, &headers);
  return headers.status;
}

// A candidate may be a macro. A probe's use of it expands unless the macro takes arguments.
static void add_probes(const Scan *scan, Text *whole) {
  const char *name = text_string(&scan->fields);
  for (size_t i = 0; i < scan->field_count; i++) {
    int length = (int)strcspn(name, " ");
    bool guarded = !macro_takes_arguments(&scan->macros, name, (size_t)length);
    if (guarded)
      text_format(whole, "#ifdef %.*s\nGPULUA_PROBE(gpulua_probe%zu, gpulua_none)\n#else\n", length,
                  name, i);
    text_format(whole, "GPULUA_PROBE(gpulua_probe%zu, %.*s)\n%s", i, length, name,
                guarded ? "#endif\n" : "");
    name += length + 1;
  }
}

void add_root_address(Text *text, RootName root) {
  size_t length = strlen(root.name), open = length;
  for (int depth = 0; root.name[length - 1] == ')' && open > 0;) {
    open--;
    depth += (root.name[open] == ')') - (root.name[open] == '(');
    if (depth == 0) break;
  }
  if (root.kind == ROOT_KERNEL && open < length)
    text_format(text, "static_cast<void (*)%s>(%.*s)", root.name + open, (int)open, root.name);
  else
    text_format(text, "%s%s", root.kind == ROOT_VARIABLE ? "&" : "", root.name);
}

static void add_root_type(Text *whole, RootName root) {
  if (root.kind != ROOT_KERNEL)
    return text_format(whole, root.kind == ROOT_TYPE ? "type<%s>" : "type<decltype(%s)>",
                       root.name);
  text_add(whole,
           root.name[strlen(root.name) - 1] == ')' ? "kernel<decltype(" : "kernel<decltype(&");
  add_root_address(whole, root);
  text_add(whole, ")>");
}

static void add_description(const Scan *scan, const RootName *roots, size_t count, Text *whole) {
  // A header that is shared with C may make `auto` a macro.
  text_add(whole, "#line 1 \"gpulua_signatures\"\n#ifndef " CHECK_ONLY_MACRO "\n#undef auto\n");
  add_probes(scan, whole);
  text_add(whole, "extern \"C\" {\n__device__ auto gpulua_description = "
                  "gpulua_names::gpulua_describe<gpulua_names::gpulua_list<");
  for (size_t i = 0; i < scan->field_count; i++)
    text_format(whole, "%s\ngpulua_probe%zu", i ? "," : "", i);
  text_add(whole, ">");
  for (size_t i = 0; i < count; i++) {
    text_format(whole, ",\n#line %zu \"" ROOTS_FILE_NAME "\"\ngpulua_names::gpulua_", i + 1);
    add_root_type(whole, roots[i]);
  }
  text_add(whole, "\n#line 1 \"gpulua_signatures\"\n>();\n}\n#endif\n");
}

void source_compose(const Source *source, const Body *body, const RootName *roots, size_t count,
                    Text *whole) {
  if (source->unchecked) text_add(whole, "#define GPULUA_NO_CHECKS\n");
  if (source->scan.hides_members) text_add(whole, "#define GPULUA_HIDES_MEMBERS\n");
  text_add(whole, "#include \"gpulua.cuh\"\n#include \"user/describe.cuh\"\n"
                  "#include \"user/grid_sync.cuh\"\n");
  if (body) text_add(whole, text_string(&body->prelude));
  text_add(whole, text_string(&source->defines));
  add_line_directive(whole, source_compiled_line(source), source_compiled_name(source));
  text_add(whole, text_string(body ? &body->text : &source->text));
  text_add(whole, "\n\n");
  if (count) add_description(&source->scan, roots, count, whole);
}

void source_free(Source *source) {
  text_free(&source->text);
  text_free(&source->name);
  text_free(&source->path);
  text_free(&source->image);
  text_free(&source->defines);
  words_free(&source->options);
  words_free(&source->instances);
  words_free(&source->headers);
  scan_free(&source->scan);
}
