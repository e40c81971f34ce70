// Matrix products through OpenBLAS, where it is installed. The reference BLAS is slower than our
// own kernel, so no other is tried.
#include "device/libraries/blas.h"

#include <dlfcn.h>
#include <pthread.h>

#include "device/cpu/cpu.h"
#include "device/cpu/library.h"

typedef void Gemm(const char *a_form, const char *b_form, const int *m, const int *n, const int *k,
                  const void *alpha, const void *a, const int *a_leading, const void *b,
                  const int *b_leading, const void *beta, void *c, const int *c_leading);

static Gemm *gemm[DTYPE_COUNT]; // constant after the one attempt to load
static pthread_once_t load_once = PTHREAD_ONCE_INIT;

static void load(void) {
  void *library = cpu_library_open("libopenblas.so.0");
  if (!library) return;
  gemm[FLOAT32] = (Gemm *)dlsym(library, "sgemm_");
  gemm[FLOAT64] = (Gemm *)dlsym(library, "dgemm_");
  gemm[COMPLEX64] = (Gemm *)dlsym(library, "cgemm_");
  gemm[COMPLEX128] = (Gemm *)dlsym(library, "zgemm_");
}

static bool takes(Device *device, DType dtype) {
  (void)device;
  pthread_once(&load_once, load);
  return gemm[dtype];
}

// BLAS is column-major, and so sees each of our matrices transposed: it computes c' = b' a'.
static Status run(Device *device, DeviceStream *stream, const LibraryCall *call) {
  (void)device, (void)stream;
  static const double ZERO[2];
  const Matmul *matmul = call->arguments;
  const MatmulMatrices *a = &matmul->a, *b = &matmul->b;
  BlasScale one = blas_scale(matmul->dtype, 1);
  int m = (int)matmul->m, n = (int)matmul->n, k = (int)matmul->k;
  int a_leading = (int)a->leading, b_leading = (int)b->leading;
  for (int64_t i = 0, size = dtype_size(matmul->dtype); i < matmul->batch; i++)
    gemm[matmul->dtype](b->transposed ? "T" : "N", a->transposed ? "T" : "N", &n, &m, &k, &one,
                        (const char *)b->data + i * b->batch_stride * size, &b_leading,
                        (const char *)a->data + i * a->batch_stride * size, &a_leading, ZERO,
                        (char *)matmul->c + i * m * n * size, &n);
  return OK;
}

static Status multiply(Device *device, const Matmul *matmul, LibraryCall *call) {
  (void)device;
  if (!epilogue_is_empty(&matmul->epilogue)) return fail("BLAS has no epilogues");
  *call = LIBRARY_CALL(run, matmul, 0);
  return OK;
}

const BlasLibrary CPU_BLAS = {takes, multiply};
