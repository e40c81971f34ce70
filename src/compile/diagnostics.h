// Reads a compiler's messages, and puts them in terms of the user's own file.
#pragma once

#include "compile/source.h"

// Sets the failure's message to `headline`, then the errors in `log`, each with its source line.
Status fail_compile(const Source *source, const char *headline, const Text *log);

// Appends the log of a compile that passed.
void add_warnings(const Source *source, const char *log, Text *warnings);

// Whether the log blames the source's own text, or a header that it lacks.
bool log_blames_source(const Source *source, const char *log);

// A message is one line of a log.
static inline const char *next_message(const char *message) {
  message += strcspn(message, "\n");
  return message + (*message == '\n');
}
bool message_is_error(const char *message);
bool message_lacks_a_name(const char *message);
bool message_mentions(const char *message, const char *word);

// The line of that file which the message is about, else 0. `rest`, if given, gets what follows.
long message_line(const char *message, const char *file, const char **rest);
