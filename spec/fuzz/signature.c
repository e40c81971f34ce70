// Fuzzes the compiler's description of kernel parameters. Argument packing writes wherever these
// types say, so each part must lie inside its whole.
#include "compile/signature.h"

#include "harness.h"

static void check_fields(const Field *fields, size_t count, size_t bytes) {
  size_t end = 0;
  for (size_t i = 0; i < count; i++) {
    const Field *field = &fields[i];
    REQUIRE(field->offset >= end);
    end = field->offset + field->type->size;
    REQUIRE(end >= field->offset && end <= bytes);
  }
}

static void check_form(const Type *type) {
  const ArrayForm *form = &type->form;
  REQUIRE(form->slot_bytes == type->size && form->alignment && form->components);
  REQUIRE(form->rank <= 8 && (form->rank > 0) == (type->kind == TYPE_VIEW));
  if (form->takes == TAKES_NO_ARRAY || form->takes == TAKES_ANY_ARRAY) return;
  REQUIRE(!type->target->has_pointers);
  REQUIRE((size_t)form->components * (size_t)dtype_size(form->dtype) == type->target->size);
}

static void check_type(const Type *type) {
  REQUIRE(type->progress == TYPE_COMPLETE && type->dtype < DTYPE_COUNT);
  REQUIRE(type->alignment && !(type->alignment & (type->alignment - 1)));
  if (type->uniform)
    REQUIRE(!type->has_pointers && type->size % (size_t)dtype_size(type->dtype) == 0);
  if (type->kind == TYPE_NUMBER) REQUIRE(type->size == (size_t)dtype_size(type->dtype));
  if (type->kind == TYPE_ARRAY) REQUIRE(type->size == type->count * type->target->size);
  if (type->kind == TYPE_STRUCT) check_fields(type->fields, type->count, type->size);
  if (type_points(type)) check_form(type);
}

static void check_signature(const Signature *signature) {
  check_fields(signature->parameters, (size_t)signature->count, signature->bytes);
  for (int i = 0; i < signature->count; i++) {
    const Field *parameter = &signature->parameters[i];
    REQUIRE(parameter->offset % parameter->type->alignment == 0);
    REQUIRE(parameter->type->kind != TYPE_OPAQUE || parameter->type->problem);
    Text spelling = {0};
    type_spell(parameter->type, parameter->is_const, &spelling);
    REQUIRE(spelling.length || spelling.failed || parameter->type->name);
    text_free(&spelling);
  }
}

bool fuzz_target(const char *bytes, size_t length) {
  Description description = {0};
  bool parsed = description_parse(bytes, length, &description) == OK;
  if (parsed) {
    for (const Type *type = description.types; type; type = type->next) check_type(type);
    for (size_t i = 0; i < description.count; i++) check_signature(&description.signatures[i]);
  }
  description_free(&description);
  return parsed;
}
