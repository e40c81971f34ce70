// Stack switches: a few instructions on x86-64, and elsewhere ucontext, at a system call each.
#include "device/cpu/stack.h"

#ifdef STACK_ASSEMBLY

#define FUNCTION(name)                                                                             \
  ".p2align 4\n.globl " #name "\n.hidden " #name "\n.type " #name ", @function\n" #name ":\n"
#define SAVE_POSITION                                                                              \
  "endbr64; push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; mov %rsp, (%rdi)\n"

// clang-format off
__asm__(".pushsection .text\n"
        FUNCTION(gpulua_stack_switch)
        SAVE_POSITION
        "mov %rsi, %rsp; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "pop %rax; jmp *%rax\n" // `ret` would be mispredicted every time
        FUNCTION(gpulua_stack_start)
        SAVE_POSITION
        "lea (%rsi, %rdx), %rsp; mov %r8, %rdi; xor %ebp, %ebp; push %rbp; jmp *%rcx\n"
        ".popsection");
// clang-format on

#else

#include <stdint.h>
#include <ucontext.h>

#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))

typedef struct {
  void (*entry)(GpuluaBlock *);
  GpuluaBlock *block;
} Call;

UNSANITIZED void gpulua_stack_switch(void **from, void *to) {
  ucontext_t here;
  *from = &here;
  swapcontext(&here, to);
}

// makecontext passes only ints.
UNSANITIZED static void begin(unsigned high, unsigned low) {
  const Call *call = (const Call *)(uintptr_t)((uint64_t)high << 32 | low);
  call->entry(call->block);
}

UNSANITIZED void gpulua_stack_start(void **from, char *stack, size_t bytes,
                                    void (*entry)(GpuluaBlock *), GpuluaBlock *block) {
  Call call = {entry, block};
  uint64_t address = (uintptr_t)&call;
  ucontext_t fresh;
  getcontext(&fresh);
  fresh.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
  fresh.uc_link = NULL;
  makecontext(&fresh, (void (*)(void))begin, 2, (unsigned)(address >> 32), (unsigned)address);
  gpulua_stack_switch(from, &fresh);
}

#endif
