# Adds the CUDA device to gpulua_core. It needs only the toolkit's headers, since the driver, NVRTC
# and cuBLAS are loaded at run time. CUB's sort is the one part that needs nvcc.

set(wheels "${PROJECT_SOURCE_DIR}/.cache/cuda") # where scripts/run puts NVIDIA's wheels

# The cubin spares the GPU at hand a slow first sort, and the PTX serves every other.
function(default_cuda_architectures nvcc result)
  execute_process(COMMAND "${nvcc}" --list-gpu-arch OUTPUT_VARIABLE listing)
  string(REGEX MATCHALL "[0-9]+" supported "${listing}")
  list(SORT supported COMPARE NATURAL)
  list(GET supported 0 oldest)
  get_filename_component(tools "${nvcc}" DIRECTORY)
  execute_process(COMMAND "${tools}/__nvcc_device_query" OUTPUT_VARIABLE listing ERROR_QUIET)
  string(REGEX MATCH "^[0-9]+" native "${listing}")
  if(NOT native IN_LIST supported)
    set(native 90)
  endif()
  set(${result} "${native}-real;${oldest}-virtual" PARENT_SCOPE)
endfunction()

function(nvcc_architecture_flags architectures result)
  set(flags "")
  foreach(entry IN LISTS architectures)
    if(NOT entry MATCHES "^([0-9]+[a-z]?)(-real|-virtual)?$")
      list(APPEND flags "-arch=${entry}") # native, all or all-major
      continue()
    endif()
    set(number "${CMAKE_MATCH_1}")
    if(NOT "${CMAKE_MATCH_2}" STREQUAL "-virtual")
      list(APPEND flags "-gencode=arch=compute_${number},code=sm_${number}")
    endif()
    if(NOT "${CMAKE_MATCH_2}" STREQUAL "-real")
      list(APPEND flags "-gencode=arch=compute_${number},code=compute_${number}")
    endif()
  endforeach()
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# nvcc runs as a plain command, so that all else compiles and links as C, with C's flags.
function(add_cub_sort toolkit)
  find_program(GPULUA_NVCC nvcc HINTS "${toolkit}/bin")
  find_library(GPULUA_CUDA_RUNTIME cudart_static HINTS "${toolkit}" PATH_SUFFIXES lib64 lib)
  if(NOT GPULUA_NVCC OR NOT GPULUA_CUDA_RUNTIME)
    message(STATUS "gpulua: no nvcc or static CUDA runtime, so GPU sorts will be slower")
    return()
  endif()
  set(host_flags "")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_flags "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  # Each nvcc takes only the C++ compilers and C libraries that it knows.
  execute_process(COMMAND "${GPULUA_NVCC}" ${host_flags} -std=c++17 -x cu --cuda /dev/null
      -o "${PROJECT_BINARY_DIR}/nvcc_trial.ii"
    RESULT_VARIABLE refused OUTPUT_QUIET ERROR_VARIABLE reason)
  if(refused)
    string(REGEX MATCH "[^\n]*(error|fatal)[^\n]*" reason "${reason}")
    message(STATUS "gpulua: nvcc rejects this C++ compiler, so GPU sorts will be slower; pass "
      "-DCMAKE_CUDA_HOST_COMPILER with one that it takes. It said: ${reason}")
    return()
  endif()
  set(architectures "${CMAKE_CUDA_ARCHITECTURES}")
  if(NOT architectures)
    default_cuda_architectures("${GPULUA_NVCC}" architectures)
  endif()
  message(STATUS "gpulua: building CUB's sort for ${architectures}")
  nvcc_architecture_flags("${architectures}" flags)
  list(APPEND flags ${host_flags})
  if(NOT CMAKE_CUDA_HOST_COMPILER MATCHES "clang")
    list(APPEND flags -Xcompiler=-fno-gnu-unique) # the static library could not make such names local
  endif()

  set(source "${PROJECT_SOURCE_DIR}/src/device/cuda/sort.cu")
  set(object "${PROJECT_BINARY_DIR}/cub_sort.o")
  add_custom_command(OUTPUT "${object}"
    COMMAND "${GPULUA_NVCC}" -std=c++17 -O2 ${flags} --threads 0 -Wno-deprecated-gpu-targets
      -Xcompiler=-fPIC,-fvisibility=hidden "-I${PROJECT_SOURCE_DIR}/src"
      "-I${PROJECT_SOURCE_DIR}/kernels" -c "${source}" -o "${object}"
    DEPENDS "${source}" src/device/cuda/cub_sort.h src/device/libraries/sort.h src/device/device.h
      src/base/dtype.h
    COMMENT "Building CUB's sort" VERBATIM)
  add_library(gpulua_cub STATIC "${object}")
  set_target_properties(gpulua_cub PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(gpulua_cub INTERFACE "${GPULUA_CUDA_RUNTIME}" stdc++ rt)
  target_link_options(gpulua_cub INTERFACE
    "LINKER:--exclude-libs,libgpulua_cub.a:libcudart_static.a")
  target_link_libraries(gpulua_core PUBLIC gpulua_cub)
  target_compile_definitions(gpulua_core PRIVATE HAVE_CUB)
endfunction()

# Sets `includes` to the header folders, and `problem` to why the device cannot be built, or to nothing.
function(find_cuda_headers includes problem)
  set(${problem} "" PARENT_SCOPE)
  find_program(nvcc_on_path nvcc)
  get_filename_component(nvcc_toolkit "${nvcc_on_path}/../.." ABSOLUTE)
  file(GLOB from_wheels "${wheels}/lib/python3*/site-packages/nvidia/cu*")
  find_path(GPULUA_CUDA_INCLUDE cudaTypedefs.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH "${nvcc_toolkit}"
    PATHS /usr/local/cuda /opt/cuda ENV CONDA_PREFIX ${from_wheels}
    PATH_SUFFIXES include "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include")
  set(folders "${GPULUA_CUDA_INCLUDE}")
  if(folders MATCHES "^(.*/nvidia)/cuda_runtime/include$") # CUDA 12's wheels have a folder each
    file(GLOB folders "${CMAKE_MATCH_1}/*/include")
  endif()
  set(${includes} "${folders}" PARENT_SCOPE)
  foreach(header cuda.h nvrtc.h cublas_v2.h)
    list(TRANSFORM folders APPEND "/${header}" OUTPUT_VARIABLE candidates)
    file(GLOB found ${candidates})
    if(NOT found)
      set(${problem} "${header} was not found" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  file(STRINGS "${GPULUA_CUDA_INCLUDE}/cuda.h" definition REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" version "${definition}")
  if(version LESS 12000)
    set(${problem} "the toolkit in ${GPULUA_CUDA_INCLUDE} is too old" PARENT_SCOPE)
  endif()
endfunction()

function(add_cuda_device)
  set(has_cuda OFF PARENT_SCOPE)
  set(problem "GPULUA_CUDA is off")
  if(GPULUA_CUDA)
    find_cuda_headers(includes problem)
  endif()
  if(problem)
    message(STATUS "gpulua: building without CUDA (${problem}), so only the CPU device will work. "
      "For GPUs, pass -DGPULUA_CUDA=ON, and either set CUDA_HOME to a CUDA toolkit 12 or later or "
      "let scripts/run fetch NVIDIA's wheels")
    target_sources(gpulua_core PRIVATE src/device/cuda/absent.c)
    return()
  endif()

  get_filename_component(toolkit "${GPULUA_CUDA_INCLUDE}" DIRECTORY)
  message(STATUS "gpulua: building with CUDA from ${toolkit}")
  file(GLOB sources CONFIGURE_DEPENDS src/device/cuda/*.c)
  list(FILTER sources EXCLUDE REGEX "/absent\\.c$")
  target_sources(gpulua_core PRIVATE ${sources})
  target_include_directories(gpulua_core SYSTEM PRIVATE ${includes})
  set_source_files_properties(src/device/cuda/places.c PROPERTIES
    COMPILE_DEFINITIONS "TOOLKIT_ROOT=\"${toolkit}\";FETCHED_WHEELS=\"${wheels}\"")
  if(GPULUA_CUB AND EXISTS "${PROJECT_SOURCE_DIR}/src/device/cuda/sort.cu")
    add_cub_sort("${toolkit}")
  endif()
  set(has_cuda ON PARENT_SCOPE)
  set(cuda_includes "${includes}" PARENT_SCOPE)
endfunction()

add_cuda_device()
