// A frame loop that reloads its script when the file changes, and survives the script's errors.
//   live ripples.lua [FRAMES]
// Edit the script while it runs. With FRAMES it draws nothing, runs flat out and reports its
// memory.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include <gpulua.h>
#include <lauxlib.h>
#include <lualib.h>

enum { ROWS = 24, COLUMNS = 72, REPORTS = 4 };
// What stays on Lua's stack: a table that outlasts reloads, the script's function, the last error.
enum { WORLD = 1, DRAW, COMPLAINT };

static float picture[ROWS][COLUMNS];

static bool has_changed(const char *path) {
  static struct stat seen;
  struct stat now;
  if (stat(path, &now) != 0) return false; // an editor may be replacing it
  bool changed = now.st_ino != seen.st_ino || now.st_size != seen.st_size ||
                 now.st_mtim.tv_sec != seen.st_mtim.tv_sec ||
                 now.st_mtim.tv_nsec != seen.st_mtim.tv_nsec;
  seen = now;
  return changed;
}

// Once, though a broken script fails in every frame.
static void complain(lua_State *L, long frame) {
  if (!lua_isstring(L, -1)) lua_pushliteral(L, "an error that is not a string");
  const char *message = lua_tostring(L, -1);
  if (!lua_rawequal(L, -1, COMPLAINT)) fprintf(stderr, "frame %ld: %s\n", frame, message);
  lua_replace(L, COMPLAINT);
}

// A script that fails to load leaves the last good one in place.
static void reload(lua_State *L, const char *path, long frame) {
  lua_pushnil(L);
  lua_replace(L, COMPLAINT); // a new version may repeat an old mistake
  if (luaL_loadfile(L, path) || lua_pcall(L, 0, 1, 0)) {
    complain(L, frame);
  } else if (!lua_isfunction(L, -1)) {
    lua_pushliteral(L, "the script must return a function");
    complain(L, frame);
  } else {
    lua_replace(L, DRAW);
    printf("frame %ld: loaded %s\n", frame, path);
  }
  lua_settop(L, COMPLAINT);
}

// A frame that fails, or returns the wrong dtype or shape, leaves the last good picture.
static void run_frame(lua_State *L, long frame) {
  static float next[ROWS][COLUMNS]; // a read that reports a kernel's fault may have written
  static const gpulua_desc WANTED = {.struct_size = sizeof WANTED,
                                     .data = next,
                                     .dtype = "float32",
                                     .ndim = 2,
                                     .shape = {ROWS, COLUMNS}};
  lua_pushvalue(L, DRAW);
  lua_pushvalue(L, WORLD);
  lua_pushinteger(L, frame);
  if (lua_pcall(L, 2, 1, 0) || gpulua_readinto(L, -1, &WANTED))
    complain(L, frame);
  else
    memcpy(picture, next, sizeof picture);
  lua_settop(L, COMPLAINT);
}

static void show_picture(void) {
  static const char SHADES[] = " .:-=+*#%@";
  fputs("\033[H", stdout);
  for (int row = 0; row < ROWS; row++) {
    for (int column = 0; column < COLUMNS; column++) {
      float value = picture[row][column];
      putchar(SHADES[value >= 1 ? 9 : value > 0 ? (int)(value * 10) : 0]);
    }
    putchar('\n');
  }
  fflush(stdout);
  nanosleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL);
}

static void report_memory(lua_State *L, long frame) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  if (luaL_dostring(L, "return require('gpulua').stats().peak_bytes >> 10") == LUA_OK)
    printf("frame %ld: peaks of %lld KiB on the device and %ld KiB in the process; centre %.2f\n",
           frame, lua_tointeger(L, -1), usage.ru_maxrss, picture[ROWS / 2][COLUMNS / 2]);
  lua_settop(L, COMPLAINT);
}

int main(int argc, char **argv) {
  long frames = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  struct stat file;
  if (argc < 2 || stat(argv[1], &file) != 0 || (argc > 2 && frames < REPORTS)) {
    fputs("usage: live SCRIPT [FRAMES], with a script that exists and at least 4 frames\n", stderr);
    return 1;
  }
  lua_State *L = luaL_newstate();
  if (!L) return 1;
  luaL_openlibs(L);
  luaL_requiref(L, "gpulua", luaopen_gpulua, 0);
  lua_gc(L, LUA_GCGEN, 0, 0); // which finds each frame's dead arrays in microseconds
  lua_settop(L, 0);
  lua_createtable(L, 0, 2);
  lua_pushinteger(L, ROWS);
  lua_setfield(L, WORLD, "rows");
  lua_pushinteger(L, COLUMNS);
  lua_setfield(L, WORLD, "columns");
  lua_settop(L, COMPLAINT);

  if (!frames) fputs("\033[2J", stdout);
  for (long frame = 1; !frames || frame <= frames; frame++) {
    if (has_changed(argv[1])) reload(L, argv[1], frame);
    if (!lua_isnil(L, DRAW)) run_frame(L, frame);
    if (!frames)
      show_picture();
    else if (frame % (frames / REPORTS) == 0)
      report_memory(L, frame);
  }
  lua_close(L);
  return 0;
}
