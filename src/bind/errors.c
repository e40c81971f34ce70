// Raising errors at the script's line, past any of gpulua's own Lua and C frames.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bind/bind.h"
#include "bind/internal.h"

static bool is_script(const lua_Debug *frame) {
  return frame->currentline > 0 &&
         strncmp(frame->source, BUILTIN_CHUNK_PREFIX, sizeof BUILTIN_CHUNK_PREFIX - 1) != 0;
}

bool bind_script_frame(lua_State *L, lua_Debug *frame) {
  for (int level = 0; lua_getstack(L, level, frame); level++) {
    lua_getinfo(L, "Sl", frame);
    if (is_script(frame)) return true;
  }
  return false;
}

void bind_error(lua_State *L, const char *format, ...) {
  char message[MESSAGE_LIMIT];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  luaL_checkstack(L, 2, NULL);
  lua_Debug frame;
  if (bind_script_frame(L, &frame))
    lua_pushfstring(L, "%s:%d: %s", frame.short_src, frame.currentline, message);
  else
    lua_pushstring(L, message);
  lua_error(L);
  __builtin_unreachable();
}

// The running function's name in the table, or NULL.
static const char *name_in(lua_State *L, lua_Debug *call, int table) {
  luaL_checkstack(L, 4, NULL);
  int top = lua_gettop(L);
  const char *name = NULL;
  lua_getinfo(L, "f", call);
  lua_rawgeti(L, LUA_REGISTRYINDEX, table);
  for (lua_pushnil(L); !name && lua_next(L, -2); lua_pop(L, 1))
    if (lua_type(L, -2) == LUA_TSTRING && lua_rawequal(L, -1, -4)) name = lua_tostring(L, -2);
  lua_settop(L, top);
  return name;
}

static const State *ready_state(lua_State *L) {
  luaL_checkstack(L, 1, NULL);
  const State *state = bind_find_state(L);
  return state && state->ready ? state : NULL;
}

// Calls through pcall or in tail position have no name of their own, so look in our tables.
static const char *registered_name(lua_State *L, lua_Debug *call) {
  const State *state = ready_state(L);
  if (!state) return "?";
  const char *name = name_in(L, call, state->module);
  if (!name) name = name_in(L, call, state->methods);
  return name ? name : "?";
}

// Whether the call was written as `gpu:name(...)`.
static bool has_stray_colon(lua_State *L, const lua_Debug *call) {
  const State *state = ready_state(L);
  if (!state || strcmp(call->namewhat, "method") != 0) return false;
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->module);
  bool on_module = lua_gettop(L) > 1 && lua_rawequal(L, 1, -1);
  lua_pop(L, 1);
  return on_module;
}

// Whether a method was called as `object.name(...)`.
static bool lacks_colon(lua_State *L, lua_Debug *call) {
  const State *state = ready_state(L);
  return state && strcmp(call->namewhat, "field") == 0 && !name_in(L, call, state->module) &&
         !name_in(L, call, state->core);
}

void bind_argument_error(lua_State *L, int index, const char *format, ...) {
  char reason[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  lua_Debug call;
  if (!lua_getstack(L, 0, &call)) bind_error(L, "bad argument #%d (%s)", index, reason);
  lua_getinfo(L, "n", &call);
  const char *name = call.name ? call.name : registered_name(L, &call);
  if (has_stray_colon(L, &call))
    bind_error(L, "'%s' is not a method; write gpu.%s(...), with a dot", name, name);
  if (index == 1 && lacks_colon(L, &call))
    bind_error(L, "bad argument #1 to '%s' (%s); a method takes a colon, as in x:%s(...)", name,
               reason, name);
  if (strcmp(call.namewhat, "method") == 0 && --index == 0)
    bind_error(L, "calling '%s' on bad self (%s)", name, reason);
  bind_error(L, "bad argument #%d to '%s' (%s)", index, name, reason);
}

const char *bind_type_name(lua_State *L, int index) {
  const char *plain = luaL_typename(L, index);
  return luaL_getmetafield(L, index, "__name") == LUA_TSTRING ? lua_tostring(L, -1) : plain;
}

void bind_type_error(lua_State *L, int index, const char *expected) {
  index = lua_absindex(L, index);
  bind_argument_error(L, index, "%s expected, got %s", expected, bind_type_name(L, index));
}

void bind_mark_site(lua_State *L, State *state) {
  char site[LUA_IDSIZE + 16] = "the host program";
  lua_Debug frame;
  if (bind_script_frame(L, &frame))
    snprintf(site, sizeof site, "%s:%d", frame.short_src, frame.currentline);
  BIND_TRY(L, state, label_intern(&state->runtime->labels, site, &state->runtime->site));
}
