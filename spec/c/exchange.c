// DLPack in both directions, and fusion over a host's memory.
#include "base/dlpack.h"
#include "host.h"

typedef struct {
  ManagedTensor managed;
  int64_t shape[2], strides[2];
  int deletions;
} Offer;

static void count_deletion(ManagedTensor *tensor) { ((Offer *)tensor)->deletions++; }

static ManagedTensor *offer(Offer *made, float *data, int64_t rows, int64_t columns) {
  *made =
      (Offer){.managed = {.version = {1, 0}, .deleter = count_deletion}, .shape = {rows, columns}};
  made->managed.dl_tensor = (DLTensor){.data = data,
                                       .device = {kDLCPU, 0},
                                       .ndim = 2,
                                       .dtype = {kDLFloat, 32, 1},
                                       .shape = made->shape};
  return &made->managed;
}

static void import_as(lua_State *L, const char *name, ManagedTensor *tensor) {
  SUCCEEDS(L, gpulua_pushdlpack(L, tensor));
  lua_setglobal(L, name);
}

static ManagedTensor *export_result(lua_State *L, const char *source) {
  ManagedTensor *tensor;
  RUN(L, source);
  SUCCEEDS(L, gpulua_todlpack(L, -1, &tensor));
  lua_settop(L, 0);
  return tensor;
}

static void holds(lua_State *L, const char *expression, const float *expected, size_t count) {
  float found[8];
  RUN(L, lua_pushfstring(L, "return %s", expression));
  SUCCEEDS(L, gpulua_read(L, -1, found, count * sizeof *found));
  for (size_t i = 0; i < count; i++) CHECK(found[i] == expected[i]);
  lua_settop(L, 0);
}

static void layouts(void) {
  lua_State *L = open_state();
  float data[6] = {1, 2, 3, 4, 5, 6};
  Offer plain, reversed, repeated, empty;
  import_as(L, "plain", offer(&plain, data, 2, 3));
  holds(L, "plain", data, 6);
  RUN(L, "plain[{1, 2}] = 20 gpu.sync()");
  CHECK(data[1] == 20);

  offer(&reversed, data, 2, 2)->dl_tensor.strides = reversed.strides;
  reversed.strides[0] = -3,
  reversed.strides[1] = (int64_t)(-sizeof *data / sizeof *data); // as CuPy has -1
  reversed.managed.dl_tensor.byte_offset = 5 * sizeof *data;
  reversed.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  import_as(L, "reversed", &reversed.managed);
  holds(L, "reversed", (float[]){6, 5, 3, 20}, 4);
  REFUSES(L, luaL_dostring(L, "reversed[{1, 1}] = 0"), "lent for reading");

  offer(&repeated, data + 2, 2, 2)->dl_tensor.strides = repeated.strides;
  import_as(L, "repeated", &repeated.managed);
  holds(L, "repeated", (float[]){3, 3, 3, 3}, 4);
  REFUSES(L, luaL_dostring(L, "repeated:assign(0)"), "overlap");

  import_as(L, "empty", offer(&empty, NULL, 0, 3));
  ManagedTensor *back = export_result(L, "return empty");
  CHECK(!back->dl_tensor.data && back->dl_tensor.shape[1] == 3);
  back->deleter(back);
  lua_close(L);
  CHECK(plain.deletions == 1 && reversed.deletions == 1 && repeated.deletions == 1 &&
        empty.deletions == 1);
}

static void refusals(void) {
  lua_State *L = open_state();
  float data[6];
  Offer bad;
#define WITH(change) (offer(&bad, data, 2, 3), bad.managed.change, &bad.managed)
  REFUSES(L, gpulua_pushdlpack(L, NULL), "NULL");
  REFUSES(L, gpulua_pushdlpack(L, WITH(version.major = 2)), "DLPack 1");
  REFUSES(L, gpulua_pushdlpack(L, WITH(dl_tensor.device.device_type = kDLROCM)), "type 10");
  REFUSES(L, gpulua_pushdlpack(L, WITH(dl_tensor.dtype.lanes = 4)), "4 lanes");
  REFUSES(L, gpulua_pushdlpack(L, WITH(dl_tensor.dtype.bits = 8)), "8 bits");
  REFUSES(L, gpulua_pushdlpack(L, WITH(dl_tensor.dtype.code = 200)), "code 200");
  REFUSES(L, gpulua_pushdlpack(L, WITH(dl_tensor.ndim = 9)), "ndim");
  REFUSES(L, gpulua_pushdlpack(L, WITH(dl_tensor.shape = NULL)), "shape");
  REFUSES(L, gpulua_pushdlpack(L, WITH(dl_tensor.data = NULL)), "data is NULL");
  REFUSES(L, gpulua_pushdlpack(L, WITH(dl_tensor.byte_offset = 1)), "aligned");
  lua_gc(L, LUA_GCCOLLECT);
  CHECK(bad.deletions == 0);
  import_as(L, "a", offer(&bad, data, 2, 3));
  REFUSES(L, gpulua_pushdlpack(L, &bad.managed), "taken already");
  lua_getglobal(L, "a");
  REFUSES(L, gpulua_todlpack(L, 1, NULL), "address of a pointer");
  REFUSES(L, gpulua_todlpack(L, 2, &(ManagedTensor *){NULL}), "array expected");
  lua_close(L);
  CHECK(bad.deletions == 1);
}

