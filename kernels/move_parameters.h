// Shared by src/queue/moves.c and move.cuh.
#pragma once

enum { MOVE_THREADS = 256, MOVE_WORDS = 4 }; // a thread takes that many words of four bytes

typedef struct {
  unsigned *to;
  const unsigned *from; // NULL to fill
  unsigned pattern, count;
} MoveParameters;
