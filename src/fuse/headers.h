// Which headers a fused kernel's steps need.
#pragma once

#include "base/text.h"
#include "fuse/space.h"

// Whether it can do without kernels/element.cuh.
bool is_plain(const Program *program);

void write_includes(Text *text, const Space *space);
