#include "compile/tokens.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_BRACKETS = 256, MAX_RAW_DELIMITER = 16 };

typedef struct {
  const char *at, *end;
  int line;
  bool failed;
} Lexer;

bool token_among(const Token *token, const char *words) {
  if (token->kind != TOKEN_WORD) return false;
  size_t length = strlen(words);
  for (const char *at = words;
       (at = memmem(at, length - (size_t)(at - words), token->text, token->length)); at++)
    if (at[-1] == ' ' && at[token->length] == ' ') return true;
  return false;
}

static bool looking_at(const Lexer *lexer, const char *text) {
  size_t length = strlen(text);
  return (size_t)(lexer->end - lexer->at) >= length && memcmp(lexer->at, text, length) == 0;
}

static void advance(Lexer *lexer, size_t count) {
  for (; count && lexer->at < lexer->end; count--) lexer->line += *lexer->at++ == '\n';
}

static void skip_past(Lexer *lexer, const char *text, size_t length) {
  const char *found = memmem(lexer->at, (size_t)(lexer->end - lexer->at), text, length);
  advance(lexer, (size_t)((found ? found + length : lexer->end) - lexer->at));
}

static bool skip_continuation(Lexer *lexer) {
  size_t length = looking_at(lexer, "\\\n") ? 2 : looking_at(lexer, "\\\r\n") ? 3 : 0;
  advance(lexer, length);
  return length;
}

static void skip_blanks(Lexer *lexer) {
  while (lexer->at < lexer->end && *lexer->at != '\n') {
    if (looking_at(lexer, "/*")) {
      advance(lexer, 2);
      skip_past(lexer, "*/", 2);
    } else if (looking_at(lexer, "//")) {
      while (lexer->at < lexer->end && *lexer->at != '\n')
        if (!skip_continuation(lexer)) lexer->at++;
    } else if ((unsigned char)*lexer->at <= ' ') {
      lexer->at++;
    } else if (!skip_continuation(lexer)) {
      return;
    }
  }
}

static void skip_quoted(Lexer *lexer) {
  char quote = *lexer->at++;
  while (lexer->at < lexer->end && *lexer->at != quote && *lexer->at != '\n')
    advance(lexer, *lexer->at == '\\' ? 2 : 1);
  if (lexer->at < lexer->end && *lexer->at == quote) lexer->at++;
}

static void skip_raw_string(Lexer *lexer) {
  char closing[MAX_RAW_DELIMITER + 2] = ")";
  size_t length = 1;
  for (lexer->at++; lexer->at < lexer->end && *lexer->at != '(' && length <= MAX_RAW_DELIMITER;) {
    closing[length++] = *lexer->at;
    advance(lexer, 1);
  }
  closing[length++] = '"';
  skip_past(lexer, closing, length);
}

static bool continues_word(char letter) {
  return is_word_letter(letter) || letter == '$' || (unsigned char)letter >= 0x80;
}

// A line break is a token here.
static Token next_token(Lexer *lexer) {
  skip_blanks(lexer);
  Token token = {.kind = TOKEN_END, .line = lexer->line, .text = lexer->at};
  if (lexer->at == lexer->end) return token;
  char first = *lexer->at;
  if (continues_word(first)) {
    bool number = first >= '0' && first <= '9';
    while (lexer->at < lexer->end &&
           (continues_word(*lexer->at) || (number && (*lexer->at == '.' || *lexer->at == '\''))))
      lexer->at++;
    bool raw = !number && lexer->at[-1] == 'R' && looking_at(lexer, "\"");
    if (raw) skip_raw_string(lexer);
    token.kind = number || raw ? TOKEN_LITERAL : TOKEN_WORD;
  } else if (first == '"' || first == '\'') {
    skip_quoted(lexer);
    token.kind = TOKEN_LITERAL;
  } else {
    token.kind = looking_at(lexer, "::") ? (char)TOKEN_SCOPE : first;
    advance(lexer, token.kind == TOKEN_SCOPE ? 2 : 1);
  }
  token.length = (size_t)(lexer->at - token.text);
  return token;
}

bool tokens_add(Tokens *tokens, Token token) {
  if (!host_reserve(&tokens->items, &tokens->capacity, tokens->count + 1, sizeof token))
    return false;
  tokens->items[tokens->count++] = token;
  return true;
}

static void keep(Lexer *lexer, Tokens *tokens, Token token) {
  lexer->failed |= !tokens_add(tokens, token);
}

static bool ends_line(Token token) { return token.kind == '\n' || token.kind == TOKEN_END; }

// `dead` counts the conditionals that are open from an `#if 0` inwards.
static void read_directive(Lexer *lexer, Tokens *macros, int *dead) {
  Token name = next_token(lexer), first = ends_line(name) ? name : next_token(lexer);
  bool defines = !*dead && token_among(&name, " define ");
  size_t count = 0;
  for (Token token = first; !ends_line(token); token = next_token(lexer), count++)
    if (defines) keep(lexer, macros, token);
  if (defines) keep(lexer, macros, (Token){.kind = '\n'});
  bool is_zero = count == 1 && first.length == 1 && *first.text == '0';
  if (token_among(&name, " if ifdef ifndef ") && (*dead || is_zero))
    ++*dead;
  else if (*dead && token_among(&name, *dead == 1 ? " endif else elif " : " endif "))
    --*dead;
}

void pair_brackets(Tokens *tokens) {
  Token *open[MAX_BRACKETS];
  size_t depth = 0;
  for (Token *token = tokens->items; token < tokens->items + tokens->count; token++) {
    char opening = token->kind == ')' ? '(' : token->kind == ']' ? '[' : '{';
    if (token->kind == '(' || token->kind == '[' || token->kind == '{') {
      if (depth < MAX_BRACKETS) open[depth++] = token;
    } else if (token->kind == ')' || token->kind == ']' || token->kind == '}') {
      if (depth == 0) continue;
      Token *partner = open[--depth];
      if (partner->kind == opening) partner->span = (size_t)(token - partner);
    }
  }
}

Status tokenize(const char *text, size_t length, Tokens *code, Tokens *macros) {
  Lexer lexer = {text, text + length, 1, false};
  if (looking_at(&lexer, "\xEF\xBB\xBF")) lexer.at += 3;
  keep(&lexer, code, (Token){0});
  keep(&lexer, macros, (Token){0});
  int dead = 0;
  for (Token token; !lexer.failed && (token = next_token(&lexer)).kind != TOKEN_END;) {
    if (token.kind == '#')
      read_directive(&lexer, macros, &dead);
    else if (token.kind != '\n' && !dead)
      keep(&lexer, code, token);
  }
  keep(&lexer, code, (Token){0});
  keep(&lexer, macros, (Token){0});
  return lexer.failed ? fail_host_memory() : OK;
}
