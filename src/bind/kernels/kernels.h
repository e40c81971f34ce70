// What the files that bind modules, kernels, lists and their arguments share.
#pragma once

#include "bind/bind.h"
#include "launch/launch.h"

enum { MAX_NESTING = 100 };

// ---- source.c

// Fills and scans the source from the arguments of gpu.module or gpu.loadmodule: a string, then
// options. On an error the source keeps whatever it holds.
void read_source(lua_State *L, State *state, Source *source, bool from_file);

// ---- kernel.c

// `name` is NULL for the module's only kernel.
void push_kernel(lua_State *L, State *state, Module *module, const char *name);
void kernel_class_open(lua_State *L, State *state);

// ---- list.c and texture.c

void list_class_open(lua_State *L, State *state);
void texture_class_open(lua_State *L, State *state);

// ---- convert.c and write_back.c. They may run any Lua, so their caller must be able to end the
// pack after an error. The stack slot `kept` gets the tables that are to be returned.

// Packs the values from stack index `first` on, or raises.
void convert_arguments(lua_State *L, State *state, const Kernel *kernel, Pack *pack, int first,
                       int kept);

// The same where each is a number or an array that fits; else false. This one runs no Lua.
bool convert_flat_arguments(lua_State *L, const State *state, const Kernel *kernel, Pack *pack,
                            int first);

// Whether the table stands for a float3 or its kin as {x = ..., y = ...}.
bool has_named_components(lua_State *L, const Type *type, int index);

// After pack_fetch, stores the values that the kernel changed.
void write_back(lua_State *L, const Pack *pack, int kept);

// ---- module.c

// gpu.kernel, for the source that a Lua function was compiled to.
int compile_generated_kernel(lua_State *L);

// Sets the field `type` of the table on top.
void set_type_field(lua_State *L, State *state, const Field *field);

// Pushes the text's string and frees it, whether or not that raises.
void push_text(lua_State *L, State *state, Text *text);
