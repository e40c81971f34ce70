// Gives each input to the target, and some of them again with one allocation failing.
#include "harness.h"

#include <stdint.h>

#include "base/hash.h"
#include "base/memory.h"

enum { FAULT_ONE_IN = 4, LATEST_FAULT = 48 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
  bool accepted = fuzz_target((const char *)data, length);
  // Seeds that the parser no longer accepts would leave most of it out of reach.
  REQUIRE(accepted || !getenv("FUZZ_SEEDS"));
  uint64_t hash = hash_bytes(data, length);
  if (hash % FAULT_ONE_IN) return 0;
  fail_allocation(HOST_ALLOCATION, (long)(1 + hash / FAULT_ONE_IN % LATEST_FAULT));
  bool still_accepted = fuzz_target((const char *)data, length);
  bool fault_met = fail_allocation(HOST_ALLOCATION, 0) == 0;
  REQUIRE(fault_met ? accepted || !still_accepted : accepted == still_accepted);
  return 0;
}
