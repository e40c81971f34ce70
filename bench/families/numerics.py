"""Fourier transforms, solvers and products, beside the libraries that CuPy and PyTorch call."""

import math
from functools import partial

import numpy as np

from inputs import Input
from row import EAGER, Row, arrays


def rows(side):
    row = partial(Row, "Transforms, solvers and products", peers=EAGER, tolerance=1e-3)
    half, many, sparse_rows = side // 2, side * side // 256, side * side // 64
    square = arrays(1, half, half)
    entries = 16 * sparse_rows
    places = (Input(seed, (entries,), "int64", positions_in=sparse_rows) for seed in (1, 2))
    triplets = (*places, Input(0, (entries,)), Input(1, (sparse_rows,)))
    vocabulary = 50257 if side > 64 else 700
    return [
        row("fft2_4096", "`fft2`, complex 4096²", square, 1.03),
        row("poisson_fft", "Poisson's equation by FFT, 4096²", square, 0.95, tolerance=1e-2),
        row("solve_4096", "`solve`, 4096²", square, 1.03, calls=2),
        row("solve_many_4x4", "`solve`, 262,144 of 4 × 4",
            (Input(0, (many, 4, 4)), Input(1, (many, 4, 1))), 0.4),
        row("matmul_tf32", "`matmul` in TF32, 4096²", square, 1.03, peers=("torch",)),
        row("sparse_scattered", "Sparse matrix times vector, 2^24 scattered entries", triplets, 1.03),
        row("sparse_stencil", "Sparse matrix times vector, five diagonals of 2^22",
            arrays(1, side * side // 16), 1.03),
        row("layer_product", "Vector times matrix, 768 × 2,304",
            (Input(0, (768,)), Input(1, (768, 2304))), workload="product", calls=200),
        row("vocabulary_product", "Matrix times vector, 50,257 × 768",
            (Input(1, (vocabulary, 768)), Input(0, (768,))), workload="product"),
    ]  # fmt: skip


def prepare_fft2_4096(library, s):
    z = s + 1j * s
    return lambda: library.xp.fft.fft2(z), lambda: abs(library.xp.fft.fft2(z))


def poisson_fft(library, s):
    fft = library.xp.fft
    return fft.irfft2(fft.rfft2(s) / (1 + s[:, : len(s) // 2 + 1]))


def reversed_identity(library, n):
    """What makes a random matrix safe to solve in float32, and has it exchange its rows."""
    return library.to_device(np.eye(n, dtype="float32")[::-1].copy())


def prepare_solve_4096(library, s):
    a = s - 1 + 64 * reversed_identity(library, len(s))
    step = partial(library.xp.linalg.solve, a, s[0])
    return step, step


def prepare_solve_many_4x4(library, a, b):
    step = partial(library.xp.linalg.solve, a + 4 * reversed_identity(library, 4), b)
    return step, step


def matmul_tf32(library, s):
    return s @ s


def matmul_tf32_torch(library, s):
    settings = library.xp.backends.cuda.matmul
    settings.allow_tf32 = True
    product = s @ s
    settings.allow_tf32 = False
    return product


def product(library, a, b):
    return a @ b


def csr_numpy(library, matrix):
    return matrix


def csr_cupy(library, matrix):
    import cupyx.scipy.sparse

    return cupyx.scipy.sparse.csr_matrix(matrix)


def csr_torch(library, matrix):
    parts = (matrix.indptr.astype("int32"), matrix.indices.astype("int32"), matrix.data)
    return library.xp.sparse_csr_tensor(*map(library.to_device, parts), matrix.shape)


def times_vector(library, rows, columns, values, x):
    """SciPy builds the matrix for every peer."""
    import scipy.sparse

    triplets = (on_host(values), (on_host(rows), on_host(columns)))
    matrix = scipy.sparse.coo_matrix(triplets, (len(x), len(x))).tocsr()
    matrix = globals()[f"csr_{library.dialects[-1]}"](library, matrix)
    return (lambda: matrix @ x,) * 2


def on_host(array):
    if hasattr(array, "cpu"):
        return array.cpu().numpy()
    return array.get() if hasattr(array, "get") else array


prepare_sparse_scattered = times_vector


def prepare_sparse_stencil(library, x):
    n = len(x)
    offsets = np.array([-math.isqrt(n), -1, 0, 1, math.isqrt(n)])
    rows, columns = np.arange(n).repeat(5), (np.arange(n)[:, None] + offsets).ravel() % n
    return times_vector(library, rows, columns, on_host(x)[columns], x)
