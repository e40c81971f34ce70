// A small transfer is packed into a ring of pinned blocks, so an upload waits for nothing. A large
// one is cut into chunks that several threads copy, since one core is far slower than the bus. The
// threads last for one transfer, which leaves nothing to stop at exit or to lose in a fork.
#include "device/cuda/staging.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/threads.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 // from Linux 5.14; older kernels refuse it, which is harmless
#endif

enum {
  RING_BLOCK_BYTES = 1 << 20,
  RING_ALIGNMENT = 256,
  CHUNK_BYTES = 2 << 20, // one huge page
  LANE_BYTES = 2 * CHUNK_BYTES,
};

static CUresult block_create(PinnedBlock *block, size_t bytes) {
  if (block->data) return CUDA_SUCCESS;
  void *data;
  CUevent idle;
  CUresult result = driver.MemHostAlloc(&data, bytes, 0);
  if (result) return result;
  result = driver.EventCreate(&idle, CU_EVENT_DISABLE_TIMING);
  if (result)
    driver.MemFreeHost(data);
  else
    *block = (PinnedBlock){data, idle};
  return result;
}

static void block_destroy(const PinnedBlock *block) {
  if (!block->data) return;
  driver.EventDestroy(block->idle);
  driver.MemFreeHost(block->data);
}

void staging_close(Staging *staging) {
  for (int i = 0; i < staging->ring_count; i++) block_destroy(&staging->ring[i]);
  for (int lane = 0; lane < MAX_LANES; lane++)
    for (int i = 0; i < 2; i++) block_destroy(&staging->lanes[lane].blocks[i]);
}

// ---- Small transfers

CUresult staging_wait(Staging *staging, CUstream stream) {
  CUresult result = driver.StreamSynchronize(stream);
  if (staging->stream == stream) staging->used = 0;
  return result;
}

// Opens the oldest block if the GPU is done with it, else a new one; waits only as a last resort.
static CUresult ring_advance(Staging *staging) {
  PinnedBlock *ring = staging->ring;
  int count = staging->ring_count;
  CUresult result = count ? driver.EventRecord(ring[count - 1].idle, staging->stream) : 0;
  if (result) return result;
  if (count == 0 || (count < RING_BLOCKS && driver.EventQuery(ring[0].idle) != CUDA_SUCCESS)) {
    result = block_create(&ring[count], RING_BLOCK_BYTES);
    if (!result) staging->ring_count++;
    if (!result || count == 0) return result;
  }
  PinnedBlock oldest = ring[0];
  result = driver.EventSynchronize(oldest.idle);
  if (result) return result;
  memmove(ring, ring + 1, (size_t)(count - 1) * sizeof *ring);
  ring[count - 1] = oldest;
  return CUDA_SUCCESS;
}

static CUresult ring_reserve(Staging *staging, const Transfer *transfer, char **space) {
  bool fits = staging->used == 0 || (staging->stream == transfer->stream &&
                                     transfer->bytes <= RING_BLOCK_BYTES - staging->used);
  if (!fits || staging->ring_count == 0) {
    CUresult result = ring_advance(staging);
    if (result) return result;
    staging->used = 0;
  }
  *space = staging->ring[staging->ring_count - 1].data + staging->used;
  staging->stream = transfer->stream;
  staging->used += (transfer->bytes + RING_ALIGNMENT - 1) / RING_ALIGNMENT * RING_ALIGNMENT;
  return CUDA_SUCCESS;
}

static CUresult upload_small(Staging *staging, const Transfer *transfer) {
  char *space;
  CUresult result = ring_reserve(staging, transfer, &space);
  if (result) return result;
  memcpy(space, transfer->host, transfer->bytes);
  return driver.MemcpyAsync(transfer->device, (CUdeviceptr)space, transfer->bytes,
                            transfer->stream);
}

