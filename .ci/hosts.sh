# shellcheck shell=bash
# The other interpreters and libraries that spec/hosts_spec.lua and spec/machines_spec.lua try.
# Source setup.sh first.

provide_oldest_nvrtc() {
  export SPEC_NVRTC_12=${root:?}/.cache/nvrtc-12.0
  compgen -G "$SPEC_NVRTC_12/lib/python*/site-packages/nvidia" >/dev/null ||
    pip_install nvrtc-12.0 'nvidia-cuda-nvrtc-cu12==12.0.*'
}

provide_lupa() {
  export SPEC_PYTHON_WITH_LUPA=$root/.cache/lupa/bin/python3
  "$SPEC_PYTHON_WITH_LUPA" -c 'import lupa' 2>/dev/null || pip_install lupa lupa 'numpy>=2.1'
}

# Lua 5.4.3, with its checks of the API on. No registry has a build, but lupa 1.10 has the source.
provide_old_lua() {
  local folder=$root/.cache/lua-5.4.3
  export SPEC_OLD_LUA=$folder/lua
  [[ ! -e $SPEC_OLD_LUA ]] || return 0
  "$SPEC_PYTHON_WITH_LUPA" -m pip download -q --disable-pip-version-check --no-deps \
    --no-binary lupa -d "$folder" lupa==1.10
  tar -xf "$folder/lupa-1.10.tar.gz" -C "$folder"
  cc -DLUA_USE_LINUX -DLUA_USE_APICHECK "$folder/lupa-1.10/third-party/lua/onelua.c" \
    -Wl,-E -lm -ldl -o "$SPEC_OLD_LUA"
}

provide_new_lua() {
  export SPEC_NEW_LUA=$root/.cache/lua-5.5/bin/lua
  [[ -e $SPEC_NEW_LUA ]] || micromamba create -qy -p "$root/.cache/lua-5.5" -c conda-forge lua=5.5
}

provide_hosts() {
  provide_oldest_nvrtc
  provide_lupa
  provide_old_lua
  provide_new_lua
}

# libzip 1.11 words a damaged archive differently. The loader takes it under the older soname too.
with_new_libzip() {
  local folder=$root/.cache/libzip
  [[ -e $folder/lib/libzip.so ]] || micromamba create -qy -p "$folder" -c conda-forge libzip=1.11
  mkdir -p "$folder/alone"
  ln -sf ../lib/libzip.so.5 "$folder/alone/libzip.so.4"
  ln -sf ../lib/libzip.so.5 "$folder/alone/libzip.so.5"
  LD_LIBRARY_PATH=$folder/alone${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$@"
}
