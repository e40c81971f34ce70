// Parses the command line. Options end at the script's name; what follows belongs to the script.
#include "cli/options.h"

#include <stdlib.h>
#include <string.h>

void options_print_usage(FILE *stream) {
  fputs("usage: gpulua [options] [script [args]]\n"
        "Runs Lua 5.4 with the GPU array library in the global 'gpu'.\n"
        "With no script, it starts the REPL on a terminal, and otherwise runs stdin.\n"
        "\n"
        "  -e code       run the code\n"
        "  -l [g=]mod    require mod into the global g, or mod\n"
        "  -i            start the REPL after the script\n"
        "  -v, --version show the version\n"
        "  -E            ignore LUA_INIT, LUA_PATH and LUA_CPATH\n"
        "  -W            turn Lua's warnings on\n"
        "  --device ID   compute on cuda, cuda:N or cpu\n"
        "  --sync        wait after each launch, so that a fault names its own line\n"
        "  --profile     report kernels, transfers and compiles on stderr at exit\n"
        "  --lineinfo    compile kernels so that Nsight can show their files and lines\n"
        "  --info        show devices, library versions and the kernel cache\n"
        "  -h, --help    show this text\n"
        "  --            end the options\n"
        "  -             end the options, and take the script from stdin\n",
        stream);
}

static bool refuse(const char *before, const char *option, const char *after) {
  fprintf(stderr, "gpulua: %s'%s'%s\n", before, option, after);
  options_print_usage(stderr);
  return false;
}

static bool *find_flag(Options *options, const char *word) {
  const struct {
    const char *name;
    bool *flag;
  } flags[] = {
      {"-i", &options->interactive},        {"-v", &options->version},
      {"-E", &options->ignore_environment}, {"--sync", &options->sync},
      {"--info", &options->info},           {"--profile", &options->profile},
      {"--help", &options->help},           {"-h", &options->help},
      {"--version", &options->version},     {"--lineinfo", &options->lineinfo},
  };
  for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
    if (strcmp(word, flags[i].name) == 0) return flags[i].flag;
  return NULL;
}

// An option's value is the rest of its word, else the next word unless that is an option too.
static const char *take_value(const Options *options, int *position, const char *rest) {
  if (*rest) return rest;
  int next = *position + 1;
  if (next == options->word_count || options->words[next][0] == '-') return NULL;
  *position = next;
  return options->words[next];
}

static bool parse_option(Options *options, int *position) {
  static const char device_prefix[] = "--device=";
  const char *word = options->words[*position];
  const char *value = "";
  bool *flag = find_flag(options, word);
  if (flag) {
    *flag = true;
  } else if (strcmp(word, "--device") == 0) {
    value = options->device = take_value(options, position, "");
  } else if (strncmp(word, device_prefix, strlen(device_prefix)) == 0) {
    const char *id = word + strlen(device_prefix);
    value = options->device = *id ? id : NULL;
  } else if (strcmp(word, "-W") == 0) {
    options->actions[options->action_count++] = (Action){ACTION_WARNINGS, NULL};
  } else if (word[1] == 'e' || word[1] == 'l') {
    ActionKind kind = word[1] == 'e' ? ACTION_EXECUTE : ACTION_REQUIRE;
    value = take_value(options, position, word + 2);
    options->actions[options->action_count++] = (Action){kind, value};
    options->executes |= kind == ACTION_EXECUTE;
  } else {
    return refuse("unrecognized option ", word, "");
  }
  return value || refuse("", word, " needs argument");
}

bool options_parse(Options *options, int word_count, char **words) {
  *options = (Options){.word_count = word_count, .words = words};
  options->actions = calloc((size_t)word_count + 1, sizeof *options->actions);
  if (!options->actions) {
    fputs("gpulua: not enough memory\n", stderr);
    return false;
  }
  for (int position = 1; position < word_count && !options->script; position++) {
    const char *word = words[position];
    if (strcmp(word, "--") == 0) {
      if (position + 1 < word_count) options->script = position + 1;
    } else if (word[0] != '-' || word[1] == '\0') {
      options->script = position;
      options->script_is_stdin = word[0] == '-';
    } else if (!parse_option(options, &position)) {
      return false;
    }
  }
  return true;
}

void options_free(Options *options) { free(options->actions); }
