// Matrix products through cuBLASLt. Choosing an algorithm takes longer than a small product, so the
// latest choices are kept.
#include <cublasLt.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "device/cuda/libraries.h"
#include "device/cuda/toolkit.h"
#include "device/libraries/blas.h"

#define LT_FUNCTIONS(X)                                                                            \
  X(GetStatusString)                                                                               \
  X(Matmul)                                                                                        \
  X(MatmulAlgoGetHeuristic)                                                                        \
  X(MatmulDescCreate)                                                                              \
  X(MatmulDescDestroy)                                                                             \
  X(MatmulDescSetAttribute)                                                                        \
  X(MatmulPreferenceCreate)                                                                        \
  X(MatmulPreferenceDestroy)                                                                       \
  X(MatmulPreferenceSetAttribute)                                                                  \
  X(MatrixLayoutCreate)                                                                            \
  X(MatrixLayoutDestroy)                                                                           \
  X(MatrixLayoutSetAttribute)

static struct {
#define DECLARE(name) __typeof__(cublasLt##name) *name;
  LT_FUNCTIONS(DECLARE)
#undef DECLARE
} lt;
static const ToolkitSymbol SYMBOLS[] = {
#define ENTRY(name) {"cublasLt" #name, &lt.name},
    LT_FUNCTIONS(ENTRY){0},
#undef ENTRY
};
static ToolkitImports imports = {.library = LIBRARY_CUBLASLT, .symbols = SYMBOLS};

#define TRY_LT(call)                                                                               \
  do {                                                                                             \
    cublasStatus_t tried = (call);                                                                 \
    if (tried) return tried;                                                                       \
  } while (0)
