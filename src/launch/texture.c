#include "launch/texture.h"

#include "base/memory.h"
#include "fuse/gate.h"

static Status check_dtype(DType dtype, bool linear) {
  bool is_narrow = dtype == UINT8 || dtype == INT8 || dtype == UINT16 || dtype == INT16;
  if (dtype == FLOAT32 || dtype == FLOAT16 || is_narrow) return OK;
  if (!linear && (dtype == INT32 || dtype == UINT32)) return OK;
  return fail("a %stexture cannot hold %s; use :astype(\"float32\")", linear ? "filtered " : "",
              dtype_name(dtype));
}

static Status set_extent(const Array *array, TextureForm *form) {
  const Shape *shape = &array->shape;
  int axes = shape->ndim - (form->channels > 1);
  if (axes < 1 || axes > 3 || array_size(array) == 0)
    return fail("a texture has 1 to 3 axes besides its channels, none of them empty; the array has "
                "shape %s",
                shape_text(shape).text);
  if (form->channels > 1 && shape->lengths[axes] != form->channels)
    return fail("the last axis must hold the %d channels; the array has shape %s", form->channels,
                shape_text(shape).text);
  for (int axis = 0; axis < axes; axis++)
    form->extent[axis] = (size_t)shape->lengths[axes - 1 - axis];
  return OK;
}

static Status fill(Texture *texture, const Array *array, const TextureForm *form) {
  Context *context = texture->context;
  Device *device = context->device;
  Array texels;
  TRY(gate_contiguous(array, &texels));
  Status status = device->ops->texture_create(device, context->stream->handle, form,
                                              array_data(&texels), &texture->device);
  array_release(&texels);
  return queue_waited(context, status);
}

Status texture_create(const Array *array, TextureForm form, Texture **result) {
  Context *context = array_context(array);
  form.dtype = array->dtype;
  TRY(check_dtype(form.dtype, form.linear));
  TRY(set_extent(array, &form));
  form.fetched &= form.extent[1] == 0;
  if (!context->device->ops->texture_create)
    return fail("textures cannot run on the CPU device; use a GPU");
  TRY(queue_refuse_capture(context, "making a texture"));
  Texture *texture = host_zalloc(1, sizeof *texture);
  if (!texture) return fail_host_memory();
  *texture = (Texture){.references = 1, .context = context};
  Status status = fill(texture, array, &form);
  if (status == OK)
    *result = texture;
  else
    texture_release(texture);
  return status;
}

void texture_release(void *object) {
  Texture *texture = object;
  if (!texture || --texture->references > 0) return;
  Device *device = texture->context->device;
  if (texture->device.storage) device->ops->texture_destroy(device, &texture->device);
  host_free(texture);
}
