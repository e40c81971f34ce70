#include "files/table/spelling.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NUMBER_LIMIT = 400 }; // the largest double, written out in full

// A cell on its way to C's own spelling of the number.
typedef struct {
  const char *next;
  char plain[NUMBER_LIMIT + 1];
  size_t length;
  bool is_whole;
} Number;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool take(Number *number, const char *word) {
  if (!*number->next || (*number->next | 0x20) != (*word | 0x20)) return false;
  size_t length = strlen(word);
  if (strncasecmp(number->next, word, length) != 0) return false;
  number->next += length;
  return true;
}

static void put(Number *number, char c) { number->plain[number->length++] = c; }

static size_t take_digits(Number *number) {
  size_t before = number->length;
  while (is_digit(*number->next)) put(number, *number->next++);
  return number->length - before;
}

static void take_sign(Number *number) {
  if (take(number, "-") || take(number, "\u2212"))
    put(number, '-');
  else
    take(number, "+");
}

static bool take_whole_part(Number *number, char decimal) {
  const char *marks[] = {decimal == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  bool may_group = *number->next != '0';
  size_t digits = take_digits(number);
  for (size_t i = 0; may_group && digits >= 1 && digits <= 3 && i < sizeof marks / sizeof *marks;
       i++)
    for (; take(number, marks[i]); may_group = false)
      if (take_digits(number) != 3) return false;
  return digits > 0 || (*number->next == decimal && is_digit(number->next[1]));
}

static bool take_number(Number *number, char decimal) {
  number->length = 0;
  number->is_whole = false;
  take_sign(number);
  const char *special = take(number, "nan")                               ? "nan"
                        : take(number, "infinity") || take(number, "inf") ? "inf"
                                                                          : NULL;
  if (special) return memcpy(number->plain + number->length, special, sizeof "nan");
  if (!take_whole_part(number, decimal)) return false;
  size_t whole = number->length;
  if (*number->next == decimal) {
    number->next++;
    put(number, '.');
    if (take_digits(number) == 0 && decimal == ',') return false;
  }
  if (take(number, "e") || take(number, "d")) { // the second is Fortran's
    put(number, 'e');
    take_sign(number);
    if (take_digits(number) == 0) return false;
  }
  number->is_whole = number->length == whole;
  put(number, '\0');
  return true;
}

// glibc hands out one static object for this locale, so it needs no freeing.
static locale_t c_locale(void) { return newlocale(LC_ALL_MASK, "C", (locale_t)0); }

static double real_of(const char *plain) { return strtod_l(plain, NULL, c_locale()); }

static CellKind settle(const Number *number, Scalar *value) {
  if (number->is_whole) {
    errno = 0;
    *value = scalar_integer(strtoll(number->plain, NULL, 10));
    if (errno == 0) return CELL_INTEGER;
    errno = 0;
    *value = scalar_integer((int64_t)strtoull(number->plain, NULL, 10));
    if (errno == 0 && number->plain[0] != '-') return CELL_UNSIGNED;
  }
  *value = scalar_float(real_of(number->plain));
  return CELL_FLOAT;
}

// As NumPy writes them: 1+2j, (1+2j) or 2j.
static CellKind read_complex(const char *cell, char decimal, Scalar *value) {
  Number number = {.next = cell};
  bool bracketed = take(&number, "(");
  if (!take_number(&number, decimal)) return CELL_TEXT;
  double real = 0, imaginary = real_of(number.plain);
  if (*number.next == '+' || *number.next == '-') {
    real = imaginary;
    if (!take_number(&number, decimal)) return CELL_TEXT;
    imaginary = real_of(number.plain);
  }
  if (!take(&number, "j") || (bracketed && !take(&number, ")")) || *number.next) return CELL_TEXT;
  *value = scalar_complex(real, imaginary);
  return CELL_COMPLEX;
}

static bool is_missing(const char *cell) {
  static const char *const WORDS[] = {"", "NA", "N/A", "#N/A", "null", "none", "-", "?"};
  for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
    if (strcasecmp(cell, WORDS[i]) == 0) return true;
  return false;
}

CellKind cell_read(const char *cell, char decimal, Scalar *value) {
  if (strnlen(cell, NUMBER_LIMIT + 1) > NUMBER_LIMIT) return CELL_TEXT;
  Number number;
  number.next = cell;
  if (take_number(&number, decimal) && !*number.next)
    return value ? settle(&number, value) : CELL_FLOAT;
  Scalar ignored;
  if (!value) value = &ignored;
  *value = scalar_float(NAN);
  if (is_missing(cell)) return CELL_MISSING;
  bool truth = strcasecmp(cell, "true") == 0;
  if (!truth && strcasecmp(cell, "false") != 0) return read_complex(cell, decimal, value);
  *value = (Scalar){.kind = SCALAR_BOOL, .integer = truth};
  return CELL_BOOL;
}

bool cell_is_value(const char *cell) {
  return cell_read(cell, '.', NULL) > CELL_MISSING || cell_read(cell, ',', NULL) > CELL_MISSING;
}

// A whole float keeps its point, so that it reads back as a float. A half is spelled as the float32
// that it equals, which reads back the same under any dtype.
static int spell_real(double real, bool is_double, const char *sign, char *cell) {
  enum { ROOM = SPELLING_BYTES / 2 };
  if (isnan(real)) return snprintf(cell, ROOM, "%snan", sign);
  int length = 0;
  for (int digits = is_double ? 15 : 6; digits <= 17; digits++) {
    length = snprintf(cell, ROOM, "%s%.*g", signbit(real) ? "" : sign, digits, real);
    double back = strtod(cell, NULL);
    if (is_double ? back == real : (float)back == (float)real) break;
  }
  return strpbrk(cell, ".ei") ? length : length + snprintf(cell + length, 3, ".0");
}

void cell_spell(DType dtype, const void *element, char cell[SPELLING_BYTES]) {
  Scalar value = scalar_load(dtype, element);
  locale_t before = uselocale(c_locale());
  if (value.kind == SCALAR_BOOL) {
    snprintf(cell, SPELLING_BYTES, "%s", value.integer ? "true" : "false");
  } else if (value.kind == SCALAR_INTEGER) {
    snprintf(cell, SPELLING_BYTES, dtype == UINT64 ? "%" PRIu64 : "%" PRId64, value.integer);
  } else if (value.kind == SCALAR_FLOAT) {
    spell_real(value.real, dtype == FLOAT64, "", cell);
  } else {
    cell += spell_real(value.real, dtype == COMPLEX128, "", cell);
    cell += spell_real(value.imaginary, dtype == COMPLEX128, "+", cell);
    memcpy(cell, "j", sizeof "j");
  }
  uselocale(before);
}

bool cell_needs_guard(const char *text) {
  text += strspn(text, "'");
  return *text && (strchr("=+-@\t\r#", *text) || is_missing(text) || cell_is_value(text));
}

const char *cell_unguard(const char *cell) {
  return cell + (*cell == '\'' && cell_needs_guard(cell));
}
