// A fixed sequence of arrays. Their buffers are pinned, so it is packed once for each C type.
#pragma once

#include "array/array.h"
#include "compile/type.h"

typedef struct ListPacking {
  ArrayForm form;
  char *bytes;
  Block *block; // the same on the device, once a launch has needed it
  struct ListPacking *next;
} ListPacking;

typedef struct List {
  int references;
  Context *context; // NULL while empty
  Array *arrays;
  size_t count, capacity;
  ListPacking *packings;
} List;

Status list_create(List **list);
void list_release(List *list);

// Only before its first use.
Status list_append(List *list, const Array *array);

// If one of the arrays does not fit the form, `culprit` is its position from 1; else 0.
Status list_pack(List *list, const ArrayForm *form, ListPacking **result, size_t *culprit);

// Passes each array through the gate.
Status list_gate(const List *list, const ListPacking *packing);

// Puts a table about a list in a new block. During a capture too the bytes go up now, since they
// outlive the graph.
Status list_upload(Context *context, const void *bytes, size_t count, Block **result);

// Readies packing->block for the current stream.
Status list_send(const List *list, ListPacking *packing);
