// The command line: the stock interpreter's options, and ours.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// The options that take effect in the order given: -e, -l and -W.
typedef enum { ACTION_EXECUTE, ACTION_REQUIRE, ACTION_WARNINGS } ActionKind;

typedef struct {
  ActionKind kind;
  const char *text;
} Action;

typedef struct {
  int word_count;
  char **words;
  int script; // its position in words, or 0 when there is none
  bool script_is_stdin;
  Action *actions;
  int action_count;
  const char *device;
  bool executes, interactive, version, ignore_environment, sync, info, profile, lineinfo, help;
} Options;

// Reports a bad command line on stderr and returns false. Free the options either way.
bool options_parse(Options *options, int word_count, char **words);
void options_free(Options *options);
void options_print_usage(FILE *stream);
