// The host's C++ compiler: finding it, and running it.
#pragma once

#include "base/text.h"

// Start from {0}.
typedef struct {
  char *program; // NULL until one is found
  Text version;  // as it describes itself
  bool is_clang;
} Toolchain;

// Tries GPULUA_CXX, or else the usual names. Does nothing once it has succeeded.
Status toolchain_find(Toolchain *toolchain);

// Appends the flags of every compile, each ended by a zero byte.
void toolchain_flags(const Toolchain *toolchain, Text *words);

// `words` are the arguments, each ended by a zero byte. The compiler's messages go to `output`.
Status toolchain_run(const Toolchain *toolchain, const Text *words, Text *output, bool *succeeded);
void toolchain_free(Toolchain *toolchain);

static inline void add_word(Text *words, const char *word) {
  text_add(words, word);
  text_append(words, "", 1);
}
