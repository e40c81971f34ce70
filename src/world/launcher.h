// What the environment says of the program that started this process.
#pragma once

#include <stdbool.h>

typedef struct {
  const char *name; // NULL if no launcher did
  int rank, size;   // the rank counts from 0; the size is 0 where the launcher does not tell
  bool prefers_mpich;
} Launcher;

Launcher launcher_find(void);
