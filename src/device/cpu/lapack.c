// Factors and decompositions through the system's LAPACK, which is loaded at first use.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "device/cpu/cpu.h"
#include "device/cpu/library.h"
#include "device/libraries/solver.h"

// Past this, the lengths of the workspaces that LAPACK works out overflow its integers.
enum { LARGEST_DECOMPOSITION = 20000 };

static const char *const NAMES[ROUTINE_COUNT][2] = {
    [ROUTINE_LU] = {"getrf", "getrf"},         [ROUTINE_LU_SOLVE] = {"getrs", "getrs"},
    [ROUTINE_TRIANGULAR] = {"trtrs", "trtrs"}, [ROUTINE_CHOLESKY] = {"potrf", "potrf"},
    [ROUTINE_QR] = {"geqrf", "geqrf"},         [ROUTINE_FORM_Q] = {"orgqr", "ungqr"},
    [ROUTINE_EIGH] = {"syevd", "heevd"},       [ROUTINE_SVD] = {"gesdd", "gesdd"},
    [ROUTINE_EIG] = {"geev", "geev"},
};

// Fortran takes every argument by address, and then the length of each string.
typedef void *Any;
typedef const char *Letter;
typedef size_t Length;
typedef union {
  void *address;
  void (*getrf)(int *, int *, Any, int *, int *, int *);
  void (*getrs)(Letter, int *, int *, Any, int *, int *, Any, int *, int *, Length);
  void (*trtrs)(Letter, Letter, Letter, int *, int *, Any, int *, Any, int *, int *, Length, Length,
                Length);
  void (*potrf)(Letter, int *, Any, int *, int *, Length);
  void (*geqrf)(int *, int *, Any, int *, Any, Any, int *, int *);
  void (*orgqr)(int *, int *, int *, Any, int *, Any, Any, int *, int *);
  void (*syevd)(Letter, Letter, int *, Any, int *, Any, Any, int *, int *, int *, int *, Length,
                Length);
  void (*heevd)(Letter, Letter, int *, Any, int *, Any, Any, int *, Any, int *, int *, int *, int *,
                Length, Length);
  void (*real_gesdd)(Letter, int *, int *, Any, int *, Any, Any, int *, Any, int *, Any, int *,
                     int *, int *, Length);
  void (*complex_gesdd)(Letter, int *, int *, Any, int *, Any, Any, int *, Any, int *, Any, int *,
                        Any, int *, int *, Length);
  void (*real_geev)(Letter, Letter, int *, Any, int *, Any, Any, Any, int *, Any, int *, Any, int *,
                    int *, Length, Length);
  void (*complex_geev)(Letter, Letter, int *, Any, int *, Any, Any, int *, Any, int *, Any, int *,
                       Any, int *, Length, Length);
} Function;

static Function functions[ROUTINE_COUNT][4]; // constant after the one attempt to load
static pthread_once_t load_once = PTHREAD_ONCE_INIT;

static void load(void) {
  void *library = cpu_library_open("liblapack.so.3");
  for (int routine = 0; library && routine < ROUTINE_COUNT && NAMES[routine][0]; routine++)
    for (int letter = 0; letter < 4; letter++) {
      char name[16];
      snprintf(name, sizeof name, "%c%s_", "sdcz"[letter], NAMES[routine][letter / 2]);
      functions[routine][letter].address = dlsym(library, name);
    }
}

// Three arrays of scratch. With a length of -1, a routine only writes the best length to
// `elements`.
typedef struct {
  void *elements, *reals;
  int *integers;
  int length, real_count, integer_count;
} Scratch;

