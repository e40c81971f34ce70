// NumPy's .npz format: a ZIP archive with a .npy member for each named array. libzip parses it.
#pragma once

#include <zip.h>

#include "files/npy.h"

// ---- Reading (npz_read.c)

// Start from {0}, and do not move it while it is open.
typedef struct {
  Input *input;
  zip_t *archive;
  zip_error_t error;
  size_t count; // of members
} Npz;

bool npz_recognizes(const Input *input);

// Checks that every member holds what its header claims. It needs no device, and its memory does
// not depend on those claims. npz_close must follow, even if this fails.
Status npz_open(Npz *npz, Input *input);

// The member's name less ".npy", not terminated. NULL for a folder, and for the notes that
// a Mac adds.
const char *npz_name(const Npz *npz, size_t index, size_t *length);

// Fails with header->foreign set for a member that is sound, but holds nothing that we can load.
Status npz_header(const Npz *npz, size_t index, NpyHeader *header);

// Fills `out`, or for strings `letters`, which has the room that `header` asks for.
Status npz_load(const Npz *npz, size_t index, const NpyHeader *header, Context *context, Array *out,
                void *letters);

// May be repeated.
void npz_close(Npz *npz);

// ---- Writing (npz_write.c)

// Sorts `values` by name, so that the same ones always give the same file.
Status npz_save(const char *path, NamedValue values[], size_t count);
