// Texture objects, each over a CUDA array of its own, or over plain memory for tex1Dfetch.
#include <string.h>

#include "device/cuda/gpu.h"
#include "device/texture.h"

static CUarray_format array_format(DType dtype) {
  switch (dtype) {
  case UINT8: return CU_AD_FORMAT_UNSIGNED_INT8;
  case UINT16: return CU_AD_FORMAT_UNSIGNED_INT16;
  case UINT32: return CU_AD_FORMAT_UNSIGNED_INT32;
  case INT8: return CU_AD_FORMAT_SIGNED_INT8;
  case INT16: return CU_AD_FORMAT_SIGNED_INT16;
  case INT32: return CU_AD_FORMAT_SIGNED_INT32;
  case FLOAT16: return CU_AD_FORMAT_HALF;
  default: return CU_AD_FORMAT_FLOAT;
  }
}

static Status check_extent(const Gpu *gpu, const size_t extent[3]) {
  static const CUdevice_attribute LIMITS[3][3] = {
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT},
      {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
       CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH}};
  int axes = 1 + (extent[1] > 0) + (extent[2] > 0);
  for (int axis = 0; axis < axes; axis++) {
    int limit;
    TRY(driver_check(driver.DeviceGetAttribute(&limit, LIMITS[axes - 1][axis], gpu->handle),
                     "query the GPU"));
    if (extent[axis] > (size_t)limit)
      return fail("the texture is %zu long along %c, and this GPU's limit for %d-D ones is %d",
                  extent[axis], "xyz"[axis], axes, limit);
  }
  return OK;
}

static size_t row_bytes(const TextureForm *form) {
  return form->extent[0] * (size_t)form->channels * (size_t)dtype_size(form->dtype);
}

static CUresult fill(CUarray array, const TextureForm *form, const void *texels, CUstream stream) {
  size_t row = row_bytes(form);
  size_t height = form->extent[1] ? form->extent[1] : 1;
  CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                        .srcDevice = (CUdeviceptr)texels,
                        .srcPitch = row,
                        .srcHeight = height,
                        .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                        .dstArray = array,
                        .WidthInBytes = row,
                        .Height = height,
                        .Depth = form->extent[2] ? form->extent[2] : 1};
  return driver.Memcpy3DAsync(&copy, stream);
}

static CUresult create_object(const CUDA_RESOURCE_DESC *resource, const TextureForm *form,
                              uint64_t *handle) {
  static const CUaddress_mode MODES[] = {[EDGE_CLAMP] = CU_TR_ADDRESS_MODE_CLAMP,
                                         [EDGE_WRAP] = CU_TR_ADDRESS_MODE_WRAP,
                                         [EDGE_MIRROR] = CU_TR_ADDRESS_MODE_MIRROR,
                                         [EDGE_BORDER] = CU_TR_ADDRESS_MODE_BORDER};
  CUDA_TEXTURE_DESC sampling = {
      .addressMode = {MODES[form->edge], MODES[form->edge], MODES[form->edge]},
      .filterMode = form->linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
      .flags = (form->normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
               (form->linear || dtype_is_float(form->dtype) ? 0 : CU_TRSF_READ_AS_INTEGER)};
  CUtexObject object = 0;
  CUresult result = driver.TexObjectCreate(&object, resource, &sampling, NULL);
  *handle = object;
  return result;
}

static CUresult store_in_array(const TextureForm *form, const void *texels, CUstream stream,
                               CUDA_RESOURCE_DESC *resource, void **storage) {
  CUDA_ARRAY3D_DESCRIPTOR layout = {.Width = form->extent[0],
                                    .Height = form->extent[1],
                                    .Depth = form->extent[2],
                                    .Format = array_format(form->dtype),
                                    .NumChannels = (unsigned)form->channels};
  resource->resType = CU_RESOURCE_TYPE_ARRAY;
  CUresult result = driver.Array3DCreate(&resource->res.array.hArray, &layout);
  if (result) return result;
  *storage = resource->res.array.hArray;
  return fill(*storage, form, texels, stream);
}

static CUresult store_in_memory(const TextureForm *form, const void *texels, CUstream stream,
                                CUDA_RESOURCE_DESC *resource, void **storage) {
  CUdeviceptr memory;
  CUresult result = driver.MemAlloc(&memory, row_bytes(form));
  if (result) return result;
  *storage = (void *)memory;
  resource->resType = CU_RESOURCE_TYPE_LINEAR;
  resource->res.linear.devPtr = memory;
  resource->res.linear.format = array_format(form->dtype);
  resource->res.linear.numChannels = (unsigned)form->channels;
  resource->res.linear.sizeInBytes = row_bytes(form);
  return driver.MemcpyAsync(memory, (CUdeviceptr)texels, row_bytes(form), stream);
}

static void free_storage(DeviceTexture *texture) {
  if (texture->fetched)
    driver.MemFree((CUdeviceptr)texture->storage);
  else
    driver.ArrayDestroy(texture->storage);
  texture->storage = NULL;
}

Status gpu_texture_create(Device *device, DeviceStream *stream, const TextureForm *form,
                          const void *texels, DeviceTexture *texture) {
  if (!form->fetched) TRY(check_extent(as_gpu(device), form->extent));
  TRY(gpu_enter(as_gpu(device)));
  CUDA_RESOURCE_DESC resource;
  memset(&resource, 0, sizeof resource); // the whole of its union
  *texture = (DeviceTexture){.fetched = form->fetched};
  CUresult result = (form->fetched ? store_in_memory : store_in_array)(
      form, texels, (CUstream)stream, &resource, &texture->storage);
  if (!result) result = driver.StreamSynchronize((CUstream)stream);
  if (!result) result = create_object(&resource, form, &texture->handle);
  if (result && texture->storage) free_storage(texture);
  return gpu_finish(result, "make the texture");
}

void gpu_texture_destroy(Device *device, DeviceTexture *texture) {
  if (!gpu_enter_to_clean(as_gpu(device))) return;
  gpu_pause();
  driver.TexObjectDestroy(texture->handle);
  free_storage(texture);
  gpu_resume();
  gpu_leave(OK);
}
