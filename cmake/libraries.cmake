# The Lua module and the shared and static libraries. Each exports the names in gpulua.h alone.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/gpulua.h)
file(STRINGS src/gpulua.h declarations REGEX "^GPULUA_API ")
string(REGEX MATCHALL "[a-z_]*gpulua[a-z_]*\\(" public_names "${declarations}")
string(REPLACE "(" "" public_names "${public_names}")
set(version_script "${PROJECT_BINARY_DIR}/public_names.map")
file(CONFIGURE OUTPUT "${version_script}" CONTENT "{ global: @public_names@; local: *; };\n" @ONLY)

add_library(gpulua_module MODULE)
add_library(gpulua SHARED)
foreach(target gpulua_module gpulua)
  target_link_libraries(${target} PRIVATE gpulua_core)
  # lua_close unloads a module, but its threads and fault handlers must outlive that.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete
    "LINKER:--version-script=${version_script}")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME gpulua LINK_DEPENDS "${version_script}")
endforeach()
set_target_properties(gpulua_module PROPERTIES PREFIX "")
set_target_properties(gpulua PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# An archive hides nothing, so this one holds a single object, linked in advance, whose other names
# are local. That keeps the CUDA runtime under CUB's sort apart from the host's, too.
set(archives "")
set(system_libraries csv pthread ${CMAKE_DL_LIBS} m)
if(TARGET gpulua_cub)
  set(archives "$<TARGET_FILE:gpulua_cub>" "${GPULUA_CUDA_RUNTIME}")
  list(APPEND system_libraries stdc++ rt)
endif()
set(partial_link -r -nostdlib -Wl,--force-group-allocation)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  list(APPEND partial_link -flinker-output=nolto-rel)
endif()
set(object "${PROJECT_BINARY_DIR}/gpulua_static.o")
list(TRANSFORM public_names PREPEND --keep-global-symbol= OUTPUT_VARIABLE keep_public)
add_custom_command(OUTPUT "${object}"
  COMMAND "${CMAKE_C_COMPILER}" ${partial_link}
    "$<TARGET_OBJECTS:gpulua_core>" ${archives} -o "${object}.whole"
  COMMAND "${CMAKE_OBJCOPY}" ${keep_public} "${object}.whole" "${object}"
  DEPENDS gpulua_core "$<TARGET_OBJECTS:gpulua_core>" ${archives} "${version_script}"
  COMMENT "Linking the static library's object" COMMAND_EXPAND_LISTS VERBATIM)
add_library(gpulua_static STATIC "${object}")
set_target_properties(gpulua_static PROPERTIES
  OUTPUT_NAME gpulua EXPORT_NAME static LINKER_LANGUAGE C)
target_link_libraries(gpulua_static INTERFACE PkgConfig::gpulua_packages ${system_libraries})
set_target_properties(PkgConfig::gpulua_packages PROPERTIES IMPORTED_GLOBAL ON)

# A folder of its own, since the rest of src/ would shadow a host's headers.
configure_file(src/gpulua.h include/gpulua.h COPYONLY)
foreach(target gpulua gpulua_static)
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")
endforeach()
add_library(gpulua::gpulua ALIAS gpulua)
add_library(gpulua::static ALIAS gpulua_static)
