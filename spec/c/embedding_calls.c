// Every call of gpulua.h, with right and wrong input.
#include <fenv.h>
#include <signal.h>

#include "host.h"

static void name_top(lua_State *L, const char *name) {
  lua_pushvalue(L, -1);
  lua_setglobal(L, name);
}

static void copy_and_compare(lua_State *L, gpulua_desc given, const void *expected, size_t bytes) {
  char found[64];
  int top = lua_gettop(L);
  SUCCEEDS(L, gpulua_pushcopy(L, &given));
  SUCCEEDS(L, gpulua_read(L, -1, found, bytes));
  CHECK(lua_gettop(L) == top + 1 && memcmp(found, expected, bytes) == 0);
}

static void copies(void) {
  lua_State *L = open_state();
  int32_t data[6] = {1, 2, 3, 4, 5, 6};
  gpulua_desc d = {sizeof d, data, "int32", .ndim = 2, .shape = {2, 3}};
  copy_and_compare(L, d, data, sizeof data);
  name_top(L, "a");
  d.strides[0] = 1, d.strides[1] = 2;
  copy_and_compare(L, d, (int32_t[]){1, 3, 5, 2, 4, 6}, sizeof data);
  d.data = data + 2, d.strides[0] = 0, d.strides[1] = -1, d.readonly = 1;
  copy_and_compare(L, d, (int32_t[]){3, 2, 1, 3, 2, 1}, sizeof data);
  name_top(L, "b");
  d.ndim = 0;
  copy_and_compare(L, d, data + 2, sizeof *data);
  copy_and_compare(L, describe_vector((char[]){0, 7, 1}, "bool", 3), "\0\1\1", 3);
  double pairs[] = {1, 2, 3, 4};
  copy_and_compare(L, describe_vector(pairs, "complex128", 2), pairs, sizeof pairs);
  name_top(L, "z");
  RUN(L, "assert(z[2] == gpu.complex(3, 4))");
  copy_and_compare(L, describe_vector(NULL, "float64", 0), "", 0);
  SUCCEEDS(L, gpulua_read(L, -1, NULL, 0));
  data[0] = 99;
  RUN(L, "assert(a[{1, 1}] == 1 and a.device == gpu.device().id) b[{1, 1}] = 0 return a.T + 1");
  SUCCEEDS(L, gpulua_read(L, -1, data, sizeof data));
  CHECK(memcmp(data, (int32_t[]){2, 5, 3, 6, 4, 7}, sizeof data) == 0);
  lua_close(L);
}

static void refuse_description(lua_State *L, const gpulua_desc *d, const char *fragment) {
  int releases = 0;
  REFUSES(L, gpulua_pushcopy(L, d), fragment);
  REFUSES(L, gpulua_wrap(L, d, count_release, &releases), fragment);
  lua_gc(L, LUA_GCCOLLECT);
  CHECK(lua_gettop(L) == 0 && releases == 0);
}

static void bad_descriptions(void) {
  lua_State *L = open_state();
  float data[4] = {0};
  const gpulua_desc good = describe_vector(data, "float32", 3);
  gpulua_desc d;
#define WITH(change) (d = good, d.change, &d)
  refuse_description(L, NULL, "struct_size");
  refuse_description(L, WITH(struct_size = 0), "struct_size");
  refuse_description(L, WITH(dtype = "float"), "float");
  refuse_description(L, WITH(dtype = NULL), "dtype");
  refuse_description(L, WITH(device = "abacus"), "abacus");
  refuse_description(L, WITH(data = NULL), "data is NULL");
  refuse_description(L, WITH(ndim = -1), "ndim");
  refuse_description(L, WITH(ndim = 9), "ndim");
  refuse_description(L, WITH(shape[0] = -1), "negative");
  refuse_description(L, WITH(shape[0] = INT64_MAX), "elements");
  refuse_description(L, WITH(strides[0] = INT64_MIN), "strides[0]");
  refuse_description(L, WITH(strides[0] = INT64_MAX / 2), "strides[0]");
  REFUSES(L, gpulua_wrap(L, WITH(data = (char *)data + 1), NULL, NULL), "aligned");
  copy_and_compare(L, d, data, 3 * sizeof *data);
  lua_close(L);
}

