// Compiled modules as ELF files: the last step of linking, and their symbols.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

enum { SHARED_LIMIT = 227 << 10, STATIC_SHARED_LIMIT = 48 << 10 };

// Gives `extern __shared__` arrays their memory. What a GPU's linker would refuse goes to `log`.
Status image_finish(Text *image, const char *file_name, Text *log);

// The rest need an image that this accepts.
bool image_is_valid(const Text *image);
bool image_find_variable(const Text *image, const char *name, uintptr_t *offset, size_t *bytes);

size_t image_code_alignment(const Text *image);

// Of all the module's kernels together.
size_t image_static_shared_bytes(const Text *image);
