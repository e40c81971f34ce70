// Fuzzes .npz archives. No change to a member would get past its checksum, so an input that starts
// as a .npy file is put in an archive first, from which it must load as it does alone.
#include "files/npz.h"

#include <string.h>

#include "harness.h"
#include "loading.h"

enum { DEFLATE_RATIO = 1032 }; // the most that the format allows

// Whether every member loads. `last` is the last that did.
static bool load_archive(const char *bytes, size_t length, Loaded *last) {
  Input input = input_of_bytes(bytes, length);
  Npz npz;
  uint64_t room = DEFLATE_RATIO * length;
  loading_start(0);
  bool sound = npz_open(&npz, &input) == OK;
  for (size_t index = 0, name_length; sound && index < npz.count; index++) {
    const char *name = npz_name(&npz, index, &name_length);
    if (!name) continue;
    REQUIRE(name_length <= strlen(name));
    NpyHeader header;
    sound = npz_header(&npz, index, &header) == OK && !header.letters;
    if (!sound) break;
    const Loaded *loaded = loading_start(room);
    sound = npz_load(&npz, index, &header, NULL, &(Array){0}, NULL) == OK;
    // Opening leaves only a stored member's checksum untried.
    REQUIRE(sound || strstr(failure_message(), "CRC"));
    room -= loaded->bytes;
    *last = *loaded;
  }
  REQUIRE(input.position <= length);
  npz_close(&npz);
  return sound;
}

// The caller frees the result.
static char *archive_of(const char *bytes, size_t *length, int method) {
  zip_source_t *buffer = zip_source_buffer_create(NULL, 0, 0, NULL);
  zip_t *archive = zip_open_from_source(buffer, ZIP_TRUNCATE, NULL);
  zip_source_keep(buffer);
  REQUIRE(zip_file_add(archive, "a.npy", zip_source_buffer(archive, bytes, *length, 0), 0) == 0);
  REQUIRE(zip_set_file_compression(archive, 0, method, 0) == 0 && zip_close(archive) == 0);
  zip_stat_t facts;
  REQUIRE(zip_source_stat(buffer, &facts) == 0 && zip_source_open(buffer) == 0);
  char *packed = malloc(facts.size);
  *length = (size_t)zip_source_read(buffer, packed, facts.size);
  zip_source_free(buffer);
  return packed;
}

static bool load_as_member(const char *bytes, size_t length) {
  Input input = input_of_bytes(bytes, length);
  const Loaded *loaded = loading_start(length);
  bool sound = load_npy(&input) == OK;
  Loaded alone = *loaded, member;
  char *packed = archive_of(bytes, &length, length % 2 ? ZIP_CM_DEFLATE : ZIP_CM_STORE);
  REQUIRE(load_archive(packed, length, &member) == sound);
  if (sound) {
    REQUIRE(member.dtype == alone.dtype && shape_equal(&member.shape, &alone.shape));
    REQUIRE(member.reversed == alone.reversed && member.hash == alone.hash);
  }
  free(packed);
  return sound;
}

bool fuzz_target(const char *bytes, size_t length) {
  if (length > 0 && bytes[0] == NPY_MAGIC[0]) return load_as_member(bytes, length);
  return load_archive(bytes, length, &(Loaded){0});
}
