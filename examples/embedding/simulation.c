// A simulation loop that shares its own buffer and stream with a script. It reloads the script as
// it runs, and outlives the script's errors.
//   simulation diffuse.lua [FRAMES]
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpulua.h>
#include <lauxlib.h>
#include <lualib.h>

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { CELLS = 256, RELOAD_PERIOD = 10 };
enum { HEAT = 1, STEP }; // what stays on Lua's stack: the shared array, and the script's function

typedef struct {
  char device[32];
  float *heat;
  void *stream; // NULL on the CPU
} World;

static void require(bool condition, const char *problem) {
  if (condition) return;
  fprintf(stderr, "simulation: %s\n", problem);
  exit(1);
}

static void check(lua_State *L, int status) {
  if (status != 0) require(false, lua_tostring(L, -1));
}

#ifdef HAVE_CUDA
static void check_cuda(cudaError_t error) {
  require(error == cudaSuccess, cudaGetErrorString(error));
}
#endif

static void create_world(World *world) {
#ifdef HAVE_CUDA
  if (strncmp(world->device, "cuda:", 5) == 0) {
    cudaStream_t stream;
    check_cuda(cudaSetDevice((int)strtol(world->device + 5, NULL, 10)));
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_cuda(cudaMalloc((void **)&world->heat, CELLS * sizeof(float)));
    check_cuda(cudaMemsetAsync(world->heat, 0, CELLS * sizeof(float), stream));
    world->stream = stream;
    return;
  }
#endif
  snprintf(world->device, sizeof world->device, "cpu");
  world->heat = calloc(CELLS, sizeof(float));
  require(world->heat, "out of memory");
}

static void destroy_world(World *world) {
#ifdef HAVE_CUDA
  if (world->stream) {
    check_cuda(cudaFree(world->heat));
    check_cuda(cudaStreamDestroy(world->stream));
    return;
  }
#endif
  free(world->heat);
}

// The host's own work. One stream orders it with the script's, so that neither has to wait.
static void heat_middle_cell(World *world) {
  static const float HOT = 100;
#ifdef HAVE_CUDA
  if (world->stream) {
    check_cuda(cudaMemcpyAsync(world->heat + CELLS / 2, &HOT, sizeof HOT, cudaMemcpyHostToDevice,
                               world->stream));
    return;
  }
#endif
  world->heat[CELLS / 2] = HOT;
}

static void share_world(lua_State *L, const World *world) {
  gpulua_desc heat = {.struct_size = sizeof heat,
                      .data = world->heat,
                      .dtype = "float32",
                      .device = world->device,
                      .ndim = 1,
                      .shape = {CELLS}};
  check(L, gpulua_setoption(L, "device", world->device));
  check(L, gpulua_setstream(L, world->stream));
  check(L, gpulua_wrap(L, &heat, NULL, NULL));
}

static void report(lua_State *L, long frame) {
  fprintf(stderr, "frame %ld: %s\n", frame, luaL_tolstring(L, -1, NULL));
  lua_settop(L, STEP);
}

static lua_Integer count_compiles(lua_State *L) {
  check(L, luaL_dostring(L, "return require('gpulua').stats().compiles"));
  lua_Integer count = lua_tointeger(L, -1);
  lua_pop(L, 1);
  return count;
}

// A script that fails to load leaves the last good one in place.
static void load_script(lua_State *L, const char *path, long frame) {
  lua_Integer before = count_compiles(L);
  if (luaL_loadfile(L, path) || lua_pcall(L, 0, 1, 0)) {
    report(L, frame);
    return;
  }
  lua_replace(L, STEP);
  printf("frame %ld: loaded the script, with %lld compiles\n", frame, count_compiles(L) - before);
}

static void run_script(lua_State *L, long frame) {
  if (lua_isnil(L, STEP)) return;
  lua_pushvalue(L, STEP);
  lua_pushvalue(L, HEAT);
  lua_pushinteger(L, frame);
  // Waiting once a frame reports a kernel's bad index in the frame that launched it.
  if (lua_pcall(L, 2, 0, 0) || gpulua_sync(L)) report(L, frame);
}

static void print_total(lua_State *L, const World *world) {
  float heat[CELLS];
  double total = 0;
  check(L, gpulua_read(L, HEAT, heat, sizeof heat));
  for (int i = 0; i < CELLS; i++) total += heat[i];
  printf("total heat on %s: %.1f\n", world->device, total);
}

int main(int argc, char **argv) {
  long frames = argc > 2 ? strtol(argv[2], NULL, 10) : 30;
  require(argc > 1 && frames > 0, "usage: simulation SCRIPT [FRAMES]");
  lua_State *L = luaL_newstate();
  require(L, "out of memory");
  luaL_openlibs(L);
  luaL_requiref(L, "gpulua", luaopen_gpulua, 0);

  World world = {0};
  check(L, luaL_dostring(L, "return require('gpulua').device().id"));
  snprintf(world.device, sizeof world.device, "%s", lua_tostring(L, -1));
  create_world(&world);
  lua_settop(L, 0);
  share_world(L, &world);
  lua_settop(L, STEP);

  for (long frame = 1; frame <= frames; frame++) {
    if (frame % RELOAD_PERIOD == 1) load_script(L, argv[1], frame);
    heat_middle_cell(&world);
    run_script(L, frame);
  }
  print_total(L, &world);

  // After these two, the script can reach neither the buffer nor the stream.
  check(L, gpulua_revoke(L, HEAT));
  check(L, gpulua_setstream(L, NULL));
  destroy_world(&world);
  lua_close(L);
  return 0;
}
