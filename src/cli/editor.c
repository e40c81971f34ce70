// Line input for the REPL, through libedit on a terminal and through stdio otherwise.
#include "cli/editor.h"

#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#ifdef HAVE_LIBEDIT
#include <histedit.h>
#endif

struct Editor {
  char *buffer; // getline's
  size_t capacity;
#ifdef HAVE_LIBEDIT
  EditLine *terminal; // NULL when reading plainly
  History *history;
  char history_path[PATH_MAX]; // empty when there is no home folder
  const char *prompt;
  Completer *complete;
  void *context;
#endif
};

static const char *read_plainly(Editor *editor, const char *prompt, size_t *length) {
  fputs(prompt, stdout);
  fflush(stdout);
  clearerr(stdin);
  ssize_t count = getline(&editor->buffer, &editor->capacity, stdin);
  *length = count > 0 ? (size_t)count : 0;
  return count > 0 ? editor->buffer : NULL;
}

#ifdef HAVE_LIBEDIT

enum { HISTORY_ENTRIES = 1000, DEFAULT_COLUMNS = 80 };

static Editor *editor_of(EditLine *terminal) {
  void *editor = NULL;
  el_get(terminal, EL_CLIENTDATA, &editor);
  return editor;
}

static const char *current_prompt(EditLine *terminal) { return editor_of(terminal)->prompt; }

static int terminal_columns(void) {
  struct winsize size;
  bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : DEFAULT_COLUMNS;
}

static unsigned char on_tab(EditLine *terminal, int key) {
  (void)key;
  Editor *editor = editor_of(terminal);
  const LineInfo *line = el_line(terminal);
  size_t length = (size_t)(line->cursor - line->buffer);
  Completion completion =
      editor->complete(editor->context, line->buffer, length, terminal_columns());
  if (completion.insertion) el_insertstr(terminal, completion.insertion);
  if (!completion.listing) return completion.insertion ? CC_REFRESH : CC_REFRESH_BEEP;
  printf("\n%s\n", completion.listing);
  return CC_REDISPLAY;
}

// libedit drops every character outside ASCII unless the locale knows it.
static void adopt_character_set(void) {
  setlocale(LC_CTYPE, "");
  if (MB_CUR_MAX == 1 && strcmp(setlocale(LC_CTYPE, NULL), "C") == 0)
    setlocale(LC_CTYPE, "C.UTF-8");
}

static void open_history(Editor *editor) {
  const char *home = getenv("HOME");
  char *path = editor->history_path;
  if (home && snprintf(path, PATH_MAX, "%s/.gpulua_history", home) >= PATH_MAX) path[0] = '\0';
  editor->history = history_init();
  if (!editor->history) return;
  HistEvent event;
  history(editor->history, &event, H_SETSIZE, HISTORY_ENTRIES);
  history(editor->history, &event, H_SETUNIQUE, 1);
  history(editor->history, &event, H_LOAD, path);
  el_set(editor->terminal, EL_HIST, history, editor->history);
}

static void open_terminal(Editor *editor, Completer *complete, void *context) {
  if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) return;
  adopt_character_set();
  EditLine *terminal = editor->terminal = el_init("gpulua", stdin, stdout, stderr);
  if (!terminal) return;
  editor->complete = complete;
  editor->context = context;
  el_set(terminal, EL_CLIENTDATA, editor);
  el_set(terminal, EL_PROMPT, current_prompt);
  el_set(terminal, EL_EDITOR, "emacs");
  el_set(terminal, EL_SIGNAL, 1);
  // The narrow form of this call leaks its copies of the strings.
  el_wset(terminal, EL_ADDFN, L"gpulua-complete", L"Complete a name", on_tab);
  el_set(terminal, EL_BIND, "^I", "gpulua-complete", NULL);
  el_set(terminal, EL_BIND, "^R", "em-inc-search-prev", NULL);
  el_set(terminal, EL_BIND, "^W", "ed-delete-prev-word", NULL);
  el_set(terminal, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
  open_history(editor);
  el_source(terminal, NULL);
}

static void close_terminal(Editor *editor) {
  if (editor->terminal) el_end(editor->terminal);
  if (editor->history) history_end(editor->history);
}

static const char *read_line(Editor *editor, const char *prompt, size_t *length) {
  if (!editor->terminal) return read_plainly(editor, prompt, length);
  editor->prompt = prompt;
  // Take the keys before showing the prompt, or the terminal would act on a quick Ctrl-D itself.
  el_set(editor->terminal, EL_PREP_TERM, 1);
  int count = 0;
  const char *line = el_gets(editor->terminal, &count);
  *length = count > 0 ? (size_t)count : 0;
  return count > 0 ? line : NULL;
}

// The file is read again before each save, so that REPLs side by side keep each other's entries.
void editor_remember(Editor *editor, const char *statement) {
  if (!editor->history) return;
  HistEvent event;
  if (access(editor->history_path, R_OK | W_OK) == 0) {
    history(editor->history, &event, H_CLEAR);
    history(editor->history, &event, H_LOAD, editor->history_path);
  }
  history(editor->history, &event, H_ENTER, statement);
  history(editor->history, &event, H_SAVE, editor->history_path);
}

#else

static void open_terminal(Editor *editor, Completer *complete, void *context) {
  (void)editor, (void)complete, (void)context;
}

static void close_terminal(Editor *editor) { (void)editor; }

static const char *read_line(Editor *editor, const char *prompt, size_t *length) {
  return read_plainly(editor, prompt, length);
}

void editor_remember(Editor *editor, const char *statement) { (void)editor, (void)statement; }

#endif

Editor *editor_open(Completer *complete, void *context) {
  Editor *editor = calloc(1, sizeof *editor);
  if (editor) open_terminal(editor, complete, context);
  return editor;
}

void editor_close(Editor *editor) {
  if (!editor) return;
  close_terminal(editor);
  free(editor->buffer);
  free(editor);
}

static volatile sig_atomic_t cancelled;

static void note_cancellation(int number) {
  (void)number;
  cancelled = 1;
}

Input editor_read(Editor *editor, const char *prompt, const char **line, size_t *length) {
  // Without SA_RESTART, Ctrl-C makes the blocked read fail.
  struct sigaction action = {.sa_handler = note_cancellation}, previous;
  cancelled = 0;
  sigaction(SIGINT, &action, &previous);
  *line = read_line(editor, prompt, length);
  sigaction(SIGINT, &previous, NULL);
  if (!*line) return cancelled ? INPUT_CANCELLED : INPUT_END;
  if ((*line)[*length - 1] == '\n') --*length;
  if (*length > 0 && (*line)[*length - 1] == '\r') --*length;
  return INPUT_LINE;
}
