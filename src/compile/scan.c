#include "compile/scan.h"

#include <string.h>

#include "base/memory.h"
#include "compile/tokens.h"

// Each field costs compile time for each struct, and most words in macros are not fields.
enum { MAX_SCOPES = 64, MAX_FIELDS = 4096, MAX_FIELDS_FROM_MACROS = 512, MAX_NAME = 1024 };

static const Token TENSOR_MAP_FIELD[] = {{.kind = TOKEN_WORD, .text = "opaque", .length = 6}};

typedef struct {
  enum { IN_NAMESPACE, IN_STRUCT, IN_CODE } kind;
  size_t prefix_length; // outside it
} Scope;

typedef struct {
  Scan *scan;
  int file;
  Text prefix; // "outer::inner::"
  Scope scopes[MAX_SCOPES];
  size_t depth;           // may pass MAX_SCOPES
  const Token *statement; // its first token
  const Token *examined;  // declarations before this have been read
  bool has_struct, failed;
} Scanner;

static bool is_name(const Token *token) {
  return token->kind == TOKEN_WORD && token->length < MAX_NAME && !token_is_reserved(token) &&
         !token_is_keyword(token);
}

static bool has_word(const Token *from, const Token *to, const char *words) {
  for (; from < to; from++)
    if (token_among(from, words)) return true;
  return false;
}

static int scope_kind(const Scanner *scanner) {
  if (scanner->depth > MAX_SCOPES) return IN_CODE;
  return scanner->depth ? (int)scanner->scopes[scanner->depth - 1].kind : IN_NAMESPACE;
}

// Of the words that begin with two underscores, the compilers' keywords also end with them, or are
// listed.
static bool may_name_field(const Token *token) {
  // NVRTC refuses a dollar sign, so such a name is host code's.
  if (token->kind != TOKEN_WORD || memchr(token->text, '$', token->length)) return false;
  if (!token_is_reserved(token)) return is_name(token);
  return token->length < MAX_NAME && token->text[token->length - 1] != '_' &&
         token_is_mark(token + 1, ";,[") && token[-1].kind != '=' &&
         !token_among(token, " __restrict __int128 __float128 __null __const __volatile __signed ");
}

static void add_field(Scanner *scanner, const Token *token, size_t limit) {
  Scan *scan = scanner->scan;
  if (scan->field_count >= limit || !may_name_field(token)) return;
  if (map_find(&scan->known_fields, token->text, token->length)) return;
  if (map_add(&scan->known_fields, token->text, token->length, scan) != OK) scanner->failed = true;
  text_format(&scan->fields, "%.*s ", (int)token->length, token->text);
  scan->field_count++;
}

// Takes over `parameters`. `types` is NULL for what has no overload's name.
static void declare(Scanner *scanner, const Token *name, const char *types,
                    Declaration declaration) {
  Scan *scan = scanner->scan;
  const Token *first = name;
  while (first[-1].kind == TOKEN_SCOPE && is_name(first - 2)) first -= 2;
  Text text = {0}, overload = {0};
  text_add(&text, text_string(&scanner->prefix));
  for (; first <= name; first++) text_append(&text, first->text, first->length);
  declaration.name = text.data;
  if (types) text_format(&overload, "%s(%s)", text_string(&text), types);
  declaration.overload = overload.data;
  declaration.file = scanner->file;
  if (!text.failed && !overload.failed &&
      host_reserve(&scan->declarations, &scan->capacity, scan->count + 1, sizeof declaration)) {
    scan->declarations[scan->count++] = declaration;
    return;
  }
  scanner->failed = true;
  text_free(&text);
  text_free(&overload);
  host_free(declaration.parameters);
}

// Spelt as add_plain_name would.
static void add_type(const Token *token, const Token *end, const Token *name, Text *types) {
  if (types->length) text_add(types, ",");
  for (; token < end && token->kind != '='; token++) {
    if (token == name || token_among(token, " __restrict__ __restrict __grid_constant__ "))
      continue;
    if (types->length && is_word_letter(types->data[types->length - 1]) &&
        is_word_letter(*token->text))
      text_add(types, " ");
    text_append(types, token->text, token->length);
  }
}

