// Cuts a file into its declarations, so that those which only the host needs can be left out. Like
// the scan, it expands the source's macros, evaluates no #if, and accepts any bytes.
#pragma once

#include "compile/macros.h"

// A declaration outside any function, or a member of the struct before it that takes no room there.
typedef struct {
  const Token *first, *end;
  size_t first_name, name_count; // in Outline.names; with none, other code may use it unnamed
  size_t members;                // how many of the pieces after it are inside it
  bool is_function, is_member;   // a member may be defined outside its struct
  bool is_kernel;
  bool is_joined;  // to another that the same use of a macro makes
  bool for_device; // it, or a member, is marked __global__, __device__ or the like
  bool for_host;   // it is main, launches a kernel, or is marked only __host__
} Piece;

// Start from {0}. Its tokens point into the text and the macros.
typedef struct {
  Tokens code;                // expanded
  Tokens directives, defines; // as tokenize_directives gives them
  Tokens names;               // what the pieces declare
  Tokens lambda_marks;        // each __device__ or __host__ on a lambda, which NVRTC refuses
  Piece *pieces;
  size_t count, capacity;
} Outline;

Status outline_read(Outline *outline, Macros *macros, const char *text, size_t length);
void outline_free(Outline *outline);

// The piece's first <<<, or NULL.
const Token *piece_find_launch(const Piece *piece);
