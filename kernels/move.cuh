// Copies or fills whole words.
#pragma once

#include "element.cuh"
#include "move_parameters.h"
#include "pack.cuh"

namespace gpulua {

__global__ void move_words(MoveParameters p) {
  await_last_kernel();
  typedef Pack<unsigned, MOVE_WORDS> Words;
  unsigned start = blockIdx.x * MOVE_THREADS * MOVE_WORDS;
  Words words;
  for (unsigned &word : words.items) word = p.pattern;
  bool is_aligned = (uint64(p.to) | uint64(p.from)) % sizeof words == 0;
  if (is_aligned && p.count - start >= MOVE_THREADS * MOVE_WORDS) {
    if (p.from) words = reinterpret_cast<const Words *>(p.from + start)[threadIdx.x];
    reinterpret_cast<Words *>(p.to + start)[threadIdx.x] = words;
    return;
  }
  start += threadIdx.x;
  for (unsigned k = 0, i = start; k < MOVE_WORDS; k++, i += MOVE_THREADS)
    if (p.from && i < p.count) words.items[k] = p.from[i];
  for (unsigned k = 0, i = start; k < MOVE_WORDS; k++, i += MOVE_THREADS)
    if (i < p.count) p.to[i] = words.items[k];
}

} // namespace gpulua