static void *delete_tensor(void *tensor) {
  ((ManagedTensor *)tensor)->deleter(tensor);
  return NULL;
}

static void delete_on_a_thread(ManagedTensor *tensor) {
  run_with_stack(1 << 20, delete_tensor, tensor);
}

static void outliving(void) {
  lua_State *L = open_state(), *reader = open_state();
  ManagedTensor *first = export_result(L, "a = gpu.array({1, 2, 3}, 'float32') return a");
  ManagedTensor *second = export_result(L, "return a:flip(1)");
  ManagedTensor *unused = export_result(L, "return gpu.empty(1000)");
  CHECK(second->dl_tensor.strides[0] == -1);
  CHECK(second->dl_tensor.data == (float *)first->dl_tensor.data + 2);
  RUN(L, "a:free() gpu.trim() before = gpu.stats().live_bytes assert(before > 4000)");
  delete_on_a_thread(unused);
  RUN(L,
      "gpu.trim() assert(gpu.stats().live_bytes <= before - 4000) gpu.array({7, 7, 7}, 'float32')");
  lua_close(L);
  delete_on_a_thread(first);
  import_as(reader, "a", second);
  holds(reader, "a", (float[]){3, 2, 1}, 3);
  lua_close(reader);
}

static void passing_on(void) {
  lua_State *L = open_state();
  float data[6] = {0};
  Offer given;
  import_as(L, "a", offer(&given, data, 2, 3));
  ManagedTensor *tensor = export_result(L, "return gpu.fromdlpack(a.T:todlpack())");
  CHECK(tensor->dl_tensor.data == data && tensor->dl_tensor.strides[1] == 3);
  int releases = 0;
  gpulua_desc d = describe_vector(data, "float32", 6);
  SUCCEEDS(L, gpulua_wrap(L, &d, count_release, &releases));
  lua_setglobal(L, "wrapped");
  ManagedTensor *of_wrapped = export_result(L, "return wrapped");
  lua_close(L);
  CHECK(given.deletions == 0 && releases == 1);
  delete_on_a_thread(of_wrapped);
  delete_on_a_thread(tensor);
  CHECK(given.deletions == 1 && releases == 1);
}

// Each handle is tiny, so only the bytes behind it can bring on a collection.
static void pressure(void) {
  enum { COUNT = 100, ELEMENTS = 4 << 20 };
  static Offer offers[COUNT];
  static float data[ELEMENTS];
  lua_State *L = open_state();
  for (int i = 0; i < COUNT; i++) {
    import_as(L, "a", offer(&offers[i], data, 1, ELEMENTS));
    if (i >= 16) CHECK(offers[i - 16].deletions == 1);
  }
  lua_close(L);
}

static void lend(lua_State *L, const char *name, float *data, int64_t length, int64_t fuse) {
  gpulua_desc d = describe_vector(data, "float32", length);
  d.fuse = fuse;
  SUCCEEDS(L, gpulua_wrap(L, &d, NULL, NULL));
  lua_setglobal(L, name);
}

static void revoked_round_trip(void) {
  lua_State *L = open_state();
  float data[3] = {1, 2, 3};
  lend(L, "a", data, 3, 0);
  RUN(L, "b, tensor = gpu.fromdlpack(a:slice(3, 2, -1):todlpack()), a:todlpack()");
  holds(L, "b", (float[]){3, 2}, 2);
  RUN(L, "return a, tensor");
  SUCCEEDS(L, gpulua_revoke(L, 1));
  REFUSES(L, luaL_dostring(L, "return b[1]"), "revoked");
  REFUSES(L, luaL_dostring(L, "gpu.fromdlpack(tensor)"), "revoked");
  delete_tensor(lua_touserdata(L, 2));
  lua_close(L);
}

#define COUNTING                                                                                   \
  "function grows(name, f) local n = gpu.stats()[name] f() return gpu.stats()[name] - n end "