#define SET(kind, object, attribute, type, value)                                                  \
  TRY_LT(lt.kind##SetAttribute(object, attribute, &(type){value}, sizeof(type)))

enum { PLAN_SLOTS = 256, FULL_ALIGNMENT = 256 };

// All that a choice depends on, with no padding. cuBLASLt is column-major, and so sees each of our
// matrices transposed: it computes c' = b' a'. The layouts are in its order: b, a, c.
typedef struct {
  struct {
    int64_t rows, columns, leading, batch_stride;
    int32_t transposed, alignment;
  } layouts[3];
  int64_t batch, most_workspace;
  int64_t dtype, compute;
} Key;

typedef struct MatmulPlan {
  Key key;
  cublasStatus_t refusal; // so that a product that it cannot do is not offered again
  cublasLtMatmulDesc_t description;
  cublasLtMatrixLayout_t layouts[3];
  cublasLtMatmulHeuristicResult_t choice;
} MatmulPlan;

static Key key_of(const Gpu *gpu, const Matmul *matmul) {
  Key key = {
      .batch = matmul->batch,
      .most_workspace = matmul->is_frugal         ? 0
                        : gpu->architecture >= 90 ? 32 << 20
                                                  : 4 << 20,
      .dtype = matmul->dtype,
      .compute = dtype_real(matmul->dtype) == FLOAT64 ? CUBLAS_COMPUTE_64F
                 : matmul->tf32                       ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                      : CUBLAS_COMPUTE_32F,
  };
  const MatmulMatrices all[] = {
      matmul->b, matmul->a, {matmul->c, false, matmul->n, matmul->m * matmul->n}};
  const int64_t sides[][2] = {
      {matmul->n, matmul->k}, {matmul->k, matmul->m}, {matmul->n, matmul->m}};
  for (int i = 0; i < 3; i++) {
    int64_t step = matmul->batch > 1 ? all[i].batch_stride : 0;
    uint64_t bits = (uintptr_t)all[i].data | FULL_ALIGNMENT |
                    (uint64_t)((all[i].leading | step) * dtype_size(matmul->dtype));
    key.layouts[i].rows = sides[i][all[i].transposed];
    key.layouts[i].columns = sides[i][!all[i].transposed];
    key.layouts[i].leading = all[i].leading;
    key.layouts[i].batch_stride = step;
    key.layouts[i].transposed = all[i].transposed;
    key.layouts[i].alignment = (int32_t)(bits & -bits);
  }
  return key;
}

static cublasStatus_t describe(MatmulPlan *plan) {
  const Key *key = &plan->key;
  DType dtype = (DType)key->dtype;
  TRY_LT(lt.MatmulDescCreate(&plan->description, (cublasComputeType_t)key->compute,
                             library_type(dtype_is_half(dtype) ? FLOAT32 : dtype)));
  for (int i = 0; i < 3; i++) {
    if (i < 2 && key->layouts[i].transposed)
      SET(MatmulDesc, plan->description,
          i ? CUBLASLT_MATMUL_DESC_TRANSB : CUBLASLT_MATMUL_DESC_TRANSA, int32_t, CUBLAS_OP_T);
    TRY_LT(lt.MatrixLayoutCreate(&plan->layouts[i], library_type(dtype),
                                 (uint64_t)key->layouts[i].rows, (uint64_t)key->layouts[i].columns,
                                 key->layouts[i].leading));
    SET(MatrixLayout, plan->layouts[i], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t,
        (int32_t)key->batch);
    SET(MatrixLayout, plan->layouts[i], CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t,
        key->layouts[i].batch_stride);
  }
  return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t choose(cublasLtHandle_t handle, cublasLtMatmulPreference_t wishes,
                             MatmulPlan *plan) {
  const Key *key = &plan->key;
  SET(MatmulPreference, wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, int64_t,
      key->most_workspace);
  if (dtype_is_half((DType)key->dtype)) // partial sums stay in float
    SET(MatmulPreference, wishes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t,
        CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  for (int i = 0; i < 4; i++) // d, the fourth, is c
    SET(MatmulPreference, wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i, int32_t,
        key->layouts[i < 2 ? i : 2].alignment);
  cublasLtMatrixLayout_t *layouts = plan->layouts;
  int found = 0;
  TRY_LT(lt.MatmulAlgoGetHeuristic(handle, plan->description, layouts[0], layouts[1], layouts[2],
                                   layouts[2], wishes, 1, &plan->choice, &found));
  return found ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

static void clear(MatmulPlan *plan) {
  if (plan->description) lt.MatmulDescDestroy(plan->description);
  for (int i = 0; i < 3; i++)
    if (plan->layouts[i]) lt.MatrixLayoutDestroy(plan->layouts[i]);
  *plan = (MatmulPlan){0};
}

void matmul_close(Gpu *gpu) {
  for (int i = 0; gpu->matmul_plans && i < PLAN_SLOTS && !toolkit_is_exiting(); i++)
    clear(&gpu->matmul_plans[i]);
}

static MatmulPlan *slot_of(const Gpu *gpu, const Key *key) {
  return &gpu->matmul_plans[hash_bytes(key, sizeof *key) % PLAN_SLOTS];
}

// A cuBLAS handle serves cuBLASLt too. A plan that was pushed out is made again, the same.
static cublasStatus_t find_plan(Gpu *gpu, const Matmul *matmul, MatmulPlan **result) {
  Key key = key_of(gpu, matmul);
  MatmulPlan *plan = *result = slot_of(gpu, &key);
  if (memcmp(&plan->key, &key, sizeof key) == 0) return plan->refusal;
  clear(plan);
  plan->key = key;
  cublasLtMatmulPreference_t wishes = NULL;
  cublasStatus_t status = describe(plan);
  if (!status) status = lt.MatmulPreferenceCreate(&wishes);
  if (!status) status = choose((cublasLtHandle_t)gpu->blas, wishes, plan);
  if (wishes) lt.MatmulPreferenceDestroy(wishes);
  plan->refusal = status;
  if (status && status != CUBLAS_STATUS_NOT_SUPPORTED) clear(plan);
  return status;
}

static Status check(cublasStatus_t result) {
  if (!result) return OK;
  return fail_as(result == CUBLAS_STATUS_ALLOC_FAILED ? DEVICE_FULL : FAILED,
                 "cuBLAS cannot multiply these matrices: %s", lt.GetStatusString(result));
}

static Status run(Device *device, DeviceStream *stream, const LibraryCall *call) {
  static const double ZERO[2];
  Gpu *gpu = as_gpu(device);
  const Matmul *matmul = call->arguments;
  MatmulPlan *plan;
  cublasStatus_t result = find_plan(gpu, matmul, &plan);
  if (!result)
    result = lt.Matmul((cublasLtHandle_t)gpu->blas, plan->description, blas_one(matmul->dtype),
                       matmul->b.data, plan->layouts[0], matmul->a.data, plan->layouts[1], ZERO,
                       matmul->c, plan->layouts[2], matmul->c, plan->layouts[2], &plan->choice.algo,
                       call->workspace, call->workspace_bytes, (CUstream)stream);
  return result && gpu_is_lost(gpu, stream) ? DEVICE_LOST : check(result);
}

static Status prepare(Gpu *gpu, const Matmul *matmul, MatmulPlan **plan) {
  TRY(blas_open(gpu));
  if (!gpu->matmul_plans) gpu->matmul_plans = host_zalloc(PLAN_SLOTS, sizeof **plan);
  return gpu->matmul_plans ? check(find_plan(gpu, matmul, plan)) : fail_host_memory();
}

static Status multiply(Device *device, const Matmul *matmul, LibraryCall *call) {
  Gpu *gpu = as_gpu(device);
  Key key = key_of(gpu, matmul);
  MatmulPlan *plan = gpu->matmul_plans ? slot_of(gpu, &key) : NULL;
  if (!plan || plan->refusal || memcmp(&plan->key, &key, sizeof key) != 0) {
    TRY(gpu_enter(gpu));
    TRY(gpu_leave(prepare(gpu, matmul, &plan)));
  }
  *call = LIBRARY_CALL(run, matmul, plan->choice.workspaceSize);
  return OK;
}

static bool takes(Device *device, DType dtype) {
  if (driver.forked || toolkit_is_exiting()) return false;
  if (dtype == BFLOAT16 && as_gpu(device)->architecture < 80) return false;
  return toolkit_load(&imports) == OK;
}

const BlasLibrary CUDA_BLAS = {takes, multiply, blas_multiply_half};
