#include "compile/extract/outline.h"

#include "base/memory.h"

enum { MAX_NESTED_STRUCTS = 32 };

// What a declaration shows outside its brackets.
typedef struct {
  const Token *end;
  const Token *function; // its name, or the word `operator`
  const Token *body;     // of a struct or an enum
  bool is_type, is_enum, has_value, opens_scope, is_joined;
  bool global, device, host, is_virtual, is_static, is_alias;
} Head;

static bool is_name(const Token *token) {
  return token->kind == TOKEN_WORD && !token_is_keyword(token) &&
         !(token_is_reserved(token) && token->text[token->length - 1] == '_');
}

static int count_angles(const Token *token, int angles) {
  if (token->kind == '<' && token[-1].kind == TOKEN_WORD) return angles + 1;
  return token->kind == '>' && angles > 0 && token[-1].kind != '-' ? angles - 1 : angles;
}

static void read_word(const Token *token, Head *head) {
  head->global |= token_among(token, " __global__ ");
  head->device |= token_among(token, " __device__ __constant__ __shared__ __managed__ ");
  head->host |= token_among(token, " __host__ ");
  head->is_virtual |= token_among(token, " virtual override ");
  if (head->function || head->has_value) return;
  head->is_type |= token_among(token, " struct class union enum ");
  head->is_static |= token_among(token, " static ");
  head->is_alias |= token_among(token, " using typedef ");
  head->is_enum |= token_among(token, " enum ");
  if (token_among(token, " operator ")) head->function = token;
}

// Whether the declaration ends with these braces, or with the one that opens a namespace.
static bool read_braces(const Token *first, const Token *brace, Head *head) {
  head->opens_scope = token_among(first + token_among(first, " inline "), " namespace ") ||
                      (brace == first + 2 && token_among(first, " extern "));
  if (head->opens_scope) return true;
  if (head->is_type && !head->function && !head->has_value && !head->body) head->body = brace;
  if (head->body || (head->has_value && !head->function) || !brace->span) return false;
  return !token_is_mark(token_after(brace), head->function ? ",{" : ",;");
}

static Head read_head(const Token *first, const Token *limit) {
  Head head = {0};
  const Token *token = first, *word = NULL; // the last outside any angle brackets
  for (int angles = 0; token < limit && token->kind != '}'; token = token_after(token)) {
    if (!head.function && !head.has_value) angles = count_angles(token, angles);
    if (angles > 0 && token->span == 1 && token[-1].kind == '>') continue; // is_same<A, B>{}
    if (token->kind == ';' || (token->kind == '{' && read_braces(first, token, &head))) {
      token = head.opens_scope ? token + 1 : token_after(token);
      break;
    }
    if (angles > 0) continue;
    if (token->kind == TOKEN_WORD) read_word(word = token, &head);
    if (head.function || head.has_value || head.body) continue;
    head.has_value = token->kind == '=';
    if (token->kind == '(' && word && is_name(word) && token_is_mark(token - 1, "a>") &&
        !token_is_mark(token + 1, "*&"))
      head.function = word;
  }
  head.end = token == first ? first + 1 : token < limit ? token : limit;
  return head;
}

static Status add_name(Outline *outline, const Token *name) {
  return tokens_add(&outline->names, *name) ? OK : fail_host_memory();
}

static bool is_declared_here(const Token *token) {
  if (!is_name(token)) return false;
  return token_is_mark(token + 1, ";,=[{:") || token_is_reserved(token + 1) ||
         token_among(token - 1, " struct class union enum ") || token[-1].kind == ')';
}

// Too many names only keep a piece that could have gone.
static Status add_names(Outline *outline, const Token *token, const Head *head) {
  if (token_among(token, " using ") && token_among(token + 1, " namespace ")) return OK;
  bool in_value = false;
  for (int angles = 0; token < head->end; token = token_after(token)) {
    if (!in_value) angles = count_angles(token, angles);
    if (angles > 0) continue;
    if (token_is_mark(token, "=,")) in_value = token->kind == '=';
    if (in_value) continue;
    if (is_declared_here(token)) TRY(add_name(outline, token));
    bool lists_names =
        token->kind == '(' ? token_is_mark(token + 1, "*&") : token == head->body && head->is_enum;
    for (const Token *inner = token + 1; lists_names && inner < token + token->span; inner++)
      if (is_name(inner)) TRY(add_name(outline, inner));
  }
  return OK;
}

const Token *piece_find_launch(const Piece *piece) {
  for (const Token *token = piece->first; token + 2 < piece->end; token++)
    if (token[0].kind == '<' && token[1].kind == '<' && token[2].kind == '<' &&
        !token_among(token - 1, " operator "))
      return token;
  return NULL;
}

static bool calls_launcher(const Piece *piece) {
  for (const Token *token = piece->first; token < piece->end; token++)
    if (token_among(token, " cudaLaunchKernel cudaLaunchKernelEx cudaLaunchKernelExC "
                           "cudaLaunchCooperativeKernel cuLaunchKernel "))
      return true;
  return false;
}

// The language calls these without naming them.
static bool is_implicit(const Head *head) {
  return head->is_virtual || token_among(head->function, " operator begin end get ");
}

