#include "launch/slot.h"

void slot_describe(const ArrayForm *form, Text *text) {
  bool is_class = form->takes == TAKES_BYTES && form->complex_dtype != BOOL;
  if (form->takes != TAKES_ANY_ARRAY)
    text_format(text, "%s ", dtype_name(is_class ? form->complex_dtype : form->dtype));
  text_add(text, "array");
}

static Status check_dtype(const ArrayForm *form, const Array *array) {
  const char *wanted = dtype_name(form->dtype), *found = dtype_name(array->dtype);
  if (form->takes == TAKES_ANY_ARRAY || array->dtype == form->dtype) return OK;
  if (form->complex_dtype != BOOL && (form->takes == TAKES_BYTES || dtype_is_complex(array->dtype)))
    wanted = dtype_name(form->complex_dtype);
  else if (dtype_is_complex(array->dtype) && form->dtype == dtype_real(array->dtype))
    return fail(
        "%s array expected, got %s; use :real() or :abs(), or :reinterpret(\"%s\") for both "
        "parts",
        wanted, found, wanted);
  else if (form->takes == TAKES_BYTES)
    return fail("uint8 array of n x %u expected, got %s; this struct mixes types, so pass its "
                "bytes, or a table of tables",
                form->components, found);
  // Kernels take chars and vectors of integers in order to move bytes, whatever those mean.
  bool wants_integers =
      form->complex_dtype == BOOL && !dtype_is_inexact(form->dtype) && form->dtype != BOOL;
  bool differs_in_sign = !dtype_is_inexact(array->dtype) && array->dtype != BOOL &&
                         dtype_size(array->dtype) == dtype_size(form->dtype);
  if (wants_integers && (differs_in_sign || form->components > 1 || dtype_size(form->dtype) == 1))
    return fail("%s array expected, got %s; use :reinterpret(\"%s\") to pass the same bytes, or "
                "convert its values",
                wanted, found, wanted);
  return fail("%s array expected, got %s; use :astype(\"%s\")", wanted, found, wanted);
}

static bool has_component_axis(const ArrayForm *form) {
  return form->takes == TAKES_COMPONENTS || form->takes == TAKES_BYTES;
}

static Status check_components(const ArrayForm *form, const Array *array) {
  const Shape *shape = &array->shape;
  int64_t last = shape->ndim ? shape->lengths[shape->ndim - 1] : -1;
  bool is_byte_vector = form->takes == TAKES_BYTES && form->kind != TYPE_VIEW && shape->ndim == 1;
  if (!has_component_axis(form) || last == form->components ||
      (is_byte_vector && last % form->components == 0))
    return OK;
  return fail("%s array whose last axis is %u expected, got shape %s; use :reshape{-1, %u}",
              dtype_name(form->dtype), form->components, shape_text(shape).text, form->components);
}

// A misaligned access would cost the whole device. The pool's blocks are aligned to 256 bytes.
static Status check_alignment(const ArrayForm *form, const Array *array) {
  uintptr_t start = array->buffer->shared ? (uintptr_t)array_data(array) : (uintptr_t)array->offset;
  if (start % form->alignment == 0 || array_size(array) == 0) return OK;
  return fail("the array does not start at a multiple of %u bytes, as its C type must; pass a "
              ":copy()",
              form->alignment);
}

static Status fill_view(const ArrayForm *form, const Array *array, char *slot) {
  int ndim = form->rank + has_component_axis(form);
  if (array->shape.ndim != ndim)
    return fail("array with %d %s expected, got shape %s; use :reshape", ndim,
                ndim == 1 ? "axis" : "axes", shape_text(&array->shape).text);
  bool whole = form->components == 1 || array->strides[form->rank] == 1;
  for (int axis = 0; axis < form->rank; axis++) {
    int64_t length = array->shape.lengths[axis], step = array->strides[axis] / form->components;
    whole &= length <= 1 || array->strides[axis] % form->components == 0;
    memcpy(slot + sizeof length * (1 + axis), &length, sizeof length);
    memcpy(slot + sizeof step * (1 + form->rank + axis), &step, sizeof step);
  }
  if (whole || array_size(array) == 0) return OK;
  return fail("the array's strides split its %u-component elements; pass a :copy()",
              form->components);
}

Status slot_fill_slowly(const ArrayForm *form, const Array *array, char *slot) {
  TRY(array_check(array));
  ArrayForm whole = *form;
  if (dtype_is_complex(array->dtype) && array->dtype == form->complex_dtype) {
    whole.takes = TAKES_ELEMENTS;
    whole.dtype = array->dtype;
    whole.components = 1;
    form = &whole;
  }
  TRY(check_dtype(form, array));
  TRY(check_components(form, array));
  if (form->writable && array->readonly)
    return fail("the kernel may write here, but this is %s, which is read-only; make the parameter "
                "const, or pass a :copy()",
                array->readonly);
  TRY(check_alignment(form, array));
  if (form->kind == TYPE_VIEW) return fill_view(form, array, slot);
  if (!array_is_contiguous(array))
    return fail("contiguous array expected, got a strided view; pass a :copy(), or make the "
                "parameter a gpu::view");
  int64_t count = array_size(array);
  if (form->is_reference && count == 0)
    return fail("a reference needs an element, and the array is empty");
  if (form->components > 1) count /= form->components;
  if (form->kind == TYPE_SPAN) memcpy(slot + 8, &count, 8);
  return OK;
}
