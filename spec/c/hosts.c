// Hosts that are unlike the gpulua command.
#include <dlfcn.h>
#include <stddef.h>

#include "host.h"

static const char *program;

// Stands in for a Lua built with LUA_USE_APICHECK, which aborts here.
int lua_pcallk(lua_State *L, int nargs, int nresults, int errfunc, lua_KContext ctx,
               lua_KFunction k) {
  CHECK(lua_status(L) == LUA_OK);
  __typeof__(lua_pcallk) *real = dlsym(RTLD_NEXT, "lua_pcallk");
  return real(L, nargs, nresults, errfunc, ctx, k);
}

static void yielded(void) {
  lua_State *L = open_state(), *thread = lua_newthread(L);
  int results;
  float value;
  SUCCEEDS(thread, luaL_loadstring(thread, "return coroutine.yield(gpu.array({3}, 'float32'))[1]"));
  CHECK(lua_resume(thread, L, 0, &results) == LUA_YIELD);
  SUCCEEDS(thread, gpulua_read(thread, -1, &value, sizeof value));
  REFUSES(thread, gpulua_read(thread, -1, &value, 1), "exactly 4 bytes");
  lua_pop(thread, results);
  value++;
  gpulua_desc d = describe_vector(&value, "float32", 1);
  SUCCEEDS(thread, gpulua_pushcopy(thread, &d));
  CHECK(lua_resume(thread, L, 1, &results) == LUA_OK && lua_tonumber(thread, -1) == 4);
  CHECK(lua_gettop(L) == 1);
  lua_close(L);
}

static void require_the_module(lua_State *L) {
  lua_pushstring(L, program);
  lua_setglobal(L, "program");
  RUN(L, "package.cpath = program:gsub('spec/hosts$', '?.so') gpu = require 'gpulua'");
}

static void two_copies(void) {
  for (int host_first = 0; host_first < 2; host_first++) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    if (!host_first) require_the_module(L);
    SUCCEEDS(L, gpulua_setoption(L, "memory_limit", "8M"));
    if (host_first) require_the_module(L);
    float value = 5;
    gpulua_desc d = describe_vector(&value, "float32", 1);
    SUCCEEDS(L, gpulua_pushcopy(L, &d));
    lua_setglobal(L, "a");
    RUN(L, "assert(gpu.isarray(a)) return gpu.array({6}, 'float32')");
    SUCCEEDS(L, gpulua_read(L, -1, &value, sizeof value));
    CHECK(value == 6);
    REFUSES(L, luaL_dostring(L, "gpu.empty(1 << 22):eval()"), "out of memory");
    lua_close(L);
  }
}

static void freed_while_exposed(void) {
  lua_State *L = open_state();
  SUCCEEDS(L, gpulua_setoption(L, "device", "cpu"));
  gpulua_desc d = {.struct_size = sizeof d};
  RUN(L, "a = gpu.array({1, 2}, 'float32') return a");
  SUCCEEDS(L, gpulua_expose(L, -1, &d));
  RUN(L, "a:free() a = nil collectgarbage() gpu.array({8, 9}, 'float32'):eval()");
  CHECK(((float *)d.data)[0] == 1);
  lua_settop(L, 0);
  RUN(L, "for _ = 1, 3 do collectgarbage() end assert(gpu.stats().live_bytes == 0)");
  lua_close(L);
}

static int revoke_own_array(lua_State *L) {
  lua_rawgeti(L, 1, 1);
  SUCCEEDS(L, gpulua_revoke(L, -1));
  return 0;
}

// Lua finalizes the array first, as it is newer than its owner.
static void revoking_finalizer(void) {
  lua_State *L = open_state();
  float data[2] = {1, 2};
  int releases = 0;
  gpulua_desc d = describe_vector(data, "float32", 2);
  lua_register(L, "revoke", revoke_own_array);
  RUN(L, "owner = setmetatable({}, { __gc = revoke }) return owner");
  SUCCEEDS(L, gpulua_wrap(L, &d, count_release, &releases));
  lua_rawseti(L, 1, 1);
  lua_settop(L, 0);
  RUN(L, "view = owner[1]:flip(1) owner = nil collectgarbage()");
  CHECK(releases == 1);
  REFUSES(L, luaL_dostring(L, "return view[1]"), "revoked");
  lua_close(L);
  CHECK(releases == 1);
}

