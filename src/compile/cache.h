// Compiled kernels on disk, one file each. The cache is only ever an aid: whatever goes wrong with
// it is a miss. Entries arrive by rename and carry a checksum, so processes share it without locks.
#pragma once

#include "base/hash.h"
#include "device/device.h"

// Appends the folder's path: the setting, else gpulua under the user's cache folder. Appends
// nothing if there is neither.
void cache_folder(const Settings *settings, Text *path);

// Whether the folder exists, but is not the user's alone, and so goes unused.
bool cache_distrusts(const char *folder);

// Why nothing can be stored in the folder, as an errno value; 0 if something can. It leaves
// nothing behind.
int cache_write_error(const char *folder);

// `binary` starts empty, and is left empty by a miss.
bool cache_load(const Settings *settings, Digest key, Binary *binary);
void cache_store(const Settings *settings, Digest key, const Binary *binary);

// Whether the bytes are a whole entry for the key; if so they are appended to `binary`.
bool cache_parse_entry(const char *bytes, size_t length, Digest key, Binary *binary);
void cache_format_entry(Digest key, const Binary *binary, Text *entry);

// Writes `folder`/`key``suffix` through a temporary file, making the folder if need be.
bool cache_write_file(const char *folder, Digest key, const char *suffix, const Text *contents);
