// Splits C++ into just enough tokens to guess at its declarations. It accepts any bytes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/status.h"

enum { TOKEN_END = 0, TOKEN_WORD = 'a', TOKEN_LITERAL = '0', TOKEN_SCOPE = 'S' };

typedef struct {
  char kind; // one of those, or a punctuation mark itself
  int line;
  const char *text;
  size_t length;
  size_t span;        // from an opening bracket to its partner; else 0
  const char *origin; // where it stands in the text, or where the macro that made it does
} Token;

// Starts and ends with a TOKEN_END, so that any other token has both neighbours.
typedef struct {
  Token *items;
  size_t count, capacity;
} Tokens;

// `macros` gets each #define from its name on, ended by a line break. Other directives, comments
// and `#if 0` are dropped. Both start from {0}; free their items whatever is returned.
Status tokenize(const char *text, size_t length, Tokens *code, Tokens *macros);

// The same, and `directives` gets every directive's whole line as one token. Where each branch of
// an #if opens or closes the same block, `code` has only the first branch's braces.
Status tokenize_directives(const char *text, size_t length, Tokens *code, Tokens *macros,
                           Tokens *directives);

// Sets each opening bracket's `span`.
void pair_brackets(Tokens *tokens);

// False for lack of memory.
bool tokens_add(Tokens *tokens, Token token);

// Whether it is one of the words, each of which has a space on either side: " struct class ".
bool token_among(const Token *token, const char *words);

bool token_is_keyword(const Token *token);

static inline bool token_equal(const Token *left, const Token *right) {
  return left->length == right->length && memcmp(left->text, right->text, left->length) == 0;
}

static inline bool token_is_reserved(const Token *token) {
  return token->kind == TOKEN_WORD && token->length > 1 && memcmp(token->text, "__", 2) == 0;
}

static inline bool token_is_mark(const Token *token, const char *marks) {
  return token->kind != TOKEN_END && strchr(marks, token->kind);
}

// The next token, or for an opening bracket the one after its partner.
static inline const Token *token_after(const Token *token) { return token + token->span + 1; }

static inline bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         (letter >= '0' && letter <= '9');
}

// Whether the word stands by itself somewhere from `text` to `end`, which can be read too.
static inline bool has_whole_word(const char *text, const char *end, const char *word,
                                  size_t length) {
  for (const char *at = text; (at = memmem(at, (size_t)(end - at), word, length)); at++)
    if ((at == text || !is_word_letter(at[-1])) && !is_word_letter(at[length])) return true;
  return false;
}
