#include "compile/diagnostics.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { MAX_ERRORS = 5, MAX_SHOWN_BYTES = 300 };
static const char GPU_ONLY[] = "cannot run on the CPU device";

static int shown_length(const char *line) {
  size_t length = strcspn(line, "\n");
  return length < MAX_SHOWN_BYTES ? (int)length : MAX_SHOWN_BYTES;
}

static void add_source_line(const Source *source, long number, Text *message) {
  const char *line = text_string(&source->text);
  for (; number > 1 && line; number--)
    if ((line = strchr(line, '\n'))) line++;
  if (!line) return;
  line += strspn(line, " \t");
  if (shown_length(line)) text_format(message, "\n    %.*s", shown_length(line), line);
}

// NVRTC writes "file(12): ", and the host's compilers "file:12:5: ".
long message_line(const char *message, const char *file, const char **rest) {
  const char *name = memmem(message, strcspn(message, "\n"), file, strlen(file));
  const char *mark = name ? name + strlen(file) : "";
  if (rest) *rest = message;
  if (*mark != '(' && *mark != ':') return 0;
  char *end;
  long line = strtol(mark + 1, &end, 10);
  if (line <= 0) return 0;
  end += strspn(end, "):0123456789");
  if (rest) *rest = end + strspn(end, " ");
  return line;
}

static long own_line(const Source *source, long compiled_line) {
  long line = compiled_line - source_compiled_line(source) + 1;
  return compiled_line > 0 && line > 0 ? line : 0;
}

static long find_line(const Source *source, const char *message, const char **rest) {
  return own_line(source, message_line(message, source_compiled_name(source), rest));
}

// NVRTC tells where a template was used as "... at line 12 of file".
static long find_instantiation(const Source *source, const char *message) {
  static const char OPENING[] = " at line ";
  const char *at = memmem(message, strcspn(message, "\n"), OPENING, strlen(OPENING));
  if (!at || !message_mentions(at, source_compiled_name(source))) return 0;
  return own_line(source, strtol(at + strlen(OPENING), NULL, 10));
}

bool message_mentions(const char *line, const char *word) {
  return memmem(line, strcspn(line, "\n"), word, strlen(word)) != NULL;
}

bool message_is_error(const char *line) {
  return *line != ' ' &&
         (message_mentions(line, "error: ") || message_mentions(line, "error #") ||
          message_mentions(line, "error   :") || message_mentions(line, "fatal   :") ||
          message_mentions(line, "undefined reference"));
}

bool message_lacks_a_name(const char *message) {
  static const char *const SIGNS[] = {"is undefined",    "declared",     "not name",
                                      "unknown type",    "not a member", "no member",
                                      "name followed by"};
  for (size_t i = 0; i < sizeof SIGNS / sizeof *SIGNS; i++)
    if (message_mentions(message, SIGNS[i])) return true;
  return false;
}

static void add_message(const Source *source, long line, const char *text, Text *message) {
  text_add(message, "\n");
  if (line)
    text_format(message, "%s:%ld: ", text_string(&source->name), line + source->line_offset);
  text_format(message, "%.*s", shown_length(text), text);
  if (line) add_source_line(source, line, message);
}

// NVRTC says this of a kernel whose first parameter has an unknown type, before it names the type.
static bool is_distraction(const char *at) {
  if (!message_mentions(at, "\"__global__\" does not apply") &&
      !message_mentions(at, "incomplete type \"void\""))
    return false;
  for (int errors = 0; *at && errors < 4; at = next_message(at)) {
    if (!message_is_error(at)) continue;
    if (message_mentions(at, "is undefined")) return true;
    errors++;
  }
  return false;
}

static bool same_message(const char *left, const char *right) {
  return strncmp(left, right, strcspn(left, "\n") + 1) == 0;
}

