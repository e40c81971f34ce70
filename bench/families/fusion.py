"""Programs that fuse through reductions, views, broadcasts and gathers."""

import math
from functools import partial

import numpy as np

from inputs import Input
from row import TORCH_LIBRARY, Row, arrays

COMPILERS = ("torch", "torch.compile", "jax.jit")
WITH_LIBRARY = (*COMPILERS, TORCH_LIBRARY)
LAST = {"axis": -1, "keepdims": True}


def headline_rows(side):
    row = partial(Row, "Fusion", peers=COMPILERS, calls=10)
    size = side * side
    width, points = min(1024, side), max(size // 64, 256)
    softmaxes = [
        row(f"softmax_{n}", f"Softmax, rows of {n:,}", arrays(1, max(size // n, 1), min(n, size)),
            target, "softmax", peers=WITH_LIBRARY)
        for n, target in ((64, 1.03), (1024, 1.03), (65536, 1.0))
    ]  # fmt: skip
    return [
        *softmaxes,
        row("layer_norm", "Layer norm, rows of 1,024",
            (Input(0, (size // width, width)), Input(1, (width,)), Input(2, (width,))), 1.03,
            peers=WITH_LIBRARY),
        row("min_and_max", "`min` and `max` together", arrays(1, size), 1.02, peers=WITH_LIBRARY),
        row("two_results", "Two results from one chain", arrays(2, size), 1.02),
        row("slices_of_chain", "Slices of a chain", arrays(1, side, side), 1.02),
        row("gather_in_chain", "Sum of `table[index] * a`",
            (Input(0, (size,)), Input(1, (4096,)), Input(0, (size,), "int32", positions_in=4096)), 1.02),
        row("nbody_broadcast", "Forces on 8,192 bodies, by broadcasting",
            (Input(0, (side, 3)), Input(1, (side,))), 0.65, tolerance=1e-3),
        row("life_roll", "A step of Life, by `roll`", arrays(1, side, side), 0.65),
        row("monte_carlo", "π from 2^26 random points", (size,), 0.65, tolerance=8 / side),
        row("nearest_centre", "Nearest of 32 centres, 2^20 × 16",
            (Input(0, (points, 16)), Input(1, (32, 16))), 0.5, result="positions"),
        row("dense_relu_bf16", "Dense layer with ReLU, bfloat16",
            (Input(0, (side, side // 8)), Input(1, (side // 8, side // 2)), Input(2, (side // 2,))),
            1.05, peers=WITH_LIBRARY, tolerance=1e-2),
        row("attention_bf16", "Attention, 128 heads of 2,048 × 64, bfloat16",
            arrays(3, max(side // 1024, 1), 16, side // 4, 64), 0.65, peers=WITH_LIBRARY,
            rivals=("torch",), tolerance=3e-2, calls=4),
    ]  # fmt: skip


def related_rows(side):
    row = partial(Row, "More fusion", peers=COMPILERS, calls=10)
    size = side * side
    cube = round((size // 4) ** (1 / 3))
    loop = partial(row, peers=("torch", "jax.jit"), calls=2)
    return [
        row("rms_norm", "RMS norm, rows of 4,096", (Input(0, (2 * side, side // 2)), Input(1, (side // 2,)))),
        row("log_sum_exp", "Log-sum-exp, rows of 8,192", arrays(1, side, side)),
        row("odd_softmax", "Softmax, rows of 1,001", arrays(1, size // 1001, 1001), workload="softmax"),
        row("half_softmax", "Softmax, float16, rows of 2,048",
            arrays(1, 4 * side, side // 4, dtype="float16"), workload="softmax", tolerance=1e-2),
        row("standardise_columns", "Standardise 256 columns", arrays(1, size // 256, 256), tolerance=1e-3),
        row("pairwise_distances", "Distances between 8,192 points in 3-D", arrays(2, side, 3)),
        row("stencil_3d", "7-point stencil by `roll`, 256³", arrays(1, cube, cube, cube)),
        row("padded_stencil", "5-point stencil on a padded chain", arrays(1, side, side)),
        row("dense_gelu_bf16", "Dense layer with GELU, bfloat16",
            (Input(0, (side, side // 8)), Input(1, (side // 8, side // 2)), Input(2, (side // 2,))), tolerance=2e-2),
        row("dense_residual_bf16", "Dense layer with a residual, bfloat16",
            (Input(0, (side, side // 2)), Input(1, (side // 2, side // 8)), Input(2, (side, side // 8))), tolerance=1e-2),
        row("gated_layer_bf16", "Gated layer with SiLU, bfloat16",
            (Input(0, (side, side // 4)), *(Input(seed, (side // 4, side // 2)) for seed in (1, 2))), tolerance=2e-2),
        loop("runge_kutta", "Lorenz system, 2^16 paths, 20 steps", (*arrays(3, size // 1024), 20), tolerance=1e-3),
        loop("column_loop", "Normalise 256 columns in a loop", arrays(1, side // 2, side // 32)),
    ]  # fmt: skip


def rows(side):
    return headline_rows(side) + related_rows(side)


def softmax(library, m):
    e = library.xp.exp(m - library.xp.amax(m, **LAST))
    return e / e.sum(**LAST)


def softmax_numpy(library, m):
    return softmax(library, m.astype("float32", copy=False))


def softmax_library(library, m):
    return m.softmax(-1)


def layer_norm(library, m, scale, shift):
    d = m - m.mean(**LAST)
    return d / library.xp.sqrt((d * d).mean(**LAST) + 1e-5) * scale + shift


def layer_norm_library(library, m, scale, shift):
    return library.xp.nn.functional.layer_norm(m, scale.shape, scale, shift)


def min_and_max(library, a):
    return a.min(), a.max()


def min_and_max_library(library, a):
    return tuple(a.aminmax())


def two_results(library, a, b):
    length = library.xp.sqrt(a * a + b * b)
    return a / length, b / length


def slices_of_chain(library, u):
    flux = 0.5 * u * u
    return u[1:-1] - 0.1 * (flux[2:] - flux[:-2])


def gather_in_chain(library, a, table, index):
    return library.total(table[index] * a)


def nbody_broadcast(library, places, mass):
    d = places[None] - places[:, None]
    r = ((d * d).sum(2) + 0.01) ** -1.5
    return (d * (r * mass)[:, :, None]).sum(1)


def prepare_life_roll(library, a):
    roll, uint8 = library.xp.roll, library.xp.uint8

    def step(life):
        column = life + roll(life, 1, 0) + roll(life, -1, 0)
        n = column + roll(column, 1, 1) + roll(column, -1, 1) - life
        return library.cast((n == 3) | ((n == 2) & (life == 1)), uint8)

    return partial(library.compile(step), library.cast(a > 1, uint8)), None


def monte_carlo(library, size):
    return (library.rand(size) ** 2 + library.rand(size) ** 2 < 1).sum()


def monte_carlo_numpy(library, size):
    return math.pi / 4 * size


def prepare_monte_carlo_jax(library, size):
    from jax import random

    def count(key):
        x, y = (random.uniform(each, (size,)) for each in random.split(key))
        return (x**2 + y**2 < 1).sum()

    return partial(library.compile(count), random.key(0)), None


def nearest_centre(library, points, centres):
    return ((points[:, None] - centres) ** 2).sum(2).argmin(1)


def nearest_centre_numpy(library, points, centres):
    return np.concatenate(
        [nearest_centre(library, part, centres) for part in np.split(points, 256)]
    )


def in_bfloat16(workload):
    def prepare(library, *arguments):
        halves = [library.cast(each, library.xp.bfloat16) for each in arguments]
        step = partial(library.compile(partial(workload, library)), *halves)
        return step, lambda: library.cast(step(), library.xp.float32)

    return prepare


def dense_relu_bf16_numpy(library, x, w, bias):
    return library.xp.clip(x @ w + bias, 0, None)


def dense_gelu_bf16_numpy(library, x, w, bias):
    h = x @ w + bias
    return 0.5 * h * (1 + library.xp.tanh(0.7978846 * (h + 0.044715 * h * h * h)))


def dense_residual_bf16_numpy(library, x, w, residual):
    return residual + x @ w


def gated_layer_bf16_numpy(library, x, gate, w):
    h = x @ gate
    return h / (1 + library.xp.exp(-h)) * (x @ w)


def attention(library, q, k, v):
    return softmax(library, q @ k.mT * 0.125) @ v


def attention_bf16_numpy(library, q, k, v):
    heads = (each.reshape(-1, *each.shape[2:]) for each in (q, k, v))
    return np.stack([attention(library, *head) for head in zip(*heads, strict=True)])


prepare_dense_relu_bf16 = in_bfloat16(dense_relu_bf16_numpy)
prepare_dense_relu_bf16_library = in_bfloat16(
    lambda library, x, w, bias: library.xp._addmm_activation(bias, x, w)
)
prepare_dense_gelu_bf16 = in_bfloat16(dense_gelu_bf16_numpy)
prepare_dense_residual_bf16 = in_bfloat16(dense_residual_bf16_numpy)
prepare_gated_layer_bf16 = in_bfloat16(gated_layer_bf16_numpy)
prepare_attention_bf16 = in_bfloat16(attention)
prepare_attention_bf16_library = in_bfloat16(
    lambda library, q, k, v: library.xp.nn.functional.scaled_dot_product_attention(q, k, v)
)
# Eager PyTorch is held to its best spelling short of that function.
prepare_attention_bf16_torch = in_bfloat16(
    lambda library, q, k, v: (q @ k.mT * 0.125).softmax(-1) @ v
)


def rms_norm(library, m, scale):
    return m / library.xp.sqrt((m * m).mean(**LAST) + 1e-5) * scale


def log_sum_exp(library, m):
    top = library.xp.amax(m, **LAST)
    return top + library.xp.log(library.xp.exp(m - top).sum(**LAST))


def standardise_columns(library, m):
    d = m - library.total(m, 0) / len(m)
    return d / library.xp.sqrt(library.total(d * d, 0) / len(m))


def pairwise_distances(library, p, q):
    return library.xp.sqrt(((p[:, None] - q) ** 2).sum(2))


def stencil_3d(library, u):
    around = -6 * u
    for axis in range(3):
        around = around + library.xp.roll(u, 1, axis) + library.xp.roll(u, -1, axis)
    return u + 0.1 * around


def padded_stencil(library, u):
    p = library.pad(u * u)
    return p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u


def lorenz_step(x, y, z):
    def slope(x, y, z):
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    h = 0.01
    a = slope(x, y, z)
    b = slope(x + h / 2 * a[0], y + h / 2 * a[1], z + h / 2 * a[2])
    c = slope(x + h / 2 * b[0], y + h / 2 * b[1], z + h / 2 * b[2])
    d = slope(x + h * c[0], y + h * c[1], z + h * c[2])
    return tuple(u + h / 6 * (a[i] + 2 * b[i] + 2 * c[i] + d[i]) for i, u in enumerate((x, y, z)))


def runge_kutta(library, x, y, z, steps):
    for _ in range(steps):
        x, y, z = lorenz_step(x, y, z)
    return x, y, z


def runge_kutta_jax(library, x, y, z, steps):
    from jax import lax

    return lax.fori_loop(0, steps, lambda _, state: lorenz_step(*state), (x, y, z))


def column_loop(library, m):
    m = library.copy(m)
    for j in range(m.shape[1]):
        m[:, j] = m[:, j] / library.xp.sqrt((m[:, j] * m[:, j]).sum())
    return m


def column_loop_jax(library, m):
    from jax import lax

    def turn(j, m):
        return m.at[:, j].set(m[:, j] / library.xp.sqrt((m[:, j] * m[:, j]).sum()))

    return lax.fori_loop(0, m.shape[1], turn, m)
