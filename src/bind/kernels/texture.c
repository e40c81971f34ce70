// gpu.texture.
#include "bind/internal.h"
#include "bind/kernels/kernels.h"

enum { OPTIONS = 2 };

static void release_texture(void *object) { texture_release(*(Texture **)object); }

// The position of the option's value among `choices`, which end with NULL; 0 if it is nil.
static int read_choice(lua_State *L, const char *option, const char *const choices[],
                       const char *listed) {
  int type = lua_getfield(L, OPTIONS, option);
  for (int i = 0; choices[i]; i++)
    if (type == LUA_TNIL || (type == LUA_TSTRING && strcmp(lua_tostring(L, -1), choices[i]) == 0))
      return i;
  bind_argument_error(L, OPTIONS, "'%s' must be %s", option, listed);
}

static void read_form(lua_State *L, TextureForm *form) {
  static const char *const FILTERS[] = {"nearest", "linear", NULL};
  static const char *const EDGES[] = {"clamp", "wrap", "mirror", "border", NULL};
  form->linear = read_choice(L, "filter", FILTERS, "\"nearest\" or \"linear\"");
  form->edge = read_choice(L, "edge", EDGES, "\"clamp\", \"wrap\", \"mirror\" or \"border\"");
  bool is_sampled = !lua_isnil(L, -1) || !lua_isnil(L, -2);
  int64_t channels = 1;
  if (lua_getfield(L, OPTIONS, "channels") != LUA_TNIL &&
      (!test_integer(L, -1, &channels) || (channels != 1 && channels != 2 && channels != 4)))
    bind_argument_error(L, OPTIONS, "'channels' must be 1, 2 or 4");
  form->channels = (int)channels;
  bool repeats = form->edge == EDGE_WRAP || form->edge == EDGE_MIRROR;
  int type = lua_getfield(L, OPTIONS, "normalized");
  if (type != LUA_TNIL && type != LUA_TBOOLEAN)
    bind_argument_error(L, OPTIONS, "boolean expected for 'normalized', got %s",
                        luaL_typename(L, -1));
  form->normalized = type == LUA_TNIL ? repeats : lua_toboolean(L, -1);
  form->fetched = !is_sampled && !form->normalized;
  if (repeats && !form->normalized)
    bind_argument_error(L, OPTIONS, "the GPU can only %s normalized coordinates",
                        EDGES[form->edge]);
}

static int gpu_texture(lua_State *L) {
  static const char *const KEYS[] = {"filter", "edge", "normalized", "channels", NULL};
  State *state = bind_enter(L);
  lua_settop(L, OPTIONS);
  check_array(L, state, 1);
  TextureForm form = {.channels = 1, .fetched = true};
  if (check_options(L, OPTIONS, KEYS)) read_form(L, &form);
  Texture **texture = bind_new(L, state, CLASS_TEXTURE, sizeof(Texture *));
  const Array *array = check_array(L, state, 1);
  BIND_TRY(L, state, texture_create(check_array(L, state, 1), form, texture));
  // Its memory is outside the pool, so nothing else would hurry the collector.
  collector_charge(L, state, (size_t)array_size(array) * (size_t)dtype_size(array->dtype));
  return 1;
}

void texture_class_open(lua_State *L, State *state) {
  static const luaL_Reg functions[] = {{"texture", gpu_texture}, {NULL, NULL}};
  bind_class(L, state, CLASS_TEXTURE, "gpulua.texture", release_texture, NULL, NULL);
  bind_register(L, state->module, functions);
}
