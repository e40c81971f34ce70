// Parsing and writing {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
#include "files/npy_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "files/input.h"

enum { WORD_LIMIT = 32, ALIGNMENT = 64 };

static const char KIND_CODES[] = {[KIND_BOOL] = 'b',
                                  [KIND_SIGNED] = 'i',
                                  [KIND_UNSIGNED] = 'u',
                                  [KIND_FLOAT] = 'f',
                                  [KIND_COMPLEX] = 'c'};

typedef struct {
  const char *next, *end;
} Cursor;

static Status expected(const char *what) { return fail_damaged("its header lacks %s", what); }

static void skip_spaces(Cursor *cursor) {
  while (cursor->next < cursor->end && *cursor->next && strchr(" \t\r\n", *cursor->next))
    cursor->next++;
}

static bool take(Cursor *cursor, const char *token) {
  skip_spaces(cursor);
  size_t length = strlen(token);
  if (length > (size_t)(cursor->end - cursor->next) || memcmp(cursor->next, token, length) != 0)
    return false;
  cursor->next += length;
  return true;
}

// Messages show the word, so it is cut short and made printable.
static bool take_string(Cursor *cursor, char word[WORD_LIMIT]) {
  if (!take(cursor, "'") && !take(cursor, "\"")) return false;
  const char *close = memchr(cursor->next, cursor->next[-1], (size_t)(cursor->end - cursor->next));
  if (!close) return false;
  size_t length = 0;
  for (const char *letter = cursor->next; letter < close && length < WORD_LIMIT - 1; letter++)
    word[length++] = (char)(*letter >= ' ' && *letter <= '~' ? *letter : '?');
  word[length] = '\0';
  cursor->next = close + 1;
  return true;
}

static bool at_digit(const Cursor *cursor) {
  return cursor->next < cursor->end && *cursor->next >= '0' && *cursor->next <= '9';
}

static Status parse_length(Cursor *cursor, int64_t *length) {
  skip_spaces(cursor);
  if (!at_digit(cursor)) return expected("a length of 0 or more in the shape");
  for (*length = 0; at_digit(cursor); cursor->next++) {
    *length = *length * 10 + (*cursor->next - '0');
    if (*length > MAX_ELEMENTS) return fail("its shape is too large; the limit is 2^56 elements");
  }
  take(cursor, "L"); // as Python 2 wrote them
  return OK;
}

static Status parse_shape(Cursor *cursor, NpyHeader *header) {
  Shape shape = {0};
  if (!take(cursor, "(")) return expected("a tuple for the shape");
  for (bool more = true; !take(cursor, ")"); more = take(cursor, ",")) {
    if (!more) return expected("the end of the shape");
    if (shape.ndim == MAX_AXES)
      return fail("it has more than %d axes, which is the limit; reshape it in NumPy", MAX_AXES);
    TRY(parse_length(cursor, &shape.lengths[shape.ndim++]));
  }
  header->shape = shape;
  return shape_check(&shape);
}

static const char *foreign_kind(char code) {
  switch (code) {
  case 'O': return "an object";
  case 'V': return "a record";
  case 'S':
  case 'U':
  case 'a': return "a string";
  case 'M': return "a datetime";
  case 'm': return "a timedelta";
  default: return "an unsupported";
  }
}

static Status parse_dtype(Cursor *cursor, NpyHeader *header) {
  header->foreign = take(cursor, "[") || take(cursor, "(");
  if (header->foreign) return fail("it has a record dtype; save each field as an array of its own");
  char word[WORD_LIMIT], *end = word;
  if (!take_string(cursor, word)) return expected("a string for the dtype");
  header->big_endian = word[0] == '>';
  header->letters = 0;
  const char *code = word[0] && strchr("<>|=", word[0]) ? word + 1 : word;
  int64_t size = code[0] && code[1] >= '1' && code[1] <= '9' ? strtoll(code + 1, &end, 10) : 0;
  if (*end) size = 0;
  if ((code[0] == 'S' || code[0] == 'U') && size > 0 && size <= INT32_MAX) {
    header->dtype = code[0] == 'S' ? UINT8 : UINT32;
    header->letters = size;
    return OK;
  }
  for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
    if (dtype == BFLOAT16 || code[0] != KIND_CODES[DTYPES[dtype].kind] ||
        size != DTYPES[dtype].size)
      continue;
    header->dtype = (DType)dtype;
    return OK;
  }
  header->foreign = true;
  return fail("it has %s dtype ('%s'); save it as booleans, integers, floats or complex numbers",
              foreign_kind(code[0]), word);
}

