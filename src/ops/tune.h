#pragma once
#include <stdlib.h>
#define TUNE(name, fallback)                                                                       \
  ({                                                                                               \
    static _Thread_local int tuned = -1;                                                           \
    if (tuned < 0) tuned = getenv(name) ? atoi(getenv(name)) : 0;                                  \
    tuned ? tuned : (fallback);                                                                    \
  })
