// Matrix products through OpenBLAS, where it is installed. The reference BLAS is slower than our
// own kernel, so no other is tried.
#include "device/libraries/blas.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "device/cpu/cpu.h"
#include "device/cpu/library.h"

typedef void Gemm(const char *a_form, const char *b_form, const int *m, const int *n, const int *k,
                  const void *alpha, const void *a, const int *a_leading, const void *b,
                  const int *b_leading, const void *beta, void *c, const int *c_leading);

typedef void Gemv(const char *form, const int *rows, const int *columns, const void *alpha,
                  const void *a, const int *leading, const void *x, const int *x_step,
                  const void *beta, void *y, const int *y_step);

// Constant after the one attempt to load.
static Gemm *gemm[DTYPE_COUNT];
static Gemv *gemv[DTYPE_COUNT];
static pthread_once_t load_once = PTHREAD_ONCE_INIT;

static void load(void) {
  void *library = cpu_library_open("libopenblas.so.0");
  if (!library) return;
  gemm[FLOAT32] = (Gemm *)dlsym(library, "sgemm_");
  gemm[FLOAT64] = (Gemm *)dlsym(library, "dgemm_");
  gemv[FLOAT32] = (Gemv *)dlsym(library, "sgemv_");
  gemv[FLOAT64] = (Gemv *)dlsym(library, "dgemv_");
  gemm[COMPLEX64] = (Gemm *)dlsym(library, "cgemm_");
  gemm[COMPLEX128] = (Gemm *)dlsym(library, "zgemm_");
}

static bool takes(Device *device, DType dtype) {
  (void)device;
  pthread_once(&load_once, load);
  return gemm[dtype];
}

// BLAS is column-major, and so sees each of our matrices transposed: it computes c' = b' a'.
// Its gemm would first copy the matrix that meets a vector.
static void multiply_one(const Matmul *matmul, const void *a_data, const void *b_data, void *c) {
  static const double ZERO[2];
  const MatmulMatrices *a = &matmul->a, *b = &matmul->b;
  const void *one = blas_one(matmul->dtype);
  int m = (int)matmul->m, n = (int)matmul->n, k = (int)matmul->k, dense = 1;
  int a_leading = (int)a->leading, b_leading = (int)b->leading;
  Gemv *with_vector = gemv[matmul->dtype];
  if (with_vector && m == 1)
    with_vector(b->transposed ? "T" : "N", b->transposed ? &k : &n, b->transposed ? &n : &k, one,
                b_data, &b_leading, a_data, a->transposed ? &a_leading : &dense, ZERO, c, &dense);
  else if (with_vector && n == 1)
    with_vector(a->transposed ? "N" : "T", a->transposed ? &m : &k, a->transposed ? &k : &m, one,
                a_data, &a_leading, b_data, b->transposed ? &dense : &b_leading, ZERO, c, &dense);
  else
    gemm[matmul->dtype](b->transposed ? "T" : "N", a->transposed ? "T" : "N", &n, &m, &k, one,
                        b_data, &b_leading, a_data, &a_leading, ZERO, c, &n);
}

static Status run(Device *device, DeviceStream *stream, const LibraryCall *call) {
  (void)device, (void)stream;
  const Matmul *matmul = call->arguments;
  int64_t size = dtype_size(matmul->dtype), bytes = matmul->m * matmul->n * size;
  // Some versions multiply what is there by zero, which leaves a NaN as it is.
  if (matmul->m == 1 || matmul->n == 1) memset(matmul->c, 0, (size_t)(matmul->batch * bytes));
  for (int64_t i = 0; i < matmul->batch; i++)
    multiply_one(matmul, (const char *)matmul->a.data + i * matmul->a.batch_stride * size,
                 (const char *)matmul->b.data + i * matmul->b.batch_stride * size,
                 (char *)matmul->c + i * bytes);
  return OK;
}

static Status multiply(Device *device, const Matmul *matmul, LibraryCall *call) {
  (void)device;
  *call = LIBRARY_CALL(run, matmul, 0);
  return OK;
}

const BlasLibrary CPU_BLAS = {takes, multiply, NULL};
