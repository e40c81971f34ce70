// C++ types, as far as converting arguments needs to know them. Through pointers they may be
// cyclic.
#pragma once

#include "base/dtype.h"
#include "base/text.h"

typedef enum {
  TYPE_NUMBER, // also bool, enums and the half types
  TYPE_ARRAY,  // T[N], and float4 and its kin
  TYPE_STRUCT,
  TYPE_POINTER,
  TYPE_SPAN,
  TYPE_VIEW,
  TYPE_OPAQUE, // has no Lua form
} TypeKind;

// Which arrays may stand behind a pointer, span or view. Equal forms have equal bytes.
typedef struct {
  enum {
    TAKES_NO_ARRAY,
    TAKES_ANY_ARRAY,
    TAKES_ELEMENTS,   // of `dtype`
    TAKES_COMPONENTS, // of `dtype`, with `components` of them along the last axis
    TAKES_BYTES,      // the same with uint8, or else a vector of whole elements
  } takes;
  TypeKind kind;
  DType dtype;
  DType complex_dtype; // as in Type
  int rank;            // of a view
  int writable, is_reference;
  uint32_t alignment, components, slot_bytes;
} ArrayForm;

typedef struct Type Type;

typedef struct {
  const char *name;
  size_t offset;
  Type *type;
  bool is_const;
} Field;

struct Type {
  TypeKind kind;
  const char *name; // NULL for one that is spelt from its target
  size_t size, alignment;
  DType dtype;  // where `uniform`
  size_t count; // an array's length, a view's axes, or a struct's fields
  Type *target;
  bool target_is_const;
  bool is_reference;   // a pointer to exactly one value
  Field *fields;       // by offset
  const char *problem; // why it is opaque

  // Set by type_complete.
  bool uniform;        // nothing but numbers of one dtype, with no padding
  DType complex_dtype; // the one whose elements are laid out as it is, else BOOL
  bool has_pointers;
  bool has_numbers; // that a kernel can assign, short of following a pointer
  ArrayForm form;
  enum { TYPE_FRESH, TYPE_VISITED, TYPE_COMPLETE } progress;
  Type *next; // of those that its description owns
};

// Recognises CUDA's vector and half types by name, and makes a struct whose fields do not account
// for its bytes opaque. Call it once the struct's own fields are in.
void type_classify_struct(Type *type, Type *spare_component);

// Derives the rest for each type in the list. False for types that no compiler would describe.
bool types_complete(Type *first);

// Appends "gpu::span<const float>".
void type_spell(const Type *type, bool is_const, Text *text);

static inline bool type_points(const Type *type) {
  return type->kind == TYPE_POINTER || type->kind == TYPE_SPAN || type->kind == TYPE_VIEW;
}

// float4 and its kin, whose components also go by the names x, y, z and w.
static inline bool type_is_vector(const Type *type) {
  return type->kind == TYPE_ARRAY && type->name;
}

static inline const char *component_name(size_t position) {
  static const char *const NAMES[] = {"x", "y", "z", "w"};
  return NAMES[position];
}

static inline size_t align_up(size_t offset, size_t alignment) {
  return (offset + alignment - 1) & ~(alignment - 1);
}
