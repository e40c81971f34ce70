// The translation unit: the shim, the request's defines, its source, and a record for each name.
#include <string.h>

#include "device/cpu/cpu.h"
#include "device/options.h"

// As lines after the shim, and not as flags, so that -DT=float cannot reach into it.
static void add_defines(const CompileRequest *request, Text *source) {
  for (int i = 0; i < request->option_count; i++) {
    const char *macro = option_value(request->options[i], "-D", "--define-macro");
    if (macro) {
      int length = (int)strcspn(macro, "=\r\n");
      const char *value = macro[length] == '=' ? macro + length + 1 : "1";
      text_format(source, "#define %.*s %.*s\n\n", length, macro, (int)strcspn(value, "\r\n"),
                  value);
    } else if ((macro = option_value(request->options[i], "-U", "--undefine-macro"))) {
      text_format(source, "#undef %.*s\n\n", (int)strcspn(macro, "\r\n"), macro);
    }
  }
}

static void add_includes(const CompileRequest *request, Text *source) {
  text_add(source, "#include \"cpu/assert.cuh\"\n");
  for (int i = 0; i < request->option_count; i++) {
    const char *name = option_value(request->options[i], "-include", "--pre-include");
    if (name) text_format(source, "#include \"%.*s\"\n", (int)strcspn(name, "\r\n"), name);
  }
}

static void add_record(const char *name, int number, Text *source, Text *symbols) {
  bool is_variable = name[0] == '&';
  const char *prefix = is_variable ? VARIABLE_PREFIX : KERNEL_PREFIX;
  text_format(symbols, "%s%d\n", prefix, number);
  if (is_variable)
    text_format(source,
                "extern \"C\" constexpr __gpulua_variable %s%d = __gpulua_describe_variable(%s);\n",
                prefix, number, name);
  else
    text_format(source,
                "extern \"C\" constexpr __gpulua_kernel %s%d = __gpulua_describe_kernel<%s>();\n",
                prefix, number, name);
}

Status cpu_write_source(const CompileRequest *request, Text *source, Text *symbols) {
  text_add(source, "#include \"cpu/shim.cuh\"\n");
  add_line_directive(source, 1, "<defines>");
  add_defines(request, source);
  add_includes(request, source);
  add_line_directive(source, 1, request->file_name);
  text_add(source, request->source);
  text_add(source, "\n\n");
  add_line_directive(source, 1, "<names>");
  for (int i = 0; i < request->name_count; i++) add_record(request->names[i], i, source, symbols);
  TRY(text_status(source));
  return text_status(symbols);
}
