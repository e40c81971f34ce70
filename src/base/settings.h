// The choices that belong to one runtime, from the environment, the command or the host.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

typedef struct {
  char *device;          // the first choice; NULL for "a GPU if there is one"
  char *cache_dir;       // NULL for the user's cache folder
  uint64_t cache_limit;  // bytes on disk
  uint64_t memory_limit; // bytes per device; 0 for none
  bool sync, fuse, pool, signals, profile, lineinfo, launch_thread;
} Settings;

// Sets the defaults, then reads the GPULUA_ variables. Call settings_free even after a failure.
Status settings_load(Settings *settings);

// `name` is a field's name; flags take "0" or "1", sizes such as "512M".
Status settings_set(Settings *settings, const char *name, const char *value);
void settings_free(Settings *settings);
