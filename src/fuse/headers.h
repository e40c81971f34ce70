// Which headers a fused kernel's steps need.
#pragma once

#include "base/text.h"
#include "fuse/space.h"

void write_includes(Text *text, const Space *space);