// Keeps the errors, and for one inside a header the user's line that led there.
static int add_errors(const Source *source, const char *log, Text *message) {
  int errors = 0;
  long used_at = 0;
  const char *last = "";
  // What the CPU device lacks brings more errors in its wake, which would only mislead.
  bool unplaced = false, needs_gpu = strstr(log, GPU_ONLY) != NULL;
  for (const char *at = log, *rest; *at && errors < MAX_ERRORS; at = next_message(at)) {
    long line = message_line(at, ROOTS_FILE_NAME, &rest) ? 0 : find_line(source, at, &rest);
    // What follows an error in the generated code is only its echo.
    bool is_echo =
        errors &&
        (message_mentions(at, ROOTS_FILE_NAME) || message_mentions(at, "gpulua_signatures") ||
         message_mentions(at, "<names>") || message_mentions(at, "__nv_name_map"));
    if (message_is_error(at) && (same_message(at, last) || is_distraction(at))) continue;
    if (message_is_error(at) && !is_echo && (!needs_gpu || message_mentions(at, GPU_ONLY))) {
      errors++;
      last = at;
      add_message(source, line, rest, message);
      unplaced = !line;
    } else if (line && (message_mentions(at, "required from") ||
                        message_mentions(at, "in instantiation"))) {
      used_at = line;
    } else if (unplaced && !used_at) {
      used_at = find_instantiation(source, at);
    }
    if (unplaced && used_at) {
      add_message(source, used_at, "note: used here", message);
      unplaced = false;
      used_at = 0;
    }
  }
  return errors;
}

static bool has_open_bracket(const Text *text) {
  Tokens code = {0}, macros = {0};
  long depth = 0;
  if (tokenize(text_string(text), text->length, &code, &macros) == OK)
    for (size_t i = 0; i < code.count; i++)
      depth += (code.items[i].kind == '[') - (code.items[i].kind == ']');
  host_free(code.items);
  host_free(macros.items);
  return depth >= 2;
}

static bool is_file_name(const Text *text) {
  return text->length > 3 && strcmp(text->data + text->length - 3, ".cu") == 0 &&
         !strchr(text->data, '\n');
}

static void add_hints(const Source *source, Text *message) {
  if (strstr(text_string(message), " texture is not a template") ||
      strstr(text_string(message), "'texture' does not name"))
    text_add(message, "\nCUDA 12 removed texture references; give the kernel a "
                      "cudaTextureObject_t parameter, and pass it a gpu.texture");
  if (source->is_file && !source->image.length && !source->scan.has_kernels && !source->scan.count)
    text_add(message, "\nthe file has no __global__ function, and host code never runs; load the "
                      "file that defines the kernels");
  if (!source->is_file && has_open_bracket(&source->text))
    text_add(message, "\nif ]] in the source has ended its Lua string, write it as [=[ ... ]=]");
  if (is_file_name(&source->text)) text_add(message, "\nto compile a file, use gpu.loadmodule");
  if (strstr(text_string(message), "#include <") && !strstr(text_string(message), GPU_ONLY))
    text_add(message, "\nkernels have C's headers for numbers and CUDA's own, but not the C++ "
                      "library; give other headers' folders in the `include` option");
}

Status fail_compile(const Source *source, const char *headline, const Text *log) {
  Text message = {0};
  text_add(&message, headline);
  if (add_errors(source, text_string(log), &message) == 0)
    text_format(&message, "\n%s", text_string(log));
  add_hints(source, &message);
  Status status = message.failed ? fail_host_memory() : fail("%s", message.data);
  text_free(&message);
  return status;
}

void add_warnings(const Source *source, const char *log, Text *warnings) {
  for (const char *at = log, *rest; *at; at = next_message(at)) {
    if (*at == '\n' || message_mentions(at, "The warnings can be suppressed")) continue;
    long line = *at == ' ' ? 0 : find_line(source, at, &rest);
    if (line)
      text_format(warnings, "%s:%ld: ", text_string(&source->name), line + source->line_offset);
    text_format(warnings, "%.*s\n", (int)strcspn(line ? rest : at, "\n"), line ? rest : at);
  }
}

bool log_blames_source(const Source *source, const char *log) {
  for (const char *at = log; *at; at = next_message(at))
    if (message_is_error(at) &&
        (find_line(source, at, NULL) || message_mentions(at, "fatal error") ||
         message_mentions(at, "catastrophic error")))
      return true;
  return false;
}
