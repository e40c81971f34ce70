#include "compile/locate.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *text;
  size_t length;
} Line;

static Line line_at(const char *text) { return (Line){text, strcspn(text, "\n")}; }
// NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): strcspn stays in the text
static bool is_last(Line line) { return line.text[line.length] == '\0'; }
static Line next_line(Line line) { return line_at(line.text + line.length + 1); }

// The string's first and last lines share the script's with the code around them.
static bool holds(Line outer, Line inner, bool first) {
  if (inner.length > outer.length) return false;
  if (first && is_last(inner)) return memmem(outer.text, outer.length, inner.text, inner.length);
  if (!first && !is_last(inner) && inner.length != outer.length) return false;
  return memcmp(outer.text + (first ? outer.length - inner.length : 0), inner.text, inner.length) ==
         0;
}

static bool is_pattern(Line line) {
  return memchr(line.text, '%', line.length) || memchr(line.text, '$', line.length);
}

// How many of the source's bytes stand in the script from this line on; 0 if it is not there.
static size_t bytes_matched(Line outer, const char *source) {
  size_t matched = 0;
  for (Line inner = line_at(source);; inner = next_line(inner), outer = next_line(outer)) {
    if (holds(outer, inner, inner.text == source))
      matched += inner.length + 1;
    else if (!is_pattern(outer))
      return 0;
    if (is_last(inner)) return matched;
    if (is_last(outer)) return 0;
  }
}

int locate_source(const Text *script, const Text *source, int near_line) {
  int best = 0, number = 1;
  size_t best_matched = source->length / 4 + 1;
  for (Line line = line_at(text_string(script));; line = next_line(line), number++) {
    size_t matched = bytes_matched(line, text_string(source));
    if (matched > best_matched ||
        (best && matched == best_matched && abs(number - near_line) < abs(best - near_line))) {
      best = number;
      best_matched = matched;
    }
    if (is_last(line)) return best;
  }
}
