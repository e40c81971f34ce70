// The command's reports: its version, what it finds on this machine, and the profile of a run.
#include "cli/report.h"

#include <dirent.h>
#include <inttypes.h>
#include <lua.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "compile/cache.h"

// A number with its unit, returned by value so that several fit in one printf.
typedef struct {
  char text[32];
} Quantity;

static Quantity as_bytes(uint64_t bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  double amount = (double)bytes;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++) amount /= 1024;
  Quantity quantity;
  snprintf(quantity.text, sizeof quantity.text, "%.*f %s", unit > 0, amount, units[unit]);
  return quantity;
}

static Quantity as_duration(double seconds) {
  Quantity quantity;
  if (seconds >= 1)
    snprintf(quantity.text, sizeof quantity.text, "%.2f s", seconds);
  else if (seconds >= 1e-3)
    snprintf(quantity.text, sizeof quantity.text, "%.2f ms", seconds * 1e3);
  else
    snprintf(quantity.text, sizeof quantity.text, "%.1f us", seconds * 1e6);
  return quantity;
}

void report_version(void) {
  puts("gpulua " GPULUA_VERSION ", " LUA_RELEASE);
  fflush(stdout);
}

static void print_device(const DeviceInfo *info) {
  printf("  %s: %s, %s\n", info->id, info->name, as_bytes(info->memory).text);
}

static void print_devices(void) {
  puts("Devices");
  DeviceInfo info;
  int count = 0;
  if (cuda_device_count(&count) != OK) printf("  cuda: unavailable: %s\n", failure_message());
  for (int ordinal = 0; ordinal < count; ordinal++) {
    if (cuda_device_info(ordinal, &info) == OK)
      print_device(&info);
    else
      printf("  cuda:%d: unavailable: %s\n", ordinal, failure_message());
  }
  cpu_device_info(&info);
  print_device(&info);
}

static void print_indented(const char *lines) {
  while (*lines) {
    size_t length = strcspn(lines, "\n");
    printf("  %.*s\n", (int)length, lines);
    lines += length + (lines[length] == '\n');
  }
}

static void print_cpu_compiler(const Settings *settings) {
  Device *device = NULL;
  Text description = {0};
  bool found = cpu_device_open(settings, &device) == OK &&
               device->ops->describe_compiler(device, &description) == OK;
  const char *text = found ? text_string(&description) : failure_message();
  const char *flags = found ? strstr(text, " -") : NULL; // they follow its version
  printf("  CPU compiler: %.*s\n", (int)(flags ? (size_t)(flags - text) : strlen(text)), text);
  text_free(&description);
  if (device) device->ops->close(device);
}

static void print_libraries(const Settings *settings) {
  puts("Libraries");
  Text lines = {0};
  cuda_describe_libraries(&lines);
  print_indented(text_string(&lines));
  text_free(&lines);
  print_cpu_compiler(settings);
}

static void print_cache_contents(const char *path, uint64_t limit) {
  uint64_t count = 0, bytes = 0;
  DIR *folder = opendir(path);
  for (struct dirent *entry; folder && (entry = readdir(folder));) {
    struct stat file;
    if (fstatat(dirfd(folder), entry->d_name, &file, 0) != 0 || !S_ISREG(file.st_mode)) continue;
    count++;
    bytes += (uint64_t)file.st_size;
  }
  if (folder) closedir(folder);
  printf("  %s: %" PRIu64 " files, %s of at most %s\n", path, count, as_bytes(bytes).text,
         as_bytes(limit).text);
}

static void print_cache(const Settings *settings) {
  puts("Kernel cache");
  Text path = {0};
  int error;
  cache_folder(settings, &path);
  if (path.length == 0)
    puts("  none: set GPULUA_CACHE_DIR or HOME");
  else if (cache_distrusts(text_string(&path)))
    printf("  %s: not used, as another user can write to it; run chmod go-w on it, or set "
           "GPULUA_CACHE_DIR to a folder of your own\n",
           text_string(&path));
  else if ((error = cache_write_error(text_string(&path))))
    printf("  %s: cannot be written (%s), so new kernels are compiled at every run; set "
           "GPULUA_CACHE_DIR to a folder that can\n",
           text_string(&path), strerror(error));
  else
    print_cache_contents(text_string(&path), settings->cache_limit);
  text_free(&path);
}

