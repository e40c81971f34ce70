# Builds within gpulua's own tree, or alone against an installed gpulua.
cmake_minimum_required(VERSION 3.18...3.28)
project(gpulua_hosts LANGUAGES C)

if(NOT TARGET gpulua::gpulua)
  find_package(gpulua 0.1 REQUIRED)
endif()
find_package(Lua 5.4 EXACT REQUIRED)
include_directories(${LUA_INCLUDE_DIR})

add_executable(minimal minimal.c)
target_link_libraries(minimal PRIVATE gpulua::static ${LUA_LIBRARIES})

add_executable(live live.c)
target_link_libraries(live PRIVATE gpulua::gpulua ${LUA_LIBRARIES})

add_executable(simulation simulation.c)
target_link_libraries(simulation PRIVATE gpulua::gpulua ${LUA_LIBRARIES})
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cudart)
  target_link_libraries(simulation PRIVATE CUDA::cudart)
  target_compile_definitions(simulation PRIVATE HAVE_CUDA)
endif()
