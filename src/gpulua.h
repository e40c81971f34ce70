/* gpulua's embedding API. The host brings its own Lua 5.4, with the standard libraries open.
 *
 * Each gpulua_ call returns 0, or non-zero with a message pushed on the stack, and never jumps.
 * Settings and memory belong to one lua_State; different states may run on different threads.
 * The runtime uses each GPU's primary context and restores the caller's. It never exits, aborts,
 * prints unasked or changes the collector's mode, except that where gpu.world() had to start MPI,
 * it also ends MPI as the process exits. */
#ifndef GPULUA_H
#define GPULUA_H

#include <stddef.h>
#include <stdint.h>

#define GPULUA_VERSION "0.2.0"
#define GPULUA_VERSION_NUM 200 /* major * 10000 + minor * 100 + patch */

/* For gpulua_desc.fuse. It is no small number, so that a field left unset does not opt in. */
#define GPULUA_FUSE 0x46555345

#if defined(__GNUC__)
#define GPULUA_API __attribute__((visibility("default")))
#else
#define GPULUA_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;
struct DLManagedTensorVersioned;

typedef struct {
  size_t struct_size; /* sizeof(gpulua_desc), set by the caller, always */
  void *data;         /* the first element */
  const char *dtype;  /* "float32" and so on; each bool is one byte, 0 or 1 */
  const char *device; /* "cuda:0", "cuda" or "cpu"; NULL is host memory */
  int ndim, readonly;
  int64_t shape[8], strides[8]; /* strides in elements; all zero means row-major */
  int64_t fuse; /* GPULUA_FUSE lets chains over shared memory fuse: see gpulua_flush */
} gpulua_desc;

/* Pushes the module. Use it with luaL_requiref or package.preload; like any opener, it may raise.
 */
GPULUA_API int luaopen_gpulua(struct lua_State *L);

/* Pushes a new array on the current device. The source may be reused as soon as this returns. */
GPULUA_API int gpulua_pushcopy(struct lua_State *L, const gpulua_desc *d);

/* Pushes an array over the host's own memory, which is never moved or cached, nor read late without
 * GPULUA_FUSE. `release`, if given, is called once, when the device has finished with the memory
 * and either no array uses it or it is revoked. It must not call Lua, and is not called if this
 * fails. */
GPULUA_API int gpulua_wrap(struct lua_State *L, const gpulua_desc *d, void (*release)(void *),
                           void *ud);

/* Waits, and copies the array out in row-major order. `bytes` must be exactly its size. */
GPULUA_API int gpulua_read(struct lua_State *L, int idx, void *host, size_t bytes);

/* The same into the row-major host memory that `d` describes, whose dtype and shape must match. */
GPULUA_API int gpulua_readinto(struct lua_State *L, int idx, const gpulua_desc *d);

/* Gives the array's dtype, shape, device and readonly, and changes nothing. `data` is NULL and the
 * strides are zero. */
GPULUA_API int gpulua_describe(struct lua_State *L, int idx, gpulua_desc *out);

/* Describes the array's own memory, which from now on is treated as wrapped memory is; `out->fuse`
 * is read. It is good until that Lua value is collected, even if the script frees the array. Work
 * on it may still be in flight: see gpulua_sync. */
GPULUA_API int gpulua_expose(struct lua_State *L, int idx, gpulua_desc *out);

/* Takes back wrapped memory, given the array from gpulua_wrap (even if the script has freed it) or
 * a view of it. It waits; afterwards the host may free the memory, and any use of it is an error.
 */
GPULUA_API int gpulua_revoke(struct lua_State *L, int idx);

/* Waits, then sends the current GPU's work to that CUstream or cudaStream_t. NULL returns to the
 * runtime's own stream; do that, or close the state, before destroying yours. */
GPULUA_API int gpulua_setstream(struct lua_State *L, void *custream);

/* "signals", "sync", "fuse", "pool", "lineinfo" and "launch_thread" take "0" or "1"; "memory_limit"
 * and "cache_limit" a size such as "512M"; "cache_dir" a folder; "device" an id. Set "signals"
 * before any kernel runs. */
GPULUA_API int gpulua_setoption(struct lua_State *L, const char *name, const char *value);

/* Makes gpu.world() the ranks of a communicator, given the address of its MPI_Comm. Each of them
 * must call this, once, before its script calls gpu.world(). The runtime works on a duplicate, and
 * leaves it to you to end MPI, after lua_close. */
GPULUA_API int gpulua_setworld(struct lua_State *L, const void *mpi_comm);

/* Call it before you write to memory shared with GPULUA_FUSE. It queues whatever must still read
 * that memory, and does not wait. */
GPULUA_API int gpulua_flush(struct lua_State *L);

/* Pushes an array over a tensor's memory, and takes the tensor over unless this fails. Later work
 * follows what is queued on the stream from gpulua_setstream, or else on CUDA's default stream. */
GPULUA_API int gpulua_pushdlpack(struct lua_State *L, struct DLManagedTensorVersioned *tensor);

/* Gives a tensor over the array's memory, and has that same stream follow the work on it. The
 * memory lives until the deleter is called: on any thread, and before or after lua_close. */
GPULUA_API int gpulua_todlpack(struct lua_State *L, int idx, struct DLManagedTensorVersioned **out);

/* Flushes, waits for all launched work, and reports any fault in it. */
GPULUA_API int gpulua_sync(struct lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
