// Follows names from the device code to every declaration and macro that it may use.
#include <stdio.h>

#include "base/memory.h"
#include "compile/extract/extract.h"

static const char TYPE_WORDS[] =
    " auto bool char short int long unsigned signed float double void size_t __restrict__ ";

typedef struct Meaning {
  Entry *entry;       // or else
  const Token *macro; // its definition, up to a line break
  struct Meaning *next;
} Meaning;

typedef struct {
  Meaning *meanings;
  const Entry *local_to; // the last piece with a variable of this name
  bool seen, seen_as_member, seen_applied;
} Name;

typedef struct {
  Extract *extract;
  Map names;
  Meaning *pending; // each is yet to have its own words followed
  size_t pending_count, pending_capacity;
  LibrarySet with_using; // what is called for if `using namespace std` is in force
  bool uses_std, failed;
} Selector;

static Name *find_name(Selector *selector, const Token *word) {
  Name *name = map_find(&selector->names, word->text, word->length);
  if (name) return name;
  name = host_zalloc(1, sizeof *name);
  if (name && map_add(&selector->names, word->text, word->length, name) == OK) return name;
  host_free(name);
  selector->failed = true;
  return NULL;
}

static void free_name(void *name) {
  for (Meaning *meaning = ((Name *)name)->meanings, *next; meaning; meaning = next) {
    next = meaning->next;
    host_free(meaning);
  }
  host_free(name);
}

static void add_meaning(Selector *selector, const Token *word, Meaning meaning) {
  Name *name = find_name(selector, word);
  Meaning *copy = name ? host_alloc(sizeof *copy) : NULL;
  selector->failed |= !copy;
  if (!copy) return;
  meaning.next = name->meanings;
  *copy = meaning;
  name->meanings = copy;
}

static void add_macros(Selector *selector, const Tokens *defines) {
  for (const Token *token = defines->items + 1; token->kind != TOKEN_END; token++)
    if (token->kind == TOKEN_WORD && (token[-1].kind == '\n' || token[-1].kind == TOKEN_END))
      add_meaning(selector, token, (Meaning){.macro = token});
}

static void postpone(Selector *selector, Meaning meaning) {
  if (host_reserve(&selector->pending, &selector->pending_capacity, selector->pending_count + 1,
                   sizeof meaning))
    selector->pending[selector->pending_count++] = meaning;
  else
    selector->failed = true;
}

static void want(Selector *selector, Entry *entry) {
  entry->wanted = !entry->refused && !entry->piece->for_host;
  if (!entry->wanted || entry->kept || (entry->parent && !entry->parent->kept)) return;
  entry->kept = true;
  postpone(selector, (Meaning){.entry = entry});
  for (size_t i = 1; i <= entry->piece->members; i++)
    if (entry[i].wanted) want(selector, entry + i);
}

static LibrarySet libraries_for(const char *scope, const Token *word) {
  char text[64];
  snprintf(text, sizeof text, "%s%.*s", scope, (int)word->length, word->text);
  return libraries_for_word(text);
}

static void mention(Selector *selector, const Token *word, Name *name) {
  bool as_member = word[-1].kind == '.' || (word[-1].kind == '>' && word[-2].kind == '-');
  if (word[-1].kind == TOKEN_SCOPE && token_among(word - 2, " std "))
    selector->extract->libraries |= libraries_for("std::", word);
  selector->uses_std |= token_among(word, " std ") && token_among(word - 1, " namespace ");
  if (!name->seen_applied && !name->meanings && !as_member && token_is_mark(word + 1, "(<S")) {
    name->seen_applied = true;
    selector->with_using |= libraries_for("std::", word);
  }
  if (name->seen || (as_member && name->seen_as_member)) return;
  *(as_member ? &name->seen_as_member : &name->seen) = true;
  if (!name->meanings && !as_member) selector->extract->libraries |= libraries_for("", word);
  for (const Meaning *meaning = name->meanings; meaning; meaning = meaning->next) {
    if (meaning->macro)
      postpone(selector, *meaning);
    else if (!as_member || meaning->entry->piece->is_member)
      want(selector, meaning->entry);
  }
}

// Only where that is certain: `a * b;` may be a product.
static bool declares_variable(const Token *word) {
  if (!token_is_mark(word + 1, "=;,)[")) return false;
  const Token *type = word - 1;
  while (token_is_mark(type, "*&")) type--;
  if (token_among(type, TYPE_WORDS)) return true;
  return type == word - 1 && type->kind == TOKEN_WORD && !token_is_keyword(type);
}

