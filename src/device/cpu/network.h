// Sorts many short rows at once with a sorting network, one row in each lane of a vector.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { NETWORK_ROWS = 16 };

// Whether it beats the radix sort on this processor.
bool network_suits(size_t rows, size_t length, int key_bytes);

// Sorts NETWORK_ROWS contiguous rows of unsigned keys, of 4 or 8 bytes. `spare` is as large as
// they.
void network_sort(void *keys, void *spare, size_t length, int key_bytes);
