#include "compile/macros.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_DEPTH = 32, MAX_PARAMETERS = 32, MAX_PASTED_BYTES = 256, MAX_STEPS = 1 << 19 };

// Sources define these away, and make their own words for them, for the sake of other compilers.
static const char SPACES[] = " __global__ __device__ __constant__ ";

typedef struct {
  const Token *from, *to;
} Range;

// One allocation: this, its tokens from the name on, then their text.
typedef struct {
  Range parameters, body;
  bool takes_arguments, names_space, ambiguous, active;
  Token tokens[];
} Definition;

typedef struct {
  Definition *definition;
} Macro;

static bool same_body(Range left, Range right) {
  if (left.to - left.from != right.to - right.from) return false;
  while (left.from < left.to)
    if (!token_equal(left.from++, right.from++)) return false;
  return true;
}

static Definition *copy_definition(const Token *name, const Token *end) {
  size_t count = (size_t)(end - name), bytes = (size_t)(end[-1].text + end[-1].length - name->text);
  Definition *copy = host_zalloc(1, sizeof *copy + count * sizeof(Token) + bytes);
  if (!copy) return NULL;
  char *text = memcpy(copy->tokens + count, name->text, bytes);
  for (size_t i = 0; i < count; i++) {
    copy->tokens[i] = name[i];
    copy->tokens[i].text = text + (name[i].text - name->text);
    copy->names_space |= token_among(name + i, SPACES);
  }
  Range body = {copy->tokens + 1, copy->tokens + count};
  copy->takes_arguments = name[1].kind == '(' && name[1].text == name->text + name->length;
  if (copy->takes_arguments) {
    const Token *first = body.from + 1;
    while (body.from < body.to && body.from->kind != ')') body.from++;
    copy->parameters = (Range){first, body.from};
    body.from += body.from < body.to;
  }
  copy->body = body;
  return copy;
}

static Status add_macro(Macros *macros, const Token *name, Definition *definition) {
  Macro *macro = host_alloc(sizeof *macro);
  if (macro && map_add(&macros->by_name, name->text, name->length, macro) == OK) {
    macro->definition = definition;
    return OK;
  }
  host_free(macro);
  host_free(definition);
  return fail_host_memory();
}

// Of two definitions, the one for CUDA wins. With no such clue, neither is used.
static Status learn(Macros *macros, const Token *name, const Token *end) {
  Definition *fresh = copy_definition(name, end);
  if (!fresh) return fail_host_memory();
  Macro *macro = map_find(&macros->by_name, name->text, name->length);
  if (!macro) return add_macro(macros, name, fresh);
  Definition *known = macro->definition;
  known->ambiguous |= !known->names_space && !same_body(known->body, fresh->body);
  bool replaces = fresh->names_space && !known->names_space;
  if (replaces) macro->definition = fresh;
  host_free(replaces ? known : fresh);
  return OK;
}

Status macros_learn(Macros *macros, const Tokens *definitions) {
  for (const Token *name = definitions->items + 1, *end; name->kind != TOKEN_END; name = end + 1) {
    for (end = name; end->kind != '\n';) end++;
    if (name->kind == TOKEN_WORD && !token_among(name, SPACES)) TRY(learn(macros, name, end));
  }
  return OK;
}

bool macro_takes_arguments(const Macros *macros, const char *name, size_t length) {
  const Macro *macro = map_find(&macros->by_name, name, length);
  return macro && macro->definition->takes_arguments;
}

typedef struct {
  Macros *macros;
  int depth;
  const Token *use; // the outermost macro
  long steps_left;
} Expander;

typedef struct {
  const Definition *definition;
  Range arguments[MAX_PARAMETERS];
  int count;
} Use;

static Status expand(Expander *expander, Range range, Tokens *out);

static Status emit(Expander *expander, Range range, Tokens *out) {
  for (; range.from < range.to; range.from++) {
    Token token = *range.from;
    if (expander->depth) {
      token.line = expander->use->line;
      token.origin = expander->use->origin;
      expander->steps_left--;
    }
    if (!tokens_add(out, token)) return fail_host_memory();
  }
  return OK;
}

// Returns the closing bracket, or NULL.
static const Token *read_arguments(Expander *expander, Range after_name, Use *use) {
  const Token *start = after_name.from + 1;
  if (after_name.from == after_name.to || after_name.from->kind != '(') return NULL;
  int open = 0;
  for (const Token *token = start; token < after_name.to && expander->steps_left-- > 0; token++) {
    open += (token->kind == '(') - (token->kind == ')');
    if (open > 0 || (open == 0 && token->kind != ',')) continue;
    if (use->count == MAX_PARAMETERS) break;
    use->arguments[use->count++] = (Range){start, token};
    if (open < 0) return token;
    start = token + 1;
  }
  return NULL;
}

