#include "compile/tokens.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_BRACKETS = 256, MAX_RAW_DELIMITER = 16, MAX_CONDITIONALS = 64 };

static const char KEYWORDS[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default defined delete do double dynamic_cast else enum explicit"
    " export extern false float for friend goto if inline int long mutable namespace new noexcept"
    " not not_eq nullptr operator or or_eq private protected public register reinterpret_cast"
    " requires return short signed sizeof static static_assert static_cast struct switch template"
    " this thread_local throw true try typedef typeid typename typeof union unsigned using virtual"
    " void volatile wchar_t while xor xor_eq _Alignas _Alignof _Atomic _Bool _Complex _Float16"
    " _Generic _Noreturn _Pragma _Static_assert ";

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

bool token_is_keyword(const Token *token) { return token_among(token, KEYWORDS); }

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
  Token token = {.kind = TOKEN_END, .line = lexer->line, .text = lexer->at, .origin = lexer->at};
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

// `dead` counts the conditionals that are open from an `#if 0` inwards. Returns the name.
static Token read_directive(Lexer *lexer, Tokens *macros, int *dead) {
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
  return name;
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

typedef struct {
  long depth;                        // of braces
  long starts[MAX_CONDITIONALS];     // the depth at each open #if
  int conditionals, repeating_level; // the second is the #if whose later branches are ignored
} Braces;

static void follow_conditional(Braces *braces, const Token *name) {
  if (token_among(name, " if ifdef ifndef ")) {
    if (braces->conditionals < MAX_CONDITIONALS)
      braces->starts[braces->conditionals] = braces->depth;
    braces->conditionals++;
  } else if (braces->conditionals > 0 && token_among(name, " endif ")) {
    if (braces->repeating_level == braces->conditionals--) braces->repeating_level = 0;
  } else if (braces->conditionals > 0 && braces->conditionals <= MAX_CONDITIONALS &&
             !braces->repeating_level && token_among(name, " else elif ") &&
             braces->starts[braces->conditionals - 1] != braces->depth) {
    braces->repeating_level = braces->conditionals;
  }
}

Status tokenize_directives(const char *text, size_t length, Tokens *code, Tokens *macros,
                           Tokens *directives) {
  Lexer lexer = {text, text + length, 1, false};
  if (looking_at(&lexer, "\xEF\xBB\xBF")) lexer.at += 3;
  keep(&lexer, code, (Token){0});
  keep(&lexer, macros, (Token){0});
  int dead = 0;
  Braces braces = {0};
  for (Token token; !lexer.failed && (token = next_token(&lexer)).kind != TOKEN_END;) {
    if (token.kind == '#') {
      Token name = read_directive(&lexer, macros, &dead);
      if (!directives) continue;
      follow_conditional(&braces, &name);
      token.length = (size_t)(lexer.at - token.text) - (lexer.at[-1] == '\n');
      keep(&lexer, directives, token);
    } else if (token.kind != '\n' && !dead &&
               !(braces.repeating_level && token_is_mark(&token, "{}"))) {
      braces.depth += (token.kind == '{') - (token.kind == '}');
      keep(&lexer, code, token);
    }
  }
  keep(&lexer, code, (Token){.origin = lexer.end});
  keep(&lexer, macros, (Token){0});
  return lexer.failed ? fail_host_memory() : OK;
}

Status tokenize(const char *text, size_t length, Tokens *code, Tokens *macros) {
  return tokenize_directives(text, length, code, macros, NULL);
}
