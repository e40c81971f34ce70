// Compiles kernels to cubins as the CUDA device would, with no GPU.
//   nvrtc_check [sm_90] FOLDER_OR_FILE...
// Each .cu file is a request as GPULUA_DUMP_KERNELS writes it: "// option: X" and "// name: X"
// lines, a "// source" or "// source of a built-in" line, then the source. Exits with 1 if any
// fails, or if there are none. A quick compile also fails if it loses vector accesses.
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compile/source.h"
#include "device/cuda/compile.h"

static int architecture = 90;

typedef struct {
  int checked, failed;
} Tally;

// What follows the prefix, or NULL.
static const char *after(const char *line, const char *prefix) {
  return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

// Cuts the text into its parts, in place.
static Status parse(char *text, Words *options, Words *names, CompileRequest *request) {
  while (text) {
    const char *line = strsep(&text, "\n");
    const char *option = after(line, "// option: "), *name = after(line, "// name: ");
    if (!option && !name) {
      request->source = text;
      request->is_builtin = strcmp(line, "// source of a built-in") == 0;
      if (text && (request->is_builtin || strcmp(line, "// source") == 0)) return OK;
      break;
    }
    TRY(option ? words_add(options, option) : words_add(names, name));
  }
  return fail("no '// source' line follows the options and names");
}

static int occurrences(const char *text, const char *word) {
  int count = 0;
  for (; (text = strstr(text, word)); text++) count++;
  return count;
}

static Status count_vector_accesses(CompileRequest request, int *count, Text *log) {
  Binary ptx = {0};
  request.product = PRODUCT_PTX;
  Status status = nvrtc_compile(architecture, &request, &ptx, log);
  *count = occurrences(text_string(&ptx.image), ".global.v");
  text_free(&ptx.image);
  text_free(&ptx.symbols);
  return status;
}

// Small changes to a kernel can leave it with generic addresses, or an access for each element.
static Status check_quick(CompileRequest request, Text *log) {
  int quick, full;
  TRY(count_vector_accesses(request, &quick, log));
  request.source += strlen(QUICK_COMPILE_MARK);
  TRY(count_vector_accesses(request, &full, log));
  return quick >= full ? OK : fail("a quick compile keeps %d of %d vector accesses", quick, full);
}

static Status compile_file(const char *path, Text *log) {
  Text text = {0};
  Words options = {0}, names = {0};
  Binary binary = {0};
  CompileRequest request = {.file_name = path};
  Status status = text_read_file(&text, path);
  if (status == OK) status = parse(text.data, &options, &names, &request);
  request.options = (const char *const *)options.items;
  request.option_count = (int)options.count;
  request.names = (const char *const *)names.items;
  request.name_count = (int)names.count;
  if (status == OK) status = nvrtc_compile(architecture, &request, &binary, log);
  if (status == OK && !after(binary.image.data, "\177ELF")) status = fail("the result is no cubin");
  if (status == OK && after(request.source, QUICK_COMPILE_MARK)) status = check_quick(request, log);
  text_free(&binary.image);
  text_free(&binary.symbols);
  words_free(&options);
  words_free(&names);
  text_free(&text);
  return status;
}

static void check_file(const char *path, Tally *tally) {
  Text log = {0};
  tally->checked++;
  if (compile_file(path, &log) != OK) {
    tally->failed++;
    fprintf(stderr, "%s: %s\n%s\n", path, failure_message(), text_string(&log));
  }
  text_free(&log);
}

static void check_path(const char *path, Tally *tally) {
  DIR *folder = opendir(path);
  if (!folder) {
    check_file(path, tally);
    return;
  }
  for (const struct dirent *entry; (entry = readdir(folder));) {
    const char *extension = strrchr(entry->d_name, '.');
    if (!extension || strcmp(extension, ".cu") != 0) continue;
    Text file = {0};
    text_format(&file, "%s/%s", path, entry->d_name);
    check_file(text_string(&file), tally);
    text_free(&file);
  }
  closedir(folder);
}

int main(int argc, char **argv) {
  Tally tally = {0};
  const char *number = argc > 1 ? after(argv[1], "sm_") : NULL;
  if (number) architecture = (int)strtol(number, NULL, 10);
  for (int i = number ? 2 : 1; i < argc; i++) check_path(argv[i], &tally);
  if (tally.checked == 0) {
    fputs("nvrtc_check: no kernels found; name .cu files, or a folder of them\n", stderr);
    return 1;
  }
  printf("%d of %d kernels compile for sm_%d\n", tally.checked - tally.failed, tally.checked,
         architecture);
  return tally.failed != 0;
}