// Sets `value` if the token is one of the macro's parameters.
static bool find_argument(const Use *use, const Token *token, Range *value) {
  bool is_rest = token_among(token, " __VA_ARGS__ ");
  Range names = use->definition->parameters;
  for (int position = 0; names.from < names.to && position < use->count; names.from++) {
    if (names.from->kind == ',') {
      position++;
    } else if (is_rest ? names.from->kind == '.' : token_equal(names.from, token)) {
      *value = use->arguments[position];
      if (is_rest) value->to = use->arguments[use->count - 1].to;
      return true;
    }
  }
  return false;
}

// Moves the first token of `right` onto the word that ends `out`, if they make a word.
static Status paste(Macros *macros, Tokens *out, Range *right) {
  char joined[MAX_PASTED_BYTES];
  Token *left = out->count ? &out->items[out->count - 1] : NULL;
  if (!left || left->kind != TOKEN_WORD || right->from == right->to) return OK;
  size_t length = left->length + right->from->length;
  if (length >= sizeof joined) return OK;
  memcpy(joined, left->text, left->length);
  memcpy(joined + left->length, right->from->text, right->from->length);
  joined[length] = '\0';
  for (size_t i = left->length; i < length; i++)
    if (!is_word_letter(joined[i])) return OK;
  char *word = map_find(&macros->pasted, joined, length);
  if (!word &&
      (!(word = host_strdup(joined)) || map_add(&macros->pasted, joined, length, word) != OK)) {
    host_free(word);
    return fail_host_memory();
  }
  left->text = word;
  left->length = length;
  right->from++;
  return OK;
}

static bool is_paste(const Token *token, Range body) {
  return token >= body.from && token + 1 < body.to && token[0].kind == '#' && token[1].kind == '#';
}

static Status substitute(Expander *expander, const Use *use, Tokens *out) {
  static const Token STRING = {.kind = TOKEN_LITERAL, .text = "\"\"", .length = 2};
  Range body = use->definition->body;
  size_t operand_start = 0; // an empty left operand of ## leaves nothing to add to
  for (const Token *token = body.from; token < body.to && expander->steps_left-- > 0; token++) {
    bool joins = is_paste(token, body) && token + 2 < body.to;
    if (joins) token += 2;
    if (!joins) operand_start = out->count;
    Range value = {token, token + 1};
    bool is_argument = token->kind == TOKEN_WORD && find_argument(use, token, &value);
    if (token->kind == '#' && token + 1 < body.to) {
      value = (Range){&STRING, &STRING + 1};
      token++;
    }
    if (joins && out->count > operand_start) TRY(paste(expander->macros, out, &value));
    bool as_written = !is_argument || joins || is_paste(token + 1, body);
    TRY(as_written ? emit(expander, value, out) : expand(expander, value, out));
  }
  return OK;
}

static Status expand_use(Expander *expander, Definition *definition, const Use *use, Tokens *out) {
  Tokens made = {0};
  expander->depth++;
  Status status = substitute(expander, use, &made);
  definition->active = true;
  if (status == OK && made.count)
    status = expand(expander, (Range){made.items, made.items + made.count}, out);
  definition->active = false;
  expander->depth--;
  host_free(made.items);
  return status;
}

static Definition *usable_definition(const Expander *expander, const Token *token) {
  if (token->kind != TOKEN_WORD || expander->depth == MAX_DEPTH || expander->steps_left <= 0)
    return NULL;
  const Macro *macro = map_find(&expander->macros->by_name, token->text, token->length);
  Definition *definition = macro ? macro->definition : NULL;
  return definition && !definition->ambiguous && !definition->active ? definition : NULL;
}

static Status expand(Expander *expander, Range range, Tokens *out) {
  for (const Token *token = range.from; token < range.to; token++) {
    Definition *definition = usable_definition(expander, token);
    const Token *last = definition ? token : NULL;
    Use use;
    use.definition = definition;
    use.count = 0;
    if (definition && definition->takes_arguments)
      last = read_arguments(expander, (Range){token + 1, range.to}, &use);
    if (expander->depth == 0) expander->use = token;
    TRY(last ? expand_use(expander, definition, &use, out)
             : emit(expander, (Range){token, token + 1}, out));
    if (last) token = last;
  }
  return OK;
}

Status macros_expand(Macros *macros, const Tokens *code, Tokens *expanded) {
  Expander expander = {.macros = macros, .steps_left = MAX_STEPS};
  return expand(&expander, (Range){code->items, code->items + code->count}, expanded);
}

static void free_macro(void *macro) {
  host_free(((Macro *)macro)->definition);
  host_free(macro);
}

void macros_free(Macros *macros) {
  map_free(&macros->by_name, free_macro);
  map_free(&macros->pasted, host_free);
}
