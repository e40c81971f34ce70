// Reads a short table of integers, such as a range, straight from Lua's memory. Through Lua's API,
// making sure that it has no other keys takes a fifth of the time of a loop over slices.
#pragma once

#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

// As Lua 5.4.1 and later lay them out.
typedef struct {
  union {
    lua_Integer integer;
    void *pointer;
  };
  uint8_t tag;
} LuaSlot;

typedef struct {
  void *next;
  uint8_t tag, marked, flags, log_hash_size;
  unsigned slot_count;
  const LuaSlot *slots;
  const void *hash, *free_hash; // the second is NULL while it has no other keys
} LuaTable;

// For a table's lua_topointer. -1 unless it holds up to `most` integers from 1 on and nothing else,
// and sometimes even then.
static inline int peek_integers(const void *pointer, int64_t values[], unsigned most) {
  enum { INTEGER_TAG = 3, HAS_MORE_SLOTS = 1 << 7 };
  const LuaTable *table = pointer;
  if (table->free_hash || table->flags & HAS_MORE_SLOTS || table->slot_count > most) return -1;
  for (unsigned i = 0; i < table->slot_count; i++) {
    if (table->slots[i].tag != INTEGER_TAG) return -1;
    values[i] = table->slots[i].integer;
  }
  return (int)table->slot_count;
}

// Whether this Lua is laid out so. 5.4.0 is not, and a host may have altered its own.
bool peek_works(lua_State *L);
