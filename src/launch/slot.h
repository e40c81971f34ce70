// How an array fills a kernel's pointer, gpu::span or gpu::view; see kernels/user/span.cuh.
#pragma once

#include <string.h>

#include "array/array.h"
#include "compile/type.h"

Status slot_fill_slowly(const ArrayForm *form, const Array *array, char *slot);

// Refuses an array that does not fit the form. Fills in all but the address, which comes first.
static inline Status slot_fill(const ArrayForm *form, const Array *array, char *slot) {
  const Buffer *buffer = array->buffer;
  bool plain = form->takes == TAKES_ELEMENTS && form->kind != TYPE_VIEW && buffer &&
               array->dtype == form->dtype && array->shape.ndim == 1 && array->strides[0] == 1 &&
               !array->readonly && !buffer->shared && !buffer->capture && !form->is_reference &&
               !((uint64_t)array->offset & (form->alignment - 1));
  if (!plain) return slot_fill_slowly(form, array, slot);
  if (form->kind == TYPE_SPAN) memcpy(slot + 8, &array->shape.lengths[0], 8);
  return OK;
}

// Appends what the form takes: "float32 array".
void slot_describe(const ArrayForm *form, Text *text);
