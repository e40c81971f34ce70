// Gives memory that is not the pool's back to its owner, once the streams that used it are done.
#pragma once

#include "queue/context.h"

// Waits for those streams alone.
void borrowed_wait(Context *context, const Block *block);

// Ends a block with no references left. One from DLPack is put aside, so that nothing waits.
void borrowed_release(Context *context, Block *block);

// Ends those put aside whose work has finished.
void borrowed_collect(Context *context);
