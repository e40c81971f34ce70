// Device memory, and the way to and from it.
#include <string.h>

#include "device/cuda/gpu.h"

Status gpu_alloc(Device *device, size_t bytes, void **memory) {
  TRY(gpu_enter_out_of_turn(as_gpu(device)));
  CUdeviceptr address;
  // Whole words, since an atomic addition to a small element swaps the word that holds it.
  CUresult result = driver.MemAlloc(&address, bytes ? (bytes + 3) / 4 * 4 : 4);
  // The driver calls a size invalid when it is past all reason.
  if (result == CUDA_ERROR_INVALID_VALUE) result = CUDA_ERROR_OUT_OF_MEMORY;
  if (!result) *memory = (void *)address;
  return gpu_finish(result, "allocate GPU memory");
}

// cuMemFree waits in practice, but does not promise to.
void gpu_free(Device *device, void *memory) {
  if (!gpu_enter_to_clean(as_gpu(device))) return;
  gpu_pause();
  driver.MemFree((CUdeviceptr)memory);
  gpu_resume();
  gpu_leave(OK);
}

Status gpu_check_memory(Device *device, const void *memory, size_t bytes) {
  if (bytes == 0) return OK;
  Gpu *gpu = as_gpu(device);
  TRY(gpu_enter(gpu));
  // Memory that the driver does not know leaves these at zero.
  unsigned type = 0, managed = 0;
  int ordinal = 0;
  CUdeviceptr address = (CUdeviceptr)memory, reached_at = 0, start = 0;
  size_t size = 0;
  CUpointer_attribute attributes[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
  };
  void *values[] = {&type, &managed, &ordinal, &reached_at, &start, &size};
  unsigned count = sizeof values / sizeof *values;
  TRY(gpu_finish(driver.PointerGetAttributes(count, attributes, values, address),
                 "inspect that memory"));
  if (type == CU_MEMORYTYPE_DEVICE && !managed && ordinal != gpu->ordinal)
    return fail("that memory is on cuda:%d, not %s; name its own device", ordinal, device->info.id);
  if (type == 0 || reached_at != address)
    return fail("%s cannot reach that memory; allocate it with CUDA, or copy it", device->info.id);
  size_t offset = address - start;
  if (offset < size && bytes > size - offset)
    return fail("the array spans %zu bytes, but its allocation ends after %zu; check its shape",
                bytes, size - offset);
  return OK;
}

// Where access cannot be enabled, the driver still makes the copy, through pinned host memory.
Status gpu_reach(Device *device, Device *peer) {
  Gpu *gpu = as_gpu(device), *other = as_gpu(peer);
  uint64_t bit = UINT64_C(1) << other->ordinal;
  if (gpu->tried_peers & bit) return OK;
  TRY(gpu_enter(gpu));
  int possible = 0;
  if (driver.DeviceCanAccessPeer(&possible, gpu->handle, other->handle) == CUDA_SUCCESS && possible)
    (void)driver.CtxEnablePeerAccess(other->context, 0);
  gpu->tried_peers |= bit;
  return gpu_leave(OK);
}

Status gpu_upload(Device *device, DeviceStream *stream, void *to, const void *from, size_t bytes) {
  Gpu *gpu = as_gpu(device);
  TRY(gpu_enter(gpu));
  Transfer transfer = {gpu->context, (CUstream)stream, (char *)from, (CUdeviceptr)to, bytes};
  return gpu_finish(staging_upload(&gpu->staging, &transfer), "copy to the GPU");
}

Status gpu_download(Device *device, DeviceStream *stream, void *to, const void *from,
                    size_t bytes) {
  Gpu *gpu = as_gpu(device);
  TRY(gpu_enter(gpu));
  Transfer transfer = {gpu->context, (CUstream)stream, to, (CUdeviceptr)from, bytes};
  return gpu_finish(staging_download(&gpu->staging, &transfer), "copy from the GPU");
}

uint64_t gpu_free_bytes(Device *device) {
  size_t unused = 0, total;
  if (gpu_enter_out_of_turn(as_gpu(device)) != OK) return 0;
  driver.MemGetInfo(&unused, &total);
  gpu_leave(OK);
  return unused;
}

Status gpu_map_boxes(Device *device, const DenseLines *matrix, BoxMap *map) {
  TRY(gpu_enter_out_of_turn(as_gpu(device)));
  const cuuint64_t lengths[] = {(cuuint64_t)matrix->length, (cuuint64_t)matrix->lines};
  const cuuint64_t line_bytes = 2 * (cuuint64_t)matrix->leading;
  const cuuint32_t box[] = {BOX_SIDE, BOX_SIDE}, steps[] = {1, 1};
  CUtensorMap encoded;
  CUresult result = driver.TensorMapEncodeTiled(
      &encoded, CU_TENSOR_MAP_DATA_TYPE_UINT16, 2, (void *)matrix->data, lengths, &line_bytes, box,
      steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  memcpy(map->encoded, &encoded, sizeof map->encoded);
  return gpu_finish(result, "describe the matrix to the GPU");
}
