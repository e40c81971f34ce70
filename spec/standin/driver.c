// A stand-in for libcuda.so.1, with one GPU unless asked. Its memory is the host's, and it runs
// copies and fills but no kernel. A stream does nothing until something waits for it, so a missing
// wait always shows.
//   STANDIN_VERSION (13000), STANDIN_ARCHITECTURE (90), STANDIN_MEMORY (in MiB, and not enforced),
//   STANDIN_PINNED (how many pinned allocations succeed), STANDIN_GPUS (1),
//   STANDIN_CROWDING (the MiB from which an allocation leaves no room for a module, until it is
//   freed), STANDIN_ONE_THREAD (1 refuses launches from any thread but the first),
//   STANDIN_SLOW (1 makes each copy take a while, and prints "graph" when one is launched)
#include <cuda.h>
#include <elf.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#undef cuGetProcAddress
#define EXPORTED __attribute__((visibility("default")))

// A place in a stream: how many of its steps come before.
struct CUevent_st {
  CUstream stream;
  size_t place;
};

typedef struct {
  struct CUevent_st after;
  char *to;
  const char *from; // NULL for a fill
  size_t bytes;
  unsigned pattern, width;
} Step;

struct CUstream_st {
  Step *steps;
  size_t count, capacity, done;
  CUstream next; // streams are never freed, since events point at them
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUstream_st default_stream, *streams = &default_stream;
static _Atomic long pinned_count;

static long setting(const char *name, long fallback) {
  const char *text = getenv(name);
  return text ? strtol(text, NULL, 10) : fallback;
}

static CUstream named(CUstream stream) {
  return !stream || stream == CU_STREAM_LEGACY ? &default_stream : stream;
}

static void run_to(struct CUevent_st end) {
  while (end.stream && end.stream->done < end.place) {
    Step step = end.stream->steps[end.stream->done++];
    run_to(step.after);
    if (step.from) memmove(step.to, step.from, step.bytes);
    for (size_t at = 0; !step.from && at < step.bytes; at += step.width)
      memcpy(step.to + at, &step.pattern, step.width);
  }
}

static CUresult add(CUstream handle, Step step) {
  CUstream stream = named(handle);
  pthread_mutex_lock(&lock);
  if (stream->count == stream->capacity) {
    stream->capacity = 2 * stream->capacity + 4;
    if (!(stream->steps = realloc(stream->steps, stream->capacity * sizeof step))) abort();
  }
  stream->steps[stream->count++] = step;
  pthread_mutex_unlock(&lock);
  return CUDA_SUCCESS;
}

static CUresult EventRecord(CUevent event, CUstream stream) {
  pthread_mutex_lock(&lock);
  *event = (struct CUevent_st){named(stream), named(stream)->count};
  pthread_mutex_unlock(&lock);
  return CUDA_SUCCESS;
}

static CUresult EventSynchronize(CUevent event) {
  pthread_mutex_lock(&lock);
  run_to(*event);
  pthread_mutex_unlock(&lock);
  return CUDA_SUCCESS;
}

static CUresult EventQuery(CUevent event) {
  pthread_mutex_lock(&lock);
  bool done = !event->stream || event->stream->done >= event->place;
  pthread_mutex_unlock(&lock);
  return done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static CUresult StreamSynchronize(CUstream stream) {
  struct CUevent_st end;
  EventRecord(&end, stream);
  return EventSynchronize(&end);
}

static CUresult StreamQuery(CUstream stream) {
  struct CUevent_st end;
  EventRecord(&end, stream);
  return EventQuery(&end);
}

static CUresult CtxSynchronize(void) {
  for (CUstream stream = streams; stream; stream = stream->next) StreamSynchronize(stream);
  return CUDA_SUCCESS;
}

static CUresult StreamCreate(CUstream *stream) {
  if (!(*stream = calloc(1, sizeof **stream))) return CUDA_ERROR_OUT_OF_MEMORY;
  (*stream)->next = streams;
  streams = *stream;
  return CUDA_SUCCESS;
}

static CUresult StreamWaitEvent(CUstream stream, CUevent event) {
  return add(stream, (Step){.after = *event});
}

static CUresult MemcpyAsync(char *to, const char *from, size_t bytes, CUstream stream) {
  if (setting("STANDIN_SLOW", 0)) usleep(10);
  return add(stream, (Step){.to = to, .from = from, .bytes = bytes});
}

#define MEMSET(bits)                                                                               \
  static CUresult MemsetD##bits##Async(char *to, uint##bits##_t value, size_t count,               \
                                       CUstream stream) {                                          \
    return add(                                                                                    \
        stream,                                                                                    \
        (Step){.to = to, .bytes = count * sizeof value, .pattern = value, .width = sizeof value}); \
  }
MEMSET(8)
MEMSET(16)
MEMSET(32)

static void *_Atomic crowding;

static CUresult MemAlloc(void **memory, size_t bytes) {
  if (posix_memalign(memory, 256, bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
  if (bytes >> 20 >= (size_t)setting("STANDIN_CROWDING", 1 << 30)) crowding = *memory;
  return CUDA_SUCCESS;
}

static CUresult MemFree(void *memory) {
  if (memory == crowding) crowding = NULL;
  free(memory);
  return CUDA_SUCCESS;
}

static CUresult MemGetInfo(size_t *unused) {
  *unused = crowding ? 0 : (size_t)setting("STANDIN_MEMORY", 1024) << 20;
  return CUDA_SUCCESS;
}

static CUresult MemHostAlloc(void **memory, size_t bytes) {
  if (pinned_count >= setting("STANDIN_PINNED", 1000)) return CUDA_ERROR_OUT_OF_MEMORY;
  pinned_count++;
  return MemAlloc(memory, bytes);
}

static CUresult EventCreate(CUevent *event) {
  return (*event = calloc(1, sizeof **event)) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult release(void *memory) {
  free(memory);
  return CUDA_SUCCESS;
}

static CUresult PointerGetAttributes(unsigned count, const CUpointer_attribute *which,
                                     void **values, CUdeviceptr address) {
  for (unsigned i = 0; i < count; i++) {
    if (which[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) *(unsigned *)values[i] = CU_MEMORYTYPE_DEVICE;
    if (which[i] == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) *(CUdeviceptr *)values[i] = address;
  }
  return CUDA_SUCCESS;
}

static CUresult DeviceGetAttribute(int *value, CUdevice_attribute which) {
  int architecture = (int)setting("STANDIN_ARCHITECTURE", 90);
  switch (which) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = architecture / 10; break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = architecture % 10; break;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = 1024; break;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 8; break;
  default: *value = 65535;
  }
  return CUDA_SUCCESS;
}

static CUresult FuncGetAttribute(int *value, CUfunction_attribute which) {
  *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
  return CUDA_SUCCESS;
}

// A module is a copy of a cubin, or of the start of PTX, which has no symbols to find.
static CUresult ModuleLoadDataEx(Elf64_Ehdr **module, const Elf64_Ehdr *image) {
  if (crowding) return CUDA_ERROR_OUT_OF_MEMORY;
  size_t bytes = SELFMAG;
  if (memcmp(image, ELFMAG, SELFMAG) == 0)
    bytes = image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr);
  if (!(*module = calloc(1, bytes + sizeof *image))) return CUDA_ERROR_OUT_OF_MEMORY;
  memcpy(*module, image, bytes);
  return CUDA_SUCCESS;
}

// Variables that start as zeros have no place in the image, so they all share one.
static CUresult ModuleGetGlobal(void **address, size_t *bytes, Elf64_Ehdr *module,
                                const char *name) {
  static char zeros[1 << 16];
  char *image = (char *)module;
  const Elf64_Shdr *sections = (void *)(image + module->e_shoff);
  for (const Elf64_Shdr *table = sections; table < sections + module->e_shnum; table++) {
    const Elf64_Sym *symbols = (void *)(image + table->sh_offset);
    for (size_t i = 0; table->sh_type == SHT_SYMTAB && i < table->sh_size / sizeof *symbols; i++) {
      if (strcmp(image + sections[table->sh_link].sh_offset + symbols[i].st_name, name) != 0)
        continue;
      const Elf64_Shdr *home = &sections[symbols[i].st_shndx];
      *address =
          home->sh_type == SHT_NOBITS ? zeros : image + home->sh_offset + symbols[i].st_value;
      *bytes = symbols[i].st_size;
      return CUDA_SUCCESS;
    }
  }
  return CUDA_ERROR_NOT_FOUND;
}

static CUresult ModuleGetFunction(void **function, Elf64_Ehdr *module, const char *name) {
  size_t bytes;
  *function = module;
  return module->e_shnum ? ModuleGetGlobal(function, &bytes, module, name) : CUDA_SUCCESS;
}

static CUresult LaunchKernel(void) {
  bool is_refused = setting("STANDIN_ONE_THREAD", 0) && syscall(SYS_gettid) != getpid();
  return is_refused ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

// A graph is a row of steps, in which a kernel's does nothing. It serves as its own runnable form.
struct CUgraph_st {
  Step steps[64];
  int count;
};

static CUresult GraphCreate(CUgraph *graph) {
  return (*graph = calloc(1, sizeof **graph)) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult GraphAddKernelNode(Step **node, CUgraph graph) {
  *node = &graph->steps[graph->count++];
  return CUDA_SUCCESS;
}

static CUresult GraphExecMemcpyNodeSetParams(CUgraph graph, Step *node, const CUDA_MEMCPY3D *copy) {
  (void)graph;
  *node = (Step){
      .to = (char *)copy->dstDevice, .from = (char *)copy->srcDevice, .bytes = copy->WidthInBytes};
  return CUDA_SUCCESS;
}

static CUresult GraphExecMemsetNodeSetParams(CUgraph graph, Step *node,
                                             const CUDA_MEMSET_NODE_PARAMS *fill) {
  (void)graph;
  *node = (Step){.to = (char *)fill->dst,
                 .bytes = fill->width * fill->elementSize,
                 .pattern = fill->value,
                 .width = fill->elementSize};
  return CUDA_SUCCESS;
}

#define ADD_NODE(kind)                                                                             \
  static CUresult GraphAdd##kind##Node(Step **node, CUgraph graph, void *after, size_t count,      \
                                       const void *parameters) {                                   \
    (void)after, (void)count;                                                                      \
    GraphAddKernelNode(node, graph);                                                               \
    return GraphExec##kind##NodeSetParams(graph, *node, parameters);                               \
  }
ADD_NODE(Memcpy)
ADD_NODE(Memset)

// Under its own name it would have to match a declaration that only later headers have.
EXPORTED CUresult add_edges(void) __asm__("cuGraphAddDependencies_v2");
CUresult add_edges(void) { return CUDA_SUCCESS; }

static CUresult GraphInstantiateWithFlags(CUgraph *runnable, CUgraph graph) {
  *runnable = graph;
  return CUDA_SUCCESS;
}

static CUresult GraphLaunch(CUgraph graph, CUstream stream) {
  if (setting("STANDIN_SLOW", 0)) puts("graph");
  CUresult result = LaunchKernel();
  for (int i = 0; i < graph->count && !result; i++) add(stream, graph->steps[i]);
  return result;
}

static CUresult DeviceGetName(char *name, int size) {
  snprintf(name, (size_t)size, "Stand-in");
  return CUDA_SUCCESS;
}

static CUresult DeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

static CUresult DeviceGetUuid(CUuuid *uuid, CUdevice device) {
  *uuid = (CUuuid){{1, (char)device}};
  return CUDA_SUCCESS;
}

#define ANSWER(name, type, value)                                                                  \
  static CUresult name(type *answer) { /* NOLINT(bugprone-macro-parentheses) */                    \
    *answer = (value);                                                                             \
    return CUDA_SUCCESS;                                                                           \
  }
ANSWER(DriverGetVersion, int, (int)setting("STANDIN_VERSION", 13000))
ANSWER(DeviceTotalMem, size_t, (size_t)setting("STANDIN_MEMORY", 1024) << 20)
ANSWER(DeviceGetCount, int, (int)setting("STANDIN_GPUS", 1))
ANSWER(give_handle, void *, &default_stream)

static CUresult succeed(void) { return CUDA_SUCCESS; }
static CUresult refuse(void) { return CUDA_ERROR_NOT_SUPPORTED; }

// The functions above leave out the last parameters where they have no use for them.
EXPORTED CUresult cuGetProcAddress_v2(const char *symbol, void **pfn, int cudaVersion,
                                      cuuint64_t flags,
                                      CUdriverProcAddressQueryResult *symbolStatus) {
#define OWN(name)                                                                                  \
  { "cu" #name, (void *)(name) }
#define AS(name, function)                                                                         \
  { "cu" #name, (void *)(function) }
  static const struct {
    const char *name;
    void *function;
  } FUNCTIONS[] = {
      OWN(CtxSynchronize),
      OWN(DeviceGet),
      OWN(DeviceGetAttribute),
      OWN(DeviceGetCount),
      OWN(DeviceGetName),
      OWN(DeviceGetUuid),
      OWN(DeviceTotalMem),
      OWN(DriverGetVersion),
      OWN(EventCreate),
      OWN(EventQuery),
      OWN(EventRecord),
      OWN(EventSynchronize),
      OWN(FuncGetAttribute),
      OWN(GraphAddKernelNode),
      OWN(GraphAddMemcpyNode),
      OWN(GraphAddMemsetNode),
      OWN(GraphCreate),
      OWN(GraphExecMemcpyNodeSetParams),
      OWN(GraphExecMemsetNodeSetParams),
      OWN(GraphInstantiateWithFlags),
      OWN(GraphLaunch),
      OWN(MemAlloc),
      OWN(MemGetInfo),
      OWN(MemHostAlloc),
      OWN(MemcpyAsync),
      OWN(MemsetD16Async),
      OWN(MemsetD32Async),
      OWN(MemsetD8Async),
      OWN(ModuleGetFunction),
      OWN(ModuleGetGlobal),
      OWN(ModuleLoadDataEx),
      OWN(PointerGetAttributes),
      OWN(StreamCreate),
      OWN(StreamQuery),
      OWN(StreamSynchronize),
      OWN(StreamWaitEvent),
      AS(CtxGetCurrent, give_handle),
      AS(CtxPopCurrent, give_handle),
      AS(CtxPushCurrent, succeed),
      AS(DevicePrimaryCtxRelease, succeed),
      AS(DevicePrimaryCtxRetain, give_handle),
      AS(EventDestroy, release),
      AS(FuncSetAttribute, succeed),
      AS(GraphDestroy, release),
      AS(GraphExecDestroy, succeed),
      AS(GraphExecKernelNodeSetParams, succeed),
      AS(Init, succeed),
      OWN(LaunchKernel),
      AS(LaunchKernelEx, LaunchKernel),
      OWN(MemFree),
      AS(MemFreeHost, release),
      AS(ModuleUnload, release),
      AS(TensorMapEncodeTiled, succeed),
      AS(StreamDestroy, StreamSynchronize),
  };
  (void)cudaVersion, (void)flags;
  *symbolStatus = CU_GET_PROC_ADDRESS_SUCCESS;
  *pfn = (void *)refuse;
  for (size_t i = 0; i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++)
    if (strcmp(symbol, FUNCTIONS[i].name) == 0) *pfn = FUNCTIONS[i].function;
  return CUDA_SUCCESS;
}
