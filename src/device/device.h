// A device is an allocator, a compiler, a queue and a wait, behind one table of functions.
// Each runtime opens its own Device and uses it from one thread at a time; what devices share
// within the process (the driver, worker threads) they guard themselves.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/dtype.h"
#include "base/settings.h"
#include "base/text.h"
#include "fault_record.h"
#include "fused/product/parameters.h"

typedef struct Device Device;
typedef struct DeviceStream DeviceStream;
typedef struct DeviceEvent DeviceEvent;
typedef struct DeviceModule DeviceModule;
typedef struct DeviceGraph DeviceGraph;
typedef struct DeviceTexture DeviceTexture; // these two are in texture.h
typedef struct TextureForm TextureForm;

enum { FIRST_WITH_CLUSTERS = 90 }; // a capability

typedef struct {
  char id[16]; // "cuda:0", "cpu"
  char name[128];
  uint64_t memory;
  uint32_t capability; // 90 for compute capability 9.0; 0 for the CPU
  uint32_t processors, shared_bytes, threads_per_block; // as in its limits
} DeviceInfo;

typedef struct {
  uint32_t grid[3], block[3], threads_per_block;
  uint32_t shared_bytes;    // static plus dynamic, after opting in
  uint32_t parameter_bytes; // of one launch
  uint32_t processors;      // multiprocessors, or worker threads
  // Whether built-ins should launch many threads that stride through memory together. If not, they
  // do better with few threads that each run through one range and meet at no barrier.
  bool wide;
  bool starts_early;   // it takes launches that do
  bool fuses_products; // it runs kernels/fused/product/, and has `map_boxes`
  size_t slab_bytes;   // the pool carves small blocks from slabs of this size; 0 for never
} DeviceLimits;

// Host memory that kernels write at the same address, which saves a download after a wait.
typedef struct {
  FaultRecord fault;
  uint64_t results[8] __attribute__((aligned(16)));
} Mailbox;

// A GPU copies or fills this much in about the time that the host takes to ask for it.
enum { SHORT_MOVE_BYTES = 8 << 20 };

// What a compile makes. The CPU device makes a GPU's products for an H100.
typedef enum {
  PRODUCT_MODULE, // for this device to load
  PRODUCT_PTX,
  PRODUCT_CUBIN,
  PRODUCT_VERDICT, // only the log, with CHECK_ONLY_MACRO defined
} Product;
#define CHECK_ONLY_MACRO "gpulua_check_only"
#define REQUEST_HEADER_NAME "gpulua_header_%d"

// Every file under kernels/ can be included by its name there. Unmarked functions are device code.
typedef struct {
  const char *source;
  const char *file_name;      // as messages and __FILE__ show it
  const char *const *options; // as NVRTC spells them, one word each: -DN=4, -I/dir, --fmad=false
  int option_count;
  const char *const *names;   // C++ names to find afterwards: "ns::scale<float>", "&table"
  int name_count;             // a leading & marks a variable, and the rest are kernels
  const char *const *headers; // their texts, to be included by REQUEST_HEADER_NAME, from 0
  int header_count;
  Product product;
  bool from_user;  // its warnings are kept, and the CPU device refuses whatever NVRTC would
  bool is_builtin; // it uses neither textures nor CUDA's runtime, which NVRTC can then leave out
} CompileRequest;

// Starts the source of a built-in that loses little by a compile that optimises less.
#define QUICK_COMPILE_MARK "// compile quickly\n"

#define SYNCS_GRID_MARK '!' // follows the symbol of a user's kernel that has a grid-wide sync

// What the disk cache keeps.
typedef struct {
  Text image;
  Text symbols; // for each of the request's names, its symbol and a newline; then any warnings
} Binary;

typedef struct {
  void *handle;
  uint32_t max_threads;     // per block, given its registers and launch bounds
  uint32_t preferred_block; // for launches that leave the choice to us
  uint32_t static_shared_bytes;
  uint32_t registers, local_bytes; // of each thread
  uint32_t cluster[3];             // that it was compiled for, else zeros
} DeviceFunction;

