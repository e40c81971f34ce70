// The line of pending nodes that may not wait for ever. A reduction or a product holds far more
// than it gives, and work that can fault owes its error by the next wait. Each leaves the line once
// some kernel has computed it. Otherwise it is stored when its place is needed, a few launches on,
// before a write to what it reads, and before any wait, event or change of stream. The line stands
// still during a capture, and nothing made there joins it.
#pragma once

#include "array/node.h"

Status waiting_add(Context *context, Node *node);

// Stores those that read the buffer, or that `part` of it. The caller is about to compute `spared`,
// if it is given, so the nodes in its graph stay.
Status waiting_before_write(Buffer *buffer, const Array *part, Node *spared);
