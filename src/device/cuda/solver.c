// Factors and decompositions through cuSOLVER, which is loaded at first use.
#include "device/libraries/solver.h"

#include "base/memory.h"
#include "device/cuda/libraries.h"
#include "device/cuda/toolkit.h"
#include "device/libraries/blas.h"

#if __has_include(<cusolverDn.h>) && __has_include(<cusparse.h>)
#include <cusolverDn.h>

// The real name, then the complex one. The four forms of each differ only in what they point to.
#define TYPED_FUNCTIONS(X)                                                                         \
  X(getrf, getrf)                                                                                  \
  X(getrf_bufferSize, getrf_bufferSize)                                                            \
  X(getrs, getrs)                                                                                  \
  X(potrf, potrf)                                                                                  \
  X(potrf_bufferSize, potrf_bufferSize)                                                            \
  X(geqrf, geqrf)                                                                                  \
  X(geqrf_bufferSize, geqrf_bufferSize)                                                            \
  X(orgqr, ungqr)                                                                                  \
  X(orgqr_bufferSize, ungqr_bufferSize)                                                            \
  X(syevd, heevd)                                                                                  \
  X(syevd_bufferSize, heevd_bufferSize)                                                            \
  X(gesvd, gesvd)                                                                                  \
  X(gesvd_bufferSize, gesvd_bufferSize)
#define OTHER_FUNCTIONS(X) X(Create) X(Destroy) X(SetStream) X(CreateParams) X(DestroyParams)

static struct {
#define DECLARE(name, complex_name) __typeof__(cusolverDnS##name) *name[4];
  TYPED_FUNCTIONS(DECLARE)
#undef DECLARE
#define DECLARE(name) __typeof__(cusolverDn##name) *name;
  OTHER_FUNCTIONS(DECLARE)
#undef DECLARE
  __typeof__(cublasStrsm_v2) *trsm[4];
} solver;

