# shellcheck shell=bash
# Installs what is missing and builds, for scripts/run, scripts/test and .ci/run. A dependency is
# present if it works, wherever it came from. Everything here prints to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath -m "${GPULUA_BUILD:-$root/build}")

say() { echo "gpulua: $*" >&2; }

die() {
  say "$@"
  exit 1
}

has() { command -v "$1" >/dev/null; }

has_library() { pkg-config --exists "$1" 2>/dev/null; }

has_header() { cc -E -x c - <<<"#include <$1>" &>/dev/null; }

has_numpy() { "$1" -c 'import numpy, scipy; assert int(numpy.__version__.split(".")[0]) >= 2' 2>/dev/null; }

has_busted() { lua5.4 -e 'require "busted.runner"' 2>/dev/null; }

has_venv() { python3 -c 'import ensurepip' 2>/dev/null; }

# These two print the Debian packages that would fill the gaps.
missing_for_build() {
  has cmake || echo cmake
  has make || has ninja || echo make
  has_header stdio.h || echo gcc libc6-dev
  has g++ || has clang++ || echo g++
  has pkg-config || echo pkg-config
  has_library lua5.4 || has_library 'lua >= 5.4 lua < 5.5' || echo liblua5.4-dev
  has_header xxhash.h || echo libxxhash-dev
  has_header dlpack/dlpack.h || echo libdlpack-dev
  has_library libzip || echo libzip-dev
  has_library libpng || echo libpng-dev
  [[ $(cc -print-file-name=liblapack.so.3) == /* ]] || echo libopenblas0
  has_library libjpeg || echo libjpeg-dev
  has_library libcjson || echo libcjson-dev
  has_header csv.h || echo libcsv-dev
}

missing_for_tests() {
  missing_for_build
  has lua5.4 || echo lua5.4
  has_busted || echo lua-busted
  has_numpy python3 || has_venv || echo python3 python3-venv
}

install_packages() {
  (($#)) || return 0
  local packages=("$@") apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  # Line editing is optional: worth having, but no reason to need the network.
  has_library libedit || packages+=(libedit-dev)
  has apt-get || die "install your system's form of these Debian packages: ${packages[*]}"
  if ((EUID != 0)); then
    has sudo || die "as root, run: apt-get install ${packages[*]}"
    apt=(sudo "${apt[@]}")
  fi
  say "installing ${packages[*]}"
  # One unreachable source fails the update, though the others may have all that is needed.
  "${apt[@]}" update >&2 </dev/null || say "apt-get update failed; trying the lists at hand"
  "${apt[@]}" install -y --no-install-recommends "${packages[@]}" >&2 </dev/null ||
    die "apt-get could not install ${packages[*]}"
}

# Takes one of the missing_for_ functions.
install_missing() {
  local packages
  read -r -d '' -a packages < <("$1") || true
  install_packages "${packages[@]}"
}

# Installs from PyPI into a virtual environment under .cache/.
pip_install() {
  local name=$1
  shift
  say "installing $* into .cache/$name"
  python3 -m venv "$root/.cache/$name" >&2
  "$root/.cache/$name/bin/python3" -m pip install -q --disable-pip-version-check "$@" >&2
}

provide_numpy() {
  has_numpy python3 && return
  has_numpy "$root/.cache/numpy/bin/python3" || pip_install numpy 'numpy>=2' scipy
  PATH=$root/.cache/numpy/bin:$PATH
}

logged() {
  "$@" >"$build/build.log" 2>&1 && return
  sed '/^\[[0-9/ %]*\] /d' "$build/build.log" >&2
  die "the build in $build failed"
}

# Builds a target. A folder that is already configured keeps its options.
build_target() {
  if [[ ! -e $build/Makefile && ! -e $build/build.ninja ]]; then
    local generator=()
    if has ninja && [[ ! -e $build/CMakeCache.txt ]]; then generator=(-G Ninja); fi
    mkdir -p "$build"
    logged cmake -S "$root" -B "$build" "${generator[@]}"
    sed -n 's/^-- \(gpulua: \)/\1/p' "$build/build.log" >&2
    say "building in $build; the first time takes a minute or two"
  fi
  logged cmake --build "$build" --parallel "$(nproc)" --target "$1"
}
