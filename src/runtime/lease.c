#include "runtime/lease.h"

#include <pthread.h>

#include "base/memory.h"

struct Lease {
  Lease *previous, *next, *next_ended;
  Context *context;
  Buffer *buffer; // until the runtime closes,
  Block *block;   // and this afterwards
};

typedef struct Leases {
  Lease *all; // for the runtime's thread, or once it has closed for the one that is collecting
  // These are under the lock, which is never held over a release: that may end another lease.
  Lease *ended;
  void (*finish)(Runtime *runtime); // set once the runtime has closed
  bool collecting;
} Leases;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

Status lease_begin(Buffer *buffer, Lease **result) {
  Runtime *runtime = buffer->context->runtime;
  if (!runtime->leases && !(runtime->leases = host_zalloc(1, sizeof(Leases))))
    return fail_host_memory();
  Lease *lease = host_alloc(sizeof *lease);
  if (!lease) return fail_host_memory();
  *lease = (Lease){.next = runtime->leases->all, .context = buffer->context, .buffer = buffer};
  if (lease->next) lease->next->previous = lease;
  buffer_retain(buffer);
  *result = runtime->leases->all = lease;
  return OK;
}

Buffer *lease_buffer(const Lease *lease, const Context *context) {
  return lease->context == context ? lease->buffer : NULL;
}

static void destroy(Leases *leases, Lease *lease) {
  *(lease->previous ? &lease->previous->next : &leases->all) = lease->next;
  if (lease->next) lease->next->previous = lease->previous;
  if (lease->buffer) buffer_release(lease->buffer);
  if (lease->block) {
    block_release(lease->context, lease->block);
    pool_trim(lease->context);
  }
  host_free(lease);
}

// Called with the lock held.
static void collect_and_unlock(Runtime *runtime) {
  Leases *leases = runtime->leases;
  leases->collecting = true;
  for (Lease *lease; (lease = leases->ended);) {
    leases->ended = lease->next_ended;
    pthread_mutex_unlock(&lock);
    destroy(leases, lease);
    pthread_mutex_lock(&lock);
  }
  leases->collecting = false;
  void (*finish)(Runtime *) = leases->all ? NULL : leases->finish;
  pthread_mutex_unlock(&lock);
  if (!finish) return;
  host_free(leases);
  finish(runtime);
}

void lease_end(Lease *lease) {
  Runtime *runtime = lease->context->runtime;
  Leases *leases = runtime->leases;
  pthread_mutex_lock(&lock);
  lease->next_ended = leases->ended;
  leases->ended = lease;
  if (leases->finish && !leases->collecting)
    collect_and_unlock(runtime);
  else
    pthread_mutex_unlock(&lock);
}

void leases_collect(Runtime *runtime) {
  if (!runtime->leases) return;
  pthread_mutex_lock(&lock);
  collect_and_unlock(runtime);
}

// What the host or a module lent to the runtime goes back as it closes, lease or no lease.
void leases_detach(Runtime *runtime) {
  for (Lease *lease = runtime->leases ? runtime->leases->all : NULL; lease; lease = lease->next) {
    Block *block = lease->buffer->block;
    lease->buffer = NULL;
    if (!block->slab && !block->from_dlpack) continue;
    block->references++;
    lease->block = block;
  }
}

void leases_close(Runtime *runtime, void (*finish)(Runtime *runtime)) {
  if (!runtime->leases) {
    finish(runtime);
    return;
  }
  pthread_mutex_lock(&lock);
  runtime->leases->finish = finish;
  collect_and_unlock(runtime);
}