static Status parse_order(Cursor *cursor, NpyHeader *header) {
  header->fortran_order = take(cursor, "True");
  return header->fortran_order || take(cursor, "False") ? OK : expected("True or False");
}

static const struct {
  const char *key;
  Status (*parse)(Cursor *cursor, NpyHeader *header);
} FIELDS[] = {{"descr", parse_dtype}, {"fortran_order", parse_order}, {"shape", parse_shape}};
enum { FIELD_COUNT = sizeof FIELDS / sizeof *FIELDS };

static Status parse_field(Cursor *cursor, NpyHeader *header, bool seen[FIELD_COUNT]) {
  char key[WORD_LIMIT];
  if (!take_string(cursor, key) || !take(cursor, ":")) return expected("a key");
  for (int field = 0; field < FIELD_COUNT; field++) {
    if (strcmp(key, FIELDS[field].key) != 0) continue;
    seen[field] = true;
    return FIELDS[field].parse(cursor, header);
  }
  return fail_damaged("its header has the unknown key '%s'", key);
}

static Status parse_dictionary(Cursor *cursor, NpyHeader *header) {
  bool seen[FIELD_COUNT] = {0};
  if (!take(cursor, "{")) return expected("a dictionary");
  for (bool more = true; !take(cursor, "}"); more = take(cursor, ",")) {
    if (!more) return expected("the end of the dictionary");
    TRY(parse_field(cursor, header, seen));
  }
  for (int field = 0; field < FIELD_COUNT; field++)
    if (!seen[field]) return fail_damaged("its header lacks '%s'", FIELDS[field].key);
  skip_spaces(cursor);
  return cursor->next == cursor->end ? OK : fail_damaged("%s", "its header runs on past its end");
}

// Version 1 gives the dictionary's length in two bytes, and the later ones in four.
static size_t dictionary_start(const uint8_t *prefix) { return prefix[6] == 1 ? 10 : 12; }

Status npy_header_length(const void *bytes, size_t count, size_t *length) {
  const uint8_t *prefix = bytes;
  if (memcmp(prefix, NPY_MAGIC, count < NPY_MAGIC_BYTES ? count : NPY_MAGIC_BYTES) != 0)
    return fail("it is not in NumPy's format; write it with numpy.save or numpy.savez");
  if (count < NPY_PREFIX_BYTES) return fail_truncated();
  if (prefix[6] < 1 || prefix[6] > 3 || prefix[7] != 0)
    return fail("it has format version %d.%d; use 1.0, 2.0 or 3.0", prefix[6], prefix[7]);
  uint32_t dictionary = 0;
  memcpy(&dictionary, prefix + 8, dictionary_start(prefix) - 8);
  if (dictionary > NPY_DICTIONARY_LIMIT)
    return fail("its header has %" PRIu32
                " bytes; the limit is %d, more than any plain array needs",
                dictionary, NPY_DICTIONARY_LIMIT);
  *length = dictionary_start(prefix) + dictionary;
  return *length < NPY_PREFIX_BYTES ? expected("a dictionary") : OK;
}

Status npy_header_parse(const void *bytes, size_t count, NpyHeader *header) {
  *header = (NpyHeader){0};
  TRY(npy_header_length(bytes, count, &header->length));
  if (count < header->length) return fail_truncated();
  const char *text = bytes;
  return parse_dictionary(&(Cursor){text + dictionary_start(bytes), text + header->length}, header);
}

size_t npy_header_format(const NpyHeader *header, char bytes[NPY_WRITTEN_LIMIT]) {
  enum { START = 10 };
  DType dtype = header->dtype;
  const Shape *shape = &header->shape;
  ShapeText lengths = shape_text(shape);
  int printed = snprintf(
      bytes + START, NPY_WRITTEN_LIMIT - START,
      "{'descr': '%c%c%" PRId64 "', 'fortran_order': False, 'shape': (%.*s%s), }",
      dtype_size(dtype) == 1 ? '|' : '<', header->letters ? 'S' : KIND_CODES[DTYPES[dtype].kind],
      header->letters ? header->letters : dtype_size(dtype), (int)strlen(lengths.text) - 2,
      lengths.text + 1, shape->ndim == 1 ? "," : "");
  size_t used = START + (size_t)printed, length = (used / ALIGNMENT + 1) * ALIGNMENT;
  memset(bytes + used, ' ', length - used);
  bytes[length - 1] = '\n';
  uint16_t dictionary = (uint16_t)(length - START);
  memcpy(bytes, NPY_MAGIC "\x01\x00", NPY_MAGIC_BYTES + 2);
  memcpy(bytes + NPY_MAGIC_BYTES + 2, &dictionary, sizeof dictionary);
  return length;
}
