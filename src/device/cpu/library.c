#include "device/cpu/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

#include "device/cpu/executor.h"

void *cpu_library_open(const char *name) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int *fault = FAULT_SIGNALS; *fault; fault++) sigdelset(&blocked, *fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return handle;
}