static void bad_arrays(void) {
  lua_State *L = open_state();
  float data[3];
  gpulua_desc d = {.struct_size = sizeof d};
  RUN(L, "local freed = gpu.ones(3) freed:free() return gpu.ones(3), freed, 'text', io.stdout");
  const int not_arrays[] = {0, 3, 4, -1, 5, -5, 1000, -1000, LUA_REGISTRYINDEX};
  for (size_t i = 0; i < sizeof not_arrays / sizeof *not_arrays; i++) {
    REFUSES(L, gpulua_read(L, not_arrays[i], data, sizeof data), "array expected");
    REFUSES(L, gpulua_expose(L, not_arrays[i], &d), "array expected");
    REFUSES(L, gpulua_revoke(L, not_arrays[i]), "not an array from gpulua_wrap");
  }
  REFUSES(L, gpulua_read(L, 2, data, sizeof data), "freed");
  REFUSES(L, gpulua_expose(L, 2, &d), "freed");
  REFUSES(L, gpulua_revoke(L, 1), "not an array from gpulua_wrap");
  REFUSES(L, gpulua_read(L, 1, data, sizeof data - 1), "exactly 12 bytes");
  REFUSES(L, gpulua_read(L, 1, NULL, sizeof data), "exactly 12 bytes");
  REFUSES(L, gpulua_expose(L, 1, NULL), "struct_size");
  REFUSES(L, gpulua_expose(L, 1, &(gpulua_desc){0}), "struct_size");
  CHECK(lua_gettop(L) == 4);
  RUN(L, "return gpu.ones(1):broadcast { 5 }");
  REFUSES(L, gpulua_expose(L, -1, &d), ":copy()");
  lua_close(L);
}

static void wrapping(void) {
  lua_State *L = open_state();
  float data[4] = {1, 2, 3, 4};
  gpulua_desc d = describe_vector(data, "float32", 4);
  SUCCEEDS(L, gpulua_wrap(L, &d, NULL, NULL));
  lua_setglobal(L, "a");
  RUN(L, "assert(a.device == 'cpu' and a[1] == 1) doubled = a * 2 a[2] = 20");
  CHECK(data[1] == 20);
  data[0] = 10;
  RUN(L, "assert(a[1] == 10 and doubled[1] == 2) a:assign(a + 1)");
  SUCCEEDS(L, gpulua_sync(L));
  CHECK(data[0] == 11 && data[1] == 21 && data[3] == 5);

  d.data = data + 3, d.shape[0] = 2, d.strides[0] = -2, d.readonly = 1;
  SUCCEEDS(L, gpulua_wrap(L, &d, NULL, NULL));
  lua_setglobal(L, "lent");
  RUN(L, "assert(lent[1] == 5 and lent[2] == 21)");
  REFUSES(L, luaL_dostring(L, "lent[1] = 0"), "lent for reading");
  d = (gpulua_desc){sizeof d, data, "float32", .ndim = 2, .shape = {2, 3}, .strides = {1, 1}};
  SUCCEEDS(L, gpulua_wrap(L, &d, NULL, NULL));
  lua_setglobal(L, "windows");
  REFUSES(L, luaL_dostring(L, "windows:assign(0)"), "overlap");
  d = describe_vector(NULL, "float32", 0);
  SUCCEEDS(L, gpulua_wrap(L, &d, NULL, NULL));
  SUCCEEDS(L, gpulua_revoke(L, -1));
  lua_close(L);
}

static void overlapping_loans(void) {
  lua_State *L = open_state();
  float data[4] = {1, 2, 3, 4};
  for (int i = 0; i < 2; i++) {
    gpulua_desc d = describe_vector(data + i, "float32", 3);
    SUCCEEDS(L, gpulua_wrap(L, &d, NULL, NULL));
    lua_setglobal(L, i ? "high" : "low");
  }
  RUN(L, "high:assign(low) gpu.sync()");
  CHECK(data[1] == 1 && data[2] == 2 && data[3] == 3);
  lua_close(L);
}

static void lend(lua_State *L, const char *name, float *pair, int *releases) {
  gpulua_desc d = describe_vector(pair, "float32", 2);
  SUCCEEDS(L, gpulua_wrap(L, &d, count_release, releases));
  name_top(L, name);
}

static void releasing(void) {
  lua_State *L = open_state();
  float data[2] = {1, 2};
  int collected = 0, closed = 0;
  lend(L, "a", data, &collected);
  lend(L, "b", data, &closed);
  lua_settop(L, 0);
  RUN(L, "view = a:flip(1) a = nil collectgarbage() gpu.sync()");
  CHECK(collected == 0);
  RUN(L, "view = nil collectgarbage() gpu.sync()");
  CHECK(collected == 1 && closed == 0);
  lua_close(L);
  CHECK(collected == 1 && closed == 1);
}

