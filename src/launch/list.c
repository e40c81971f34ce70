#include "launch/list.h"

#include "base/memory.h"
#include "fuse/gate.h"
#include "launch/slot.h"
#include "queue/recording.h"

Status list_create(List **list) {
  if (!(*list = host_zalloc(1, sizeof **list))) return fail_host_memory();
  (*list)->references = 1;
  return OK;
}

void list_release(List *list) {
  if (!list || --list->references > 0) return;
  for (ListPacking *packing = list->packings, *next; packing; packing = next) {
    next = packing->next;
    block_release(list->context, packing->block);
    host_free(packing->bytes);
    host_free(packing);
  }
  for (size_t i = 0; i < list->count; i++) {
    list->arrays[i].buffer->pins--;
    array_release(&list->arrays[i]);
  }
  host_free(list->arrays);
  host_free(list);
}

Status list_append(List *list, const Array *array) {
  TRY(list->context ? array_check_context(array, list->context) : array_check(array));
  if (!host_reserve(&list->arrays, &list->capacity, list->count + 1, sizeof *array))
    return fail_host_memory();
  TRY(evaluate(array));
  list->context = array_context(array);
  list->arrays[list->count++] = array_share(array);
  array->buffer->pins++;
  return OK;
}

static Status fill_slots(const List *list, const ArrayForm *form, char *slot, size_t *culprit) {
  for (size_t i = 0; i < list->count; i++, slot += form->slot_bytes) {
    *culprit = i + 1;
    TRY(slot_fill(form, &list->arrays[i], slot));
    char *address = array_data(&list->arrays[i]);
    memcpy(slot, &address, sizeof address);
  }
  *culprit = 0;
  return OK;
}

Status list_pack(List *list, const ArrayForm *form, ListPacking **result, size_t *culprit) {
  *culprit = 0;
  for (*result = list->packings; *result; *result = (*result)->next)
    if (memcmp(&(*result)->form, form, sizeof *form) == 0) return OK;
  ListPacking *packing = host_alloc(sizeof *packing);
  char *bytes = host_zalloc(list->count, form->slot_bytes);
  Status status = packing && bytes ? fill_slots(list, form, bytes, culprit) : fail_host_memory();
  if (status != OK) {
    host_free(packing);
    host_free(bytes);
    return status;
  }
  *packing = (ListPacking){.form = *form, .bytes = bytes, .next = list->packings};
  *result = list->packings = packing;
  return OK;
}

Status list_gate(const List *list, const ListPacking *packing) {
  Access access = packing->form.writable ? WRITE : READ;
  for (size_t i = 0; i < list->count; i++) TRY(gate_buffer(list->arrays[i].buffer, access));
  return OK;
}

Status list_upload(Context *context, const void *bytes, size_t count, Block **result) {
  Block *block = NULL;
  Recording *recording = recording_pause(context);
  Status status = scratch_alloc(context, count, &block);
  if (status == OK) status = queue_upload(context, block->data, bytes, count);
  if (status == OK)
    *result = block;
  else
    block_release(context, block);
  recording_resume(context, recording);
  return status;
}

Status list_send(const List *list, ListPacking *packing) {
  size_t bytes = list->count * packing->form.slot_bytes;
  if (!packing->block) TRY(list_upload(list->context, packing->bytes, bytes, &packing->block));
  return block_use(list->context, packing->block, READ);
}
