#include "compile/signature.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

enum { MAX_STRUCTS = 128, MAX_TYPE_DEPTH = 512, MAX_VIEW_AXES = 8, MAX_ALIGNMENT = 4096 };
#define MAX_TYPE_BYTES ((size_t)1 << 40)

typedef struct {
  Description *description;
  char *at, *end;
  Type *structs[MAX_STRUCTS];
  size_t struct_count;
  int depth;
  uint64_t layout;
  bool exhausted; // a failure was for lack of memory
} Parser;

static void mix(Parser *parser, uint64_t value) {
  uint64_t both[] = {parser->layout, value};
  parser->layout = hash_bytes(both, sizeof both);
}

static char read_letter(Parser *parser) {
  char letter = parser->at < parser->end ? *parser->at++ : '\0';
  mix(parser, (unsigned char)letter);
  return letter;
}

static bool read_number(Parser *parser, size_t limit, size_t *value) {
  const char *start = parser->at;
  for (*value = 0; *parser->at >= '0' && *parser->at <= '9' && *value <= limit; parser->at++)
    *value = 10 * *value + (size_t)(*parser->at - '0');
  mix(parser, *value);
  return parser->at != start && *value <= limit && read_letter(parser) == ' ';
}

static bool read_name(Parser *parser, const char **name) {
  char *end = memchr(parser->at, '\n', (size_t)(parser->end - parser->at));
  if (!end) return false;
  *end = '\0';
  *name = parser->at;
  parser->at = end + 1;
  return true;
}

static Type *new_type(Parser *parser) {
  Type *type = host_zalloc(1, sizeof *type);
  parser->exhausted |= !type;
  if (!type) return NULL;
  *type = (Type){.kind = TYPE_OPAQUE, .alignment = 1, .next = parser->description->types};
  return parser->description->types = type;
}

static bool read_extent(Parser *parser, Type *type) {
  return read_name(parser, &type->name) && read_number(parser, MAX_TYPE_BYTES, &type->size) &&
         read_number(parser, MAX_ALIGNMENT, &type->alignment) && type->alignment &&
         !(type->alignment & (type->alignment - 1));
}

static bool read_scalar(Parser *parser, Type *type) {
  static const char LETTERS[] = {[KIND_BOOL] = 'b',
                                 [KIND_SIGNED] = 'i',
                                 [KIND_UNSIGNED] = 'u',
                                 [KIND_FLOAT] = 'f',
                                 [KIND_COMPLEX] = 'c'};
  if (!read_name(parser, &type->name)) return false;
  char letter = read_letter(parser);
  if (!read_number(parser, 8, &type->size)) return false;
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
    if (LETTERS[DTYPES[dtype].kind] != letter || (size_t)dtype_size(dtype) != type->size) continue;
    type->kind = TYPE_NUMBER;
    type->dtype = dtype;
    type->alignment = type->size;
    return true;
  }
  return false;
}

static bool read_type(Parser *parser, Type **type, bool *is_const);

static bool read_field(Parser *parser, Type *type, size_t *capacity) {
  Field field = {0};
  if (!read_name(parser, &field.name) || !read_number(parser, type->size, &field.offset) ||
      !read_type(parser, &field.type, &field.is_const))
    return false;
  mix(parser, hash_bytes(field.name, strlen(field.name)));
  parser->exhausted |= !host_reserve(&type->fields, capacity, type->count + 1, sizeof field);
  if (parser->exhausted) return false;
  type->fields[type->count++] = field;
  return true;
}

static bool read_struct(Parser *parser, Type *type) {
  if (parser->struct_count == MAX_STRUCTS || !read_extent(parser, type) || !type->size)
    return false;
  parser->structs[parser->struct_count++] = type;
  type->kind = TYPE_STRUCT;
  uint64_t layout = parser->layout;
  size_t capacity = 0;
  for (char letter; (letter = read_letter(parser)) != '}';) {
    if (letter == '!')
      type->problem = "it has bit-fields, references or private members";
    else if (letter != '.' || !read_field(parser, type, &capacity))
      return false;
  }
  Type *component = new_type(parser);
  if (!component) return false;
  type_classify_struct(type, component);
  // Each device has its own idea of what is inside a __half.
  if (type->kind == TYPE_NUMBER || type->kind == TYPE_ARRAY) parser->layout = layout + type->dtype;
  return true;
}

