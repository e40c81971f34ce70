// Records of one size, kept for reuse. The collector frees handles by the hundred, which overflows
// malloc's own fast lists and made it half the cost of a small operation. Start from {0}.
#pragma once

#include "base/memory.h"

typedef struct Spares {
  struct Spares *next;
} Spares;

static inline void *spares_take(Spares *spares, size_t bytes) {
  Spares *record = spares->next;
  if (!record) return host_alloc(bytes);
  spares->next = record->next;
  __builtin_prefetch(record->next, 1);
  return record;
}

static inline void spares_give(Spares *spares, void *record) {
#ifdef __SANITIZE_ADDRESS__ // so that it sees a use after release
  (void)spares;
  host_free(record);
#else
  ((Spares *)record)->next = spares->next;
  spares->next = record;
#endif
}

static inline void spares_free(Spares *spares) {
  while (spares->next) host_free(spares_take(spares, 0));
}
