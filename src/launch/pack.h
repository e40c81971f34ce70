// The arguments of one launch. They are gathered first, while anything may still happen to the
// arrays; addresses are filled in only when the launch is sure.
#pragma once

#include "base/memory.h"
#include "launch/list.h"
#include "launch/slot.h"
#include "launch/texture.h"

enum { MAX_TABLE_BYTES = 256 << 20 };

// In each of these, `at` is the place in Pack.bytes that gets an address.
typedef struct {
  Buffer *buffer;
  int64_t offset;
  uint32_t at;
  Access access;
} ArrayUse;

typedef struct {
  List *list;
  ListPacking *packing;
  uint32_t at;
  bool copied; // into the tables, since the kernel may change it
} ListUse;

typedef struct {
  uint32_t at, target;
} TableUse;

// A table whose changed values go back to the script.
typedef struct {
  const Type *element;
  uint32_t start, count;
  bool single; // one struct, not a sequence of them
} Returned;

// Start from {0}. It keeps its memory from one launch to the next.
typedef struct {
  char *bytes; // the parameter block, then from `tables_start` what its pointers point at
  size_t size, capacity, tables_start;
  Context *context;    // of its arrays, if it has any
  bool tables_mutable; // so that the device's copy serves only once

  ArrayUse *arrays;
  ListUse *lists;
  TableUse *tables;
  Returned *returned;
  Texture **textures;
  size_t array_count, list_count, table_count, returned_count, texture_count;
  size_t array_capacity, list_capacity, table_capacity, returned_capacity, texture_capacity;

  Block *sent;   // the tables on the device, where some are to be returned
  char *results; // laid out as `bytes`, and filled by pack_fetch
} Pack;

Status pack_begin(Pack *pack, size_t parameter_bytes);

// Lets go of the arrays.
void pack_end(Pack *pack);
void pack_free(Pack *pack);

// For a pointer or span at `at`: makes zeroed room for its elements, from `start`.
Status pack_table(Pack *pack, const Type *pointer, size_t at, uint64_t count, size_t *start);
Status pack_return(Pack *pack, Returned returned);

// `culprit` is as for list_pack.
Status pack_list(Pack *pack, const Type *pointer, size_t at, List *list, size_t *culprit);

Status pack_texture(Pack *pack, size_t at, Texture *texture);

Status pack_admit(Pack *pack, const Array *array);

static inline Status pack_array(Pack *pack, const ArrayForm *form, size_t at, const Array *array) {
  TRY(slot_fill(form, array, pack->bytes + at));
  if (array_context(array) != pack->context || pack->array_count == pack->array_capacity)
    TRY(pack_admit(pack, array));
  pack->arrays[pack->array_count++] = (ArrayUse){buffer_retain(array->buffer), array->offset,
                                                 (uint32_t)at, form->writable ? WRITE : READ};
  return OK;
}

// The last tables that one kernel sent to one device: most launches send the same again.
typedef struct {
  Block *block;
  char *bytes;
  size_t size, capacity;
} SentTables;

// Gates every array, sends the tables and fills in every address. It may be repeated.
Status pack_send(Pack *pack, Context *context, SentTables *last);
void sent_tables_free(Context *context, SentTables *last);

// After the launch, where some tables are to be returned: waits, and fills `results`.
Status pack_fetch(Pack *pack);