static CUresult download_small(Staging *staging, const Transfer *transfer) {
  char *space;
  CUresult result = ring_reserve(staging, transfer, &space);
  if (result) return result;
  result =
      driver.MemcpyAsync((CUdeviceptr)space, transfer->device, transfer->bytes, transfer->stream);
  if (!result) result = staging_wait(staging, transfer->stream);
  if (!result) memcpy(transfer->host, space, transfer->bytes);
  return result;
}

// ---- Large transfers. Every lane queues its copies on the transfer's own stream.

typedef struct Job {
  const Transfer *transfer;
  CUresult (*copy_chunks)(struct Job *job, Lane *lane);
  size_t skew; // shortens the first chunk, so that the others each fall on one huge page
  atomic_size_t next_chunk;
} Job;

typedef struct {
  size_t offset, bytes;
} Chunk;

typedef struct {
  Job *job;
  Lane *lane;
  pthread_t thread;
  CUresult result;
} Worker;

// Empty when none is left.
static Chunk take_chunk(Job *job) {
  size_t index = atomic_fetch_add(&job->next_chunk, 1), total = job->transfer->bytes;
  size_t start = index ? index * CHUNK_BYTES - job->skew : 0;
  size_t end = (index + 1) * CHUNK_BYTES - job->skew;
  return (Chunk){start, start >= total ? 0 : (end < total ? end : total) - start};
}

static CUresult copy_chunk(const Job *job, CUdeviceptr to, CUdeviceptr from, size_t bytes,
                           const PinnedBlock *block) {
  CUresult result = driver.MemcpyAsync(to, from, bytes, job->transfer->stream);
  return result ? result : driver.EventRecord(block->idle, job->transfer->stream);
}

static CUresult upload_chunks(Job *job, Lane *lane) {
  const Transfer *transfer = job->transfer;
  for (int turn = 0;; turn ^= 1) {
    Chunk chunk = take_chunk(job);
    if (chunk.bytes == 0) return CUDA_SUCCESS;
    const PinnedBlock *block = &lane->blocks[turn];
    CUresult result = driver.EventSynchronize(block->idle);
    if (result) return result;
    memcpy(block->data, transfer->host + chunk.offset, chunk.bytes);
    result = copy_chunk(job, transfer->device + chunk.offset, (CUdeviceptr)block->data, chunk.bytes,
                        block);
    if (result) return result;
  }
}

// Gives advice on the whole pages inside a range.
static void advise(char *start, size_t bytes, int advice) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), head = -(uintptr_t)start % page;
  if (bytes >= head + page) madvise(start + head, (bytes - head) / page * page, advice);
}

static CUresult download_chunks(Job *job, Lane *lane) {
  const Transfer *transfer = job->transfer;
  Chunk arriving = {0};
  for (int turn = 0;; turn ^= 1) {
    const PinnedBlock *empty = &lane->blocks[turn], *filled = &lane->blocks[turn ^ 1];
    Chunk next = take_chunk(job);
    if (next.bytes) {
      CUresult result = driver.EventSynchronize(empty->idle); // an upload may have left it in use
      if (result) return result;
      result = copy_chunk(job, (CUdeviceptr)empty->data, transfer->device + next.offset, next.bytes,
                          empty);
      if (result) return result;
    }
    if (arriving.bytes) {
      // Fresh pages cost much less in one call than in a fault each.
      advise(transfer->host + arriving.offset, arriving.bytes, MADV_POPULATE_WRITE);
      CUresult result = driver.EventSynchronize(filled->idle);
      if (result) return result;
      memcpy(transfer->host + arriving.offset, filled->data, arriving.bytes);
    }
    if (next.bytes == 0) return CUDA_SUCCESS;
    arriving = next;
  }
}

static CUresult lane_create(Lane *lane) {
  CUresult result = block_create(&lane->blocks[0], CHUNK_BYTES);
  return result ? result : block_create(&lane->blocks[1], CHUNK_BYTES);
}

// A worker that cannot start takes no chunk, so the others do its share.
static void *work(void *argument) {
  Worker *worker = argument;
  CUcontext context = worker->job->transfer->context;
  if (driver.CtxPushCurrent(context) != CUDA_SUCCESS) return NULL;
  if (lane_create(worker->lane) == CUDA_SUCCESS)
    worker->result = worker->job->copy_chunks(worker->job, worker->lane);
  driver.CtxPopCurrent(&context);
  return NULL;
}

