// The parts of the C library that device code has: printf, assert, the heap and clocks.
#pragma once

extern "C" {
void *malloc(size_t bytes) noexcept;
void free(void *memory) noexcept;
void *memcpy(void *to, const void *from, size_t bytes) noexcept;
void *memset(void *to, int byte, size_t bytes) noexcept;

// The text is made here and written by the host, so that a bad %s cannot fault with stdout locked.
__attribute__((visibility("hidden"))) inline int printf(const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  int length = __builtin_vsnprintf(nullptr, 0, format, arguments);
  __builtin_va_end(arguments);
  if (length < 0) return -1;
  char *text = (char *)__builtin_alloca(length + 1);
  __builtin_va_start(arguments, format);
  __builtin_vsnprintf(text, length + 1, format, arguments);
  __builtin_va_end(arguments);
  bool had_waited = __gpulua::has_waited;
  __gpulua::current_block->text = text;
  __gpulua::ask(GPULUA_PRINT, length);
  __gpulua::has_waited = had_waited; // the host came straight back
  return length;
}
}

inline void *operator new(size_t, void *place) noexcept { return place; }
inline void *operator new[](size_t, void *place) noexcept { return place; }
inline void *operator new(size_t bytes) { return malloc(bytes); }
inline void *operator new[](size_t bytes) { return malloc(bytes); }
inline void operator delete(void *memory) noexcept { free(memory); }
inline void operator delete[](void *memory) noexcept { free(memory); }
inline void operator delete(void *memory, size_t) noexcept { free(memory); }
inline void operator delete[](void *memory, size_t) noexcept { free(memory); }

[[noreturn]] inline void __gpulua_assertion(const char *condition, int line) {
  __gpulua::current_block->text = condition;
  __gpulua::leave(GPULUA_ASSERTION, line);
}

namespace __gpulua {
struct Time {
  long seconds, nanoseconds;
};
int read_clock(int clock, Time *time) __asm__("clock_gettime");
} // namespace __gpulua

// A cycle is a nanosecond.
inline long long clock64() {
  __gpulua::Time now;
  __gpulua::read_clock(1 /* CLOCK_MONOTONIC */, &now);
  return now.seconds * 1000000000LL + now.nanoseconds;
}
inline clock_t clock() { return clock64(); }
