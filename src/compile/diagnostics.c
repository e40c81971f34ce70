#include "compile/diagnostics.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ERRORS = 5, MAX_SHOWN_BYTES = 300 };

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

// The line of the user's source that a message is about, else 0. NVRTC writes "file(12): ", and
// the host's compilers "file:12:5: ". `rest` is what follows.
static long find_line(const char *message, const char **rest) {
  const char *name =
      memmem(message, strcspn(message, "\n"), SOURCE_FILE_NAME, strlen(SOURCE_FILE_NAME));
  const char *mark = name ? name + strlen(SOURCE_FILE_NAME) : "";
  *rest = message;
  if (*mark != '(' && *mark != ':') return 0;
  char *end;
  long line = strtol(mark + 1, &end, 10);
  if (line <= 0) return 0;
  *rest = end + strspn(end, "):0123456789");
  *rest += strspn(*rest, " ");
  return line;
}

// NVRTC tells where a template was used as "... at line 12 of file".
static long find_instantiation(const char *message) {
  static const char ENDING[] = " of " SOURCE_FILE_NAME;
  const char *end = memmem(message, strcspn(message, "\n"), ENDING, strlen(ENDING)), *digits = end;
  if (!end) return 0;
  while (digits > message && digits[-1] >= '0' && digits[-1] <= '9') digits--;
  return strtol(digits, NULL, 10);
}

static bool mentions(const char *line, const char *word) {
  return memmem(line, strcspn(line, "\n"), word, strlen(word)) != NULL;
}

static bool is_error(const char *line) {
  return *line != ' ' &&
         (mentions(line, "error: ") || mentions(line, "error #") || mentions(line, "error   :") ||
          mentions(line, "fatal   :") || mentions(line, "undefined reference"));
}

static void add_message(const Source *source, long line, const char *text, Text *message) {
  text_add(message, "\n");
  if (line)
    text_format(message, "%s:%ld: ", text_string(&source->name), line + source->line_offset);
  text_format(message, "%.*s", shown_length(text), text);
  if (line) add_source_line(source, line, message);
}

// Keeps the errors, and for one inside a header the user's line that led there.
static int add_errors(const Source *source, const char *log, Text *message) {
  int errors = 0;
  long used_at = 0;
  bool unplaced = false;
  for (const char *at = log, *rest; *at && errors < MAX_ERRORS; at += *at == '\n') {
    long line = find_line(at, &rest);
    if (is_error(at)) {
      errors++;
      add_message(source, line, rest, message);
      unplaced = !line;
    } else if (line && (mentions(at, "required from") || mentions(at, "in instantiation"))) {
      used_at = line;
    } else if (unplaced && !used_at) {
      used_at = find_instantiation(at);
    }
    if (unplaced && used_at) {
      add_message(source, used_at, "note: used here", message);
      unplaced = false;
      used_at = 0;
    }
    at += strcspn(at, "\n");
  }
  return errors;
}

static bool has_open_bracket(const Text *text) {
  long depth = 0;
  for (size_t i = 0; i < text->length; i++)
    depth += (text->data[i] == '[') - (text->data[i] == ']');
  return depth >= 2;
}

static bool is_file_name(const Text *text) {
  return text->length > 3 && strcmp(text->data + text->length - 3, ".cu") == 0 &&
         !strchr(text->data, '\n');
}

static void add_hints(const Source *source, Text *message) {
  if (has_open_bracket(&source->text))
    text_add(message, "\nif ]] in the source has ended its Lua string, write it as [=[ ... ]=]");
  if (is_file_name(&source->text)) text_add(message, "\nto compile a file, use gpu.loadmodule");
  if (strstr(text_string(message), "<<<"))
    text_add(message, "\nleave out the host code, and launch from Lua with k:launch or k:forall");
  if (strstr(text_string(message), "#include <"))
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
