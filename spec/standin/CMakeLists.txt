# A driver for machines that CI does not have. A spec puts this folder on LD_LIBRARY_PATH.
add_library(standin_driver SHARED driver.c)
target_include_directories(standin_driver SYSTEM PRIVATE ${cuda_includes})
target_link_libraries(standin_driver PRIVATE Threads::Threads)
set_target_properties(standin_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

# Only its soname matters. It lies apart, where gpulua would never look by itself.
add_library(standin_cublas SHARED driver.c)
target_include_directories(standin_cublas SYSTEM PRIVATE ${cuda_includes})
set_target_properties(standin_cublas PROPERTIES
  OUTPUT_NAME cublas SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY host)

foreach(name cublas cublasLt)
  add_library(refusing_${name} SHARED refusing_blas.c)
  set_target_properties(refusing_${name} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY refusing)
endforeach()

add_test_program(machine.c)
target_include_directories(machine SYSTEM PRIVATE ${cuda_includes})
target_compile_definitions(machine PRIVATE "STANDIN_CUBLAS=\"$<TARGET_FILE:standin_cublas>\"")
add_dependencies(machine standin_driver standin_cublas refusing_cublas refusing_cublasLt)
