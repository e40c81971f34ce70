// Listing and choosing devices, waiting for them, and what the runtime has counted.
#include <string.h>

#include "base/clock.h"
#include "bind/bind.h"
#include "runtime/runtime.h"

static void set_count(lua_State *L, const char *name, uint64_t count) {
  lua_pushinteger(L, (lua_Integer)count);
  lua_setfield(L, -2, name);
}

static void push_info(lua_State *L, const DeviceInfo *info) {
  lua_createtable(L, 0, 7);
  lua_pushstring(L, info->id);
  lua_setfield(L, -2, "id");
  lua_pushstring(L, info->name);
  lua_setfield(L, -2, "name");
  set_count(L, "memory", info->memory);
  set_count(L, "processors", info->processors);
  lua_pushnumber(L, info->capability / 10.0);
  lua_setfield(L, -2, "capability");
  set_count(L, "shared", info->shared_bytes);
  set_count(L, "threads", info->threads_per_block);
}

// A missing driver is no error here: there are simply no GPUs.
static int gpu_count(void) {
  int count;
  return cuda_device_count(&count) == OK ? count : 0;
}

static int devices(lua_State *L) {
  State *state = bind_enter(L);
  int gpus = gpu_count();
  DeviceInfo info;
  lua_createtable(L, gpus + 1, 0);
  for (int ordinal = 0; ordinal < gpus; ordinal++) {
    BIND_TRY(L, state, cuda_device_info(ordinal, &info));
    push_info(L, &info);
    lua_rawseti(L, -2, ordinal + 1);
  }
  cpu_device_info(&info);
  push_info(L, &info);
  lua_rawseti(L, -2, gpus + 1);
  return 1;
}

static int device(lua_State *L) {
  push_info(L, &bind_context(L, bind_enter(L))->device->info);
  return 1;
}

// Where a new array would go, without opening a device that the script is about to leave.
static const char *current_id(const Runtime *runtime) {
  if (runtime->current) return runtime->current->device->info.id;
  const char *chosen = runtime->settings.device;
  if (!chosen) return gpu_count() ? "cuda:0" : "cpu";
  return strcmp(chosen, "cuda") == 0 ? "cuda:0" : chosen;
}

static int use(lua_State *L) {
  State *state = bind_enter(L);
  const char *id = check_string(L, 1);
  lua_pushstring(L, current_id(state->runtime));
  BIND_TRY(L, state, runtime_use(state->runtime, id));
  return 1;
}

static int sync_devices(lua_State *L) {
  State *state = bind_enter(L);
  BIND_TRY(L, state, runtime_sync(state->runtime));
  return 0;
}

// Collects first, so that the memory of arrays that the script has dropped goes back too.
static int trim(lua_State *L) {
  State *state = bind_enter(L);
  bind_collect(L, state);
  runtime_trim(state->runtime);
  return 0;
}

static int stats(lua_State *L) {
  const State *state = bind_enter(L);
  bind_release_dead_arrays(state);
  Stats now = state->runtime->stats;
  lua_createtable(L, 0, 10);
  set_count(L, "launches", now.launches);
  set_count(L, "copies", now.copies);
  set_count(L, "compiles", now.compiles);
  set_count(L, "cache_hits", now.cache_hits);
  set_count(L, "syncs", now.syncs);
  set_count(L, "uploaded_bytes", now.uploaded_bytes);
  set_count(L, "downloaded_bytes", now.downloaded_bytes);
  set_count(L, "live_bytes", now.live_bytes);
  set_count(L, "peak_bytes", now.peak_bytes);
  set_count(L, "pooled_bytes", now.pooled_bytes);
  return 1;
}

// core.clock(): wall seconds from an arbitrary start. os.clock counts only processor time.
static int wall_clock(lua_State *L) {
  lua_pushnumber(L, clock_seconds());
  return 1;
}

void open_devices(lua_State *L, State *state) {
  static const luaL_Reg functions[] = {
      {"devices", devices}, {"device", device}, {"use", use}, {"sync", sync_devices},
      {"trim", trim},       {"stats", stats},   {NULL, NULL},
  };
  static const luaL_Reg core[] = {{"clock", wall_clock}, {NULL, NULL}};
  bind_register(L, state->module, functions);
  bind_register(L, state->core, core);
}
