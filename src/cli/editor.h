// Reads the REPL's lines: with editing, history and completion where libedit and a terminal
// allow, and plainly otherwise.
#pragma once

#include <stddef.h>

typedef struct Editor Editor;

// What Tab does; either part may be NULL. The strings must last until the completer's next call.
typedef struct {
  const char *insertion; // typed at the cursor
  const char *listing;   // shown below the line
} Completion;

// Gets the text before the cursor and the terminal's width.
typedef Completion Completer(void *context, const char *text, size_t length, int columns);

typedef enum { INPUT_LINE, INPUT_CANCELLED, INPUT_END } Input;

// Returns NULL when out of memory.
Editor *editor_open(Completer *complete, void *context);
void editor_close(Editor *editor);

// The line comes without its ending, and lasts until the next call. Ctrl-C cancels it.
Input editor_read(Editor *editor, const char *prompt, const char **line, size_t *length);

// Adds a statement, which may span lines, to the history of this and later runs.
void editor_remember(Editor *editor, const char *statement);
