"""Kernels written in Lua, beside the same algorithms as CUDA strings and in Numba."""

import importlib
from dataclasses import replace
from functools import partial

import numpy as np

from digest import places
from row import CUDA_STRING, Row, arrays

BINS = 256


def rows(side):
    row = partial(Row, "Kernels in Lua", peers=(CUDA_STRING, "numba"), rivals=(CUDA_STRING,))
    size, half = side * side, side // 2
    kernels = [
        row(f"lua_{workload}", title, arguments, 1.05, workload, calls=10, tolerance=tolerance)
        for workload, title, arguments, tolerance in (
            ("saxpy", "saxpy, 2^26 elements", arrays(2, size), 1e-6),
            ("stencil", "Five-point stencil, 8192²", arrays(1, side, side), 1e-6),
            ("matmul", "Tiled matmul, 2048²", arrays(2, side // 4, side // 4), 1e-4),
            ("nbody", "n-body with a vector class, 32,768 bodies", arrays(1, 4 * side, 4), 1e-3),
            ("mandelbrot", "Mandelbrot, 4096², 256 steps", (half, 256), 0),
            ("histogram", "Histogram in shared memory, 2^26 elements", arrays(1, size), 0),
            ("reduction", "Block reduction, 2^26 elements", arrays(1, size), 1e-4),
        )
    ]
    against_numba = [
        replace(each, name=f"{each.name}_numba", title=f"{each.title}, against Numba", target=1.0,
                rivals=("numba",), peer_row=each.name, repeats=True)
        for each in kernels
    ]  # fmt: skip
    return [
        *kernels,
        *against_numba,
        row("lua_launch", "Warm launch", arrays(2, 1024), 1.1, "saxpy", calls=2000),
        Row("Kernels in Lua", "lua_translation", "From 100 lines of Lua to CUDA",
            (*arrays(1, 1024), 12), workload="translation", peers=(), calls=5),
    ]  # fmt: skip


def saxpy_numpy(library, x, y):
    return y + 0.5 * x


def stencil_numpy(library, u):
    out = np.zeros_like(u)
    out[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return out


def matmul_numpy(library, a, b):
    return a @ b


def nbody_numpy(library, bodies):
    """Only the bodies that the digest looks at."""
    out = np.zeros((len(bodies), 3))
    for i in places(out.size) // 3:
        offsets = bodies[:, :3].astype("float64") - bodies[i, :3]
        out[i] = (bodies[:, 3] * ((offsets**2).sum(1) + 0.01) ** -1.5) @ offsets
    return out


def mandelbrot_numpy(library, side, limit):
    """Only the pixels that the digest looks at."""
    counts = np.zeros(side * side, "int32")
    for place in set(places(counts.size)):
        c, z = complex(place % side * 3 / side - 2, place // side * 3 / side - 1.5), 0j
        while counts[place] < limit and z.real**2 + z.imag**2 <= 4:
            z = z * z + c
            counts[place] += 1
    return counts


def histogram_numpy(library, values):
    return np.bincount(((values - 0.5) * (BINS - 1)).astype("int32"), minlength=BINS)


def reduction_numpy(library, values):
    return values.sum(dtype="float64", keepdims=True)


def translation_numpy(library, x, stages):
    v = x.astype("float64")
    for stage in range(1, stages + 1):
        total = sum(np.sqrt(v * k + stage) for k in (1, 2, 3))
        v = np.where(total > 6, total / 4, np.maximum(total, v) - 1) * 0.5 + x[::-1]
    return v


def in_numba(name):
    """Numba is imported only by its own worker."""
    return lambda library, *arguments: getattr(
        importlib.import_module("peers.numba_kernels"), f"prepare_{name}"
    )(*arguments)


prepare_saxpy_numba = in_numba("saxpy")
prepare_stencil_numba = in_numba("stencil")
prepare_matmul_numba = in_numba("matmul")
prepare_nbody_numba = in_numba("nbody")
prepare_mandelbrot_numba = in_numba("mandelbrot")
prepare_histogram_numba = in_numba("histogram")
prepare_reduction_numba = in_numba("reduction")
