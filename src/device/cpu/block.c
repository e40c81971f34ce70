// The kernel runs a block's threads as a plain loop until one must wait. That thread's part of the
// stack is then copied aside, and the loop starts again after it. With all threads taking turns on
// one stack, each has a guard page, a worker needs one mapping, and waiting threads, whose frames
// are a few hundred bytes, stay in the cache.
#include "device/cpu/block.h"

#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "device/cpu/stack.h"

enum { SMALLEST_SLOT = 320 }; // not a power of two, which would crowd a few cache sets

Status block_fail(const Block *block, const char *cause, const char *advice) {
  const unsigned *index = block->shared_with_kernel.index;
  return fail("%s in block (%u, %u, %u); %s", cause, index[0], index[1], index[2], advice);
}

static Status thread_fail(const Block *block, const char *what, const char *advice) {
  const GpuluaBlock *shared = &block->shared_with_kernel;
  char cause[512];
  snprintf(cause, sizeof cause, "%s at kernel line %d, for thread %u", what, shared->request.line,
           shared->thread);
  return block_fail(block, cause, advice);
}

static unsigned thread_count(const Block *block) {
  const unsigned *size = block->shared_with_kernel.size;
  return size[0] * size[1] * size[2];
}

static Status widen_slots(Block *block, size_t bytes) {
  size_t slot_bytes = block->slot_bytes ? block->slot_bytes : SMALLEST_SLOT;
  while (slot_bytes < bytes) slot_bytes *= 2;
  char *saved = host_alloc(slot_bytes * BLOCK_THREADS);
  if (!saved) return fail_host_memory();
  for (size_t thread = 0; block->saved && thread < BLOCK_THREADS; thread++)
    memcpy(saved + thread * slot_bytes, block->saved + thread * block->slot_bytes,
           block->saved_bytes[thread]);
  host_free(block->saved);
  block->saved = saved;
  block->slot_bytes = slot_bytes;
  return OK;
}

static void start_waiting(Block *block) {
  block->warp_count = (thread_count(block) + WARP_SIZE - 1) / WARP_SIZE;
  for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
    warp->ready = warp->at_barrier = warp->at_operation = 0;
}

static Status suspend(Block *block) {
  const GpuluaBlock *shared = &block->shared_with_kernel;
  const GpuluaRequest *request = &shared->request;
  unsigned thread = shared->thread, lane = thread % WARP_SIZE;
  if (thread >= BLOCK_THREADS)
    return block_fail(block, "threadIdx was overwritten", "check the indices into shared memory");
  if (request->kind > GPULUA_ACTIVE_MASK && !(request->mask >> lane & 1))
    return thread_fail(block, "a warp operation's mask leaves out the calling lane",
                       "every lane that calls it must be in the mask");

  const char *from = (char *)shared->kernel_stack - STACK_MARGIN;
  size_t bytes = (size_t)(block->stack + block->stack_bytes - from);
  if (bytes > block->slot_bytes) TRY(widen_slots(block, bytes));
  memcpy(block->saved + thread * block->slot_bytes, from, bytes);
  block->saved_bytes[thread] = (uint32_t)bytes;

  if (!block->warp_count) start_waiting(block);
  Warp *warp = &block->warps[thread / WARP_SIZE];
  warp->requests[lane] = *request;
  uint32_t *set = request->kind == GPULUA_PAUSE     ? &warp->ready
                  : request->kind == GPULUA_BARRIER ? &warp->at_barrier
                                                    : &warp->at_operation;
  *set |= 1u << lane;
  return OK;
}

// Deals with what the kernel came back for.
static Status serve(Block *block) {
  GpuluaBlock *shared = &block->shared_with_kernel;
  while (shared->request.kind == GPULUA_PRINT) {
    fwrite(shared->text, 1, (size_t)shared->request.value, stdout);
    gpulua_stack_switch(&shared->host_stack, shared->kernel_stack);
  }
  switch (shared->request.kind) {
  case GPULUA_BLOCK_DONE:
  case GPULUA_THREAD_DONE: return OK;
  case GPULUA_TRAP:
    return thread_fail(block, "the kernel trapped", "see what leads it to call __trap");
  case GPULUA_ASSERTION: {
    char what[384];
    snprintf(what, sizeof what, "assertion '%.300s' failed", shared->text);
    return thread_fail(block, what, "check the kernel's arguments");
  }
  default: return suspend(block);
  }
}

