// Fuzzes all that reads kernel source as text: the tokens, the scan for declarations, the search
// for the source in its script, and the quoting of it in messages.
#include <string.h>

#include "base/memory.h"
#include "compile/diagnostics.h"
#include "compile/locate.h"
#include "compile/tokens.h"
#include "harness.h"

static int count_of(char wanted, const char *bytes, size_t length) {
  int count = 0;
  for (size_t i = 0; i < length; i++) count += bytes[i] == wanted;
  return count;
}

static void check_tokens(const Tokens *tokens, const char *bytes, size_t length) {
  const Token *last = tokens->items + tokens->count - 1;
  REQUIRE(tokens->count >= 2 && tokens->items->kind == TOKEN_END && last->kind == TOKEN_END);
  const char *reached = bytes;
  int line = 1;
  for (const Token *token = tokens->items + 1; token < last; token++) {
    REQUIRE(token->kind != TOKEN_END && token + token->span < last);
    if (token->kind == '\n') continue;
    REQUIRE(token->length && token->text >= reached);
    REQUIRE(token->text + token->length <= bytes + length);
    line += count_of('\n', reached, (size_t)(token->text - reached));
    REQUIRE(token->line == line);
    line += count_of('\n', token->text, token->length);
    reached = token->text + token->length;
    if (token->span) REQUIRE(strchr("([{", token->kind) && strchr(")]}", token[token->span].kind));
  }
}

// Names are pasted into generated C++, so they may hold nothing but identifiers and `separator`.
static void check_names(const char *names, char separator) {
  for (const char *at = names; *at; at++) {
    REQUIRE(is_word_letter(*at) || *at == '$' || (unsigned char)*at >= 0x80 || *at == separator);
    if (at == names || at[-1] == separator) REQUIRE(*at < '0' || *at > '9');
  }
}

static void check_scan(const Scan *scan, int lines) {
  for (size_t i = 0; i < scan->count; i++) {
    const Declaration *found = &scan->declarations[i];
    REQUIRE(found->name[0]);
    check_names(found->name, ':');
    if (found->kind == DECLARES_VARIABLE) continue;
    check_names(found->parameters, ',');
    REQUIRE(count_of(',', found->parameters, strlen(found->parameters)) == found->parameter_count);
    REQUIRE(found->first_line >= 1 && found->first_line <= lines && found->last_line <= lines);
    REQUIRE(found->last_line == 0 || found->last_line >= found->first_line);
  }
  check_names(text_string(&scan->fields), ' ');
  REQUIRE((size_t)count_of(' ', scan->fields.data, scan->fields.length) == scan->field_count);
  REQUIRE(scan->known_fields.count == scan->field_count);
}

// The text plays every part: the script, the source and the compiler's log.
static void check_messages(const char *bytes, size_t length, int lines) {
  Source source = {0};
  text_append(&source.text, bytes, strnlen(bytes, length));
  if (source.text.length && !source.text.failed) {
    int line = locate_source(&source.text, &source.text, 1);
    REQUIRE(line >= 1 && line <= lines);
    REQUIRE(fail_compile(&source, "headline", &source.text) == FAILED && failure_message()[0]);
  }
  text_free(&source.text);
}

bool fuzz_target(const char *bytes, size_t length) {
  int lines = 1 + count_of('\n', bytes, length);
  Scan scan = {0};
  bool scanned =
      scan_macros(&scan, bytes, length) == OK && scan_source(&scan, bytes, length, 0) == OK;
  if (scanned) check_scan(&scan, lines);
  REQUIRE(scanned || strstr(failure_message(), "host memory"));
  scan_free(&scan);

  Tokens code = {0}, macros = {0};
  if (tokenize(bytes, length, &code, &macros) == OK) {
    pair_brackets(&code);
    check_tokens(&code, bytes, length);
    check_tokens(&macros, bytes, length);
  }
  host_free(code.items);
  host_free(macros.items);
  check_messages(bytes, length, lines);
  return scanned;
}
