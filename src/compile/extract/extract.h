// The device's part of a source that does not compile as it stands, such as a whole program for
// nvcc. Declarations that device code never reaches are blanked, along with the host's headers, so
// every line keeps its number. Names only tell what may be reached; what then turns out not to
// compile goes too, unless it is marked as device code and a kernel reaches it.
#pragma once

#include "compile/extract/libraries.h"
#include "compile/extract/tree.h"

typedef struct Entry {
  const Piece *piece;
  const File *file;
  struct Entry *parent; // the struct around a member
  bool wanted, kept;    // by the last selection; a wanted member is kept if its struct is
  bool spare;           // marked for the device, but no kernel reaches it
  bool refused;         // by the compiler
  char *reason;         // its message, if that was in this process
} Entry;

typedef struct {
  const Source *source;
  Tree tree;
  Entry *entries; // every file's pieces, in order
  size_t count;
  bool has_host_code, has_marked_lambdas;
  bool sheds; // else it is plain device code, which at most lacks a header
  LibrarySet libraries;
  LibrarySet missed; // by the compiler, though the source seems to declare their words itself
} Extract;

// Free the result whatever is returned.
Status extract_create(Source *source, Extract **result);
void extract_free(Extract *extract);

// Chooses what the kernels need, and what `seeds` (C++ text) names. In select.c.
Status extract_select(Extract *extract, const char *seeds);

// Writes the last selection out.
Status extract_write(const Extract *extract, Body *body);

// ---- blame.c

// Refuses the pieces that the log's errors lie in, where they may be host code. `any` is false if
// another compile would go no better.
Status extract_blame(Extract *extract, const char *log, bool *any);

// Calls for the libraries whose words the compiler lacked, as when the source defines `uint` for
// Windows alone. If there is one, the refusals are withdrawn, since they may have followed from it.
bool extract_supply_names(Extract *extract, const char *log);

// What those two learnt as text for the cache, and back.
void extract_save(const Extract *extract, Text *note);
void extract_restore(Extract *extract, const char *note);

// Rewrites a failed compile's log, to start with the causes of its errors.
void extract_explain(const Extract *extract, Text *log);

// Appends a compiler's note on each omission that could change what a kernel does.
void extract_add_notes(const Extract *extract, Text *log);

// Appends the names of the headers that were not found, as `"a", <b>`.
void extract_list_missing(const Extract *extract, Text *names);
