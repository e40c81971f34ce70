// Loading and calling Lua code as the stock interpreter does: tracebacks, Ctrl-C and reports.
// Functions that return a Lua status leave a message on the stack when it is not LUA_OK.
#pragma once

#include <lua.h>
#include <stdbool.h>

// Both push the compiled function. A NULL path is stdin.
int chunk_load_text(lua_State *L, const char *text, size_t length, const char *name);
int chunk_load_file(lua_State *L, const char *path);

// Adds a hint to the syntax error on top of the stack, if `]]` cut a kernel string short.
void chunk_explain(lua_State *L, const char *text, size_t length);

// lua_pcall, with a traceback added to the message. Ctrl-C raises an error in the running code.
int chunk_call(lua_State *L, int argument_count, int result_count);

// Returns whether the status is LUA_OK; if not, pops the message and prints it after the prefix.
bool chunk_report(lua_State *L, int status, const char *prefix);
