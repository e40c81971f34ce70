# The programs that bench/run looks for in the build folder's bench/.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(embedded_host c/embedded_host.c)
target_link_libraries(embedded_host PRIVATE gpulua::gpulua gpulua_lua)

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cuda_driver AND TARGET CUDA::nvrtc)
  add_executable(driver_launches c/driver_launches.c)
  target_link_libraries(driver_launches PRIVATE CUDA::cuda_driver CUDA::nvrtc m)
  add_executable(driver_first_result c/driver_first_result.c)
  target_link_libraries(driver_first_result PRIVATE CUDA::cuda_driver)
else()
  message(STATUS "bench: no CUDA driver library or no NVRTC, so no bare-driver baselines")
endif()