static bool read_target(Parser *parser, Type *type, TypeKind kind) {
  type->kind = kind;
  type->alignment = 8;
  type->size = kind == TYPE_POINTER ? 8 : kind == TYPE_SPAN ? 16 : 8 + 16 * type->count;
  return read_type(parser, &type->target, &type->target_is_const);
}

static bool read_array(Parser *parser, Type *type, bool *is_const) {
  if (!read_number(parser, MAX_TYPE_BYTES, &type->count) || !read_target(parser, type, TYPE_ARRAY))
    return false;
  *is_const |= type->target_is_const;
  type->alignment = type->target->alignment;
  return type->target->size &&
         !__builtin_mul_overflow(type->count, type->target->size, &type->size) &&
         type->size <= MAX_TYPE_BYTES;
}

static bool read_new_type(Parser *parser, char letter, Type *type, bool *is_const) {
  const char *name;
  switch (letter) {
  case 'n': return read_scalar(parser, type);
  case 'e':
    if (!read_name(parser, &name) || read_letter(parser) != 'n' || !read_scalar(parser, type))
      return false;
    type->name = name;
    return true;
  case '&':
  case 'p': type->is_reference = letter == '&'; return read_target(parser, type, TYPE_POINTER);
  case 's': return read_target(parser, type, TYPE_SPAN);
  case 'v':
    return read_number(parser, MAX_VIEW_AXES, &type->count) && type->count &&
           read_target(parser, type, TYPE_VIEW);
  case 'a': return read_array(parser, type, is_const);
  case '{': return read_struct(parser, type);
  case 'o':
    type->problem = "it is not a number, pointer, array or struct";
    return read_extent(parser, type);
  default: return false;
  }
}

static bool read_type(Parser *parser, Type **type, bool *is_const) {
  char letter = read_letter(parser);
  for (*is_const = false; letter == 'c'; letter = read_letter(parser)) *is_const = true;
  if (letter == 'r') {
    size_t index;
    if (!read_number(parser, MAX_STRUCTS, &index) || index >= parser->struct_count) return false;
    *type = parser->structs[index];
    return true;
  }
  if (parser->depth == MAX_TYPE_DEPTH || !(*type = new_type(parser))) return false;
  parser->depth++;
  bool read = read_new_type(parser, letter, *type, is_const);
  parser->depth--;
  return read;
}

static bool read_root(Parser *parser) {
  Description *description = parser->description;
  size_t count;
  if (!read_number(parser, 1 << 15, &count) || count > (size_t)(parser->end - parser->at))
    return false;
  Field *parameters = host_zalloc(count, sizeof *parameters);
  if (!parameters || !host_reserve(&description->signatures, &description->capacity,
                                   description->count + 1, sizeof(Signature))) {
    host_free(parameters);
    parser->exhausted = true;
    return false;
  }
  Signature *signature = &description->signatures[description->count++];
  *signature = (Signature){.parameters = parameters, .count = (int)count};
  parser->struct_count = parser->layout = 0;
  for (Field *field = parameters; field < parameters + count; field++) {
    if (!read_type(parser, &field->type, &field->is_const)) return false;
    field->offset = align_up(signature->bytes, field->type->alignment);
    signature->bytes = field->offset + field->type->size;
  }
  signature->layout = parser->layout;
  return true;
}

Status description_parse(const char *bytes, size_t length, Description *description) {
  Text copy = {0};
  text_append(&copy, bytes, length);
  TRY(text_status(&copy));
  description->text = copy.data;
  Parser parser = {.description = description, .at = copy.data, .end = copy.data + length};
  char letter = read_letter(&parser);
  while ((letter == 'K' || letter == 'T') && read_root(&parser)) letter = read_letter(&parser);
  if (parser.exhausted) return fail_host_memory();
  if (letter == '$' && types_complete(description->types)) return OK;
  return fail("the kernels' parameter types are too large or too deeply nested; simplify them");
}

void description_free(Description *description) {
  for (size_t i = 0; i < description->count; i++) host_free(description->signatures[i].parameters);
  host_free(description->signatures);
  for (Type *type = description->types, *next; type; type = next) {
    next = type->next;
    host_free(type->fields);
    host_free(type);
  }
  host_free(description->text);
  *description = (Description){0};
}
