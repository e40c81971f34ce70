#include "compile/type.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_VALUE_DEPTH = 256 };

static const struct {
  const char *name;
  DType dtype;
} COMPONENTS[] = {
    {"char", INT8},      {"uchar", UINT8},
    {"short", INT16},    {"ushort", UINT16},
    {"int", INT32},      {"uint", UINT32},
    {"long", INT64},     {"ulong", UINT64},
    {"longlong", INT64}, {"ulonglong", UINT64},
    {"float", FLOAT32},  {"double", FLOAT64},
    {"__half", FLOAT16}, {"__nv_bfloat16", BFLOAT16},
};

static Type number_type(const char *name, DType dtype) {
  size_t size = (size_t)dtype_size(dtype);
  return (Type){.kind = TYPE_NUMBER, .name = name, .dtype = dtype, .size = size, .alignment = size};
}

static bool classify_builtin(Type *type, Type *component) {
  const char *name = strcmp(type->name, "dim3") == 0 ? "uint3" : type->name;
  for (size_t i = 0; i < sizeof COMPONENTS / sizeof *COMPONENTS; i++) {
    Type number = number_type(COMPONENTS[i].name, COMPONENTS[i].dtype);
    if (strncmp(name, number.name, strlen(number.name)) != 0) continue;
    const char *rest = name + strlen(number.name);
    if (!*rest && type->size == number.size) {
      type->kind = TYPE_NUMBER;
      type->dtype = number.dtype;
      return true;
    }
    if (*rest < '1' || *rest > '4' || type->size != (size_t)(*rest - '0') * number.size) continue;
    if (rest[1] && strcmp(rest + 1, "_16a") != 0 && strcmp(rest + 1, "_32a") != 0) continue;
    number.next = component->next;
    *component = number;
    type->kind = TYPE_ARRAY;
    type->count = type->size / number.size;
    type->target = component;
    return true;
  }
  return false;
}

static int by_offset(const void *left, const void *right) {
  size_t a = ((const Field *)left)->offset, b = ((const Field *)right)->offset;
  return (a > b) - (a < b);
}

// A gap that alignment cannot explain holds a member that the probes did not see.
static const char *layout_problem(const Type *type) {
  static const char HIDDEN[] = "it has private or virtual members, or unusual padding";
  size_t end = 0;
  for (size_t i = 0; i < type->count; i++) {
    size_t offset = type->fields[i].offset, gap = offset - end;
    if (offset < end) return "it holds a union";
    if (gap && (gap >= type->alignment || gap >= (offset & -offset))) return HIDDEN;
    end = offset + type->fields[i].type->size;
  }
  bool is_empty = type->count == 0 && type->size == 1;
  return is_empty || (end <= type->size && type->size - end < type->alignment) ? NULL : HIDDEN;
}

void type_classify_struct(Type *type, Type *spare_component) {
  if (classify_builtin(type, spare_component)) return;
  if (type->count) qsort(type->fields, type->count, sizeof(Field), by_offset);
  if (!type->problem) type->problem = layout_problem(type);
  if (type->problem) type->kind = TYPE_OPAQUE;
}

static bool complete(Type *type, int depth);

static bool absorb(Type *type, Type *part, bool is_const, bool first, int depth) {
  if (!complete(part, depth + 1)) return false;
  type->uniform = part->uniform && (first || (type->uniform && type->dtype == part->dtype));
  type->dtype = part->dtype;
  type->has_pointers |= part->has_pointers;
  type->has_numbers |= part->has_numbers && !is_const;
  return true;
}

// The complex classes of libcu++ and Thrust hide their parts, so they are known by name.
static bool is_complex_class(const Type *type, const char *ending) {
  const char *found = type->name ? strstr(type->name, ending) : NULL;
  return found && !found[strlen(ending)] &&
         found + strlen("::complex") == strchr(type->name, '<') &&
         (strstr(type->name, "std::") || strstr(type->name, "thrust::"));
}

