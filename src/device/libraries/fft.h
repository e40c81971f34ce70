// Fourier transforms, unscaled: cuFFT on a GPU, our own on the CPU.
#pragma once

#include "device/device.h"

enum { FFT_MAX_RANK = 3 };

typedef enum { FFT_COMPLEX, FFT_FROM_REAL, FFT_TO_REAL } FftKind;

// All that a plan depends on. It has no padding, so that it can be compared as bytes.
// Along the last axis, a real array of length n has a spectrum of n / 2 + 1.
typedef struct {
  int64_t lengths[FFT_MAX_RANK], batch;
  DType dtype; // complex64 or complex128
  FftKind kind;
  int rank;
  int batch_is_last; // neighbouring elements belong to different transforms; for FFT_COMPLEX only
} FftShape;

typedef struct FftPlan {
  FftShape shape;
  size_t workspace_bytes;
  void *native; // the library's own
  Device *device;
  int references;
  struct FftPlan *next;
} FftPlan;

// Both arrays are contiguous, apart, and aligned for a complex element.
// FFT_TO_REAL needs a spectrum with a real array's symmetry, and overwrites it.
typedef struct {
  const FftPlan *plan;
  void *from, *to;
  bool inverse;
} Fft;

struct FftLibrary {
  Status (*create)(FftPlan *plan); // sets `native` and `workspace_bytes`
  void (*destroy)(FftPlan *plan);
  Status (*transform)(Device *device, const Fft *fft, LibraryCall *call);
};

// Gives a reference to the plan, which is made unless it is among the device's latest.
Status fft_plan_get(Device *device, const FftShape *shape, FftPlan **result);
void fft_plan_release(void *object);
// Empties the cache. A graph keeps the plans that it needs.
void fft_plans_drop(Device *device);
