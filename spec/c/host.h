// What the C tests share. Each program lists its cases when run bare, and runs the one named.
#pragma once

#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpulua.h"

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define SUCCEEDS(L, call) check_status(L, (call), NULL, __FILE__, __LINE__)
#define REFUSES(L, call, fragment) check_status(L, (call), fragment, __FILE__, __LINE__)
#define RUN(L, source) SUCCEEDS(L, luaL_dostring(L, source))

typedef struct {
  const char *name;
  void (*run)(void);
} Case;

static inline void check(bool holds, const char *what, const char *file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s\n", file, line, what);
  _Exit(1);
}

// With a fragment, expects a failure whose message has it, and pops that message.
static inline void check_status(lua_State *L, int status, const char *fragment, const char *file,
                                int line) {
  const char *message = status == 0 ? "no failure" : lua_tostring(L, -1);
  if (!message) message = "no message";
  check(fragment ? status != 0 && strstr(message, fragment) : status == 0, message, file, line);
  if (fragment) lua_pop(L, 1);
}

static inline lua_State *open_state(void) {
  lua_State *L = luaL_newstate();
  CHECK(L);
  luaL_openlibs(L);
  luaL_requiref(L, "gpulua", luaopen_gpulua, 0);
  lua_setglobal(L, "gpu");
  return L;
}

static inline gpulua_desc describe_vector(void *data, const char *dtype, int64_t length) {
  return (gpulua_desc){sizeof(gpulua_desc), data, dtype, .ndim = 1, .shape = {length}};
}

static inline void count_release(void *count) { ++*(int *)count; }

static inline void run_with_stack(size_t bytes, void *(*function)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, bytes) == 0);
  CHECK(pthread_create(&thread, &attributes, function, argument) == 0);
  CHECK(pthread_join(thread, NULL) == 0 && pthread_attr_destroy(&attributes) == 0);
}

static inline int run_case(const Case *cases, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++) {
    if (!name) {
      puts(cases[i].name);
    } else if (strcmp(name, cases[i].name) == 0) {
      cases[i].run();
      return 0;
    }
  }
  return name != NULL;
}