typedef struct {
  void *function;                // DeviceFunction.handle
  const DeviceFunction *builtin; // of a built-in kernel, whose handle is NULL while it compiles
  uint32_t grid[3], block[3], shared_bytes;
  uint8_t cluster[3]; // zeros for none
  bool cooperative;
  bool starts_early;      // while the last kernel ends; this one waits for it by itself
  const void *parameters; // each at its natural alignment, in order
  size_t parameter_bytes; // up to the end of the last, with no padding after it
  // Where each parameter starts, up to a UINT32_MAX; it lasts as long as the module. It may be NULL
  // unless the launch is cooperative, or a parameter is aligned to more than 16 bytes.
  const uint32_t *offsets;
} Launch;

// Work for a library. A function of the library's table plans it from typed arguments, which loads
// the library if need be and queues nothing; queue_call then finds the workspace and submits it.
typedef struct LibraryCall LibraryCall;
struct LibraryCall {
  // Queues the work on the stream. On a GPU the context is current, and the stream may be
  // capturing.
  Status (*function)(Device *device, DeviceStream *stream, const LibraryCall *call);
  const void *arguments; // plain bytes, which a recording copies
  size_t argument_bytes;
  void *workspace; // aligned to 256 bytes; NULL if it needs none
  size_t workspace_bytes;
  bool waits; // for the stream, so a graph that holds it is replayed command by command
};

#define LIBRARY_CALL(run, typed_arguments, bytes_of_workspace)                                     \
  ((LibraryCall){.function = (run),                                                                \
                 .arguments = (typed_arguments),                                                   \
                 .argument_bytes = sizeof *(typed_arguments),                                      \
                 .workspace_bytes = (bytes_of_workspace)})

// One table for each library, declared in device/libraries/.
typedef struct BlasLibrary BlasLibrary;
typedef struct FftLibrary FftLibrary;
typedef struct NcclLibrary NcclLibrary;
typedef struct SolverLibrary SolverLibrary;
typedef struct SortLibrary SortLibrary;

typedef struct {
  const BlasLibrary *blas;
  const FftLibrary *fft;
  const NcclLibrary *nccl; // may be NULL
  const SolverLibrary *solver;
  const SortLibrary *sort; // may be NULL
} Libraries;

// One piece of work that runs on a stream, or is recorded for a graph.
typedef struct {
  enum { COMMAND_LAUNCH, COMMAND_COPY, COMMAND_FILL, COMMAND_CALL } kind;
  union {
    Launch launch;
    struct {
      void *to;
      const void *from;
      size_t bytes;
      bool is_from_peer; // of another GPU, which kernels may not reach
    } copy;
    struct {
      void *to;
      uint32_t pattern;
      int width; // 1, 2 or 4 bytes
      size_t count;
    } fill;
    LibraryCall call;
  };
} Command;