static Status add_piece(Outline *outline, const Token *first, const Head *head, bool in_struct) {
  const Token *name = head->function;
  Piece piece = {.first = first,
                 .end = head->end,
                 .first_name = outline->names.count,
                 .is_function = name != NULL,
                 .is_member = in_struct || (name && token_is_mark(name - 1, "S~")),
                 .is_kernel = head->global,
                 .is_joined = head->is_joined,
                 .for_device = head->global || head->device || head->is_joined};
  piece.for_host = name && !piece.for_device &&
                   (head->host || token_among(name, " main ") || piece_find_launch(&piece) ||
                    calls_launcher(&piece));
  // A library may ask a struct for one of its aliases.
  if (!name && !(in_struct && head->is_alias)) TRY(add_names(outline, first, head));
  if (name && !is_implicit(head)) TRY(add_name(outline, name));
  piece.name_count = outline->names.count - piece.first_name;
  if (!host_reserve(&outline->pieces, &outline->capacity, outline->count + 1, sizeof piece))
    return fail_host_memory();
  outline->pieces[outline->count++] = piece;
  return OK;
}

// One use of a macro may make several declarations, which can only stay or go together.
static bool starts_afresh(const Token *token) { return token->origin != token[-1].origin; }

static Status read_members(Outline *outline, const Token *brace, int depth) {
  const Token *limit = brace + brace->span;
  for (const Token *token = brace + 1; token < limit;) {
    if (token_among(token, " public protected private ") && token[1].kind == ':') {
      token += 2;
      continue;
    }
    Head head = read_head(token, limit);
    bool takes_no_room = head.function || ((head.is_static || head.is_alias) && !head.body);
    if (takes_no_room && starts_afresh(token) && starts_afresh(head.end))
      TRY(add_piece(outline, token, &head, true));
    else if (head.body && !head.is_enum && depth < MAX_NESTED_STRUCTS)
      TRY(read_members(outline, head.body, depth + 1));
    token = head.end;
  }
  return OK;
}

static Status add_with_members(Outline *outline, const Token *first, const Head *head) {
  size_t index = outline->count;
  TRY(add_piece(outline, first, head, false));
  if (head->body && !head->is_enum) TRY(read_members(outline, head->body, 0));
  Piece *piece = &outline->pieces[index];
  piece->members = outline->count - index - 1;
  for (size_t i = 1; i <= piece->members; i++) piece->for_device |= piece[i].for_device;
  return OK;
}

// The end of the declarations that one use of a macro makes, if they can go as one; else NULL.
static const Token *find_group_end(const Token *first, const Token *limit) {
  const Token *end = first;
  do {
    Head head = read_head(end, limit);
    if (head.opens_scope || end->kind == '}') return NULL;
    end = head.end;
  } while (end < limit && !starts_afresh(end));
  for (const Token *token = first; token < end; token++)
    if ((token->origin != first->origin && token->kind != ';') ||
        token_among(token, " __global__ __device__ __constant__ __shared__ __managed__ "))
      return NULL;
  return end;
}

static Status add_group(Outline *outline, const Token *first, const Token *end) {
  size_t index = outline->count;
  Piece group = {.first = first, .end = end, .first_name = outline->names.count, .for_host = true};
  bool is_named = true;
  for (const Token *token = first; token < end; outline->count = index) {
    Head head = read_head(token, end);
    TRY(add_piece(outline, token, &head, false));
    const Piece *part = &outline->pieces[index];
    is_named &= part->name_count || token->kind == ';';
    group.for_host &= part->for_host || token->kind == ';';
    group.is_member |= part->is_member;
    token = head.end;
  }
  if (is_named) group.name_count = outline->names.count - group.first_name;
  outline->pieces[outline->count++] = group;
  return OK;
}

static Status read_pieces(Outline *outline) {
  const Token *limit = outline->code.items + outline->code.count - 1;
  for (const Token *token = outline->code.items + 1; token < limit;) {
    Head head = read_head(token, limit);
    if (!head.opens_scope && !token_is_mark(token, "};")) {
      // What cannot be cut out counts as device code, which always stays.
      head.is_joined = !starts_afresh(token) || !starts_afresh(head.end);
      const Token *end =
          head.is_joined && starts_afresh(token) ? find_group_end(token, limit) : NULL;
      TRY(end ? add_group(outline, token, end) : add_with_members(outline, token, &head));
      if (end) head.end = end;
    }
    token = head.end;
  }
  return OK;
}

static Status find_lambda_marks(Outline *outline, const Tokens *tokens) {
  for (const Token *first = tokens->items + 1; first->kind != TOKEN_END; first++) {
    const Token *end = first;
    while (first[-1].kind == ']' && token_among(end, " __device__ __host__ ")) end++;
    if (!token_is_mark(end, "({<\n")) continue;
    // A macro that makes more than the marks loses them in its definition instead.
    for (const Token *mark = first; mark < end; mark++)
      if (mark->origin != first[-1].origin && mark->origin != end->origin &&
          !tokens_add(&outline->lambda_marks, *mark))
        return fail_host_memory();
  }
  return OK;
}

Status outline_read(Outline *outline, Macros *macros, const char *text, size_t length) {
  Tokens written = {0};
  Status status =
      tokenize_directives(text, length, &written, &outline->defines, &outline->directives);
  if (status == OK) status = macros_expand(macros, &written, &outline->code);
  host_free(written.items);
  TRY(status);
  pair_brackets(&outline->code);
  TRY(find_lambda_marks(outline, &outline->code));
  TRY(find_lambda_marks(outline, &outline->defines));
  return read_pieces(outline);
}

void outline_free(Outline *outline) {
  host_free(outline->code.items);
  host_free(outline->directives.items);
  host_free(outline->defines.items);
  host_free(outline->names.items);
  host_free(outline->lambda_marks.items);
  host_free(outline->pieces);
}
