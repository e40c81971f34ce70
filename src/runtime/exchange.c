#include "runtime/exchange.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/dlpack.h"
#include "fuse/gate.h"
#include "runtime/foreign.h"
#include "runtime/lease.h"
#include "runtime/runtime.h"

enum { MAJOR_VERSION = 1 };

#define DEFAULT_STREAM ((DeviceStream *)1) // CU_STREAM_LEGACY

// A dtype's name is its kind's, then its bits.
static const char *const KINDS[] = {
    [kDLInt] = "int",       [kDLUInt] = "uint",       [kDLFloat] = "float",
    [kDLBfloat] = "bfloat", [kDLComplex] = "complex", [kDLBool] = "bool",
};
enum { KIND_COUNT = sizeof KINDS / sizeof *KINDS };

// A script can keep a tensor's address past its deleter. So these are reused, the oldest first, and
// never freed: a stale address then leads to an error and not to the heap.
typedef struct Export {
  ManagedTensor tensor; // its manager_ctx is the lease, or NULL once that has ended
  int64_t shape[MAX_AXES], strides[MAX_AXES];
  bool imported;
  struct Export *next_spare;
} Export;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Export *spares, **spares_end = &spares;
static size_t spare_count;

static Export *take_export(void) {
  enum { KEPT_UNUSED = 64 };
  pthread_mutex_lock(&lock);
  Export *export = spare_count > KEPT_UNUSED ? spares : NULL;
  if (export) {
    spares = export->next_spare;
    spare_count--;
  }
  pthread_mutex_unlock(&lock);
  return export ? export : malloc(sizeof *export);
}

static void delete_export(ManagedTensor *tensor) {
  Export *export = (Export *)tensor;
  pthread_mutex_lock(&lock);
  Lease *lease = tensor->manager_ctx;
  if (lease) {
    tensor->manager_ctx = export->next_spare = NULL;
    *spares_end = export;
    spares_end = &export->next_spare;
    spare_count++;
  }
  pthread_mutex_unlock(&lock);
  if (lease) lease_end(lease);
}

static DeviceStream *other_stream(const Context *context, Terms terms) {
  if (terms.stream) return terms.stream;
  const Stream *main = context->main_stream;
  return main->handle == main->own_handle ? DEFAULT_STREAM : main->handle;
}

static DLDataType type_of(DType dtype) {
  DLDataType type = {.bits = (uint8_t)(8 * dtype_size(dtype)), .lanes = 1};
  for (int kind = 0; kind < KIND_COUNT; kind++)
    if (KINDS[kind] && strncmp(dtype_name(dtype), KINDS[kind], strlen(KINDS[kind])) == 0)
      type.code = (uint8_t)kind;
  return type;
}

static DLDevice device_of(const Context *context) {
  const char *ordinal = strchr(context->device->info.id, ':');
  return ordinal ? (DLDevice){kDLCUDA, (int)strtol(ordinal + 1, NULL, 10)} : (DLDevice){kDLCPU, 0};
}

static void describe(const Array *array, Lease *lease, Export *export) {
  *export = (Export){.tensor = {.version = {MAJOR_VERSION, 0},
                                .manager_ctx = lease,
                                .deleter = delete_export,
                                .flags = array->readonly ? DLPACK_FLAG_BITMASK_READ_ONLY : 0}};
  export->tensor.dl_tensor = (DLTensor){.data = array_size(array) ? array_data(array) : NULL,
                                        .device = device_of(array_context(array)),
                                        .ndim = array->shape.ndim,
                                        .dtype = type_of(array->dtype),
                                        .shape = export->shape,
                                        .strides = export->strides};
  for (int axis = 0; axis < array->shape.ndim; axis++) {
    export->shape[axis] = array->shape.lengths[axis];
    // That of an axis with one element means nothing, and some libraries refuse a negative one.
    export->strides[axis] =
        export->shape[axis] > 1 ? array->strides[axis] : llabs(array->strides[axis]);
  }
}

Status exchange_export(const Array *array, Terms terms, ManagedTensor **tensor) {
  TRY(array_check(array));
  Context *context = array_context(array);
  TRY(queue_refuse_capture(context, "exporting an array"));
  runtime_collect(context->runtime);
  // The other library may write from now on, even through another view.
  TRY(gate_buffer(array->buffer, WRITE));
  TRY(stream_lead_foreign(context, other_stream(context, terms)));
  Lease *lease;
  TRY(lease_begin(array->buffer, &lease));
  Export *export = take_export();
  if (!export) {
    lease_end(lease);
    return fail_host_memory();
  }
  buffer_expose(array->buffer, terms.flushed);
  describe(array, lease, export);
  *tensor = &export->tensor;
  return OK;
}

