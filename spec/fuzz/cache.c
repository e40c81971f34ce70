// Fuzzes cache entries. No mutation would get past the checksum, so the input is also laid over a
// good entry, whose checksum is then made right again.
#include "compile/cache.h"

#include <string.h>

#include "harness.h"

static const Digest KEY = {0x0123456789abcdef, 0xfedcba9876543210};

static bool same_text(const Text *a, const Text *b) {
  return a->length == b->length && memcmp(text_string(a), text_string(b), a->length) == 0;
}

// Whatever is accepted must be the very bytes that would be written for what was read.
static bool is_accepted(const Text *entry, Digest key, const Binary *expected) {
  Binary binary = {0};
  Text again = {0};
  bool accepted = cache_parse_entry(entry->data, entry->length, key, &binary);
  if (accepted) {
    cache_format_entry(key, &binary, &again);
    REQUIRE(again.failed || same_text(&again, entry));
    REQUIRE(!expected || (same_text(&binary.symbols, &expected->symbols) &&
                          same_text(&binary.image, &expected->image)));
  }
  text_free(&again);
  text_free(&binary.symbols);
  text_free(&binary.image);
  return accepted;
}

static void check_damage(Text entry, const char *bytes, size_t length) {
  REQUIRE(!is_accepted(&entry, (Digest){KEY.low, ~KEY.high}, NULL));
  size_t place = hash_bytes(bytes, length) % entry.length;
  REQUIRE(!is_accepted(&(Text){.data = entry.data, .length = place}, KEY, NULL));
  entry.data[place] ^= 1;
  REQUIRE(!is_accepted(&entry, KEY, NULL));
  entry.data[place] ^= 1;

  char *covered = entry.data + sizeof(Digest);
  for (size_t i = 0; i < length; i++) covered[i] ^= bytes[i];
  Digest checksum = digest_bytes(covered, entry.length - sizeof checksum);
  memcpy(entry.data, &checksum, sizeof checksum);
  is_accepted(&entry, KEY, NULL);
}

bool fuzz_target(const char *bytes, size_t length) {
  is_accepted(&(Text){.data = (char *)bytes, .length = length}, KEY, NULL);
  size_t split = length / 3;
  Binary binary = {.symbols = {.data = (char *)bytes, .length = split},
                   .image = {.data = (char *)bytes + split, .length = length - split}};
  Text entry = {0};
  cache_format_entry(KEY, &binary, &entry);
  bool accepted = !entry.failed && is_accepted(&entry, KEY, &binary);
  if (accepted) check_damage(entry, bytes, length);
  text_free(&entry);
  return accepted;
}
