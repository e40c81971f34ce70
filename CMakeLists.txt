cmake_minimum_required(VERSION 3.18...3.28)
file(STRINGS src/gpulua.h version REGEX "^#define GPULUA_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(gpulua VERSION ${version} DESCRIPTION "GPU arrays and CUDA kernels for Lua 5.4" LANGUAGES C)
string(COMPARE EQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" top_level)

option(GPULUA_CUDA "Build the CUDA device where the toolkit is found" ON)
option(GPULUA_CUB "Sort with CUB where nvcc is found" ON)
option(GPULUA_TESTS "Build the test programs and the example hosts" ${top_level})
option(GPULUA_STATIC_LUA "Link Lua into the command, if its static library is installed" ON)
option(GPULUA_BENCH "Build the benchmark's programs" OFF)

if(top_level)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes)

# The libraries need only Lua's headers, which a host with a Lua of its own can name.
if(top_level OR NOT LUA_INCLUDE_DIR)
  find_package(Lua 5.4 EXACT REQUIRED)
endif()
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_path(GPULUA_XXHASH_INCLUDE xxhash.h HINTS ENV CPATH REQUIRED)
find_path(GPULUA_DLPACK_INCLUDE dlpack/dlpack.h HINTS ENV CPATH REQUIRED)
set(gpulua_packages libzip>=1.5 libpng>=1.6 libjpeg libcjson)
pkg_check_modules(gpulua_packages REQUIRED IMPORTED_TARGET ${gpulua_packages})
find_library(GPULUA_CSV_LIBRARY csv HINTS ENV LIBRARY_PATH REQUIRED) # it has no pkg-config file

function(embed_folder folder table)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${folder}/*")
  set(output "${PROJECT_BINARY_DIR}/embedded_${folder}.c")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${PROJECT_SOURCE_DIR}/${folder}" "-DTABLE=${table}"
      "-DOUTPUT=${output}" -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    DEPENDS ${files} cmake/embed.cmake VERBATIM)
  target_sources(gpulua_core PRIVATE "${output}")
endfunction()

file(GLOB_RECURSE sources RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "^src/(cli|device/cuda)/")
add_library(gpulua_core OBJECT ${sources})
embed_folder(kernels KERNEL_FILES)
embed_folder(lua LUA_FILES)
target_include_directories(gpulua_core PUBLIC src kernels ${LUA_INCLUDE_DIR})
target_include_directories(gpulua_core SYSTEM PRIVATE "${GPULUA_XXHASH_INCLUDE}")
target_include_directories(gpulua_core SYSTEM PUBLIC "${GPULUA_DLPACK_INCLUDE}")
# A launch makes dozens of calls into Lua, and each would pass through a stub.
target_compile_options(gpulua_core PRIVATE -fno-plt)
target_compile_definitions(gpulua_core PUBLIC _GNU_SOURCE "GPULUA_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(gpulua_core PUBLIC PkgConfig::gpulua_packages "${GPULUA_CSV_LIBRARY}"
  Threads::Threads ${CMAKE_DL_LIBS} m)
include(cmake/cuda.cmake)
include(cmake/libraries.cmake)

# Only executables link Lua: a module or library uses its host's.
add_library(gpulua_lua INTERFACE)
target_include_directories(gpulua_lua INTERFACE ${LUA_INCLUDE_DIR})
target_link_libraries(gpulua_lua INTERFACE ${LUA_LIBRARIES})

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(gpulua_command ${command_sources})
# Like the stock `lua`, the command holds Lua itself where it can: loops of small operations run a
# fifteenth sooner. It holds all of it, for the C modules that scripts load.
string(REGEX REPLACE "\\.so[.0-9]*$" ".a" lua_archive "${LUA_LIBRARY}")
if(GPULUA_STATIC_LUA AND lua_archive MATCHES "\\.a$" AND EXISTS "${lua_archive}")
  target_link_libraries(gpulua_command PRIVATE gpulua_core
    -Wl,--whole-archive "${lua_archive}" -Wl,--no-whole-archive)
else()
  target_link_libraries(gpulua_command PRIVATE gpulua_core gpulua_lua)
endif()
set_target_properties(gpulua_command PROPERTIES OUTPUT_NAME gpulua ENABLE_EXPORTS ON)
pkg_check_modules(libedit QUIET IMPORTED_TARGET libedit)
if(libedit_FOUND)
  target_link_libraries(gpulua_command PRIVATE PkgConfig::libedit)
  target_compile_definitions(gpulua_command PRIVATE HAVE_LIBEDIT)
endif()

if(GPULUA_TESTS)
  add_subdirectory(spec)
  add_subdirectory(examples/embedding)
endif()
if(GPULUA_BENCH)
  add_subdirectory(bench)
endif()

if(top_level)
  include(cmake/install.cmake)
else()
  # A host builds only what it links.
  set_target_properties(gpulua_core gpulua gpulua_static gpulua_module gpulua_command
    PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
