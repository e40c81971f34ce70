// What the CPU device and a kernel compiled for it say to each other. Shared by C and kernels.
// A kernel runs on a stack of its own, and asks for everything by switching back to the host's.
#pragma once

enum GpuluaRequestKind {
  GPULUA_BLOCK_DONE, // every thread from `first_thread` on has returned
  GPULUA_THREAD_DONE,
  GPULUA_PAUSE, // let the block's other threads run
  GPULUA_PRINT, // `value` bytes of `text`
  GPULUA_TRAP,
  GPULUA_ASSERTION, // `text` says which
  GPULUA_BARRIER,   // answers with the count of non-zero values
  // The rest are met by the lanes in `mask`.
  GPULUA_ACTIVE_MASK,
  GPULUA_SHUFFLE,
  GPULUA_BALLOT,
  GPULUA_MATCH_ANY,
  GPULUA_MATCH_ALL, // answers whether all values are equal
  GPULUA_REDUCE_ADD,
  GPULUA_REDUCE_MIN,
  GPULUA_REDUCE_MAX,
  GPULUA_REDUCE_AND,
  GPULUA_REDUCE_OR,
  GPULUA_REDUCE_XOR,
};

typedef struct {
  enum GpuluaRequestKind kind;
  unsigned mask;
  unsigned source_lane;
  int line;
  long long value; // replaced by the answer
} GpuluaRequest;

typedef struct {
  unsigned grid[3], size[3], index[3];
  unsigned first_thread; // where the entry starts, as a rank in the block
  const void *parameters;

  void (*switch_stack)(void **from, void *to);
  void *host_stack, *kernel_stack;

  unsigned thread; // the rank of the one that asks
  GpuluaRequest request;
  const char *text;
} GpuluaBlock;

// A kernel with launch bounds is aligned to this, divided by the largest power of two within them.
// The alignment of a module's code then tells of a block size that suits all of its kernels.
enum { GPULUA_BOUNDS_PRODUCT = 16384 };

// A module holds one of these for each name that it was compiled with.
typedef struct {
  void (*entry)(GpuluaBlock *block); // never returns
  unsigned parameter_bytes;
} GpuluaKernel;

typedef struct {
  const volatile void *address;
  unsigned long bytes;
} GpuluaVariable;
