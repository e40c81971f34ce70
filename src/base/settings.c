#include "base/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

typedef enum { FLAG, SIZE, STRING } Form;

static const struct {
  const char *name, *variable;
  Form form;
  size_t offset;
} FIELDS[] = {
    {"device", "GPULUA_DEVICE", STRING, offsetof(Settings, device)},
    {"cache_dir", "GPULUA_CACHE_DIR", STRING, offsetof(Settings, cache_dir)},
    {"cache_limit", "GPULUA_CACHE_LIMIT", SIZE, offsetof(Settings, cache_limit)},
    {"memory_limit", "GPULUA_MEMORY_LIMIT", SIZE, offsetof(Settings, memory_limit)},
    {"sync", "GPULUA_SYNC", FLAG, offsetof(Settings, sync)},
    {"fuse", "GPULUA_FUSE", FLAG, offsetof(Settings, fuse)},
    {"pool", "GPULUA_POOL", FLAG, offsetof(Settings, pool)},
    {"lineinfo", "GPULUA_LINEINFO", FLAG, offsetof(Settings, lineinfo)},
    {"launch_thread", "GPULUA_LAUNCH_THREAD", FLAG, offsetof(Settings, launch_thread)},
    {"signals", NULL, FLAG, offsetof(Settings, signals)},
};
enum { FIELD_COUNT = sizeof FIELDS / sizeof *FIELDS };

// Read by hand because strtod follows the host's locale.
static bool parse_size(const char *text, uint64_t *bytes) {
  if (!isdigit((unsigned char)*text)) return false;
  double amount = 0, unit = 1;
  for (; isdigit((unsigned char)*text); text++) amount = 10 * amount + (*text - '0');
  if (*text == '.')
    for (text++; isdigit((unsigned char)*text); text++) amount += (unit /= 10) * (*text - '0');
  while (*text == ' ') text++;
  static const char UNITS[] = "KMGT";
  const char *prefix = *text ? strchr(UNITS, toupper((unsigned char)*text)) : NULL;
  if (prefix) {
    amount *= (double)(1ULL << (10 * (prefix - UNITS + 1)));
    text += text[1] == 'i' ? 2 : 1;
  }
  if (*text == 'B' || *text == 'b') text++;
  if (*text || amount >= 0x1p63) return false;
  *bytes = (uint64_t)amount;
  return true;
}

static Status set_field(Settings *settings, int index, const char *shown, const char *value) {
  void *field = (char *)settings + FIELDS[index].offset;
  if (FIELDS[index].form == FLAG) {
    if (strcmp(value, "0") != 0 && strcmp(value, "1") != 0)
      return fail("%s is '%s'; set it to 0 or 1", shown, value);
    *(bool *)field = *value == '1';
  } else if (FIELDS[index].form == SIZE) {
    if (!parse_size(value, field))
      return fail("%s is '%s'; give a size such as 512M or 2G", shown, value);
  } else {
    char *copy = *value ? host_strdup(value) : NULL;
    if (*value && !copy) return fail_host_memory();
    host_free(*(char **)field);
    *(char **)field = copy;
  }
  return OK;
}

Status settings_load(Settings *settings) {
  *settings = (Settings){.cache_limit = 256 << 20, .fuse = true, .pool = true, .signals = true};
  for (int i = 0; i < FIELD_COUNT; i++) {
    const char *value = FIELDS[i].variable ? getenv(FIELDS[i].variable) : NULL;
    if (value && *value) TRY(set_field(settings, i, FIELDS[i].variable, value));
  }
  return OK;
}

Status settings_set(Settings *settings, const char *name, const char *value) {
  for (int i = 0; i < FIELD_COUNT; i++)
    if (strcmp(name, FIELDS[i].name) == 0) return set_field(settings, i, name, value);
  return fail("unknown option '%s'; the options are signals, sync, memory_limit, cache_dir, "
              "cache_limit, device, fuse, pool, lineinfo and launch_thread",
              name);
}

void settings_free(Settings *settings) {
  host_free(settings->device);
  host_free(settings->cache_dir);
  *settings = (Settings){0};
}