static void describing(void) {
  lua_State *L = open_state();
  gpulua_desc d = {.struct_size = sizeof d};
  RUN(L, "a = gpu.array({{1, 2, 3}}, 'int32') + 1 before = gpu.stats() return a");
  SUCCEEDS(L, gpulua_describe(L, 1, &d));
  CHECK(strcmp(d.dtype, "int32") == 0 && d.ndim == 2 && d.shape[1] == 3 && !d.data && !d.readonly);
  RUN(L, "local b = a + 1 assert(gpu.stats().launches == before.launches)");
  REFUSES(L, gpulua_describe(L, 2, &d), "array expected");
  REFUSES(L, gpulua_describe(L, 1, NULL), "struct_size");

  int32_t values[3];
  d.data = values, d.device = "cuda:0";
  REFUSES(L, gpulua_readinto(L, 1, &d), "host memory");
  d.device = NULL;
  SUCCEEDS(L, gpulua_readinto(L, 1, &d));
  CHECK(values[0] == 2 && values[2] == 4);
  d.strides[1] = -1;
  REFUSES(L, gpulua_readinto(L, 1, &d), "row-major");
  d = describe_vector(values, "int32", 3);
  REFUSES(L, gpulua_readinto(L, 1, &d), "int32 {3} expected, got int32 {1, 3}");
  d = (gpulua_desc){sizeof d, values, "float32", .ndim = 2, .shape = {1, 3}};
  REFUSES(L, gpulua_readinto(L, 1, &d), "float32 {1, 3} expected, got int32 {1, 3}");
  lua_close(L);
}

// What follows such a host's struct is its own, and may be anything.
static void older_header(void) {
  lua_State *L = open_state();
  float data[2] = {1, 2};
  gpulua_desc d = describe_vector(data, "float32", 2);
  d.struct_size = offsetof(gpulua_desc, fuse), d.fuse = GPULUA_FUSE;
  CHECK(d.struct_size == 168);
  SUCCEEDS(L, gpulua_wrap(L, &d, NULL, NULL));
  SUCCEEDS(L, gpulua_expose(L, -1, &d));
  CHECK(d.data == data && d.fuse == GPULUA_FUSE);
  lua_setglobal(L, "a");
  RUN(L, "doubled = a * 2");
  data[0] = 5;
  RUN(L, "assert(doubled[1] == 2)");
  lua_close(L);
}

static void large_heap(void) {
  lua_State *L = open_state();
  RUN(L, "local world = {}\n"
         "while collectgarbage 'count' < 18 << 10 do world[#world + 1] = { 1, 2, 3 } end\n"
         "local x = gpu.ones(1 << 16)\n"
         "for _ = 1, 3000 do x = (x + 1):eval() end\n"
         "assert(x[1] == 3001) return gpu.stats().peak_bytes");
  CHECK(lua_tointeger(L, -1) < 128 << 20);
  lua_close(L);
}

static void *compile_something(void *L) {
  RUN(L, "local a = gpu.zeros(1)\n"
         "gpu.kernel(('__global__ void k(float *a) { a[0] = 2; } // %d'):format(math.random(0)))"
         ":forall(1, a) assert((a + 1):sum() == 3)");
  return NULL;
}

static void small_stack(void) {
  lua_State *L = open_state();
  run_with_stack(128 << 10, compile_something, L);
  lua_close(L);
}

static void note_warning(void *text, const char *piece, int continues) {
  (void)continues;
  strncat(text, piece, 200);
}

static void unseen_fault(void) {
  char warnings[1024] = "";
  lua_State *L = open_state();
  lua_setwarnf(L, note_warning, warnings);
  RUN(L,
      "gpu.kernel '__global__ void past(gpu::span<float> a) { a[3] = 1; }':forall(1, gpu.ones(3))");
  lua_close(L);
  CHECK(strstr(warnings, "out of bounds") && !strstr(warnings, "@on"));
}

static void versions(void) {
  lua_State *L = open_state();
  RUN(L, "local major, minor, patch = gpu.version:match '^(%d+)%.(%d+)%.(%d+)$'\n"
         "return gpu.version, major * 10000 + minor * 100 + patch");
  CHECK(strcmp(lua_tostring(L, 1), GPULUA_VERSION) == 0 &&
        lua_tointeger(L, 2) == GPULUA_VERSION_NUM);
  lua_close(L);
}

int main(int argc, char **argv) {
  static const Case CASES[] = {
      {"calls on a coroutine that has yielded", yielded},
      {"has one runtime when a script finds another copy of the library", two_copies},
      {"keeps exposed memory that a script frees", freed_while_exposed},
      {"revokes from the finalizer of what owns the memory", revoking_finalizer},
      {"describes an array with no effect, and checks a read", describing},
      {"serves a host compiled against release 0.1", older_header},
      {"bounds a frame loop's memory beside a large incremental heap", large_heap},
      {"compiles on a thread with a small stack", small_stack},
      {"warns at closing of a fault that nothing waited for", unseen_fault},
      {"gives its version to C and to Lua", versions},
  };
  program = argv[0];
  return run_case(CASES, sizeof CASES / sizeof *CASES, argc > 1 ? argv[1] : NULL);
}
