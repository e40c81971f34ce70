-- From a checkout: luarocks --lua-version=5.4 make
rockspec_format = "3.0"
package = "gpulua"
version = "scm-1"
source = { url = "git+file://." }
description = {
  summary = "GPU arrays and CUDA kernels for Lua 5.4",
  license = "MIT",
}
supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }
build = {
  type = "command",
  -- CMAKE_ARGS, from the environment, adds options such as -DGPULUA_CUB=OFF.
  build_command = [[
    cmake -B build-rock -DGPULUA_TESTS=OFF "-DLUA_INCLUDE_DIR=$(LUA_INCDIR)" $CMAKE_ARGS &&
    cmake --build build-rock --parallel `nproc` --target gpulua_module gpulua_command]],
  install = {
    lib = { gpulua = "build-rock/gpulua.so" },
    bin = { gpulua = "build-rock/gpulua" },
  },
  copy_directories = { "docs", "examples" },
}