// Any function may return DEVICE_LOST with the driver's reason; the caller adds the advice.
typedef struct {
  void (*close)(Device *device); // after everything made from it has been destroyed

  // Aligned to 256 bytes. Lack of room is DEVICE_FULL. `free` first waits for work in flight.
  Status (*alloc)(Device *device, size_t bytes, void **memory);
  void (*free)(Device *device, void *memory);
  // Refuses memory from elsewhere that kernels on this device cannot reach.
  Status (*check_memory)(Device *device, const void *memory, size_t bytes);

  // In stream order. `upload` returns once `from` may be reused, `download` once `to` is filled.
  Status (*upload)(Device *device, DeviceStream *stream, void *to, const void *from, size_t bytes);
  Status (*download)(Device *device, DeviceStream *stream, void *to, const void *from,
                     size_t bytes);
  Status (*submit)(Device *device, DeviceStream *stream, const Command *command);

  // Appends all that decides the compiler's output besides the request: target, compiler, version.
  Status (*describe_compiler)(Device *device, Text *description);
  // `log` gets the compiler's messages. On failure it is empty if that never got to the source.
  Status (*compile)(Device *device, const CompileRequest *request, Binary *binary, Text *log);
  Status (*load)(Device *device, const void *image, size_t bytes, DeviceModule **module);
  void (*unload)(Device *device, DeviceModule *module); // first waits for work in flight
  Status (*function)(Device *device, DeviceModule *module, const char *symbol,
                     DeviceFunction *function);
  Status (*global)(Device *device, DeviceModule *module, const char *symbol, void **address,
                   size_t *bytes);
  // Lets launches of the function ask for up to this much dynamic shared memory.
  Status (*allow_shared)(Device *device, void *function, uint32_t bytes);
  // How many such blocks a processor can hold at once.
  Status (*occupancy)(Device *device, void *function, uint32_t threads, uint32_t shared_bytes,
                      uint32_t *blocks);

  Status (*stream_create)(Device *device, DeviceStream **stream);
  void (*stream_destroy)(Device *device, DeviceStream *stream);
  Status (*stream_wait)(Device *device, DeviceStream *stream);
  Status (*stream_follow)(Device *device, DeviceStream *stream, DeviceEvent *event);

  Status (*event_create)(Device *device, bool timed, DeviceEvent **event);
  void (*event_destroy)(Device *device, DeviceEvent *event);
  Status (*event_record)(Device *device, DeviceEvent *event, DeviceStream *stream);
  Status (*event_wait)(Device *device, DeviceEvent *event);
  Status (*event_done)(Device *device, DeviceEvent *event, bool *done);
  Status (*event_seconds)(Device *device, DeviceEvent *from, DeviceEvent *to, double *seconds);

  // The rest may be NULL.
  // As `submit`, but the driver may get the command later: before the next call of any other
  // function here, such as `deliver`, which does nothing else.
  Status (*post)(Device *device, DeviceStream *stream, const Command *command);
  void (*deliver)(Device *device);
  uint64_t (*free_bytes)(Device *device); // goes with `post`; 0 if it cannot tell
  // Without this, or with `*graph` NULL, a recording is replayed command by command.
  Status (*graph_create)(Device *device, const Command *commands, size_t count,
                         DeviceGraph **graph);
  Status (*graph_launch)(Device *device, DeviceGraph *graph, DeviceStream *stream);
  void (*graph_destroy)(Device *device, DeviceGraph *graph);
  // 0 past the last parameter, and SIZE_MAX where the driver cannot tell.
  Status (*parameter_bytes)(Device *device, void *function, int index, size_t *bytes);
  // Copies contiguous texels, and waits. Destroying one first waits for work in flight.
  Status (*texture_create)(Device *device, DeviceStream *stream, const TextureForm *form,
                           const void *texels, DeviceTexture *texture);
  void (*texture_destroy)(Device *device, DeviceTexture *texture);
  // The address and the bytes between lines are multiples of 16, and the counts under 2^31.
  Status (*map_boxes)(Device *device, const DenseLines *matrix, BoxMap *map);
  // Devices that have the same function here can copy each other's memory and follow each other's
  // events. It opens the direct path to the peer's memory, if the hardware has one.
  Status (*reach)(Device *device, Device *peer);
} DeviceOps;

// The first member of each back end's own struct.
struct Device {
  const DeviceOps *ops;
  Libraries libraries;
  struct FftPlan *fft_plans; // see libraries/fft.h
  DeviceInfo info;
  DeviceLimits limits;
  Mailbox *mailbox;      // zeroed at first
  unsigned *fault_claim; // one word of device memory, zeroed at first
  // While this is set, a device that has `post` calls it before anything that commands could
  // affect.
  Status (*before_use)(void *user);
  void *user;
};

// Starts the driver. Fails with the reason, and the remedy, when there is no usable GPU.
// A CUstream may be passed wherever a CUDA device takes a DeviceStream.
Status cuda_device_count(int *count);
Status cuda_device_info(int ordinal, DeviceInfo *info);
Status cuda_device_open(int ordinal, Device **device);
// Appends a "name: version" line each for the driver, NVRTC, cuBLAS and CUB, or why it is missing.
void cuda_describe_libraries(Text *lines);
// NVRTC for an H100, with no need of a GPU: as DeviceOps has them. Each fails if there is no NVRTC.
Status cuda_describe_offline(Text *description);
Status cuda_compile_offline(const CompileRequest *request, Binary *binary, Text *log);
// An NVTX range on the calling thread.
void cuda_range_push(const char *name);
void cuda_range_pop(void);

void cpu_device_info(DeviceInfo *info);
// `settings` outlives the device.
Status cpu_device_open(const Settings *settings, Device **device);
