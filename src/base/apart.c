#include "base/apart.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>

#include "base/text.h"
#include "base/threads.h"

enum { STACK_BYTES = 64 << 20 };

typedef struct {
  void (*function)(void *context);
  void *context;
} Call;

// Calls that overlap would note each other's locale, so the first notes it and the last restores
// it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Text host_locale;
static int running;

static void note_locale(void) {
  pthread_mutex_lock(&lock);
  if (running++ == 0) text_add(&host_locale, setlocale(LC_ALL, NULL));
  pthread_mutex_unlock(&lock);
}

static void restore_locale(void) {
  pthread_mutex_lock(&lock);
  if (--running == 0) {
    const char *noted = text_string(&host_locale);
    if (!host_locale.failed && strcmp(noted, setlocale(LC_ALL, NULL)) != 0)
      setlocale(LC_ALL, noted);
    text_free(&host_locale);
  }
  pthread_mutex_unlock(&lock);
}

static void *run(void *argument) {
  const Call *call = argument;
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); // glibc's own, which takes no memory
  uselocale(plain);
  call->function(call->context);
  uselocale(LC_GLOBAL_LOCALE);
  freelocale(plain);
  return NULL;
}

Status run_apart(void (*function)(void *context), void *context) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  note_locale();
  pthread_t thread;
  Call call = {function, context};
  int error = thread_start(&thread, &attributes, run, &call);
  if (!error) pthread_join(thread, NULL);
  restore_locale();
  pthread_attr_destroy(&attributes);
  return error ? fail("cannot start a thread for the compiler: %s", strerror(error)) : OK;
}
