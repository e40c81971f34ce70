cmake_minimum_required(VERSION 3.18)
project(gpulua VERSION 0.1.0 LANGUAGES C)

option(GPULUA_CUDA "Build the CUDA device where the toolkit is found" ON)
option(GPULUA_CUB "Sort with CUB where nvcc is found" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes>")

find_package(Lua 5.4 EXACT REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip>=1.5)
pkg_check_modules(libpng REQUIRED IMPORTED_TARGET libpng>=1.6)

function(embed_folder folder table)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${folder}/*")
  set(output "${PROJECT_BINARY_DIR}/embedded_${folder}.c")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${PROJECT_SOURCE_DIR}/${folder}" "-DTABLE=${table}"
      "-DOUTPUT=${output}" -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    DEPENDS ${files} cmake/embed.cmake VERBATIM)
  target_sources(gpulua_core PRIVATE "${output}")
endfunction()

file(GLOB sources CONFIGURE_DEPENDS src/base/*.c src/device/cpu/*.c src/kernel/*.c src/array/*.c
  src/ops/*.c src/files/*.c src/bind/*.c)
add_library(gpulua_core OBJECT ${sources})
embed_folder(kernels KERNEL_FILES)
embed_folder(lua LUA_FILES)
target_include_directories(gpulua_core PUBLIC src kernels ${LUA_INCLUDE_DIR})
target_compile_definitions(gpulua_core PUBLIC _GNU_SOURCE "GPULUA_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(gpulua_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_libraries(gpulua_core PUBLIC PkgConfig::libzip PkgConfig::libpng)
include(cmake/cuda.cmake OPTIONAL)

# Only executables link Lua: a module or library uses its host's.
add_library(gpulua_lua INTERFACE)
target_include_directories(gpulua_lua INTERFACE ${LUA_INCLUDE_DIR})
target_link_libraries(gpulua_lua INTERFACE ${LUA_LIBRARIES})

# lua_close unloads a module, but its threads and fault handlers must outlive that.
add_library(gpulua_module MODULE)
target_link_libraries(gpulua_module PRIVATE gpulua_core)
target_link_options(gpulua_module PRIVATE LINKER:-z,nodelete)
set_target_properties(gpulua_module PROPERTIES OUTPUT_NAME gpulua PREFIX "")

add_library(gpulua SHARED)
add_library(gpulua::gpulua ALIAS gpulua)
target_link_libraries(gpulua PRIVATE gpulua_core)
target_link_options(gpulua PRIVATE LINKER:-z,nodelete)
target_include_directories(gpulua INTERFACE src)

option(GPULUA_BENCH "Build the benchmark's programs" OFF)
if(GPULUA_BENCH)
  add_subdirectory(bench)
endif()

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
if(command_sources)
  add_executable(gpulua_command ${command_sources})
  target_link_libraries(gpulua_command PRIVATE gpulua_core gpulua_lua)
  set_target_properties(gpulua_command PROPERTIES OUTPUT_NAME gpulua ENABLE_EXPORTS ON)
  pkg_check_modules(libedit QUIET IMPORTED_TARGET libedit)
  if(libedit_FOUND)
    target_link_libraries(gpulua_command PRIVATE PkgConfig::libedit)
    target_compile_definitions(gpulua_command PRIVATE HAVE_LIBEDIT)
  endif()
endif()