static Status resume(Block *block, unsigned thread) {
  GpuluaBlock *shared = &block->shared_with_kernel;
  size_t bytes = block->saved_bytes[thread];
  char *to = block->stack + block->stack_bytes - bytes;
  memcpy(to, block->saved + thread * block->slot_bytes, bytes);
  shared->request.value = block->warps[thread / WARP_SIZE].requests[thread % WARP_SIZE].value;
  gpulua_stack_switch(&shared->host_stack, to + STACK_MARGIN);
  return serve(block);
}

static Status fail_divergent(const Block *block, unsigned thread, int line, const char *others) {
  char cause[256];
  snprintf(cause, sizeof cause, "divergent barrier: thread %u waits at kernel line %d %s", thread,
           line, others);
  return block_fail(block, cause,
                    "all threads that a barrier or a warp's mask names must reach it, or return");
}

// With no thread ready, those left must all be at one barrier.
static Status release_barrier(Block *block, bool *finished) {
  const GpuluaRequest *first = NULL;
  long long count = 0;
  for (unsigned index = 0; index < block->warp_count; index++) {
    const Warp *warp = &block->warps[index];
    FOR_EACH_LANE(lane, warp->at_operation) {
      return fail_divergent(block, index * WARP_SIZE + lane, warp->requests[lane].line,
                            "for lanes of its warp that wait elsewhere");
    }
    FOR_EACH_LANE(lane, warp->at_barrier) {
      const GpuluaRequest *request = &warp->requests[lane];
      if (!first) first = request;
      count += request->value != 0;
      if (request->line == first->line) continue;
      char others[48];
      snprintf(others, sizeof others, "and others at line %d", first->line);
      return fail_divergent(block, index * WARP_SIZE + lane, request->line, others);
    }
  }
  for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
    FOR_EACH_LANE(lane, warp->at_barrier) warp->requests[lane].value = count;
    warp->ready = warp->at_barrier;
    warp->at_barrier = 0;
  }
  *finished = !first;
  return OK;
}

// Gives each ready thread one turn, and says whether any of them paused.
static Status take_turns(Block *block, bool *paused) {
  for (unsigned index = 0; index < block->warp_count; index++) {
    Warp *warp = &block->warps[index];
    uint32_t ready = warp->ready;
    warp->ready = 0;
    FOR_EACH_LANE(lane, ready) TRY(resume(block, index * WARP_SIZE + lane));
    *paused |= warp->ready != 0;
  }
  return OK;
}

static Status run_waiting(Block *block, const atomic_bool *cancelled) {
  for (;;) {
    bool any_ready = false, finished = false, paused = false;
    for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
      warp_resolve(warp);
      any_ready |= warp->ready != 0;
    }
    if (!any_ready) TRY(release_barrier(block, &finished));
    if (finished) return OK;
    TRY(take_turns(block, &paused));
    if (paused && atomic_load(cancelled)) return OK;
    if (paused) sched_yield(); // it may be waiting for a block on a worker that has no core
  }
}

Status block_run(Block *block, const GpuluaKernel *kernel, const atomic_bool *cancelled) {
  GpuluaBlock *shared = &block->shared_with_kernel;
  shared->switch_stack = gpulua_stack_switch;
  block->warp_count = 0;
  unsigned threads = thread_count(block);
  for (shared->first_thread = 0; shared->first_thread < threads;
       shared->first_thread = shared->thread + 1) {
    gpulua_stack_start(&shared->host_stack, block->stack, block->stack_bytes, kernel->entry,
                       shared);
    TRY(serve(block));
    if (shared->request.kind == GPULUA_BLOCK_DONE) break;
  }
  return block->warp_count ? run_waiting(block, cancelled) : OK;
}

void block_free(Block *block) { host_free(block->saved); }
