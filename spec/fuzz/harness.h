// What a fuzz target provides, and how it states what must hold.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

// Parses the bytes, checks what came of them and frees it. Returns whether they were accepted. Any
// allocation may fail meanwhile.
bool fuzz_target(const char *bytes, size_t length);

#define REQUIRE(condition)                                                                         \
  do {                                                                                             \
    if (condition) break;                                                                          \
    fprintf(stderr, "%s:%d: broken invariant: %s\n", __FILE__, __LINE__, #condition);              \
    abort();                                                                                       \
  } while (0)