// Any pair of floats will do: float2, cuComplex, or a struct of two fields.
static DType find_complex_dtype(const Type *type) {
  if (type->size == (size_t)dtype_size(COMPLEX64) &&
      (type->uniform ? type->dtype == FLOAT32 : is_complex_class(type, "::complex<float>")))
    return COMPLEX64;
  if (type->size == (size_t)dtype_size(COMPLEX128) &&
      (type->uniform ? type->dtype == FLOAT64 : is_complex_class(type, "::complex<double>")))
    return COMPLEX128;
  return BOOL;
}

static bool complete(Type *type, int depth) {
  if (type->progress != TYPE_FRESH) return type->progress == TYPE_COMPLETE;
  if (depth > MAX_VALUE_DEPTH) return false;
  type->progress = TYPE_VISITED;
  type->uniform = type->has_numbers = type->kind == TYPE_NUMBER;
  type->has_pointers = type_points(type);
  if (type->kind == TYPE_ARRAY) {
    if (!absorb(type, type->target, type->target_is_const, true, depth)) return false;
  } else if (type->kind == TYPE_STRUCT || type->kind == TYPE_OPAQUE) {
    size_t filled = 0;
    for (size_t i = 0; i < type->count; i++) {
      const Field *field = &type->fields[i];
      if (!absorb(type, field->type, field->is_const, i == 0, depth)) return false;
      filled += field->type->size;
    }
    type->uniform &= filled == type->size && type->kind == TYPE_STRUCT;
  }
  type->complex_dtype = find_complex_dtype(type);
  type->has_numbers |= type->kind == TYPE_OPAQUE && type->complex_dtype != BOOL;
  type->progress = TYPE_COMPLETE;
  return true;
}

static ArrayForm array_form(const Type *pointer) {
  const Type *element = pointer->target;
  ArrayForm form = {.kind = pointer->kind,
                    .complex_dtype = element->complex_dtype,
                    .rank = pointer->kind == TYPE_VIEW ? (int)pointer->count : 0,
                    .writable = !pointer->target_is_const,
                    .is_reference = pointer->is_reference,
                    .alignment = (uint32_t)element->alignment,
                    .components = 1,
                    .slot_bytes = (uint32_t)pointer->size};
  if (element->size == 0) {
    form.takes = pointer->kind == TYPE_POINTER ? TAKES_ANY_ARRAY : TAKES_NO_ARRAY;
  } else if (!element->has_pointers && element->size <= UINT32_MAX) {
    form.takes = element->kind == TYPE_NUMBER ? TAKES_ELEMENTS
                 : element->uniform           ? TAKES_COMPONENTS
                                              : TAKES_BYTES;
    form.dtype = element->uniform ? element->dtype : UINT8;
    form.components = (uint32_t)(element->size / (size_t)dtype_size(form.dtype));
  }
  return form;
}

bool types_complete(Type *first) {
  for (Type *type = first; type; type = type->next)
    if (!complete(type, 0)) return false;
  for (Type *type = first; type; type = type->next)
    if (type_points(type)) type->form = array_form(type);
  return true;
}

// C puts an array's lengths after whatever points at it.
static void spell_array(const Type *type, const char *middle, Text *text) {
  const Type *inner = type;
  while (inner->target->kind == TYPE_ARRAY && !inner->target->name) inner = inner->target;
  type_spell(inner->target, inner->target_is_const, text);
  text_add(text, middle);
  for (; type != inner->target; type = type->target) text_format(text, "[%zu]", type->count);
}

void type_spell(const Type *type, bool is_const, Text *text) {
  if (type->name) {
    text_format(text, "%s%s", is_const ? "const " : "", type->name);
  } else if (type->kind == TYPE_ARRAY) {
    spell_array(type, "", text);
  } else if (type->kind != TYPE_POINTER) {
    text_format(text, "%sgpu::%s<", is_const ? "const " : "",
                type->kind == TYPE_SPAN ? "span" : "view");
    type_spell(type->target, type->target_is_const, text);
    if (type->kind == TYPE_VIEW) text_format(text, ", %zu", type->count);
    text_add(text, ">");
  } else if (type->target->kind == TYPE_ARRAY && !type->target->name) {
    spell_array(type->target, type->is_reference ? "(&)" : "(*)", text);
  } else {
    type_spell(type->target, type->target_is_const, text);
    text_add(text, type->is_reference ? "&" : is_const ? "* const" : "*");
  }
}
