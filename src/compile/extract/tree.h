// A source and the user's headers that it includes, each read and outlined once.
#pragma once

#include "compile/extract/outline.h"
#include "compile/source.h"

typedef struct {
  const Token *directive;
  char *name;
  enum {
    INCLUDES_FILE,    // one of the tree's
    INCLUDES_MACRO,   // whatever a macro names
    INCLUDES_LIBRARY, // see libraries.h
    INCLUDES_OTHER,   // a host's library, as far as anyone can tell
    INCLUDES_MISSING, // the same, but in quotes
  } kind;
  size_t file;
} Include;

typedef struct {
  char *path; // NULL for the source itself
  Text text;
  Outline outline;
  Include *includes; // those outside any declaration
  size_t include_count;
} File;

// Start from {0}. The first file is the source.
typedef struct {
  File **files;
  size_t count, capacity;
  Map by_identity;
} Tree;

// Free the tree whatever is returned.
Status tree_read(Tree *tree, Source *source);
void tree_free(Tree *tree);

// What follows the directive's name, if it has that name; else NULL.
const char *directive_argument(const Token *directive, const char *name);