static Status parse_type(DLDataType type, DType *dtype) {
  const char *kind = type.code < KIND_COUNT ? KINDS[type.code] : NULL;
  char name[32] = "bool";
  if (kind && (type.code != kDLBool || type.bits != 8))
    snprintf(name, sizeof name, "%s%d", kind, type.bits);
  if (kind && type.lanes == 1 && dtype_parse(name, dtype) == OK) return OK;
  return fail("no dtype matches the tensor's (code %d, %d bits, %d lanes); convert it first",
              type.code, type.bits, type.lanes);
}

static Status open_device(Runtime *runtime, DLDevice device, Context **context) {
  char id[32] = "cpu";
  if (device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged)
    snprintf(id, sizeof id, "cuda:%d", device.device_id);
  else if (device.device_type != kDLCPU && device.device_type != kDLCUDAHost)
    return fail("the tensor is on a device of DLPack's type %d; move it to the CPU or a CUDA GPU",
                (int)device.device_type);
  return runtime_context(runtime, id, context);
}

// CuPy 14 turns a negative stride from bytes into elements by an unsigned division.
static int64_t mend_stride(int64_t stride, int size) {
  uint64_t bytes;
  bool wrapped = !__builtin_mul_overflow(stride, size, &bytes) && bytes > INT64_MAX;
  return wrapped ? (int64_t)bytes / size : stride;
}

static Status parse(const ManagedTensor *managed, Foreign *foreign) {
  const DLTensor *tensor = &managed->dl_tensor;
  DType dtype;
  TRY(parse_type(tensor->dtype, &dtype));
  if (tensor->ndim > 0 && !tensor->shape) return fail("the tensor's shape is NULL");
  char *data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
  int64_t strides[MAX_AXES];
  for (int axis = 0; tensor->strides && axis < tensor->ndim && axis < MAX_AXES; axis++)
    strides[axis] = mend_stride(tensor->strides[axis], dtype_size(dtype));
  TRY(foreign_describe(data, dtype, tensor->ndim, tensor->shape, tensor->strides ? strides : NULL,
                       foreign));
  if (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY)
    foreign->layout.readonly = "a tensor that was lent for reading";
  return OK;
}

static void call_deleter(void *owner) {
  ManagedTensor *tensor = owner;
  if (tensor->deleter) tensor->deleter(tensor);
}

// Its deleter would be called twice.
static bool is_spent(const Context *context, const ManagedTensor *tensor) {
  if (tensor->deleter == delete_export)
    return !tensor->manager_ctx || ((const Export *)tensor)->imported;
  for (Buffer *buffer = context->shared_buffers; buffer; buffer = buffer->next_shared)
    if (buffer->block->owner == tensor) return tensor->deleter != NULL;
  return false;
}

static Buffer *exported_loan(const Context *context, const ManagedTensor *tensor) {
  if (tensor->deleter != delete_export) return NULL;
  Buffer *buffer = lease_buffer(tensor->manager_ctx, context);
  return buffer && loan_of(buffer) ? buffer : NULL;
}

// Wrapped memory comes back as a view, since a buffer of its own would outlast gpulua_revoke.
static Status import_as_view(ManagedTensor *tensor, const Foreign *foreign, Buffer *buffer,
                             Array *out) {
  TRY(gate_buffer(buffer, WRITE));
  *out = foreign->layout;
  out->buffer = buffer_retain(buffer);
  out->offset = foreign->data ? foreign->data - (char *)buffer->block->data : 0;
  delete_export(tensor);
  leases_collect(buffer->context->runtime);
  return OK;
}

Status exchange_import(Runtime *runtime, ManagedTensor *tensor, Terms terms, Array *out) {
  if (!tensor) return fail("the tensor is NULL");
  if (tensor->version.major != MAJOR_VERSION)
    return fail("this is no DLManagedTensorVersioned of DLPack %d; ask its maker for one, as "
                "__dlpack__(max_version=(1, 0)) does",
                MAJOR_VERSION);
  Context *context;
  TRY(open_device(runtime, tensor->dl_tensor.device, &context));
  if (is_spent(context, tensor))
    return fail("this tensor has been taken already; each serves once, so export another");
  TRY(queue_refuse_capture(context, "importing a tensor"));
  Foreign foreign;
  TRY(parse(tensor, &foreign));
  runtime_collect(runtime);
  TRY(stream_follow_foreign(context, other_stream(context, terms)));
  Buffer *lent = exported_loan(context, tensor);
  if (lent) return import_as_view(tensor, &foreign, lent, out);
  TRY(foreign_wrap(&foreign, context, call_deleter, tensor, out));
  if (tensor->deleter == delete_export) ((Export *)tensor)->imported = true;
  if (terms.flushed) buffer_allow_late_reads(out->buffer);
  Block *block = out->buffer->block;
  block->from_dlpack = true;
  block->writer =
      (StreamUse){context->stream, context->stream->turn}; // for other streams to follow
  runtime->imported_bytes += block->bytes;
  return OK;
}
