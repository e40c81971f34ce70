#include "ops/list/tables.h"

#include "base/memory.h"
#include "list/parameters.h"
#include "queue/builtin.h"

Status tiling_create(const List *list, Tiling **result) {
  Tiling *tiling = host_alloc(sizeof *tiling + list->count * sizeof(Shape));
  if (!tiling) return fail_host_memory();
  *tiling = (Tiling){.references = 1, .context = list->context, .count = list->count};
  for (size_t i = 0; i < list->count; i++) {
    const Array *entry = &list->arrays[i];
    tiling->shapes[i] = entry->shape;
    // A broadcast view may claim any size, and kernels never walk a list that holds one.
    if (!array_is_contiguous(entry)) continue;
    tiling->size += array_size(entry);
    tiling->packed_size += tiling_room(&entry->shape);
    tiling->tile_count += divide_up(array_size(entry), LIST_TILE);
  }
  *result = tiling;
  return OK;
}

void tiling_release(Tiling *tiling) {
  if (!tiling || --tiling->references > 0) return;
  block_release(tiling->context, tiling->tiles);
  host_free(tiling);
}

Status tiling_match(Tiling **first, Tiling **other) {
  Tiling *tiling = *first;
  if (tiling == *other) return OK;
  if (tiling->count != (*other)->count)
    return fail("the lists hold %zu and %zu arrays; they must be equally long", tiling->count,
                (*other)->count);
  if (tiling->context != (*other)->context)
    return fail("the lists are on different devices (%s and %s); move their arrays with :to",
                tiling->context->device->info.id, (*other)->context->device->info.id);
  for (size_t i = 0; i < tiling->count; i++)
    if (!shape_equal(&tiling->shapes[i], &(*other)->shapes[i]))
      return fail("the lists' shapes differ at [%zu]: %s and %s; they must match exactly", i + 1,
                  shape_text(&tiling->shapes[i]).text, shape_text(&(*other)->shapes[i]).text);
  if (tiling->size != (*other)->size) return OK; // one has entries that are not contiguous
  Tiling *kept = (uintptr_t)tiling < (uintptr_t)*other ? tiling : *other;
  kept->references++;
  tiling_release(kept == tiling ? *other : tiling);
  *first = *other = kept;
  return OK;
}

static Status upload_tiles(Tiling *tiling) {
  size_t bytes = (size_t)tiling->tile_count * sizeof(ListTile);
  ListTile *tiles = host_alloc(bytes), *next = tiles;
  if (!tiles) return fail_host_memory();
  int64_t packed = 0;
  for (size_t entry = 0; entry < tiling->count; entry++) {
    int64_t size = shape_size(&tiling->shapes[entry]);
    for (int64_t first = 0; first < size; first += LIST_TILE)
      *next++ = (ListTile){first, packed + first, (unsigned)entry,
                           size - first < LIST_TILE ? (unsigned)(size - first) : LIST_TILE};
    packed += tiling_room(&tiling->shapes[entry]);
  }
  Status status = list_upload(tiling->context, tiles, bytes, &tiling->tiles);
  host_free(tiles);
  return status;
}

Status tiling_send(Tiling *tiling) {
  if (!tiling->tiles) TRY(upload_tiles(tiling));
  return block_use(tiling->context, tiling->tiles, READ);
}

void addresses_release(AddressTable *table) {
  if (!table || --table->references > 0) return;
  block_release(table->context, table->block);
  host_free(table);
}

Status addresses_create(const Tiling *tiling,
                        const Array *(*entry)(const void *source, size_t index), const void *source,
                        AddressTable **result) {
  size_t bytes = tiling->count * sizeof(char *);
  char **addresses = host_alloc(bytes);
  AddressTable *table = addresses ? host_alloc(sizeof *table) : NULL;
  Status status = table ? OK : fail_host_memory();
  if (table) {
    *table = (AddressTable){.references = 1, .context = tiling->context};
    for (size_t i = 0; i < tiling->count; i++) addresses[i] = array_data(entry(source, i));
    status = list_upload(table->context, addresses, bytes, &table->block);
  }
  host_free(addresses);
  if (status == OK)
    *result = table;
  else
    addresses_release(table);
  return status;
}
