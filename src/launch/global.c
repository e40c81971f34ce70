#include "launch/global.h"

#include "base/memory.h"
#include "queue/queue.h"

// Lasts as long as its block.
typedef struct Global {
  Module *module;
  Context *context;
  Block *block;
  struct Global *next;
} Global;

static void release_global(void *owner) {
  Global *global = owner, **link = &global->module->globals;
  while (*link != global) link = &(*link)->next;
  *link = global->next;
  module_release(global->module);
  host_free(global);
}

Status globals_use(const Module *module, Context *context) {
  for (const Global *global = module->globals; global; global = global->next)
    if (global->context == context) TRY(block_use(context, global->block, WRITE));
  return OK;
}

// An axis for each array length, and a last one for a struct's components or bytes.
static Status lay_out(const Root *variable, Array *array) {
  const Field *declared = variable->signature->parameters;
  const Type *type = declared->type;
  if (type->has_pointers || type->size == 0)
    return fail("'%s' holds pointers or has no size, so it cannot be an array; pass what it would "
                "hold as a kernel's argument",
                variable->name);
  *array = (Array){.dtype = type->uniform ? type->dtype : UINT8,
                   .readonly = declared->is_const ? "a const variable" : NULL};
  for (; type && type->kind != TYPE_NUMBER; type = type->target) {
    if (array->shape.ndim == MAX_AXES)
      return fail("'%s' has more than %d axes; declare it with fewer", variable->name, MAX_AXES);
    size_t length =
        type->kind == TYPE_ARRAY ? type->count : type->size / (size_t)dtype_size(array->dtype);
    array->shape.lengths[array->shape.ndim++] = (int64_t)length;
  }
  row_major_strides(&array->shape, array->strides);
  return OK;
}

static Status add_global(Module *module, Context *context, void *address, size_t bytes,
                         Buffer **buffer) {
  // A new block knows nothing of the launches already on other streams.
  if (context->main_stream->next && !context->runtime->capture) TRY(queue_wait_all(context));
  Global *global = host_alloc(sizeof *global);
  if (!global) return fail_host_memory();
  Status status = buffer_wrap(context, address, bytes, release_global, global, buffer);
  if (status != OK) {
    host_free(global);
    return status;
  }
  *global = (Global){module_retain(module), context, (*buffer)->block, module->globals};
  module->globals = global;
  return OK;
}

// A variable has one block however often it is asked for, since blocks are what order streams.
static Status find_global(Module *module, Context *context, void *address, size_t bytes,
                          Buffer **buffer) {
  for (const Global *global = module->globals; global; global = global->next)
    if (global->context == context && global->block->data == address)
      return buffer_share(context, global->block, buffer);
  return add_global(module, context, address, bytes, buffer);
}

Status global_array(Module *module, Context *context, const char *name, Array *out) {
  Unit *unit;
  Root *variable;
  Array array;
  void *address;
  size_t bytes;
  Device *device = context->device;
  TRY(fault_check(context,
                  module_find(module, context->compiler, ROOT_VARIABLE, name, &unit, &variable)));
  TRY(lay_out(variable, &array));
  TRY(fault_check(context,
                  device->ops->global(device, unit->loaded, variable->symbol, &address, &bytes)));
  TRY(find_global(module, context, address, variable->signature->bytes, &array.buffer));
  *out = array;
  return OK;
}