void report_info(const Settings *settings) {
  report_version();
  print_devices();
  print_libraries(settings);
  print_cache(settings);
  fflush(stdout);
}

static int slowest_first(const void *left, const void *right) {
  const ProfileRow *a = left, *b = right;
  return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static bool is_within(const Runtime *runtime, const ProfileRow *row, const char *path,
                      size_t length) {
  const char *own = label_text(&runtime->labels, row->scope);
  return row->scope && strncmp(own, path, length) == 0 && (!own[length] || own[length] == '/');
}

// A scope's line comes with the first of its rows, and counts the scopes inside it too.
static void print_scope(const Runtime *runtime, const ProfileRow *first, size_t length,
                        double total) {
  const char *path = label_text(&runtime->labels, first->scope);
  ProfileRow sum = {0};
  for (const ProfileRow *row = runtime->profile; row < runtime->profile + runtime->profile_count;
       row++) {
    if (!is_within(runtime, row, path, length)) continue;
    if (row < first) return;
    sum.calls += row->calls;
    sum.seconds += row->seconds;
  }
  fprintf(stderr, "%9" PRIu64 " %11s %5.1f%%  scope %.*s\n", sum.calls,
          as_duration(sum.seconds).text, total > 0 ? 100 * sum.seconds / total : 0, (int)length,
          path);
}

static void print_scopes(const Runtime *runtime, double total) {
  for (size_t i = 0; i < runtime->profile_count; i++) {
    const ProfileRow *row = &runtime->profile[i];
    const char *path = label_text(&runtime->labels, row->scope);
    for (size_t length = 0; row->scope && length <= strlen(path); length++)
      if (!path[length] || path[length] == '/') print_scope(runtime, row, length, total);
  }
}

static void print_kernels(const Runtime *runtime) {
  int name_width = (int)strlen("kernel");
  double total = 0;
  for (size_t i = 0; i < runtime->profile_count; i++) {
    int width = (int)strlen(label_text(&runtime->labels, runtime->profile[i].name));
    if (width > name_width) name_width = width;
    total += runtime->profile[i].seconds;
  }
  fprintf(stderr, "%9s %11s %6s %10s  %-*s  %s\n", "calls", "device time", "share", "per call",
          name_width, "kernel", "line");
  for (size_t i = 0; i < runtime->profile_count; i++) {
    const ProfileRow *row = &runtime->profile[i];
    fprintf(stderr, "%9" PRIu64 " %11s %5.1f%% %10s  %-*s  %s%s%s\n", row->calls,
            as_duration(row->seconds).text, total > 0 ? 100 * row->seconds / total : 0,
            as_duration(row->seconds / (double)row->calls).text, name_width,
            label_text(&runtime->labels, row->name), label_text(&runtime->labels, row->site),
            row->scope ? " in " : "", row->scope ? label_text(&runtime->labels, row->scope) : "");
  }
  print_scopes(runtime, total);
}

void report_profile(Runtime *runtime) {
  const Stats *stats = &runtime->stats;
  fflush(stdout);
  if (runtime->profile_count > 0) {
    qsort(runtime->profile, runtime->profile_count, sizeof *runtime->profile, slowest_first);
    print_kernels(runtime);
  } else {
    fputs("kernels: none launched\n", stderr);
  }
  fprintf(stderr, "transfers: %s up, %s down, in %s\n", as_bytes(stats->uploaded_bytes).text,
          as_bytes(stats->downloaded_bytes).text, as_duration(stats->transfer_seconds).text);
  fprintf(stderr, "compiles: %" PRIu64 " in %s, and %" PRIu64 " from the cache\n", stats->compiles,
          as_duration(stats->compile_seconds).text, stats->cache_hits);
  fprintf(stderr, "peak memory: %s\n", as_bytes(stats->peak_bytes).text);
}