static void call_routine(const Problem *problem, Matrices p, Scratch s) {
  Function f = functions[problem->routine][problem_letter(problem)];
  bool is_complex = dtype_is_complex(problem->dtype);
  int *m = &p.m, *n = &p.n, *k = &p.k, *length = &s.length;
  Letter job = !p.vectors ? "N" : problem->routine == ROUTINE_SVD ? "A" : "V";
  switch (problem->routine) {
  case ROUTINE_LU: f.getrf(m, n, p.a, m, p.pivots, p.info); break;
  case ROUTINE_LU_SOLVE: f.getrs("N", n, k, p.a, n, p.pivots, p.b, n, p.info, 1); break;
  case ROUTINE_TRIANGULAR:
    f.trtrs(p.upper ? "U" : "L", "N", p.unit ? "U" : "N", n, k, p.a, n, p.b, n, p.info, 1, 1, 1);
    break;
  case ROUTINE_CHOLESKY: f.potrf("L", n, p.a, n, p.info, 1); break;
  case ROUTINE_QR: f.geqrf(m, n, p.a, m, p.values, s.elements, length, p.info); break;
  case ROUTINE_FORM_Q: f.orgqr(m, n, k, p.a, m, p.values, s.elements, length, p.info); break;
  case ROUTINE_EIGH:
    if (is_complex)
      f.heevd(job, "L", n, p.a, n, p.values, s.elements, length, s.reals, &s.real_count, s.integers,
              &s.integer_count, p.info, 1, 1);
    else
      f.syevd(job, "L", n, p.a, n, p.values, s.elements, length, s.integers, &s.integer_count,
              p.info, 1, 1);
    break;
  case ROUTINE_SVD:
    if (is_complex)
      f.complex_gesdd(job, n, n, p.a, n, p.values, p.b, n, p.c, n, s.elements, length, s.reals,
                      s.integers, p.info, 1);
    else
      f.real_gesdd(job, n, n, p.a, n, p.values, p.b, n, p.c, n, s.elements, length, s.integers,
                   p.info, 1);
    break;
  default:
    if (is_complex) {
      f.complex_geev("N", job, n, p.a, n, p.values, NULL, n, p.b, n, s.elements, length, s.reals,
                     p.info, 1, 1);
      break;
    }
    // The real parts come first, and then the imaginary ones.
    size_t size = (size_t)dtype_size(problem->dtype), count = s.length < 0 ? 0 : (size_t)p.n;
    char *parts = s.reals;
    f.real_geev("N", job, n, p.a, n, parts, parts + count * size, NULL, n, p.b, n, s.elements,
                length, p.info, 1, 1);
    for (size_t i = 0; parts && i < 2 * count; i++)
      memcpy((char *)p.values + i * size, parts + (i % 2 * count + i / 2) * size, size);
  }
}

// The lengths that the routine wants, with no arrays yet.
static Scratch measure(const Problem *problem) {
  Scratch scratch = {0};
  if (problem->routine < ROUTINE_QR) return scratch;
  union {
    float narrow;
    double wide[2];
  } best = {0}, reals;
  int n = problem->matrices.n, integers;
  call_routine(problem, problem->matrices, (Scratch){&best, &reals, &integers, -1, -1, -1});
  // A float may have rounded the length down.
  double length =
      dtype_real(problem->dtype) == FLOAT32 ? best.narrow * (1 + 0x1p-22) : best.wide[0];
  scratch.length = length < INT32_MAX ? (int)length + 1 : INT32_MAX;
  if (problem->routine < ROUTINE_EIGH) return scratch;
  bool is_square = dtype_is_complex(problem->dtype) && problem->matrices.vectors;
  int squares = problem->routine == ROUTINE_SVD ? 5 : problem->routine == ROUTINE_EIGH ? 2 : 0;
  scratch.real_count = (is_square ? squares * n * n : 0) + 7 * n + 1;
  scratch.integer_count = 8 * n + 3;
  return scratch;
}

static size_t bytes_of(int count, DType dtype) { return (size_t)count * (size_t)dtype_size(dtype); }

static Status run(Device *device, DeviceStream *stream, const LibraryCall *call) {
  (void)device, (void)stream;
  const Problem *problem = call->arguments;
  Scratch scratch = measure(problem);
  if (call->workspace) {
    scratch.elements = call->workspace;
    scratch.reals = (char *)scratch.elements + bytes_of(scratch.length, problem->dtype);
    scratch.integers =
        (int *)((char *)scratch.reals + bytes_of(scratch.real_count, dtype_real(problem->dtype)));
  }
  for (int64_t index = 0; index < problem->matrices.batch; index++)
    call_routine(problem, problem_from(problem, index), scratch);
  return OK;
}

static Status solve(Device *device, const Problem *problem, LibraryCall *call) {
  (void)device;
  pthread_once(&load_once, load);
  if (!functions[problem->routine][problem_letter(problem)].address)
    return fail("gpu.linalg needs LAPACK on the CPU device, and liblapack.so.3 was not found; "
                "install OpenBLAS (on Debian, the package libopenblas0)");
  if (problem->routine >= ROUTINE_EIGH && problem->matrices.n > LARGEST_DECOMPOSITION)
    return fail("the CPU device finds eigenvalues and singular values of at most %d rows",
                LARGEST_DECOMPOSITION);
  Scratch scratch = measure(problem);
  *call = LIBRARY_CALL(run, problem,
                       bytes_of(scratch.length, problem->dtype) +
                           bytes_of(scratch.real_count, dtype_real(problem->dtype)) +
                           bytes_of(scratch.integer_count, INT32));
  return OK;
}

const SolverLibrary CPU_SOLVER = {solve};
