// What the binding of gpu.world shares.
#pragma once

#include "bind/bind.h"
#include "world/collective.h"

// What a state holds once it has joined a job.
typedef struct Membership {
  Job *job;
  Message message; // of the call in progress
  int make_list;   // a registry reference to gpu.list, which a script could replace
} Membership;

// ---- message.c

// Adds the array, table or list at `index`. It may push what keeps their handles alive.
void message_add_argument(lua_State *L, State *state, int index, Message *message);

// Pushes new arrays for the message's results, in tables and lists like those that it describes.
void message_push_results(lua_State *L, State *state, const World *world, Message *message);

// ---- world.c

// Joins the job of that MPI_Comm, for gpulua_setworld.
void world_adopt(lua_State *L, State *state, const void *communicator);

// Leaves the job, if any, while the runtime still lives.
void world_close(State *state);