// Reads one parameter, and returns the token that ends it.
static const Token *read_parameter(const Token *token, const Token *end, Text *names, Text *types) {
  const Token *name = NULL, *first = token;
  bool has_type = false, in_default = false;
  int angles = 0, parentheses = 0;
  for (; token < end && (token->kind != ',' || angles > 0 || parentheses > 0); token++) {
    angles += (token->kind == '<') - (token->kind == '>');
    parentheses += (token->kind == '(') - (token->kind == ')');
    in_default |= token->kind == '=';
    if (token->kind == '[') token += token->span;
    if (token->kind != TOKEN_WORD || angles > 0 || in_default) continue;
    has_type |= token_is_reserved(token) && token->text[token->length - 1] != '_'; // as __half
    if (token_is_reserved(token)) continue;
    if (has_type && is_name(token) && token[-1].kind != TOKEN_SCOPE) name = token;
    has_type |= !token_among(token, " const volatile struct class enum typename ");
  }
  if (name) text_append(names, name->text, name->length);
  text_add(names, ",");
  add_type(first, token < end ? token : end, name, types);
  return token;
}

static void read_kernel(Scanner *scanner, const Token *open, bool is_template) {
  const Token *close = open + open->span, *body = close + 1;
  Declaration kernel = {.kind = is_template ? DECLARES_TEMPLATE : DECLARES_KERNEL,
                        .first_line = open->line};
  Text names = {0}, types = {0};
  text_add(&names, "");
  bool takes_none = open->span == 2 && token_among(open + 1, " void ");
  for (const Token *token = open + 1; !takes_none && token < close; kernel.parameter_count++)
    token = read_parameter(token, close, &names, &types) + 1;
  while (body->kind == TOKEN_WORD && !token_among(body, " __global__ ")) body++;
  if (body->kind == '{') kernel.last_line = body[body->span].line;
  scanner->failed |= names.failed || types.failed;
  kernel.parameters = names.data;
  declare(scanner, open - 1, kernel.last_line && !is_template ? text_string(&types) : NULL, kernel);
  text_free(&types);
}

// The parameters are the first brackets that no further part of the declaration follows.
static void find_kernel(Scanner *scanner, const Token *token) {
  const Token *start = scanner->statement;
  if (start < scanner->examined) start = scanner->examined;
  bool is_template = has_word(start, token, " template ");
  for (; token->kind != TOKEN_END && !token_is_mark(token, ";{}"); token = token_after(token)) {
    if (token->kind != '(' || !token->span || token_is_reserved(token - 1)) continue;
    const Token *next = token_after(token);
    if (next->kind == TOKEN_WORD && !token_among(next, " noexcept requires __attribute__ "))
      continue;
    if (is_name(token - 1) && next->kind != '(') read_kernel(scanner, token, is_template);
    token = next;
    break;
  }
  scanner->examined = token;
}

static void find_variables(Scanner *scanner, const Token *token) {
  static const char UNWANTED[] = " template typedef constexpr operator __shared__ __managed__ ";
  bool wanted =
      scanner->statement >= scanner->examined && !has_word(scanner->statement, token, UNWANTED);
  bool in_value = false;
  for (int angles = 0; wanted && token->kind != TOKEN_END && !token_is_mark(token, ";}");
       token = token_after(token)) {
    if (!in_value) angles += (token->kind == '<') - (token->kind == '>');
    if (angles > 0) continue;
    if (token_is_mark(token, "=,")) in_value = token->kind == '=';
    if (in_value) continue;
    if (token_among(token, UNWANTED) || (token->kind == '(' && is_name(token - 1))) break;
    if (is_name(token) && token_is_mark(token + 1, ";,[={") &&
        !token_among(token - 1, " struct class "))
      declare(scanner, token, NULL, (Declaration){.kind = DECLARES_VARIABLE});
  }
  scanner->examined = token;
}

// The `class` of a template's parameter follows a mark.
static bool starts_private(const Token *token, const Token *brace) {
  bool is_class = false;
  for (; token < brace; token++)
    is_class |= token_among(token, " class ") && !token_is_mark(token - 1, "<,");
  return is_class && !token_among(brace + 1, " public ");
}

