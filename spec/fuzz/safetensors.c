// Fuzzes safetensors files. An input is a header, which gets its length and some data.
#include "files/safetensors.h"

#include <string.h>

#include "harness.h"
#include "loading.h"

enum { DATA_BYTES = 64 };

bool fuzz_target(const char *bytes, size_t length) {
  uint64_t stated = length, room = DATA_BYTES;
  char *whole = calloc(sizeof stated + length + DATA_BYTES, 1);
  memcpy(whole, &stated, sizeof stated);
  memcpy(whole + sizeof stated, bytes, length);
  Input input = input_of_bytes(whole, sizeof stated + length + DATA_BYTES);
  Safetensors file = {0};
  bool sound = safetensors_open(&file, &input) == OK;
  for (size_t i = 0; sound && i < file.count; i++) {
    const Loaded *loaded = loading_start(room);
    REQUIRE(safetensors_load(&file.tensors[i], &input, NULL, &(Array){0}) == OK);
    room -= loaded->bytes;
  }
  safetensors_close(&file);
  free(whole);
  return sound;
}
