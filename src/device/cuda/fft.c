// Fourier transforms through cuFFT, which is loaded when the first one is asked for.
#include "device/libraries/fft.h"

#include "device/cuda/libraries.h"
#include "device/cuda/toolkit.h"

#if __has_include(<cufft.h>)
#include <cufft.h>

#define FFT_FUNCTIONS(X)                                                                           \
  X(Create)                                                                                        \
  X(Destroy)                                                                                       \
  X(SetAutoAllocation)                                                                             \
  X(MakePlanMany64)                                                                                \
  X(SetStream)                                                                                     \
  X(SetWorkArea)                                                                                   \
  X(ExecC2C)                                                                                       \
  X(ExecR2C)                                                                                       \
  X(ExecC2R)                                                                                       \
  X(ExecZ2Z)                                                                                       \
  X(ExecD2Z)                                                                                       \
  X(ExecZ2D)

static struct {
#define DECLARE(name) __typeof__(cufft##name) *name;
  FFT_FUNCTIONS(DECLARE)
#undef DECLARE
} cufft;
static const ToolkitSymbol SYMBOLS[] = {
#define ENTRY(name) {"cufft" #name, &cufft.name},
    FFT_FUNCTIONS(ENTRY){0},
#undef ENTRY
};
static ToolkitImports imports = {.library = LIBRARY_CUFFT, .symbols = SYMBOLS};

// It calls a lack of room for its kernels an internal error.
static Status check(cufftResult result, const char *action) {
  if (result == CUFFT_SUCCESS) return OK;
  if (result == CUFFT_ALLOC_FAILED || result == CUFFT_INTERNAL_ERROR)
    return fail_as(DEVICE_FULL,
                   "cuFFT cannot %s (cufftResult %d), most likely for lack of GPU memory; free or "
                   "drop arrays, or work in smaller pieces",
                   action, (int)result);
  if (result == CUFFT_INVALID_SIZE)
    return fail("cuFFT cannot %s of that size; use lengths with only small prime factors", action);
  return fail("cuFFT cannot %s (cufftResult %d)", action, (int)result);
}

static cufftType type_of(const FftShape *shape) {
  static const cufftType TYPES[][2] = {[FFT_COMPLEX] = {CUFFT_C2C, CUFFT_Z2Z},
                                       [FFT_FROM_REAL] = {CUFFT_R2C, CUFFT_D2Z},
                                       [FFT_TO_REAL] = {CUFFT_C2R, CUFFT_Z2D}};
  return TYPES[shape->kind][shape->dtype == COMPLEX128];
}

static cufftHandle handle_of(const FftPlan *plan) { return (cufftHandle)(intptr_t)plan->native; }

static cufftResult make_plan(cufftHandle handle, FftPlan *plan) {
  const FftShape *shape = &plan->shape;
  long long lengths[FFT_MAX_RANK];
  for (int axis = 0; axis < shape->rank; axis++) lengths[axis] = shape->lengths[axis];
  // With no extents it takes transforms to lie one after another, and ignores the steps.
  long long *extents = shape->batch_is_last ? lengths : NULL;
  long long step = shape->batch_is_last ? shape->batch : 1;
  cufftResult result = cufft.SetAutoAllocation(handle, 0);
  if (result) return result;
  return cufft.MakePlanMany64(handle, shape->rank, lengths, extents, step, 1, extents, step, 1,
                              type_of(shape), shape->batch, &plan->workspace_bytes);
}

static Status create(FftPlan *plan) {
  TRY(toolkit_load(&imports));
  TRY(gpu_enter(as_gpu(plan->device)));
  cufftHandle handle = 0;
  cufftResult result = cufft.Create(&handle);
  if (!result && (result = make_plan(handle, plan))) cufft.Destroy(handle);
  plan->native = (void *)(intptr_t)handle;
  return gpu_leave(check(result, "plan a transform"));
}

static void destroy(FftPlan *plan) {
  if (toolkit_is_exiting() || !gpu_enter_to_clean(as_gpu(plan->device))) return;
  gpu_pause();
  cufft.Destroy(handle_of(plan));
  gpu_resume();
  gpu_leave(OK);
}

static cufftResult execute(cufftHandle handle, const Fft *fft) {
  int direction = fft->inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
  switch (type_of(&fft->plan->shape)) {
  case CUFFT_C2C: return cufft.ExecC2C(handle, fft->from, fft->to, direction);
  case CUFFT_Z2Z: return cufft.ExecZ2Z(handle, fft->from, fft->to, direction);
  case CUFFT_R2C: return cufft.ExecR2C(handle, fft->from, fft->to);
  case CUFFT_D2Z: return cufft.ExecD2Z(handle, fft->from, fft->to);
  case CUFFT_C2R: return cufft.ExecC2R(handle, fft->from, fft->to);
  default: return cufft.ExecZ2D(handle, fft->from, fft->to);
  }
}

static Status run(Device *device, DeviceStream *stream, const LibraryCall *call) {
  const Fft *fft = call->arguments;
  cufftHandle handle = handle_of(fft->plan);
  cufftResult result = cufft.SetStream(handle, (CUstream)stream);
  if (!result && call->workspace) result = cufft.SetWorkArea(handle, call->workspace);
  if (!result) result = execute(handle, fft);
  if (result && gpu_is_lost(as_gpu(device), stream)) return DEVICE_LOST;
  return check(result, "run a transform");
}

static Status transform(Device *device, const Fft *fft, LibraryCall *call) {
  (void)device;
  *call = LIBRARY_CALL(run, fft, fft->plan->workspace_bytes);
  return OK;
}

const FftLibrary CUDA_FFT = {create, destroy, transform};
#else
static Status refuse(FftPlan *plan) {
  (void)plan;
  return fail("this gpulua was built without cufft.h; install cuFFT's headers (the package "
              "libcufft-dev), and rebuild");
}

const FftLibrary CUDA_FFT = {.create = refuse};
#endif
