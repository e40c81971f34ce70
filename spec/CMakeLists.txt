# Each C file in c/ is a test program, left in the build folder's spec/. They may use internals.
function(add_test_program source)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE gpulua_core gpulua_lua)
endfunction()

file(GLOB programs CONFIGURE_DEPENDS c/*.c)
foreach(source IN LISTS programs)
  add_test_program("${source}")
endforeach()

add_subdirectory(world)

if(has_cuda)
  add_test_program(tools/nvrtc_check.c)
  set_target_properties(nvrtc_check PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  add_subdirectory(standin)
endif()
