#include "launch/pack.h"

#include "fuse/gate.h"
#include "queue/recording.h"

// Past this, memory is not held for the sake of the next launch.
enum { MAX_KEPT_BYTES = 4 << 20, TABLE_ALIGNMENT = 256 };

// How many arrays ahead a pass over a long table asks for its buffers.
enum { LOOK_AHEAD = 32 };

static Status grow(Pack *pack, size_t size) {
  if (!host_reserve(&pack->bytes, &pack->capacity, size ? size : 1, 1)) return fail_host_memory();
  memset(pack->bytes + pack->size, 0, size - pack->size);
  pack->size = size;
  return OK;
}

Status pack_begin(Pack *pack, size_t parameter_bytes) {
  pack->size = pack->table_count = pack->returned_count = 0;
  pack->tables_mutable = false;
  pack->tables_start = align_up(parameter_bytes, TABLE_ALIGNMENT);
  return grow(pack, parameter_bytes);
}

void pack_end(Pack *pack) {
  for (ArrayUse *use = pack->arrays; pack->array_count; pack->array_count--, use++) {
    if (pack->array_count > LOOK_AHEAD) __builtin_prefetch(&use[LOOK_AHEAD].buffer->references, 1);
    if (use->buffer->references > 1)
      use->buffer->references--;
    else
      buffer_release(use->buffer);
  }
  while (pack->list_count) list_release(pack->lists[--pack->list_count].list);
  while (pack->texture_count) texture_release(pack->textures[--pack->texture_count]);
  if (pack->sent) block_release(pack->context, pack->sent);
  if (pack->results) host_free(pack->results);
  pack->sent = NULL;
  pack->results = NULL;
  pack->context = NULL;
  if (pack->capacity > MAX_KEPT_BYTES) pack_free(pack);
}

void pack_free(Pack *pack) {
  host_free(pack->bytes);
  host_free(pack->arrays);
  host_free(pack->lists);
  host_free(pack->tables);
  host_free(pack->returned);
  host_free(pack->textures);
  *pack = (Pack){0};
}

static Status join_device(Pack *pack, const Array *array) {
  if (!pack->context) pack->context = array_context(array);
  return array_context(array) == pack->context ? OK : array_check_context(array, pack->context);
}

Status pack_admit(Pack *pack, const Array *array) {
  TRY(join_device(pack, array));
  if (host_reserve(&pack->arrays, &pack->array_capacity, pack->array_count + 1, sizeof(ArrayUse)))
    return OK;
  return fail_host_memory();
}

Status pack_texture(Pack *pack, size_t at, Texture *texture) {
  if (pack->context && pack->context != texture->context)
    return fail("the texture is on %s, and the other arguments on %s",
                texture->context->device->info.id, pack->context->device->info.id);
  if (!host_reserve(&pack->textures, &pack->texture_capacity, pack->texture_count + 1,
                    sizeof(Texture *)))
    return fail_host_memory();
  pack->context = texture->context;
  texture->references++;
  pack->textures[pack->texture_count++] = texture;
  memcpy(pack->bytes + at, &texture->device.handle, sizeof texture->device.handle);
  return OK;
}

// gpu::span does not let a kernel assign the pointers, spans or views that it holds.
static bool can_change_elements(const Type *pointer) {
  return !pointer->target_is_const && !(pointer->kind == TYPE_SPAN && type_points(pointer->target));
}

static void set_length(Pack *pack, const Type *pointer, size_t at, uint64_t count) {
  if (pointer->kind == TYPE_SPAN) memcpy(pack->bytes + at + 8, &count, 8);
}

Status pack_table(Pack *pack, const Type *pointer, size_t at, uint64_t count, size_t *start) {
  const Type *element = pointer->target;
  set_length(pack, pointer, at, count);
  *start = align_up(pack->size > pack->tables_start ? pack->size : pack->tables_start,
                    element->alignment);
  if (count == 0) return OK;
  if (count > MAX_TABLE_BYTES || element->size > MAX_TABLE_BYTES ||
      *start - pack->tables_start + count * element->size > MAX_TABLE_BYTES)
    return fail("the tables of one launch are limited to %d MiB; pass arrays",
                MAX_TABLE_BYTES >> 20);
  if (!host_reserve(&pack->tables, &pack->table_capacity, pack->table_count + 1, sizeof(TableUse)))
    return fail_host_memory();
  TRY(grow(pack, *start + count * element->size));
  pack->tables[pack->table_count++] = (TableUse){(uint32_t)at, (uint32_t)*start};
  pack->tables_mutable |= can_change_elements(pointer);
  return OK;
}

Status pack_return(Pack *pack, Returned returned) {
  if (!host_reserve(&pack->returned, &pack->returned_capacity, pack->returned_count + 1,
                    sizeof returned))
    return fail_host_memory();
  pack->returned[pack->returned_count++] = returned;
  return OK;
}