static void open_scope(Scanner *scanner, const Token *brace) {
  const Token *start = scanner->statement;
  Scope scope = {IN_CODE, scanner->prefix.length};
  if (brace[-1].kind == TOKEN_LITERAL && token_among(brace - 2, " extern ")) {
    scope.kind = IN_NAMESPACE;
  } else if (has_word(start, brace, " namespace ")) {
    scope.kind = IN_NAMESPACE;
    while (!token_among(start, " namespace ")) start++;
    for (; start < brace && scanner->prefix.length < MAX_NAME; start++)
      if (is_name(start)) text_format(&scanner->prefix, "%.*s::", (int)start->length, start->text);
  } else if (has_word(start, brace, " struct class union ") && !has_word(start, brace, " enum ") &&
             (brace[-1].kind != ')' ||
              !has_word(start, brace, " template __global__ __device__ "))) {
    scope.kind = IN_STRUCT;
    scanner->has_struct = true;
    scanner->scan->hides_members |= starts_private(start, brace);
  }
  if (scanner->depth < MAX_SCOPES) scanner->scopes[scanner->depth] = scope;
  scanner->depth++;
}

static void close_scope(Scanner *scanner) {
  if (scanner->depth == 0 || --scanner->depth >= MAX_SCOPES || !scanner->prefix.data) return;
  scanner->prefix.length = scanner->scopes[scanner->depth].prefix_length;
  scanner->prefix.data[scanner->prefix.length] = '\0';
}

static void scan_code(Scanner *scanner, const Token *token) {
  scanner->statement = scanner->examined = token;
  for (; token->kind != TOKEN_END && !scanner->failed; token++) {
    bool fresh = token >= scanner->examined;
    scanner->scan->hides_members |= token_among(token, " private protected ");
    // The toolkit's headers are not scanned.
    if (token_among(token, " CUtensorMap ")) add_field(scanner, TENSOR_MAP_FIELD, MAX_FIELDS);
    if (token_is_mark(token, "{};")) {
      if (token->kind == '{') open_scope(scanner, token);
      if (token->kind == '}') close_scope(scanner);
      scanner->statement = token + 1;
    } else if (token_among(token, " __global__ ") && !token_among(token - 1, " friend ")) {
      // Two branches of an #if may each have opened the previous function's body.
      while (scope_kind(scanner) != IN_NAMESPACE) close_scope(scanner);
      scanner->scan->has_kernels = true;
      if (fresh) find_kernel(scanner, token);
    } else if (scope_kind(scanner) == IN_STRUCT) {
      if (token_is_mark(token + 1, ";,[={:)") || token_is_reserved(token + 1) ||
          token_among(token + 1, " alignas "))
        add_field(scanner, token, MAX_FIELDS);
    } else if (fresh && scope_kind(scanner) == IN_NAMESPACE &&
               token_among(token, " __device__ __constant__ ")) {
      find_variables(scanner, token);
    }
  }
}

// An #if may choose among macros that hold fields, or leave a field's name undefined.
static void add_macro_words(Scanner *scanner, const Tokens *macros) {
  const Token *first = macros->items + 1, *end = macros->items + macros->count - 1;
  if (!scanner->has_struct && !has_word(first, end, " struct class ")) return;
  for (const Token *token = first; token < end; token++)
    if (token[1].kind != '(') add_field(scanner, token, MAX_FIELDS_FROM_MACROS);
}

Status scan_macros(Scan *scan, const char *text, size_t length) {
  Tokens code = {0}, macros = {0};
  Status status = tokenize(text, length, &code, &macros);
  if (status == OK) status = macros_learn(&scan->macros, &macros);
  host_free(code.items);
  host_free(macros.items);
  return status;
}

Status scan_source(Scan *scan, const char *text, size_t length, int file) {
  Tokens written = {0}, code = {0}, macros = {0};
  Scanner scanner = {.scan = scan, .file = file};
  Status status = tokenize(text, length, &written, &macros);
  if (status == OK) status = macros_expand(&scan->macros, &written, &code);
  if (status == OK) {
    pair_brackets(&code);
    scan_code(&scanner, code.items + 1);
    add_macro_words(&scanner, &macros);
    if (scanner.failed || scanner.prefix.failed || scan->fields.failed) status = fail_host_memory();
  }
  text_free(&scanner.prefix);
  host_free(written.items);
  host_free(code.items);
  host_free(macros.items);
  return status;
}

void scan_free(Scan *scan) {
  for (size_t i = 0; i < scan->count; i++) {
    host_free(scan->declarations[i].name);
    host_free(scan->declarations[i].parameters);
    host_free(scan->declarations[i].overload);
  }
  host_free(scan->declarations);
  text_free(&scan->fields);
  map_free(&scan->known_fields, NULL);
  macros_free(&scan->macros);
  *scan = (Scan){0};
}
