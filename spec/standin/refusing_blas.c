// A stand-in for cuBLAS and cuBLASLt that starts, but has an algorithm for no product. It prints
// each refusal.
#include <stdio.h>

#define EXPORTED __attribute__((visibility("default")))
#define SUCCEEDS(name)                                                                             \
  EXPORTED int name(void) { return 0; }

enum { NOT_SUPPORTED = 15 };

SUCCEEDS(cublasCreate_v2)
SUCCEEDS(cublasDestroy_v2)
SUCCEEDS(cublasGetProperty)
SUCCEEDS(cublasSetStream_v2)
SUCCEEDS(cublasLtMatmulDescCreate)
SUCCEEDS(cublasLtMatmulDescDestroy)
SUCCEEDS(cublasLtMatmulDescSetAttribute)
SUCCEEDS(cublasLtMatmulPreferenceCreate)
SUCCEEDS(cublasLtMatmulPreferenceDestroy)
SUCCEEDS(cublasLtMatmulPreferenceSetAttribute)
SUCCEEDS(cublasLtMatrixLayoutCreate)
SUCCEEDS(cublasLtMatrixLayoutDestroy)
SUCCEEDS(cublasLtMatrixLayoutSetAttribute)

EXPORTED int cublasSsyrk_v2(void) { return NOT_SUPPORTED; }
EXPORTED int cublasLtMatmul(void) { return NOT_SUPPORTED; }
EXPORTED const char *cublasGetStatusString(void) { return "not supported"; }
EXPORTED const char *cublasLtGetStatusString(void) { return "not supported"; }

EXPORTED int cublasLtMatmulAlgoGetHeuristic(void) {
  puts("refused");
  return NOT_SUPPORTED;
}
