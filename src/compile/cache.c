#include "compile/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"

#define SUFFIX ".kernel"
static const char MAGIC[8] = "gpulua1\n";

enum { KEY_DIGITS = 32, TOUCH_SECONDS = 60, ABANDONED_SECONDS = 3600, SWEEPS_PER_LIMIT = 64 };

// The symbols follow, and then the image.
typedef struct {
  Digest checksum; // of all that follows it
  char magic[8];
  Digest key;
  uint64_t symbol_bytes;
} Header;

void cache_format_entry(Digest key, const Binary *binary, Text *entry) {
  Header header = {.key = key, .symbol_bytes = binary->symbols.length};
  memcpy(header.magic, MAGIC, sizeof MAGIC);
  text_append(entry, &header, sizeof header);
  text_append(entry, binary->symbols.data, binary->symbols.length);
  text_append(entry, binary->image.data, binary->image.length);
  if (entry->failed) return;
  Digest checksum = digest_bytes(entry->data + sizeof checksum, entry->length - sizeof checksum);
  memcpy(entry->data, &checksum, sizeof checksum);
}

bool cache_parse_entry(const char *bytes, size_t length, Digest key, Binary *binary) {
  Header header;
  if (length < sizeof header) return false;
  memcpy(&header, bytes, sizeof header);
  size_t rest = length - sizeof header;
  if (memcmp(header.magic, MAGIC, sizeof MAGIC) != 0 ||
      memcmp(&header.key, &key, sizeof key) != 0 || header.symbol_bytes > rest)
    return false;
  Digest checksum = digest_bytes(bytes + sizeof checksum, length - sizeof checksum);
  if (memcmp(&checksum, &header.checksum, sizeof checksum) != 0) return false;
  const char *symbols = bytes + sizeof header;
  text_append(&binary->symbols, symbols, header.symbol_bytes);
  text_append(&binary->image, symbols + header.symbol_bytes, rest - header.symbol_bytes);
  return !binary->symbols.failed && !binary->image.failed;
}

void cache_folder(const Settings *settings, Text *path) {
  const char *base = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
  if (settings->cache_dir)
    text_add(path, settings->cache_dir);
  else if (base && *base == '/')
    text_format(path, "%s/gpulua", base);
  else if (home && *home)
    text_format(path, "%s/.cache/gpulua", home);
}

// Entries are code that will run, so nobody else may have had a hand in them.
static bool is_private(const struct stat *about) {
  return about->st_uid == geteuid() && !(about->st_mode & (S_IWGRP | S_IWOTH));
}

static bool is_private_folder(const Text *path) {
  struct stat about;
  return path->length && !path->failed && stat(path->data, &about) == 0 && is_private(&about);
}

bool cache_distrusts(const char *folder) {
  struct stat about;
  return stat(folder, &about) == 0 && !is_private(&about);
}

static void make_folders(const char *folder) {
  char *path = host_strdup(folder);
  if (!path) return;
  for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  mkdir(path, 0700);
  host_free(path);
}

static void add_file_name(Text *path, Digest key, const char *suffix) {
  text_format(path, "/%016" PRIx64 "%016" PRIx64 "%s", key.high, key.low, suffix);
}

// Marks the entry as used, for eviction's sake.
static bool read_entry(const char *path, Text *entry) {
  struct stat about;
  if (lstat(path, &about) != 0 || !S_ISREG(about.st_mode) || !is_private(&about)) return false;
  if (time(NULL) - about.st_mtime > TOUCH_SECONDS) utimensat(AT_FDCWD, path, NULL, 0);
  return text_read_file(entry, path) == OK;
}

bool cache_load(const Settings *settings, Digest key, Binary *binary) {
  Text path = {0}, entry = {0};
  cache_folder(settings, &path);
  bool found = is_private_folder(&path);
  add_file_name(&path, key, SUFFIX);
  found = found && !path.failed && read_entry(path.data, &entry) &&
          cache_parse_entry(entry.data, entry.length, key, binary);
  if (!found) {
    text_free(&binary->image);
    text_free(&binary->symbols);
  }
  text_free(&path);
  text_free(&entry);
  return found;
}

static bool write_all(int file, const char *bytes, size_t length) {
  while (length) {
    ssize_t written = write(file, bytes, length);
    if (written <= 0) return false;
    bytes += written;
    length -= (size_t)written;
  }
  return true;
}