static void revoking(void) {
  lua_State *L = open_state();
  float *data = calloc(2, sizeof *data);
  int releases = 0;
  SUCCEEDS(L, gpulua_setoption(L, "device", "cpu"));
  lend(L, "a", data, &releases);
  RUN(L, "view, sum = a:flip(1), a + 1 "
         "fill = gpu.kernel '__global__ void fill(float **all) { all[0][0] = 1; }' "
         "list, graph = gpu.list { a }, gpu.capture(function() a:assign(7) end) a:free()");
  SUCCEEDS(L, gpulua_revoke(L, 1));
  SUCCEEDS(L, gpulua_revoke(L, 1));
  CHECK(releases == 1 && lua_gettop(L) == 1);
  free(data);
  RUN(L, "assert(sum[1] == 1)");
  const char *uses[] = {"return view[1]", "return view + 1", "view:assign(0)",
                        "view:sum()",     "graph:run()",     "fill:forall(1, list)",
                        "view:tobytes()", "view:to 'cpu'",   "fill:forall(1, { view })"};
  for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
    REFUSES(L, luaL_dostring(L, uses[i]), "revoked");

  float more[2];
  lend(L, "b", more, &releases);
  RUN(L, "return b:flip(1)");
  SUCCEEDS(L, gpulua_revoke(L, -1));
  REFUSES(L, gpulua_read(L, -2, more, sizeof more), "revoked");
  REFUSES(L, gpulua_expose(L, -2, &(gpulua_desc){.struct_size = sizeof(gpulua_desc)}), "revoked");
  lua_close(L);
  CHECK(releases == 2);
}

// Wrapping what another state exposes stands in for a host's own device memory, on any device.
static void exposing(void) {
  lua_State *owner = open_state(), *guest = open_state();
  gpulua_desc d = {.struct_size = sizeof d}, again = d;
  RUN(owner, "a = gpu.range(1, 6, 'float32'):reshape { 2, 3 } + 1 "
             "assert(a[{1, 1}] == 2) before = a * 2 return a.T");
  SUCCEEDS(owner, gpulua_expose(owner, -1, &d));
  SUCCEEDS(owner, gpulua_sync(owner));
  CHECK(strcmp(d.dtype, "float32") == 0 && d.ndim == 2 && !d.readonly);
  CHECK(d.shape[0] == 3 && d.shape[1] == 2 && d.strides[0] == 1 && d.strides[1] == 3);
  copy_and_compare(guest, d, (float[]){2, 5, 3, 6, 4, 7}, 6 * sizeof(float));
  SUCCEEDS(guest, gpulua_wrap(guest, &d, NULL, NULL));
  name_top(guest, "a");
  RUN(guest, "assert(a.device == gpu.device().id) a[{1, 1}] = 50");
  SUCCEEDS(guest, gpulua_revoke(guest, -1));

  RUN(owner, "assert(a[{1, 1}] == 50 and before[{1, 1}] == 4) a:assign(a + 1)");
  SUCCEEDS(owner, gpulua_expose(owner, -1, &again));
  CHECK(again.data == d.data);
  RUN(owner, "return gpu.ones(3):broadcast { 2, 3 }, gpu.zeros(0) + 1");
  SUCCEEDS(owner, gpulua_expose(owner, -2, &d));
  CHECK(d.readonly && d.strides[0] == 0 && d.strides[1] == 1);
  SUCCEEDS(owner, gpulua_expose(owner, -1, &d));
  CHECK(d.shape[0] == 0);
  lua_close(guest);
  lua_close(owner);
}

static void options(void) {
  lua_State *L = open_state(), *other = open_state();
  REFUSES(L, gpulua_setoption(L, NULL, "1"), "a name and a value");
  REFUSES(L, gpulua_setoption(L, "sync", NULL), "a name and a value");
  REFUSES(L, gpulua_setoption(L, "colour", "1"), "unknown option 'colour'");
  REFUSES(L, gpulua_setoption(L, "sync", "yes"), "0 or 1");
  REFUSES(L, gpulua_setoption(L, "memory_limit", "lots"), "512M");
  REFUSES(L, gpulua_setoption(L, "device", "cuda:99"), "cuda");
  SUCCEEDS(L, gpulua_setoption(L, "memory_limit", "1M"));
  REFUSES(L, luaL_dostring(L, "gpu.empty(1 << 20):eval()"), "memory");
  RUN(other, "gpu.empty(1 << 20):eval()");
  SUCCEEDS(L, gpulua_setstream(L, NULL));
  SUCCEEDS(L, gpulua_setoption(L, "device", "cpu"));
  RUN(L, "assert(gpu.device().id == 'cpu')");
  REFUSES(L, gpulua_setstream(L, other), "takes no CUDA stream");
  CHECK(lua_gettop(L) == 0 && lua_gc(L, LUA_GCINC, 0, 0, 0) == LUA_GCINC);
  lua_close(other);
  lua_close(L);
}

