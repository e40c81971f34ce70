#include "compile/extract/libraries.h"

#include <stdio.h>
#include <string.h>

#include "base/embedded.h"

// Lists have a space after each item, and an item that ends with * is a prefix.
static const struct {
  const char *words;
  const char *headers;  // which stay only if one of the words is used
  const char *implicit; // comes first if one is, in place of the headers
} LIBRARIES[] = {
    {"cub CUB_* ", "cub/* ", NULL},
    {"thrust ", "thrust/pair.h thrust/tuple.h thrust/functional.h ", NULL},
    {"cuda NV_* ", "cuda/* nv/* ", NULL},
    {"cooperative_groups ", "cooperative_groups.h cooperative_groups/* ", NULL},
    {"nvcuda wmma ", "mma.h ", NULL},
    {"nvcuda __pipeline_* __mbarrier_* ", "cuda_pipeline* cuda_awbarrier* ", NULL},
    {"curandState* curand curand_* skipahead* ", "curand_kernel.h ", NULL},
    {"__nv_fp* __nv_cvt* __NV_* ", "cuda_fp8.h cuda_fp6.h cuda_fp4.h ", NULL},
    {"CUtensorMap* CUdeviceptr CUDA_VERSION cuuint* ", "cuda.h ", "#include <cuda.h>"},
    {"CUDART_VERSION cudaError* cudaStream* ", "cuda_runtime.h cuda_runtime_api.h ",
     "#include <cuda_runtime.h>"},
    {"cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion ", "",
     "#include <cuda_runtime.h>\n#include <cuda_device_runtime_api.h>"},
    {"cuComplex cuFloatComplex cuDoubleComplex cuC* make_cu* ", "cuComplex.h ",
     "#include <cuComplex.h>"},
    {"CUDART_* ", "math_constants.h ", "#include <math_constants.h>"},
    {"half half2 nv_half* __nv_half* __half* __float2half* __floats2half* ", "",
     "#include <cuda_fp16.h>"},
    {"nv_bfloat16* __nv_bfloat16* __bfloat16* __float2bfloat16* ", "", "#include <cuda_bf16.h>"},
    {"M_E M_L* M_PI* M_1_PI M_2_* M_SQRT* INFINITY NAN HUGE_VAL* ", "", "#include <math.h>"},
    {"FLT_* DBL_* ", "", "#include <float.h>"},
    {"CHAR_* SCHAR_* UCHAR_MAX SHRT_* USHRT_MAX INT_M* UINT_MAX LONG_M* ULONG_MAX LLONG_M* "
     "ULLONG_MAX ",
     "", "#include <limits.h>"},
    {"int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t "
     "INT8_* INT16_* INT32_* INT64_* UINT8_* UINT16_* UINT32_* UINT64_* SIZE_MAX ",
     "inttypes.h ", "#include <stdint.h>"},
    {"cufftComplex cufftDoubleComplex cufftReal cufftDoubleReal ", "cufft.h ",
     "typedef float cufftReal; typedef float2 cufftComplex;\n"
     "typedef double cufftDoubleReal; typedef double2 cufftDoubleComplex;"},
    {"RAND_MAX ", "", "#define RAND_MAX 2147483647"},
    {"__extension__ ", "", "#define __extension__"},
    {"_Bool ", "", "#define _Bool bool"},
    {"__assert_fail ", "", "#define __assert_fail(text, ...) assert(!text)"},
    {"offsetof ", "", "#include <stddef.h>"},
    {"uint ", "sys/types.h ", "typedef unsigned int uint;"},
    {"ushort ", "", "typedef unsigned short ushort;"},
    {"ulong ", "", "typedef unsigned long ulong;"},
    {"u_char ", "", "typedef unsigned char u_char;"},
    {"u_int ", "", "typedef unsigned int u_int;"},
    {"u_int8_t u_int16_t u_int32_t u_int64_t ", "",
     "typedef unsigned char u_int8_t; typedef unsigned short u_int16_t;\n"
     "typedef unsigned int u_int32_t; typedef unsigned long u_int64_t;"},
    {"ssize_t ", "", "typedef long ssize_t;"},
    {"time_t ", "", "typedef long time_t;"},
    {"float_t ", "", "typedef float float_t;"},
    {"double_t ", "", "typedef double double_t;"},
    {"MAXFLOAT ", "", "#define MAXFLOAT 3.40282347e+38f"},
    {"std ", "", "#include <cstddef>\n#include <cmath>"},
    {"std::int* std::uint* ", "cinttypes ", "#include <cstdint>"},
    {"std::numeric_limits ", "limits ", "#include \"user/std/limits.cuh\""},
    {"std::is_* std::add_* std::enable_if* std::conditional* std::remove_* std::decay* "
     "std::make_signed* std::make_unsigned* std::common_type* std::underlying_type* std::void_t "
     "std::declval std::integral_constant std::bool_constant std::true_type std::false_type ",
     "type_traits ", "#include \"user/std/type_traits.cuh\""},
    {"std::min std::max std::clamp std::swap ", "algorithm utility ",
     "#include \"user/std/algorithm.cuh\""},
    {"std::plus std::minus std::multiplies std::divides std::modulus std::less* "
     "std::greater* std::equal_to std::not_equal_to std::logical_and std::logical_or std::bit_and "
     "std::bit_or std::bit_xor ",
     "", "#include \"user/std/functional.cuh\""},
    {"std::iterator_traits std::input_iterator_tag std::output_iterator_tag "
     "std::forward_iterator_tag std::bidirectional_iterator_tag std::random_access_iterator_tag ",
     "iterator ", "#include \"user/std/iterator.cuh\""},
    {"std::byte std::to_integer ", "", "#include \"user/std/byte.cuh\""},
    {"std::array std::pair std::make_pair std::tuple std::make_tuple std::tie std::get "
     "std::integer_sequence std::index_sequence std::make_integer_sequence "
     "std::make_index_sequence ",
     "array tuple ", "#include \"user/std/tuples.cuh\""},
    // What these declare is built in.
    {"",
     "device_launch_parameters.h device_functions.h vector_types.h vector_functions.h "
     "builtin_types.h initializer_list new ",
     NULL},
};
enum { LIBRARY_COUNT = sizeof LIBRARIES / sizeof *LIBRARIES };