static int count_lanes(const Transfer *transfer) {
  size_t lanes = transfer->bytes / LANE_BYTES;
  // This handle would name a different stream on each worker.
  if (lanes < 2 || transfer->stream == CU_STREAM_PER_THREAD) return 1;
  size_t cores = (size_t)usable_cores();
  if (lanes > cores) lanes = cores;
  return lanes < MAX_LANES ? (int)lanes : MAX_LANES;
}

// Returns how many started.
static int start_workers(Job *job, Lane lanes[], Worker workers[], int wanted) {
  int count = 0;
  for (; count < wanted; count++) {
    workers[count] = (Worker){.job = job, .lane = &lanes[count]};
    if (thread_start(&workers[count].thread, NULL, work, &workers[count]) != 0) break;
  }
  return count;
}

static CUresult copy_large(Staging *staging, const Transfer *transfer,
                           CUresult (*copy_chunks)(Job *, Lane *)) {
  CUresult result = lane_create(&staging->lanes[0]);
  if (result) return result;
  // Whole pages only, so that the GPU's side of each chunk stays aligned.
  size_t skew = (uintptr_t)transfer->host % CHUNK_BYTES / 4096 * 4096;
  Job job = {.transfer = transfer, .copy_chunks = copy_chunks, .skew = skew};
  Worker workers[MAX_LANES - 1];
  int count = start_workers(&job, staging->lanes + 1, workers, count_lanes(transfer) - 1);
  result = copy_chunks(&job, &staging->lanes[0]);
  for (int i = 0; i < count; i++) {
    pthread_join(workers[i].thread, NULL);
    if (!result) result = workers[i].result;
  }
  return result;
}

static CUresult upload_large(Staging *staging, const Transfer *transfer) {
  // More than the lanes hold must wait for earlier work anyway: spin on one core, not on all.
  bool overflows = transfer->bytes > (size_t)MAX_LANES * LANE_BYTES;
  CUresult result = overflows ? staging_wait(staging, transfer->stream) : CUDA_SUCCESS;
  return result ? result : copy_large(staging, transfer, upload_chunks);
}

static CUresult download_large(Staging *staging, const Transfer *transfer) {
  if (transfer->bytes >= LANE_BYTES) advise(transfer->host, transfer->bytes, MADV_HUGEPAGE);
  CUresult result = staging_wait(staging, transfer->stream);
  return result ? result : copy_large(staging, transfer, download_chunks);
}

// ---- Either size

// The driver's own way, for when no more memory can be pinned.
static CUresult copy_unstaged(Staging *staging, CUdeviceptr to, CUdeviceptr from,
                              const Transfer *transfer) {
  CUresult result = driver.MemcpyAsync(to, from, transfer->bytes, transfer->stream);
  return result ? result : staging_wait(staging, transfer->stream);
}

CUresult staging_upload(Staging *staging, const Transfer *transfer) {
  if (transfer->bytes == 0) return CUDA_SUCCESS;
  CUresult result = transfer->bytes <= RING_BLOCK_BYTES ? upload_small(staging, transfer)
                                                        : upload_large(staging, transfer);
  if (result != CUDA_ERROR_OUT_OF_MEMORY) return result;
  return copy_unstaged(staging, transfer->device, (CUdeviceptr)transfer->host, transfer);
}

CUresult staging_download(Staging *staging, const Transfer *transfer) {
  if (transfer->bytes == 0) return staging_wait(staging, transfer->stream);
  CUresult result = transfer->bytes <= RING_BLOCK_BYTES ? download_small(staging, transfer)
                                                        : download_large(staging, transfer);
  if (result != CUDA_ERROR_OUT_OF_MEMORY) return result;
  return copy_unstaged(staging, (CUdeviceptr)transfer->host, transfer->device, transfer);
}
