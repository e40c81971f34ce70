// Expands a source's own macros, so that the scan sees the declarations that they make. It is a
// guess too: a definition holds in every file and on every line, and no #if is evaluated.
#pragma once

#include "base/map.h"
#include "compile/tokens.h"

// Start from {0}.
typedef struct {
  Map by_name;
  Map pasted; // the words that ## has made, which expanded tokens point at
} Macros;

// Takes the definitions as tokenize() gives them, and copies what it keeps.
Status macros_learn(Macros *macros, const Tokens *definitions);

// Whether a use of that word without brackets would be left alone.
bool macro_takes_arguments(const Macros *macros, const char *name, size_t length);

// What a macro makes has the place of its use. Past a limit on work, macros stay as they are.
// `expanded` starts from {0}; free its items whatever is returned.
Status macros_expand(Macros *macros, const Tokens *code, Tokens *expanded);

void macros_free(Macros *macros);