static bool is_listed(const char *name, const char *list) {
  for (const char *end; (end = strchr(list, ' ')); list = end + 1) {
    bool is_prefix = end[-1] == '*';
    size_t length = (size_t)(end - list) - is_prefix;
    if (strncmp(name, list, length) == 0 && (is_prefix || !name[length])) return true;
  }
  return false;
}

LibrarySet libraries_for_word(const char *word) {
  LibrarySet set = 0;
  for (int i = 0; i < LIBRARY_COUNT; i++)
    if (is_listed(word, LIBRARIES[i].words)) set |= (LibrarySet)1 << i;
  return set;
}

static int find_library(const char *header) {
  for (int i = 0; i < LIBRARY_COUNT; i++)
    if (is_listed(header, LIBRARIES[i].headers)) return i;
  return -1;
}

bool libraries_know(const char *header) {
  char standard[64];
  snprintf(standard, sizeof standard, "nvrtc/%s", header);
  return find_library(header) >= 0 || is_listed(header, "cuda_fp16.h cuda_bf16.h ") ||
         embedded_find(KERNEL_FILES, standard) || embedded_find(KERNEL_FILES, header);
}

const char *libraries_choose(const char *header, LibrarySet used) {
  int library = find_library(header);
  if (library < 0) return header;
  if (LIBRARIES[library].implicit || !(used >> library & 1)) return NULL;
  // CUB's device-wide algorithms are launched by the host.
  bool has_host_code = is_listed(header, "cub/cub.cuh cub/device/* cub/util_allocator.cuh ");
  return has_host_code ? "user/std/cub.cuh" : header;
}

void libraries_add_implicit(LibrarySet used, Text *prelude) {
  for (int i = 0; i < LIBRARY_COUNT; i++)
    if (LIBRARIES[i].implicit && used >> i & 1) text_format(prelude, "%s\n", LIBRARIES[i].implicit);
}
