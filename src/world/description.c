#include "world/description.h"

#include <inttypes.h>
#include <string.h>

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

const PatternInfo PATTERNS[PATTERN_COUNT] = {
    [ALLREDUCE] = {.name = "allreduce", .options = OPTIONS("op"), .reduces = true},
    [REDUCE] = {.name = "reduce",
                .options = OPTIONS("op", "root"),
                .reduces = true,
                .has_root = true},
    [BROADCAST] = {.name = "broadcast", .options = OPTIONS("root"), .has_root = true},
    [ALLGATHER] = {.name = "allgather", .options = OPTIONS("axis"), .joins = true},
    [GATHER] = {.name = "gather",
                .options = OPTIONS("root", "axis"),
                .has_root = true,
                .joins = true},
    [SCATTER] = {.name = "scatter",
                 .options = OPTIONS("root", "axis"),
                 .has_root = true,
                 .cuts = true},
    [REDUCESCATTER] = {.name = "reducescatter",
                       .options = OPTIONS("op", "axis"),
                       .reduces = true,
                       .cuts = true},
    [ALLTOALL] = {.name = "alltoall", .options = OPTIONS("axis"), .cuts = true, .joins = true},
    [HALO] = {.name = "halo", .options = OPTIONS("axis", "width", "periodic")},
    [SEND] = {.name = "send"},
    [RECV] = {.name = "recv"},
    [BARRIER] = {.name = "barrier"},
    [SPLIT] = {.name = "split"},
    [FAREWELL] = {.name = "its exit"},
};

const char *const COMBINER_NAMES[COMBINER_COUNT] = {"sum", "prod", "min", "max"};

// An entry as it is stored. Its lengths follow, and then its name.
typedef struct {
  int64_t key;
  uint8_t kind, depth, named, dtype;
  int32_t ndim;
} Stored;

void description_start(Text *description, const Request *request) {
  if (description->failed) text_free(description);
  description->length = 0;
  text_append(description, request, sizeof *request);
}

void description_add(Text *description, const Entry *entry) {
  Stored stored = {entry->key.number,       (uint8_t)entry->kind,  (uint8_t)entry->depth,
                   entry->key.name != NULL, (uint8_t)entry->dtype, entry->shape.ndim};
  text_append(description, &stored, sizeof stored);
  text_append(description, entry->shape.lengths, (size_t)stored.ndim * sizeof(int64_t));
  if (stored.named) text_append(description, entry->key.name, (size_t)stored.key);
}

bool description_next(const Text *description, size_t *offset, Entry *entry) {
  if (*offset == 0) *offset = sizeof(Request);
  if (*offset >= description->length) return false;
  Stored stored;
  memcpy(&stored, description->data + *offset, sizeof stored);
  const char *lengths = description->data + *offset + sizeof stored;
  size_t length_bytes = (size_t)stored.ndim * sizeof(int64_t);
  *entry = (Entry){.kind = stored.kind,
                   .depth = stored.depth,
                   .key = {stored.named ? lengths + length_bytes : NULL, stored.key},
                   .dtype = stored.dtype,
                   .shape.ndim = stored.ndim};
  memcpy(entry->shape.lengths, lengths, length_bytes);
  *offset += sizeof stored + length_bytes + (stored.named ? (size_t)stored.key : 0);
  return true;
}

void describe_path(Text *words, const EntryKey keys[], int depth) {
  enum { LONGEST_NAME = 40 };
  for (const EntryKey *key = keys; key < keys + depth; key++)
    if (key->name)
      text_format(words, ".%.*s", key->number < LONGEST_NAME ? (int)key->number : LONGEST_NAME,
                  key->name);
    else
      text_format(words, "[%" PRId64 "]", key->number);
}

static void describe_request(Text *words, const Request *request) {
  const PatternInfo *info = &PATTERNS[request->pattern];
  text_format(words, "called %s", info->name);
  if (!info->options) return;
  text_add(words, " {");
  if (info->reduces) text_format(words, "op = \"%s\", ", COMBINER_NAMES[request->op]);
  if (info->has_root) text_format(words, "root = %d, ", request->root + 1);
  if (request->axis) text_format(words, "axis = %d, ", request->axis);
  if (request->pattern == HALO)
    text_format(words, "width = %" PRId64 ", periodic = %s, ", request->width,
                request->periodic ? "true" : "false");
  if (!words->failed) words->length -= strlen(", ");
  text_add(words, "}");
}

static void describe_entry(Text *words, const Entry *entry) {
  static const char *const KINDS[] = {
      [ENTRY_NUMBER] = "a number", [ENTRY_TABLE] = "a table", [ENTRY_LIST] = "a list"};
  if (entry->kind != ENTRY_ARRAY) {
    text_add(words, KINDS[entry->kind]);
    return;
  }
  text_format(words, "%s {", dtype_name(entry->dtype));
  for (int axis = 0; axis < entry->shape.ndim; axis++) {
    int64_t length = entry->shape.lengths[axis];
    text_add(words, axis ? ", " : "");
    text_format(words, length == ANY_LENGTH ? "any" : "%" PRId64, length);
  }
  text_add(words, "}");
}

static void describe_difference(Text *words, const Text *description, const Text *other) {
  EntryKey path[MAX_MESSAGE_DEPTH + 1];
  Entry entry;
  size_t offset = 0, start = sizeof(Request);
  for (; description_next(description, &offset, &entry); start = offset) {
    if (entry.depth) path[entry.depth - 1] = entry.key;
    if (offset <= other->length &&
        memcmp(description->data + start, other->data + start, offset - start) == 0)
      continue;
    text_add(words, " with ");
    describe_entry(words, &entry);
    if (entry.depth) text_add(words, " at ");
    describe_path(words, path, entry.depth);
    return;
  }
  if (start > sizeof(Request) && other->length > start) text_add(words, " with fewer arrays");
}

void description_contrast(Text *words, const Text *description, const Text *other) {
  static const char *const PLACES[] = {"", " on the CPU", " on a GPU, for MPI to carry",
                                       " on its own GPU"};
  const Request *request = description_request(description), *theirs = description_request(other);
  if (request->pattern == FAREWELL) {
    text_add(words, "reached the end of the script");
    return;
  }
  describe_request(words, request);
  describe_difference(words, description, other);
  if (theirs->place && theirs->place != request->place) text_add(words, PLACES[request->place]);
}

Status request_axis(const Request *request, const Shape *shape, int *axis) {
  *axis = request->axis < 0 ? request->axis + shape->ndim : request->axis - 1;
  if (*axis >= 0 && *axis < shape->ndim) return OK;
  return fail("%s works along axis %d, which an array of shape %s lacks; choose another, or "
              "reshape the array",
              PATTERNS[request->pattern].name, request->axis, shape_text(shape).text);
}
