#include "array/mirror.h"

#include <string.h>

#include "base/memory.h"
#include "queue/queue.h"
#include "queue/recording.h"

// A page is a few microseconds on the bus, about what the wait for it costs.
enum { PAGE_BYTES = 64 << 10, MOST_PAGES = 4096 };

typedef struct Page {
  struct Page *next, *next_dirty;
  size_t start, size;
  size_t dirty_from, dirty_to; // equal when clean
  bool loaded;                 // else only the dirty bytes mean anything
  char bytes[];
} Page;

typedef struct Mirror {
  Page *pages, *dirty;
  int count;
  Page *table[];
} Mirror;

static Status upload_dirty(Buffer *buffer) {
  Mirror *mirror = buffer->mirror;
  TRY(block_use(buffer->context, buffer->block, WRITE));
  for (Page *page; (page = mirror->dirty); mirror->dirty = page->next_dirty) {
    TRY(queue_upload(buffer->context, buffer->block->data + page->start + page->dirty_from,
                     page->bytes + page->dirty_from, page->dirty_to - page->dirty_from));
    page->dirty_from = page->dirty_to = 0;
  }
  return OK;
}

Status mirror_flush(Buffer *buffer) {
  if (!buffer->mirror || !buffer->mirror->dirty) return OK;
  // These writes came before any capture in progress.
  Recording *recording = recording_pause(buffer->context);
  Status status = upload_dirty(buffer);
  recording_resume(buffer->context, recording);
  return status;
}

void mirror_drop(Buffer *buffer) {
  if (!buffer->mirror) return;
  for (Page *page = buffer->mirror->pages, *next; page; page = next) {
    next = page->next;
    host_free(page);
  }
  host_free(buffer->mirror);
  buffer->mirror = NULL;
}

static Status find_page(Buffer *buffer, size_t offset, Page **found) {
  size_t index = offset / PAGE_BYTES;
  if (buffer->context->lost) {
    (void)fault_check(buffer->context, DEVICE_LOST); // for its message
    return DEVICE_LOST;
  }
  if (buffer->mirror && (*found = buffer->mirror->table[index])) return OK;
  if (buffer->mirror && buffer->mirror->count == MOST_PAGES) {
    TRY(mirror_flush(buffer));
    mirror_drop(buffer);
  }
  if (!buffer->mirror)
    buffer->mirror =
        host_zalloc(1, sizeof(Mirror) + (buffer->bytes / PAGE_BYTES + 1) * sizeof(void *));
  Mirror *mirror = buffer->mirror;
  size_t start = index * PAGE_BYTES, rest = buffer->bytes - start;
  size_t size = rest < PAGE_BYTES ? rest : PAGE_BYTES;
  Page *page = mirror ? host_alloc(sizeof *page + size) : NULL;
  if (!page) return fail_host_memory();
  *page = (Page){.next = mirror->pages, .start = start, .size = size};
  *found = mirror->table[index] = mirror->pages = page;
  mirror->count++;
  return OK;
}

static Status load(Buffer *buffer, Page *page) {
  if (page->dirty_from != page->dirty_to) TRY(mirror_flush(buffer));
  TRY(block_use(buffer->context, buffer->block, READ));
  TRY(queue_download(buffer->context, page->bytes, buffer->block->data + page->start, page->size));
  page->loaded = true;
  return OK;
}

Status mirror_read(Buffer *buffer, size_t offset, void *element, size_t size) {
  Page *page;
  TRY(find_page(buffer, offset, &page));
  if (!page->loaded) TRY(load(buffer, page));
  memcpy(element, page->bytes + (offset - page->start), size);
  return OK;
}

Status mirror_write(Buffer *buffer, size_t offset, const void *element, size_t size) {
  Page *page;
  TRY(find_page(buffer, offset, &page));
  size_t from = offset - page->start, to = from + size;
  // One run of writes needs no download; a gap in the dirty range must hold the device's bytes.
  bool leaves_gap =
      page->dirty_from != page->dirty_to && (to < page->dirty_from || from > page->dirty_to);
  if (leaves_gap && !page->loaded) TRY(load(buffer, page));
  if (page->dirty_from == page->dirty_to) {
    page->next_dirty = buffer->mirror->dirty;
    buffer->mirror->dirty = page;
    page->dirty_from = page->dirty_to = from;
  }
  if (from < page->dirty_from) page->dirty_from = from;
  if (to > page->dirty_to) page->dirty_to = to;
  memcpy(page->bytes + from, element, size);
  return OK;
}
