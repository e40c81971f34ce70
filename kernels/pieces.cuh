// Copies many arrays into one parcel, or out of it. Each block takes one run of one array.
#pragma once

#include "element.cuh"
#include "pieces_parameters.h"

namespace gpulua {

struct alignas(16) SixteenBytes {
  unsigned long long halves[2];
};

template <class Unit> __device__ void copy_run(const PiecesParameters &all, const Piece &piece) {
  long long start = (blockIdx.x - piece.first_block) * PIECE_BLOCK_BYTES;
  long long bytes = piece.rows * all.parts * piece.row_bytes;
  long long end = start + PIECE_BLOCK_BYTES < bytes ? start + PIECE_BLOCK_BYTES : bytes;
  for (long long at = start + threadIdx.x * sizeof(Unit); at < end;
       at += blockDim.x * sizeof(Unit)) {
    long long place = at;
    if (all.parts > 1) {
      long long line = at / piece.row_bytes, row = line / all.parts, part = line - row * all.parts;
      place = part * all.part_bytes + (row - line) * piece.row_bytes + at;
    }
    Unit *in_array = reinterpret_cast<Unit *>(piece.array + at);
    Unit *in_parcel = reinterpret_cast<Unit *>(all.parcel + piece.offset + place);
    if (all.unpacks)
      *in_array = *in_parcel;
    else
      *in_parcel = *in_array;
  }
}

__global__ void copy_pieces(PiecesParameters all) {
  await_last_kernel();
  long long low = 0, high = all.piece_count - 1;
  while (low < high) {
    long long middle = (low + high + 1) / 2;
    if (all.pieces[middle].first_block <= blockIdx.x)
      low = middle;
    else
      high = middle - 1;
  }
  Piece piece = all.pieces[low];
  long long alignment = (long long)piece.array | piece.offset | piece.row_bytes |
                        (all.parts > 1 ? all.part_bytes : 0);
  if (alignment % 16 == 0)
    copy_run<SixteenBytes>(all, piece);
  else if (alignment % 4 == 0)
    copy_run<unsigned>(all, piece);
  else
    copy_run<unsigned char>(all, piece);
}

} // namespace gpulua