#define TYPED_ENTRIES(name, complex_name)                                                          \
  {"cusolverDnS" #name, &solver.name[0]}, {"cusolverDnD" #name, &solver.name[1]},                  \
      {"cusolverDnC" #complex_name, &solver.name[2]},                                              \
      {"cusolverDnZ" #complex_name, &solver.name[3]},
#define ENTRY(name) {"cusolverDn" #name, &solver.name},
static const ToolkitSymbol SYMBOLS[] = {TYPED_FUNCTIONS(TYPED_ENTRIES) OTHER_FUNCTIONS(ENTRY){0}};
static ToolkitImports imports = {.library = LIBRARY_CUSOLVER, .symbols = SYMBOLS};

static const ToolkitSymbol BLAS_SYMBOLS[] = {{"cublasStrsm_v2", &solver.trsm[0]},
                                             {"cublasDtrsm_v2", &solver.trsm[1]},
                                             {"cublasCtrsm_v2", &solver.trsm[2]},
                                             {"cublasZtrsm_v2", &solver.trsm[3]},
                                             {0}};
static ToolkitImports blas_imports = {.library = LIBRARY_CUBLAS, .symbols = BLAS_SYMBOLS};

// These came with CUDA 12.6, so an older header lacks them.
typedef cusolverStatus_t GeevSize(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t,
                                  cusolverEigMode_t, int64_t, cudaDataType, const void *, int64_t,
                                  cudaDataType, const void *, cudaDataType, const void *, int64_t,
                                  cudaDataType, const void *, int64_t, cudaDataType, size_t *,
                                  size_t *);
typedef cusolverStatus_t Geev(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t,
                              cusolverEigMode_t, int64_t, cudaDataType, void *, int64_t,
                              cudaDataType, void *, cudaDataType, void *, int64_t, cudaDataType,
                              void *, int64_t, cudaDataType, void *, size_t, void *, size_t, int *);

static const cublasFillMode_t LOWER = CUBLAS_FILL_MODE_LOWER;

typedef struct GpuSolver {
  cusolverDnHandle_t handle;
  cusolverDnParams_t parameters;
  GeevSize *geev_size;
  Geev *geev;
} GpuSolver;

void solver_close(Gpu *gpu) {
  GpuSolver *own = gpu->solver;
  if (own && own->parameters && !toolkit_is_exiting()) solver.DestroyParams(own->parameters);
  if (own && own->handle && !toolkit_is_exiting()) solver.Destroy(own->handle);
}

static Status open_solver(Gpu *gpu) {
  if (gpu->solver) return OK;
  TRY(toolkit_load(&imports));
  GpuSolver *own = gpu->solver = host_zalloc(1, sizeof *own);
  if (!own) return fail_host_memory();
  own->geev_size = (GeevSize *)toolkit_optional(LIBRARY_CUSOLVER, "cusolverDnXgeev_bufferSize");
  own->geev = (Geev *)toolkit_optional(LIBRARY_CUSOLVER, "cusolverDnXgeev");
  cusolverDnHandle_t handle;
  cusolverStatus_t result = solver.Create(&handle);
  if (!result) own->handle = handle;
  if (!result) result = solver.CreateParams(&own->parameters);
  if (!result) return OK;
  solver_close(gpu);
  host_free(own);
  gpu->solver = NULL;
  return fail_as(DEVICE_FULL,
                 "cuSOLVER cannot start (cusolverStatus_t %d), most likely for lack of GPU memory; "
                 "free or drop arrays",
                 (int)result);
}

static cusolverEigMode_t mode_of(const Matrices *p) {
  return p->vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

static cusolverStatus_t measure_eig(const GpuSolver *own, const Problem *problem, size_t *bytes,
                                    size_t *host_bytes) {
  const Matrices *p = &problem->matrices;
  cudaDataType type = library_type(problem->dtype);
  cudaDataType complex = library_type(dtype_promote(problem->dtype, COMPLEX64));
  return own->geev_size(own->handle, own->parameters, CUSOLVER_EIG_MODE_NOVECTOR, mode_of(p), p->n,
                        type, p->a, p->n, complex, p->values, type, NULL, p->n, type, p->b, p->n,
                        type, bytes, host_bytes);
}

static cusolverStatus_t measure(const GpuSolver *own, const Problem *problem, size_t *bytes) {
  cusolverDnHandle_t h = own->handle;
  Matrices p = problem->matrices;
  int t = problem_letter(problem), length = 0;
  cusolverStatus_t result = CUSOLVER_STATUS_SUCCESS;
  switch (problem->routine) {
  case ROUTINE_LU: result = solver.getrf_bufferSize[t](h, p.m, p.n, p.a, p.m, &length); break;
  case ROUTINE_CHOLESKY:
    result = solver.potrf_bufferSize[t](h, LOWER, p.n, p.a, p.n, &length);
    break;
  case ROUTINE_QR: result = solver.geqrf_bufferSize[t](h, p.m, p.n, p.a, p.m, &length); break;
  case ROUTINE_FORM_Q:
    result = solver.orgqr_bufferSize[t](h, p.m, p.n, p.k, p.a, p.m, p.values, &length);
    break;
  case ROUTINE_EIGH:
    result = solver.syevd_bufferSize[t](h, mode_of(&p), LOWER, p.n, p.a, p.n, p.values, &length);
    break;
  case ROUTINE_SVD: result = solver.gesvd_bufferSize[t](h, p.n, p.n, &length); break;
  case ROUTINE_EIG: return measure_eig(own, problem, bytes, &(size_t){0});
  default: break;
  }
  *bytes = (size_t)length * (size_t)dtype_size(problem->dtype);
  return length < 0 ? CUSOLVER_STATUS_INVALID_VALUE : result;
}

static cusolverStatus_t run_eig(const GpuSolver *own, CUstream stream, const LibraryCall *call,
                                Matrices p) {
  const Problem *problem = call->arguments;
  cudaDataType type = library_type(problem->dtype);
  cudaDataType complex = library_type(dtype_promote(problem->dtype, COMPLEX64));
  size_t host_bytes = 0;
  cusolverStatus_t result = measure_eig(own, problem, &(size_t){0}, &host_bytes);
  if (result) return result;
  void *host = host_alloc(host_bytes);
  if (!host) return CUSOLVER_STATUS_ALLOC_FAILED;
  result = own->geev(own->handle, own->parameters, CUSOLVER_EIG_MODE_NOVECTOR, mode_of(&p), p.n,
                     type, p.a, p.n, complex, p.values, type, NULL, p.n, type, p.b, p.n, type,
                     call->workspace, call->workspace_bytes, host, host_bytes, p.info);
  driver.StreamSynchronize(stream); // copies from the host's workspace may be in flight
  host_free(host);
  return result;
}

static cusolverStatus_t run_one(const GpuSolver *own, CUstream stream, const LibraryCall *call,
                                Matrices p) {
  const Problem *problem = call->arguments;
  cusolverDnHandle_t h = own->handle;
  void *work = call->workspace;
  int t = problem_letter(problem);
  int length = (int)(call->workspace_bytes / (size_t)dtype_size(problem->dtype));
  signed char job = p.vectors ? 'A' : 'N';
  switch (problem->routine) {
  case ROUTINE_LU: return solver.getrf[t](h, p.m, p.n, p.a, p.m, work, p.pivots, p.info);
  case ROUTINE_LU_SOLVE:
    return solver.getrs[t](h, CUBLAS_OP_N, p.n, p.k, p.a, p.n, p.pivots, p.b, p.n, p.info);
  case ROUTINE_CHOLESKY: return solver.potrf[t](h, LOWER, p.n, p.a, p.n, work, length, p.info);
  case ROUTINE_QR: return solver.geqrf[t](h, p.m, p.n, p.a, p.m, p.values, work, length, p.info);
  case ROUTINE_FORM_Q:
    return solver.orgqr[t](h, p.m, p.n, p.k, p.a, p.m, p.values, work, length, p.info);
  case ROUTINE_EIGH:
    return solver.syevd[t](h, mode_of(&p), LOWER, p.n, p.a, p.n, p.values, work, length, p.info);
  case ROUTINE_SVD:
    return solver.gesvd[t](h, job, job, p.n, p.n, p.a, p.n, p.values, p.b, p.n, p.c, p.n, work,
                           length, NULL, p.info);
  default: return run_eig(own, stream, call, p);
  }
}

// Never DEVICE_FULL, which would have the call repeated on matrices that it has half overwritten.
static Status run(Device *device, DeviceStream *stream, const LibraryCall *call) {
  const GpuSolver *own = as_gpu(device)->solver;
  const Problem *problem = call->arguments;
  cusolverStatus_t result = solver.SetStream(own->handle, (CUstream)stream);
  for (int64_t index = 0; !result && index < problem->matrices.batch; index++)
    result = run_one(own, (CUstream)stream, call, problem_from(problem, index));
  if (!result) return OK;
  if (gpu_is_lost(as_gpu(device), stream)) return DEVICE_LOST;
  return fail("cuSOLVER failed (cusolverStatus_t %d); if the GPU is full, call gpu.trim() first",
              (int)result);
}

static Status run_triangular(Device *device, DeviceStream *stream, const LibraryCall *call) {
  const Problem *problem = call->arguments;
  Gpu *gpu = as_gpu(device);
  TRY(blas_use_stream(gpu, stream));
  cublasStatus_t result = CUBLAS_STATUS_SUCCESS;
  for (int64_t index = 0; !result && index < problem->matrices.batch; index++) {
    Matrices p = problem_from(problem, index);
    result = solver.trsm[problem_letter(problem)](
        gpu->blas, CUBLAS_SIDE_LEFT, p.upper ? CUBLAS_FILL_MODE_UPPER : LOWER, CUBLAS_OP_N,
        p.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, p.n, p.k,
        (void *)blas_one(problem->dtype), p.a, p.n, p.b, p.n);
  }
  if (!result) return OK;
  return gpu_is_lost(gpu, stream) ? DEVICE_LOST
                                  : fail("cuBLAS failed (cublasStatus_t %d)", (int)result);
}

static Status plan(Gpu *gpu, const Problem *problem, LibraryCall *call) {
  if (problem->routine == ROUTINE_TRIANGULAR) {
    TRY(toolkit_load(&blas_imports));
    *call = LIBRARY_CALL(run_triangular, problem, 0);
    return blas_open(gpu);
  }
  TRY(open_solver(gpu));
  if (problem->routine == ROUTINE_EIG && !(gpu->solver->geev && gpu->solver->geev_size))
    return fail("eig needs the cuSOLVER of CUDA 12.6 or later; update it, or move the matrix with "
                ":to(\"cpu\")");
  *call = LIBRARY_CALL(run, problem, 0);
  call->waits = problem->routine >= ROUTINE_EIGH;
  cusolverStatus_t result = measure(gpu->solver, problem, &call->workspace_bytes);
  if (!result) return OK;
  return fail(
      "cuSOLVER cannot take a %d by %d matrix (cusolverStatus_t %d); work in smaller pieces",
      problem->matrices.m, problem->matrices.n, (int)result);
}

static Status solve(Device *device, const Problem *problem, LibraryCall *call) {
  TRY(gpu_enter(as_gpu(device)));
  return gpu_leave(plan(as_gpu(device), problem, call));
}
#else
void solver_close(Gpu *gpu) { (void)gpu; }

static Status solve(Device *device, const Problem *problem, LibraryCall *call) {
  (void)device, (void)problem, (void)call;
  return fail("this gpulua was built without cusolverDn.h; install the headers of cuSOLVER and "
              "cuSPARSE (the packages libcusolver-dev and libcusparse-dev), and rebuild");
}
#endif

const SolverLibrary CUDA_SOLVER = {solve};
