// Each thread's kernel stack, and the signal handlers that turn a kernel's fault into a failure.
// A signal from anywhere else goes to whatever handled it before.
#include "device/cpu/executor.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"

// One mapping holds, in order: a guard, the kernel stack, a guard and the signal stack.
enum {
  GUARD_BYTES = 256 << 10,
  STACK_BYTES = 1 << 20, // a GPU thread has at most 512 KiB
  SIGNAL_STACK_BYTES = 256 << 10,
  SIGNAL_STACK_OFFSET = 2 * GUARD_BYTES + STACK_BYTES,
  MAPPING_BYTES = SIGNAL_STACK_OFFSET + SIGNAL_STACK_BYTES,
};

struct Executor {
  Block block;
  char *mapping;
  bool has_signal_stack;
  volatile sig_atomic_t armed;
  sigjmp_buf recovery;
  volatile int signal;
  char *volatile address;
};

const int FAULT_SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, 0};

// Each is written once, under its pthread_once.
static pthread_once_t key_once = PTHREAD_ONCE_INIT, handlers_once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static bool has_key;
static struct sigaction earlier_actions[NSIG];

static void pass_on(int number, siginfo_t *info, void *context) {
  const struct sigaction *earlier = &earlier_actions[number];
  bool sent = info->si_code <= 0;
  if (earlier->sa_handler == SIG_IGN && sent) return;
  if (earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN) {
    signal(number, SIG_DFL);
    // A faulting instruction runs again, and so leaves a true core dump.
    if (sent || number == SIGTRAP) raise(number);
    return;
  }
  if (earlier->sa_flags & SA_RESETHAND) signal(number, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &earlier->sa_mask, NULL);
  if (earlier->sa_flags & SA_SIGINFO)
    earlier->sa_sigaction(number, info, context);
  else
    earlier->sa_handler(number);
}

static void on_fault(int number, siginfo_t *info, void *context) {
  // A key and not _Thread_local, whose first use on a thread may allocate.
  Executor *executor = pthread_getspecific(key);
  if (!executor || !executor->armed || info->si_code <= 0) {
    pass_on(number, info, context);
    return;
  }
  executor->armed = false;
  executor->signal = number;
  executor->address = info->si_addr;
  // Restoring the mask here spares every launch the system call that would save it.
  pthread_sigmask(SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL);
  siglongjmp(executor->recovery, 1);
}

static void install_handlers(void) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigemptyset(&action.sa_mask);
  for (const int *fault = FAULT_SIGNALS; *fault; fault++) {
    sigaction(*fault, NULL, &earlier_actions[*fault]);
    sigaction(*fault, &action, NULL);
  }
}

// A signal stack that the host has set is left in place.
static void prepare_for_faults(Executor *executor) {
  pthread_once(&handlers_once, install_handlers);
  stack_t current;
  stack_t ours = {.ss_sp = executor->mapping + SIGNAL_STACK_OFFSET, .ss_size = SIGNAL_STACK_BYTES};
  if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE) sigaltstack(&ours, NULL);
  executor->has_signal_stack = true;
}

static void destroy(void *value) {
  Executor *executor = value;
  if (executor->mapping != MAP_FAILED) {
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 &&
        current.ss_sp == executor->mapping + SIGNAL_STACK_OFFSET)
      sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(executor->mapping, MAPPING_BYTES);
  }
  block_free(&executor->block);
  host_free(executor);
}

static bool map_stacks(Executor *executor) {
  const int writable = PROT_READ | PROT_WRITE;
  executor->mapping = mmap(NULL, MAPPING_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (executor->mapping == MAP_FAILED) return false;
  executor->block.stack = executor->mapping + GUARD_BYTES;
  executor->block.stack_bytes = STACK_BYTES;
  return mprotect(executor->block.stack, STACK_BYTES, writable) == 0 &&
         mprotect(executor->mapping + SIGNAL_STACK_OFFSET, SIGNAL_STACK_BYTES, writable) == 0;
}

static void create_key(void) { has_key = pthread_key_create(&key, destroy) == 0; }

Status executor_get(Executor **executor) {
  pthread_once(&key_once, create_key);
  if (!has_key) return fail("the process has no thread-specific key left for the CPU device");
  *executor = pthread_getspecific(key);
  if (*executor) return OK;
  Executor *made = host_zalloc(1, sizeof *made);
  if (!made) return fail_host_memory();
  if (!map_stacks(made) || pthread_setspecific(key, made) != 0) {
    destroy(made);
    return fail_host_memory();
  }
  *executor = made;
  return OK;
}

static Status report_fault(const Executor *executor) {
  const Block *block = &executor->block;
  if (executor->signal == SIGFPE)
    return block_fail(block, "integer division by zero or overflow", "check the divisor");
  if (executor->signal == SIGILL || executor->signal == SIGTRAP)
    return block_fail(block, "the kernel trapped",
                      "look for a null pointer or a function that returns no value");
  if ((uintptr_t)executor->address - (uintptr_t)executor->mapping < GUARD_BYTES)
    return block_fail(block, "stack overflow",
                      "a thread has 1 MiB, so use smaller local arrays or less recursion");
  char cause[96] = "illegal memory access (a null, wild or misaligned pointer)";
  if (executor->address)
    snprintf(cause, sizeof cause, "illegal memory access at %p", (void *)executor->address);
  return block_fail(block, cause, "check the kernel's indices, or use gpu::span, which does");
}

static Status run_blocks(Block *block, const Work *work, uint64_t first, uint64_t end) {
  GpuluaBlock *shared = &block->shared_with_kernel;
  const uint32_t *grid = work->grid;
  unsigned *index = shared->index;
  memcpy(shared->grid, grid, sizeof shared->grid);
  memcpy(shared->size, work->block, sizeof shared->size);
  shared->parameters = work->parameters;
  index[0] = (unsigned)(first % grid[0]);
  index[1] = (unsigned)(first / grid[0] % grid[1]);
  index[2] = (unsigned)(first / grid[0] / grid[1]);
  for (; first < end; first++) {
    TRY(block_run(block, work->kernel, &work->cancelled));
    for (int axis = 0; axis < 3 && ++index[axis] == grid[axis]; axis++) index[axis] = 0;
  }
  return OK;
}

Status executor_run(Executor *executor, const Work *work, uint64_t first, uint64_t end) {
  if (work->catch_faults && !executor->has_signal_stack) prepare_for_faults(executor);
  if (sigsetjmp(executor->recovery, 0)) return report_fault(executor);
  executor->armed = work->catch_faults;
  Status status = run_blocks(&executor->block, work, first, end);
  executor->armed = false;
  return status;
}
