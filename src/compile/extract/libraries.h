// Which standard and toolkit headers device code can use, and the words that show it does.
#pragma once

#include <stdint.h>

#include "base/text.h"

// One bit for each row of the table in libraries.c.
typedef uint64_t LibrarySet;

// What a word calls for. Give it with "std::" before it, where it has that.
LibrarySet libraries_for_word(const char *word);

// Whether a header of that name belongs to one of the libraries, or is built in.
bool libraries_know(const char *header);

// What to include in a known header's place: itself, another, or NULL for nothing.
const char *libraries_choose(const char *header, LibrarySet used);

// Appends what nvcc would have declared with no #include.
void libraries_add_implicit(LibrarySet used, Text *prelude);
