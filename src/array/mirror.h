// The host's cached pages of one buffer, so that a Lua loop over elements moves data in blocks.
// The buffer is stored; the gate flushes the pages before the device reads and drops them before it
// writes.
#pragma once

#include "array/buffer.h"

// An element never straddles two pages.
Status mirror_read(Buffer *buffer, size_t offset, void *element, size_t size);
Status mirror_write(Buffer *buffer, size_t offset, const void *element, size_t size);

Status mirror_flush(Buffer *buffer);

// Forgets the pages, and any writes not flushed.
void mirror_drop(Buffer *buffer);