// `function` is the piece that the words are in, if it can have variables of its own.
static void follow(Selector *selector, const Token *from, const Token *to, const Entry *function) {
  for (const Token *word = from; word < to && !selector->failed; word++) {
    Name *name = word->kind == TOKEN_WORD ? find_name(selector, word) : NULL;
    if (!name) continue;
    if (function && declares_variable(word)) name->local_to = function;
    // A variable may go out of scope, so whatever is called or qualified counts all the same.
    bool is_local = function && name->local_to == function && !token_is_mark(word + 1, "(<Sa") &&
                    word[-1].kind != TOKEN_SCOPE;
    if (!is_local) mention(selector, word, name);
  }
}

static void follow_meaning(Selector *selector, Meaning meaning) {
  if (meaning.macro) {
    const Token *end = meaning.macro;
    while (end->kind != '\n') end++;
    return follow(selector, meaning.macro + 1, end, NULL);
  }
  const Piece *piece = meaning.entry->piece;
  const Token *from = piece->first;
  for (size_t i = 1; i <= piece->members; from = piece[i++].end)
    follow(selector, from, piece[i].first, NULL);
  follow(selector, from, piece->end, piece->is_function ? meaning.entry : NULL);
}

static void follow_pending(Selector *selector) {
  while (selector->pending_count && !selector->failed)
    follow_meaning(selector, selector->pending[--selector->pending_count]);
}

static void follow_text(Selector *selector, const char *text, size_t length) {
  Tokens code = {0}, macros = {0};
  selector->failed |= tokenize(text, length, &code, &macros) != OK;
  if (!selector->failed) follow(selector, code.items + 1, code.items + code.count - 1, NULL);
  host_free(code.items);
  host_free(macros.items);
}

// An #if may ask for a library's version or limits. An #ifdef must find what it found before.
static void follow_conditions(Selector *selector, const Tokens *directives) {
  for (size_t i = 0; i < directives->count; i++) {
    const Token *line = &directives->items[i];
    const char *condition = directive_argument(line, "if");
    if (!condition) condition = directive_argument(line, "elif");
    if (condition)
      follow_text(selector, condition, (size_t)(line->text + line->length - condition));
  }
}

// A use of a macro that the outline could not expand looks like a function of that name.
static bool is_macro_use(Selector *selector, const Entry *entry) {
  if (!entry->piece->is_function || !entry->piece->name_count) return false;
  Name *name = find_name(selector, &entry->file->outline.names.items[entry->piece->first_name]);
  for (const Meaning *meaning = name ? name->meanings : NULL; meaning; meaning = meaning->next)
    if (meaning->macro) return true;
  return false;
}

static void learn_names(Selector *selector) {
  Extract *extract = selector->extract;
  for (Entry *entry = extract->entries; entry < extract->entries + extract->count; entry++) {
    entry->wanted = entry->kept = entry->spare = false;
    for (size_t i = 0; i < entry->piece->name_count; i++)
      add_meaning(selector, &entry->file->outline.names.items[entry->piece->first_name + i],
                  (Meaning){.entry = entry});
  }
  for (size_t i = 0; i < extract->tree.count; i++)
    add_macros(selector, &extract->tree.files[i]->outline.defines);
}

// Such as a functor that only the host hands to Thrust.
static bool may_be_spare(const Entry *entry) {
  const Piece *piece = entry->piece;
  return piece->for_device && piece->name_count && (piece->is_function || piece->members) &&
         !piece->is_kernel && !piece->is_joined;
}

// They stay, for the sake of their errors and of `m:layout`, until the compiler refuses one.
static void want_spares(Selector *selector) {
  Extract *extract = selector->extract;
  Entry *end = extract->entries + extract->count;
  for (Entry *entry = extract->entries; entry < end; entry++)
    entry->spare = may_be_spare(entry) && !entry->kept;
  for (Entry *entry = extract->entries; entry < end; entry++)
    if (entry->spare) want(selector, entry);
  follow_pending(selector);
}

Status extract_select(Extract *extract, const char *seeds) {
  Selector selector = {.extract = extract};
  Tokens code = {0}, defines = {0};
  const Text *options = &extract->source->defines;
  selector.failed = tokenize(text_string(options), options->length, &code, &defines) != OK;
  extract->libraries = extract->missed;
  learn_names(&selector);
  if (!selector.failed) add_macros(&selector, &defines);
  follow_text(&selector, seeds, strlen(seeds));
  for (size_t i = 0; i < extract->tree.count; i++)
    follow_conditions(&selector, &extract->tree.files[i]->outline.directives);
  for (Entry *entry = extract->entries; entry < extract->entries + extract->count; entry++)
    if (!extract->sheds || (entry->piece->for_device && !may_be_spare(entry)) ||
        !entry->piece->name_count || is_macro_use(&selector, entry))
      want(&selector, entry);
  follow_pending(&selector);
  want_spares(&selector);
  if (selector.uses_std) extract->libraries |= selector.with_using;
  map_free(&selector.names, free_name);
  host_free(selector.pending);
  host_free(code.items);
  host_free(defines.items);
  return selector.failed ? fail_host_memory() : OK;
}
