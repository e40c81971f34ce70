// Where a kernel can start while the one before it ends, a copy or a fill between the two costs
// several times what a small kernel does. So a script that makes many has a kernel do them.
#pragma once

#include "move_parameters.h"
#include "queue/context.h"

// A launch that does what the copy or fill does, and points at `parameters`. False if the command
// is better run as it is.
bool move_as_launch(Context *context, const Command *move, MoveParameters *parameters,
                    Command *launch);