Status pack_list(Pack *pack, const Type *pointer, size_t at, List *list, size_t *culprit) {
  *culprit = 0;
  if (list->count == 0) return OK;
  ListUse use = {.list = list, .at = (uint32_t)at, .copied = can_change_elements(pointer)};
  TRY(join_device(pack, list->arrays));
  TRY(list_pack(list, &pointer->target->form, &use.packing, culprit));
  if (!host_reserve(&pack->lists, &pack->list_capacity, pack->list_count + 1, sizeof use))
    return fail_host_memory();
  set_length(pack, pointer, at, list->count);
  if (use.copied) {
    size_t start;
    TRY(pack_table(pack, pointer, at, list->count, &start));
    memcpy(pack->bytes + start, use.packing->bytes, list->count * pointer->target->size);
  }
  list->references++;
  pack->lists[pack->list_count++] = use;
  return OK;
}

static void set_address(Pack *pack, size_t at, const char *address) {
  memcpy(pack->bytes + at, &address, sizeof address);
}

static void point_into(Pack *pack, const Block *block) {
  for (const TableUse *use = pack->tables; use < pack->tables + pack->table_count; use++)
    set_address(pack, use->at, block->data + (use->target - pack->tables_start));
}

void sent_tables_free(Context *context, SentTables *last) {
  block_release(context, last->block);
  host_free(last->bytes);
  *last = (SentTables){0};
}

// Tables that the kernel cannot change are sent once, also for a graph that runs many times.
static Status upload_tables(Pack *pack, Context *context) {
  size_t size = pack->size - pack->tables_start;
  Recording *recording = pack->tables_mutable ? NULL : recording_pause(context);
  Status status = scratch_alloc(context, size, &pack->sent);
  if (status == OK) {
    point_into(pack, pack->sent);
    status = queue_upload(context, pack->sent->data, pack->bytes + pack->tables_start, size);
  }
  if (!pack->tables_mutable) recording_resume(context, recording);
  TRY(status);
  return block_use(context, pack->sent, pack->tables_mutable ? WRITE : READ);
}

static Status send_tables(Pack *pack, Context *context, SentTables *last) {
  const char *tables = pack->bytes + pack->tables_start;
  size_t size = pack->size - pack->tables_start;
  if (!pack->tables_mutable && last->block && last->size == size) {
    point_into(pack, last->block);
    if (memcmp(tables, last->bytes, size) == 0) return block_use(context, last->block, READ);
  }
  block_release(context, pack->sent);
  pack->sent = NULL;
  TRY(upload_tables(pack, context));
  if (pack->tables_mutable || size > MAX_KEPT_BYTES) return OK;
  if (!host_reserve(&last->bytes, &last->capacity, size, 1)) return fail_host_memory();
  memcpy(last->bytes, tables, size);
  last->size = size;
  block_release(context, last->block);
  last->block = pack->sent;
  pack->sent = NULL;
  return OK;
}

static Status prepare_return(Pack *pack, const Context *context) {
  if (context->runtime->capture)
    return fail("a Lua table behind a pointer to non-const gets its values back, which is not "
                "possible inside gpu.capture; make the parameter const, or pass an array");
  if (!pack->results) pack->results = host_alloc(pack->size);
  return pack->results ? OK : fail_host_memory();
}

Status pack_send(Pack *pack, Context *context, SentTables *last) {
  pack->context = context;
  if (pack->returned_count) TRY(prepare_return(pack, context));
  // The gate never moves a stored buffer, so each address can be taken in the same pass.
  for (size_t i = 0; i < pack->array_count; i++) {
    const ArrayUse *use = &pack->arrays[i];
    if (i + LOOK_AHEAD < pack->array_count) {
      __builtin_prefetch(use[LOOK_AHEAD].buffer);
      __builtin_prefetch(&use[LOOK_AHEAD].buffer->references);
      __builtin_prefetch(use[LOOK_AHEAD / 2].buffer->block);
    }
    TRY(gate_buffer(use->buffer, use->access));
    set_address(pack, use->at, use->buffer->block->data + use->offset);
  }
  for (size_t i = 0; i < pack->list_count; i++) {
    const ListUse *use = &pack->lists[i];
    TRY(list_gate(use->list, use->packing));
    if (use->copied) continue;
    TRY(list_send(use->list, use->packing));
    set_address(pack, use->at, use->packing->block->data);
  }
  for (size_t i = 0; i < pack->texture_count && context->recording; i++) {
    pack->textures[i]->references++;
    TRY(queue_keep(context, texture_release, pack->textures[i]));
  }
  return pack->table_count ? send_tables(pack, context, last) : OK;
}

Status pack_fetch(Pack *pack) {
  return queue_download(pack->context, pack->results + pack->tables_start, pack->sent->data,
                        pack->size - pack->tables_start);
}
