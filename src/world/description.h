// A call as ranks compare it: a Request, then an Entry for each table and array of its argument,
// depth first. Two ranks agree when their descriptions are the same bytes.
#pragma once

#include "array/layout.h"
#include "base/dtype.h"
#include "base/text.h"

typedef enum {
  ALLREDUCE,
  REDUCE,
  BROADCAST,
  ALLGATHER,
  GATHER,
  SCATTER,
  REDUCESCATTER,
  ALLTOALL,
  HALO,
  SEND,
  RECV,
  BARRIER,
  SPLIT,
  FAREWELL, // the script has ended
  PATTERN_COUNT
} Pattern;

typedef struct {
  const char *name;
  const char *const *options; // their names, ending with NULL
  bool reduces, has_root;
  bool cuts;  // each array is cut along the axis, into a part for each rank
  bool joins; // each result is a part from each rank, joined along the axis
} PatternInfo;

extern const PatternInfo PATTERNS[PATTERN_COUNT];

static inline bool pattern_is_in_place(Pattern pattern) {
  return pattern == ALLREDUCE || pattern == REDUCE || pattern == BROADCAST;
}

typedef enum { COMBINE_SUM, COMBINE_PROD, COMBINE_MIN, COMBINE_MAX, COMBINER_COUNT } Combiner;

extern const char *const COMBINER_NAMES[COMBINER_COUNT];

// Where a call's arrays are, which decides how they travel.
typedef enum { NO_PLACE, ON_CPU, ON_GPU, ON_OWN_GPU } Place;

// Fields that the pattern does not use are zero.
typedef struct {
  Pattern pattern; // first, since a send and its recv differ only here
  Place place;
  Combiner op;
  int root;
  int axis; // as the script gave it
  int periodic;
  int64_t width;
} Request;

enum { MAX_MESSAGE_DEPTH = 32, MAX_MESSAGE_ENTRIES = 1 << 20 };

typedef enum { ENTRY_ARRAY, ENTRY_NUMBER, ENTRY_TABLE, ENTRY_LIST } EntryKind;

typedef struct {
  const char *name; // NULL for an integer
  int64_t number;   // that integer, or the name's length
} EntryKey;

typedef struct {
  EntryKind kind;
  int depth;    // how many tables it is in
  EntryKey key; // in the innermost
  DType dtype;
  Shape shape; // a length that may differ between ranks is ANY_LENGTH
} Entry;

enum { ANY_LENGTH = -1 };

void description_start(Text *description, const Request *request);
void description_add(Text *description, const Entry *entry);

static inline Request *description_request(const Text *description) {
  return (Request *)description->data;
}

// Start `offset` at 0. False at the end.
bool description_next(const Text *description, size_t *offset, Entry *entry);

// Appends ".layers[2]". keys[0] is the outermost.
void describe_path(Text *words, const EntryKey keys[], int depth);

// Appends "called allreduce (op "sum") with float32 {3}", naming the first entry that `other`
// lacks.
void description_contrast(Text *words, const Text *description, const Text *other);

// Of the request's axis in such an array, counted from 0.
Status request_axis(const Request *request, const Shape *shape, int *axis);