static void fusing(void) {
  lua_State *L = open_state();
  float x[2] = {1, 2}, y[2] = {10, 20}, z[2] = {0};
  lend(L, "x", x, 2, GPULUA_FUSE);
  lend(L, "y", y, 2, GPULUA_FUSE);
  lend(L, "z", z, 2, 1);
  RUN(L, COUNTING "assert(grows('launches', function() y:assign(2 * x + y - 1) end) == 1)"
                  "assert(grows('launches', function() eager = z * 2 end) == 1) late = x * 2");
  SUCCEEDS(L, gpulua_flush(L));
  CHECK(y[0] == 11 && y[1] == 23);
  x[0] = 100;
  RUN(L, "later = x * 2");
  SUCCEEDS(L, gpulua_sync(L));
  x[0] = 1000;
  RUN(L, "last = x * 2 return x");
  SUCCEEDS(L, gpulua_revoke(L, -1));
  x[0] = 0;
  holds(L, "late", (float[]){2, 4}, 2);
  holds(L, "later", (float[]){200, 4}, 2);
  holds(L, "last", (float[]){2000, 4}, 2);

  gpulua_desc d = {.struct_size = sizeof d, .fuse = GPULUA_FUSE};
  RUN(L, "own = gpu.ones(2) return own");
  SUCCEEDS(L, gpulua_expose(L, -1, &d));
  RUN(L, "assert(grows('launches', function() waiting = own * 2 end) == 0)");
  d.fuse = 0;
  SUCCEEDS(L, gpulua_expose(L, -1, &d));
  RUN(L, "assert(grows('launches', function() eager = own * 2 end) == 1)");
  lua_close(L);
}

// Each kind of operation that can stay pending, against the same over an array of gpulua's own.
static void never_late(void) {
  for (int flushed = 0; flushed < 2; flushed++) {
    lua_State *L = open_state();
    float data[4] = {1, 2, 3, 4};
    SUCCEEDS(L, gpulua_setoption(L, "device", "cpu"));
    lend(L, "x", data, 4, flushed ? GPULUA_FUSE : 0);
    RUN(L,
        "function all(x)\n"
        "  local m = x:reshape { 2, 2 }\n"
        "  return { m:sum { axis = 1 }, x:roll(1, 1), x[gpu.array { 2, 1 }], gpu.concat { x, x },\n"
        "    m:matmul(m), (m * 2).T, x:astype 'float64', (gpu.list { x } * 2)[1] }\n"
        "end\n"
        "results, kept = all(x), gpu.array({ 1, 2, 3, 4 }, 'float32')");
    if (flushed) SUCCEEDS(L, gpulua_flush(L));
    memset(data, 0, sizeof data);
    RUN(L, "for i, expected in ipairs(all(kept)) do\n"
           "  assert(results[i]:tobytes() == expected:tobytes(), 'read late: ' .. i)\n"
           "end");
    lua_close(L);
  }
}

static void aliases(void) {
  lua_State *L = open_state();
  float data[3] = {1, 2, 3};
  lend(L, "unfused", data, 3, 0);
  lend(L, "low", data, 2, GPULUA_FUSE);
  lend(L, "high", data + 1, 2, GPULUA_FUSE);
  RUN(L, "first = low * 2 high:assign(low * 2) second = high * 2 unfused[3] = 0");
  holds(L, "first", (float[]){2, 4}, 2);
  holds(L, "second", (float[]){4, 8}, 2);
  holds(L, "unfused", (float[]){1, 2, 0}, 3);
  lua_close(L);
}

static void no_copy_for_the_dead(void) {
  enum { ELEMENTS = 1 << 20 };
  static float data[ELEMENTS];
  lua_State *L = open_state();
  lua_gc(L, LUA_GCGEN, 0, 0);
  lend(L, "x", data, ELEMENTS, GPULUA_FUSE);
  RUN(L, "total = (x * 2):sum() copies = gpu.stats().copies");
  SUCCEEDS(L, gpulua_flush(L));
  RUN(L, "assert(gpu.stats().copies == copies)");
  lua_close(L);
}

static void no_copy_on_sharing(void) {
  lua_State *L = open_state();
  lua_gc(L, LUA_GCGEN, 0, 0);
  RUN(L, "function read_once()\n"
         "  local x = gpu.ones(1 << 18):eval()\n"
         "  total = (x * 2):sum() copies = gpu.stats().copies return x\n"
         "end");
  delete_tensor(export_result(L, "return read_once()"));
  RUN(L, "assert(gpu.stats().copies == copies) return read_once()");
  SUCCEEDS(L, gpulua_expose(L, -1, &(gpulua_desc){.struct_size = sizeof(gpulua_desc)}));
  RUN(L, "assert(gpu.stats().copies == copies)");
  lua_close(L);
}

int main(int argc, char **argv) {
  static const Case CASES[] = {
      {"imports any layout with no copy, and deletes each tensor once", layouts},
      {"refuses a bad tensor, and leaves it to the caller", refusals},
      {"keeps exported memory past free and lua_close, for any thread", outliving},
      {"passes an import on at the same address", passing_on},
      {"revokes wrapped memory that a script has exported and imported", revoked_round_trip},
      {"collects dropped imports by their size", pressure},
      {"fuses over memory that the host flushes", fusing},
      {"reads nothing after the host may have written", never_late},
      {"keeps order between two loans of the same memory", aliases},
      {"copies nothing at a flush for dead temporaries", no_copy_for_the_dead},
      {"copies nothing for them when it exports or exposes an array", no_copy_on_sharing},
  };
  return run_case(CASES, sizeof CASES / sizeof *CASES, argc > 1 ? argv[1] : NULL);
}
