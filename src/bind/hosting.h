// What the files that face the host program share.
#pragma once

#include "bind/internal.h"
#include "gpulua.h"

typedef enum {
  CALL_PUSHCOPY,
  CALL_WRAP,
  CALL_READ,
  CALL_READINTO,
  CALL_DESCRIBE,
  CALL_EXPOSE,
  CALL_REVOKE,
  CALL_PUSHDLPACK,
  CALL_TODLPACK,
  CALL_SETSTREAM,
  CALL_SETOPTION,
  CALL_FLUSH,
  CALL_SYNC,
  CALL_SETWORLD,
} CallKind;

// One call of gpulua.h. It may pass to another copy of the library, so it points at no code of
// ours.
typedef struct {
  CallKind kind;
  const char *name;
  bool takes_array, gives_array;
  int index;
  const gpulua_desc *description;
  void *pointer;
  size_t bytes;
  void (*release)(void *);
  const char *option, *value;
} Call;

enum { CALL_ARRAY = 2 }; // where a body finds its array

// (embedding.c)
typedef void CallBody(lua_State *L, State *state, const Call *call);
extern CallBody *const CALL_BODIES[];

// Makes this copy of the library serve the state, whichever copy is asked. (host_call.c)
void host_claim(lua_State *L);

// Leaves nothing pending that reads a host's memory.
void bind_flush(lua_State *L, State *state);

// Before a copy for pending readers: collects if that is likely to cost less. (collector.c)
void collector_before_copy(lua_State *L, State *state, size_t bytes);

// Pushes the module of this copy. (open.c)
int open_module(lua_State *L);
