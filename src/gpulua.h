/* gpulua's embedding API. The host brings its own Lua 5.4, with the standard libraries open.
 *
 * Each gpulua_ call returns 0, or non-zero with a message pushed on the stack, and never jumps.
 * Settings and memory belong to one lua_State; different states may run on different threads.
 * The runtime uses each GPU's primary context and restores the caller's. It never exits, aborts,
 * prints unasked or changes the collector's mode. */
#ifndef GPULUA_H
#define GPULUA_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define GPULUA_API __attribute__((visibility("default")))
#else
#define GPULUA_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;

typedef struct {
  size_t struct_size; /* sizeof(gpulua_desc), set by the caller, always */
  void *data;         /* the first element */
  const char *dtype;  /* "float32" and so on; each bool is one byte, 0 or 1 */
  const char *device; /* "cuda:0", "cuda" or "cpu"; NULL is host memory */
  int ndim, readonly;
  int64_t shape[8], strides[8]; /* strides in elements; all zero means row-major */
} gpulua_desc;

/* Pushes the module. Use it with luaL_requiref or package.preload; like any opener, it may raise.
 */
GPULUA_API int luaopen_gpulua(struct lua_State *L);

/* Pushes a new array on the current device. The source may be reused as soon as this returns. */
GPULUA_API int gpulua_pushcopy(struct lua_State *L, const gpulua_desc *d);

/* Pushes an array over the host's own memory, which is never moved, cached or read late. `release`,
 * if given, is called once, when the device has finished with the memory and either no array uses
 * it or it is revoked. It must not call Lua, and is not called if this fails. */
GPULUA_API int gpulua_wrap(struct lua_State *L, const gpulua_desc *d, void (*release)(void *),
                           void *ud);

/* Waits, and copies the array out in row-major order. `bytes` must be exactly its size. */
GPULUA_API int gpulua_read(struct lua_State *L, int idx, void *host, size_t bytes);

/* Describes the array's own memory, which from now on is treated as wrapped memory is, and is good
 * while the array lives. Work on it may still be in flight: see gpulua_sync. */
GPULUA_API int gpulua_expose(struct lua_State *L, int idx, gpulua_desc *out);

/* Takes back wrapped memory, given the array from gpulua_wrap (even if the script has freed it) or
 * a view of it. It waits; afterwards the host may free the memory, and any use of it is an error.
 */
GPULUA_API int gpulua_revoke(struct lua_State *L, int idx);

/* Waits, then sends the current GPU's work to that CUstream or cudaStream_t. NULL returns to the
 * runtime's own stream; do that, or close the state, before destroying yours. */
GPULUA_API int gpulua_setstream(struct lua_State *L, void *custream);

/* "signals", "sync", "fuse" and "pool" take "0" or "1"; "memory_limit" and "cache_limit" a size
 * such as "512M"; "cache_dir" a folder; "device" an id. Set "signals" before any kernel runs. */
GPULUA_API int gpulua_setoption(struct lua_State *L, const char *name, const char *value);

/* Waits for all launched work, and reports any fault in it. */
GPULUA_API int gpulua_sync(struct lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