// Only writing tells: permissions say nothing to root, nor of a full disk.
int cache_write_error(const char *folder) {
  char path[PATH_MAX];
  size_t length = strlen(folder);
  if (length + sizeof "/.XXXXXX" > sizeof path) return ENAMETOOLONG;
  memcpy(path, folder, length + 1);
  struct stat about;
  // A folder that is not there yet will be made in the nearest one that is.
  while (length && lstat(path, &about) != 0 && errno == ENOENT) {
    while (length && path[--length] != '/') continue;
    path[length] = '\0';
  }
  snprintf(path + length, sizeof path - length, "%s.XXXXXX", length || *folder == '/' ? "/" : "");
  int file = mkostemp(path, O_CLOEXEC);
  if (file < 0) return errno;
  int error = write_all(file, MAGIC, sizeof MAGIC) ? 0 : errno;
  close(file);
  unlink(path);
  return error;
}

bool cache_write_file(const char *folder, Digest key, const char *suffix, const Text *contents) {
  make_folders(folder);
  Text path = {0}, temporary = {0};
  text_add(&path, folder);
  add_file_name(&path, key, suffix);
  text_format(&temporary, "%s.XXXXXX", text_string(&path));
  bool ready = !path.failed && !temporary.failed && !contents->failed;
  int file = ready ? mkostemp(temporary.data, O_CLOEXEC) : -1;
  bool written = file >= 0 && write_all(file, contents->data, contents->length);
  if (file >= 0) {
    written = close(file) == 0 && written && rename(temporary.data, path.data) == 0;
    if (!written) unlink(temporary.data);
  }
  text_free(&path);
  text_free(&temporary);
  return written;
}

typedef struct {
  char name[KEY_DIGITS + sizeof SUFFIX];
  struct timespec used;
  uint64_t bytes;
} Stored;

static int oldest_first(const void *left, const void *right) {
  struct timespec a = ((const Stored *)left)->used, b = ((const Stored *)right)->used;
  if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? -1 : 1;
  return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

// The folder may be one that the user keeps other things in.
static bool is_ours(const char *name) {
  return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
         strncmp(name + KEY_DIGITS, SUFFIX, strlen(SUFFIX)) == 0;
}

// Returns the entries' total size, and clears away what dead processes left half written.
static uint64_t list_entries(DIR *folder, Stored **entries, size_t *count) {
  uint64_t total = 0;
  size_t capacity = 0;
  for (struct dirent *file; (file = readdir(folder));) {
    struct stat about;
    if (!is_ours(file->d_name) || fstatat(dirfd(folder), file->d_name, &about, 0) != 0) continue;
    if (strlen(file->d_name) >= sizeof(*entries)->name) {
      if (time(NULL) - about.st_mtime > ABANDONED_SECONDS) unlinkat(dirfd(folder), file->d_name, 0);
    } else if (host_reserve(entries, &capacity, *count + 1, sizeof **entries)) {
      Stored *entry = &(*entries)[(*count)++];
      *entry = (Stored){.used = about.st_mtim, .bytes = (uint64_t)about.st_size};
      memcpy(entry->name, file->d_name, sizeof entry->name);
      total += entry->bytes;
    }
  }
  return total;
}

static void evict(const char *path, uint64_t limit) {
  DIR *folder = opendir(path);
  if (!folder) return;
  Stored *entries = NULL;
  size_t count = 0;
  uint64_t total = list_entries(folder, &entries, &count), target = limit - limit / 8;
  if (count && total > target) qsort(entries, count, sizeof *entries, oldest_first);
  for (size_t i = 0; i < count && total > target; i++) {
    unlinkat(dirfd(folder), entries[i].name, 0);
    total -= entries[i].bytes;
  }
  host_free(entries);
  closedir(folder);
}

// Listing the folder at every store would cost as much as a compile. Keys are random, so they can
// pick stores in proportion to their size, with no count shared between processes. The chance of
// going without a sweep through all the eighth that eviction leaves free is about 1 in 3,000.
static bool should_sweep(Digest key, size_t bytes, uint64_t limit) {
  return key.low % (limit / SWEEPS_PER_LIMIT + 1) < bytes;
}

void cache_store(const Settings *settings, Digest key, const Binary *binary) {
  Text folder = {0}, entry = {0};
  cache_folder(settings, &folder);
  cache_format_entry(key, binary, &entry);
  if (entry.length <= settings->cache_limit && folder.length && !folder.failed) {
    make_folders(folder.data);
    if (is_private_folder(&folder) && cache_write_file(folder.data, key, SUFFIX, &entry) &&
        should_sweep(key, entry.length, settings->cache_limit))
      evict(folder.data, settings->cache_limit);
  }
  text_free(&folder);
  text_free(&entry);
}
