// The parameters of the kernel in pieces.cuh, shared with the host.
#pragma once

// One contiguous array, seen as [rows][parts][row_bytes], and where its rows lie in each part of a
// parcel.
typedef struct {
  char *array;
  long long offset, rows, row_bytes;
  long long first_block; // of those that copy it
} Piece;

enum { PIECE_BLOCK_BYTES = 16 << 10 };

typedef struct {
  const Piece *pieces;
  char *parcel;
  long long piece_count, parts, part_bytes;
  int unpacks;
} PiecesParameters;
