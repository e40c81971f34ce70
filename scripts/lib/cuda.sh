# shellcheck shell=bash
# Gets CUDA's libraries and headers from NVIDIA's wheels, where there is a GPU but no toolkit.
# cmake/cuda.cmake looks for them in the same folder. Source setup.sh first.

has_toolkit() {
  local prefix nvcc
  nvcc=$(command -v nvcc) || nvcc=/usr/bin/nvcc
  for prefix in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${nvcc%/bin/nvcc}" /usr/local/cuda /opt/cuda \
    "${CONDA_PREFIX:-}"; do
    [[ -e $prefix/include/nvrtc.h || -e $prefix/targets/$(uname -m)-linux/include/nvrtc.h ]] && return
  done
  [[ -e ${root:?}/.cache/cuda/complete ]]
}

missing_for_wheels() { has_venv || echo python3 python3-venv; }

# Takes the major and minor version of CUDA that the machine can run.
fetch_cuda() {
  # Under CUDA 12, nvcc's wheel has headers that the others include. Under 13 it builds CUB's sort.
  local parts=nvrtc,cudart,cccl,nvcc,cublas,cufft,cusolver,cusparse,nvjitlink,curand,nvtx
  (($1 < 13)) || parts+=,crt,nvvm
  # Earlier wheels lack headers, or have a CUB that NVRTC cannot compile. Any driver for CUDA 12 runs
  # what 12.6 makes.
  local minor=$(($1 == 12 && $2 < 6 ? 6 : $2))
  say "found no CUDA toolkit, so downloading NVIDIA's wheels for CUDA $1 (NVRTC, cuBLAS and others;" \
    "about 2 GB, under NVIDIA's licence); GPULUA_DEVICE=cpu skips this"
  install_missing missing_for_wheels
  pip_install cuda "cuda-toolkit[$parts]>=$1,<$1.$((minor + 1))" || return
  touch "$root/.cache/cuda/complete"
  touch -c "${build:?}/CMakeCache.txt" # a build without CUDA must look again
}

provide_cuda() {
  [[ ${GPULUA_DEVICE:-} != cpu ]] || return 0
  ! has_toolkit || return 0
  local ask=$root/.cache/ask_driver version
  mkdir -p "$root/.cache"
  [[ $ask -nt $root/scripts/lib/ask_driver.c ]] || cc "$root/scripts/lib/ask_driver.c" -ldl -o "$ask"
  version=$("$ask") || return 0
  fetch_cuda "${version% *}" "${version#* }" ||
    say "could not get the wheels, so only the CPU device may work; install the CUDA toolkit"
}
