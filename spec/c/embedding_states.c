// Several states in one process: at once on different threads, and one after another.
#include <dirent.h>
#include <malloc.h>
#include <pthread.h>

#include "base/dlpack.h"
#include "host.h"

enum { THREADS = 4, ROUNDS = 3, CELLS = 1 << 16 };

// Large enough to use the CPU device's workers, with a barrier, a fault and work left in flight.
static const char WORK[] =
    "local id, lent = ... "
    "local total = gpu.kernel [[__global__ void total(gpu::span<const float> a, float *out) {"
    "  float sum = gpu::block_sum(a[gpu::index()]);"
    "  if (threadIdx.x == 0) atomicAdd(out, sum); }]] "
    "local a, out = gpu.full(#lent, id), gpu.zeros(1) "
    "gpu.stream():run(function() total:launch({ grid = 16, block = 64 }, a, out) end) "
    "assert(out[1] == 1024 * id and (a * 2):sum() == 2 * id * #a) "
    "local ok, message = pcall(function() total:forall(1, gpu.zeros(0), out) gpu.sync() end) "
    "assert(not ok and message:find 'total') "
    "lent:assign(lent + id) "
    "kept = { a + 1, a:copy(), gpu.capture(function() a:assign(a * 2) end) } "
    "kept[3]:run(3)";

typedef struct {
  lua_State *L;
  int id, releases;
  float cells[CELLS];
} Tenant;

static void work(Tenant *tenant) {
  lua_State *L = tenant->L;
  gpulua_desc d = describe_vector(tenant->cells, "float32", CELLS);
  SUCCEEDS(L, luaL_loadstring(L, WORK));
  lua_pushinteger(L, tenant->id);
  SUCCEEDS(L, gpulua_wrap(L, &d, count_release, &tenant->releases));
  SUCCEEDS(L, lua_pcall(L, 2, 0, 0));
}

// The first tenant keeps one state, which main opened, while the others come and go around it.
static void *serve(void *argument) {
  Tenant *tenant = argument;
  bool stays = tenant->L != NULL;
  for (int round = 0; round < ROUNDS; round++) {
    if (!stays) tenant->L = open_state();
    work(tenant);
    if (!stays) lua_close(tenant->L);
  }
  return NULL;
}

static void run_tenants(void) {
  static Tenant tenants[THREADS];
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    tenants[i] = (Tenant){.L = i == 0 ? open_state() : NULL, .id = i + 1};
    CHECK(pthread_create(&threads[i], NULL, serve, &tenants[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  RUN(tenants[0].L, "assert(kept[1][1] == 2)");
  lua_close(tenants[0].L);
  for (int i = 0; i < THREADS; i++)
    CHECK(tenants[i].releases == ROUNDS && tenants[i].cells[CELLS - 1] == ROUNDS * (i + 1));
}

static int count_entries(const char *path) {
  DIR *folder = opendir(path);
  CHECK(folder);
  int count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

static int count_mapped_code(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  CHECK(maps);
  int count = 0;
  for (char line[4096]; fgets(line, sizeof line, maps);) count += strstr(line, " r-xp ") != NULL;
  fclose(maps);
  return count;
}

static size_t heap_bytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

static void come_and_go(int times) {
  static Tenant tenant = {.id = 1};
  for (int i = 0; i < times; i++) serve(&tenant), tenant.L = NULL;
}

// The first rounds start what belongs to the process: the driver, and the CPU's workers.
static void closing(void) {
  lua_State *anchor = open_state();
  RUN(anchor, "gpu.ones(1):eval() return gpu.device().id == 'cpu'");
  come_and_go(1);
  int files = count_entries("/proc/self/fd"), threads = count_entries("/proc/self/task");
  int code = count_mapped_code();
  size_t heap = heap_bytes();
  come_and_go(4);
  CHECK(count_entries("/proc/self/fd") <= files);
  CHECK(count_entries("/proc/self/task") <= threads);
  CHECK(count_mapped_code() <= code);
  // On the CPU, arrays come from the heap. LeakSanitizer looks for anything smaller.
  if (lua_toboolean(anchor, -1)) CHECK(heap_bytes() < heap + sizeof(float) * CELLS);
  lua_close(anchor);
}

enum { TENSORS = 50 };

static void *delete_tensors(void *tensors) {
  for (ManagedTensor **next = tensors; *next; next++) (*next)->deleter(*next);
  return NULL;
}

static void racing_deleters(void) {
  for (int round = 0; round < 20; round++) {
    lua_State *L = open_state();
    static ManagedTensor *tensors[THREADS][TENSORS + 1];
    pthread_t threads[THREADS];
    for (int thread = 0; thread < THREADS; thread++) {
      for (int i = 0; i < TENSORS; i++) {
        RUN(L, "return gpu.fromdlpack(gpu.empty(10):todlpack())");
        SUCCEEDS(L, gpulua_todlpack(L, -1, &tensors[thread][i]));
        lua_pop(L, 1);
      }
      CHECK(pthread_create(&threads[thread], NULL, delete_tensors, tensors[thread]) == 0);
    }
    lua_close(L);
    for (int thread = 0; thread < THREADS; thread++)
      CHECK(pthread_join(threads[thread], NULL) == 0);
  }
}

int main(int argc, char **argv) {
  static const Case CASES[] = {
      {"run at once on different threads, and close without disturbing each other", run_tenants},
      {"give back their memory, files, threads and code on closing", closing},
      {"close while other threads let go of their exports", racing_deleters},
  };
  return run_case(CASES, sizeof CASES / sizeof *CASES, argc > 1 ? argv[1] : NULL);
}