static void signals(void) {
  struct sigaction before, after;
  sigaction(SIGSEGV, NULL, &before);
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  SUCCEEDS(L, gpulua_setoption(L, "signals", "0"));
  luaL_requiref(L, "gpulua", luaopen_gpulua, 1);
  RUN(L, "gpulua.use 'cpu' assert((gpulua.ones(3) + 1):sum() == 6)");
  sigaction(SIGSEGV, NULL, &after);
  CHECK(after.sa_sigaction == before.sa_sigaction);
  lua_close(L);
}

static void floating_point_modes(void) {
  enum { COUNT = 1 << 18 }; // enough for the workers to join in
  static float quotients[COUNT];
  lua_State *L = open_state();
  RUN(L, "gpu.use 'cpu'\n"
         "divide = gpu.kernel [[__global__ void divide(float *x, float by) {\n"
         "  x[gpu::index()] /= by;\n"
         "}]]\n"
         "x, y = gpu.ones(1 << 18):eval(), gpu.ones(1):eval()\n"
         "return x, y");
  fesetround(FE_DOWNWARD);
  feenableexcept(FE_DIVBYZERO);
  RUN(L, "divide:launch({grid = 1 << 10, block = 1 << 8}, x, 3)");
  RUN(L, "divide:launch({grid = 1, block = 1}, y, 0)");
  CHECK(fegetround() == FE_DOWNWARD);
  fesetenv(FE_DFL_ENV);
  SUCCEEDS(L, gpulua_read(L, 1, quotients, sizeof quotients));
  for (int i = 0; i < COUNT; i++) CHECK(quotients[i] == 1.0F / 3);
  RUN(L, "assert(y[1] == math.huge)");
  lua_close(L);
}

static void missing_libraries(void) {
  lua_State *L = luaL_newstate();
  REFUSES(L, gpulua_sync(L), "call luaL_openlibs first");
  luaL_requiref(L, LUA_GNAME, luaopen_base, 1);
  luaL_requiref(L, LUA_STRLIBNAME, luaopen_string, 1);
  luaL_requiref(L, LUA_TABLIBNAME, luaopen_table, 1);
  REFUSES(L, gpulua_sync(L), "'math'");
  luaL_requiref(L, LUA_MATHLIBNAME, luaopen_math, 1);
  RUN(L, "function print(text) drawn = text end");
  luaL_requiref(L, "gpulua", luaopen_gpulua, 1);
  RUN(L, "gpulua.plot(gpulua.array {1, 2}) assert(drawn:find '2 ')");
  RUN(L, "local a = gpulua.concat {gpulua.array {1}, gpulua.array {2}}\n"
         "assert(tostring(a) == 'int64 {2} [1, 2]')");
  lua_close(L);
}

static void waiting(void) {
  lua_State *L = open_state();
  RUN(L, "gpu.kernel '__global__ void past(gpu::span<float> a) { a[3] = 1; }'"
         ":forall(1, gpu.ones(3))");
  REFUSES(L, gpulua_sync(L), "past");
  SUCCEEDS(L, gpulua_sync(L));
  CHECK(lua_gettop(L) == 0);
  lua_close(L);
}

static int call_within_capture(lua_State *L) {
  gpulua_desc d = {.struct_size = sizeof d};
  float value;
  REFUSES(L, gpulua_read(L, lua_upvalueindex(1), &value, sizeof value), "capture");
  REFUSES(L, gpulua_expose(L, lua_upvalueindex(1), &d), "capture");
  REFUSES(L, gpulua_sync(L), "capture");
  return 0;
}

static void capturing(void) {
  lua_State *L = open_state();
  RUN(L, "return gpu.ones(1)");
  lua_pushcclosure(L, call_within_capture, 1);
  lua_setglobal(L, "host_function");
  RUN(L, "coroutine.wrap(gpu.capture)(host_function):run()");
  lua_close(L);
}

int main(int argc, char **argv) {
  static const Case CASES[] = {
      {"copies in and out, through any strides", copies},
      {"refuses a bad description", bad_descriptions},
      {"refuses what is not a usable array", bad_arrays},
      {"shares wrapped memory, and never reads it late", wrapping},
      {"assigns between loans that overlap", overlapping_loans},
      {"releases wrapped memory once, after its last view", releasing},
      {"revokes wrapped memory from every holder", revoking},
      {"exposes memory that then stays put", exposing},
      {"keeps options to one state", options},
      {"leaves signals alone when told to", signals},
      {"keeps the host's floating-point modes from kernels", floating_point_modes},
      {"needs only four of Lua's libraries, and says so", missing_libraries},
      {"reports a kernel's fault on waiting", waiting},
      {"refuses to wait inside a capture", capturing},
  };
  return run_case(CASES, sizeof CASES / sizeof *CASES, argc > 1 ? argv[1] : NULL);
}
