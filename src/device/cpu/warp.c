// Shuffles, votes, matches and reductions, computed once the lanes have met.
#include "device/cpu/warp.h"

#include <stdbool.h>

// Lanes meet by operation and mask, even from different lines. __activemask has no mask, and takes
// its line for the branch that a GPU would be running.
static uint32_t lanes_alike(const Warp *warp, const GpuluaRequest *request) {
  uint32_t lanes = 0;
  FOR_EACH_LANE(lane, warp->at_operation) {
    const GpuluaRequest *other = &warp->requests[lane];
    if (other->kind == request->kind && other->mask == request->mask &&
        (request->kind != GPULUA_ACTIVE_MASK || other->line == request->line))
      lanes |= 1u << lane;
  }
  return lanes;
}

static uint32_t lanes_holding(const long long *values, uint32_t lanes, long long value) {
  uint32_t holders = 0;
  FOR_EACH_LANE(lane, lanes) holders |= (uint32_t)(values[lane] == value) << lane;
  return holders;
}

static long long combine(enum GpuluaRequestKind kind, long long a, long long b) {
  switch (kind) {
  case GPULUA_REDUCE_MIN: return a < b ? a : b;
  case GPULUA_REDUCE_MAX: return a > b ? a : b;
  case GPULUA_REDUCE_AND: return a & b;
  case GPULUA_REDUCE_OR: return a | b;
  case GPULUA_REDUCE_XOR: return a ^ b;
  default: return a + b;
  }
}

// For the operations that give every lane the same answer.
static long long common_answer(enum GpuluaRequestKind kind, const long long *values,
                               uint32_t lanes) {
  long long first = values[__builtin_ctz(lanes)];
  switch (kind) {
  case GPULUA_ACTIVE_MASK: return lanes;
  case GPULUA_BALLOT: return lanes & ~lanes_holding(values, lanes, 0);
  case GPULUA_MATCH_ALL: return lanes_holding(values, lanes, first) == lanes;
  default:
    FOR_EACH_LANE(lane, lanes & (lanes - 1)) first = combine(kind, first, values[lane]);
    return first;
  }
}

static void answer(Warp *warp, enum GpuluaRequestKind kind, uint32_t lanes) {
  GpuluaRequest *requests = warp->requests;
  long long values[WARP_SIZE] = {0};
  FOR_EACH_LANE(lane, lanes) values[lane] = requests[lane].value;
  if (kind == GPULUA_SHUFFLE) {
    FOR_EACH_LANE(lane, lanes) {
      requests[lane].value = values[requests[lane].source_lane % WARP_SIZE];
    }
  } else if (kind == GPULUA_MATCH_ANY) {
    FOR_EACH_LANE(lane, lanes) requests[lane].value = lanes_holding(values, lanes, values[lane]);
  } else {
    long long common = common_answer(kind, values, lanes);
    FOR_EACH_LANE(lane, lanes) requests[lane].value = common;
  }
}

void warp_resolve(Warp *warp) {
  uint32_t alive = warp->ready | warp->at_barrier | warp->at_operation;
  for (uint32_t left = warp->at_operation; left;) {
    const GpuluaRequest *request = &warp->requests[__builtin_ctz(left)];
    uint32_t lanes = lanes_alike(warp, request);
    left &= ~lanes;
    if (request->mask & alive & ~lanes) continue;
    answer(warp, request->kind, lanes);
    warp->at_operation &= ~lanes;
    warp->ready |= lanes;
  }
}
