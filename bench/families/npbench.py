"""Sixteen programs after those of NPBench (Ziogas et al., 2021), written anew, in float32.

One text serves NumPy, CuPy and JAX: `put` writes in place where a library can, and `repeat` is a
compiled loop under JAX.
"""

import math
from functools import partial

import numpy as np

from inputs import Input
from row import Row, arrays

ALL, INNER, BEFORE, AFTER = slice(None), slice(1, -1), slice(None, -2), slice(2, None)
MIDDLE = (INNER, INNER)


def rows(side):
    row = partial(Row, "NPBench", target=1.25, peers=("cupy", "jax.jit"), rivals=("jax.jit",),
                  calls=2, tolerance=2e-3)  # fmt: skip
    steps, n = min(50, side // 16), max(side // 32, 8)  # n is 256 in a full run
    return [
        row("nbody", "N-body, 1,024 bodies, 25 steps", (*arrays(2, 4 * n, 3), Input(2, (4 * n,)), steps // 2)),
        row("vadv", "Vertical advection, 256 × 256 × 64", arrays(5, n, n, max(n // 4, 4))),
        row("cavity_flow", "Cavity flow, 128², 10 steps of 50 sweeps", (*arrays(1, max(n // 2, 8), max(n // 2, 8)), max(steps // 5, 2), steps)),
        row("covariance", "Covariance, 4,096 × 2,048", arrays(1, 16 * n, 8 * n)),
        row("conv2d", "Convolution layer, 8 × 66² × 16, 3 × 3 × 32",
            (Input(0, (8, n // 4 + 2, n // 4 + 2, 16)), Input(1, (3, 3, 16, 32)), Input(2, (32,)))),
        row("cholesky2", "Cholesky, 2,048²", arrays(1, 8 * n, 8 * n)),
        row("contour_integral", "Contour integral, 16 solves of 256²",
            (Input(0, (3, n, n)), Input(1, (n, 2 * n)), steps // 3)),
        row("stockham_fft", "Stockham FFT, 4^10 points", (*arrays(2, 16 * n * n), 4)),
        row("jacobi_2d", "Jacobi 2-D, 1,024², 50 steps", (*arrays(2, 4 * n, 4 * n), steps)),
        row("heat_3d", "Heat 3-D, 128³, 25 steps", (*arrays(2, n // 2, n // 2, n // 2), steps // 2)),
        row("hdiff", "Horizontal diffusion, 256 × 256 × 128",
            (Input(0, (n + 4, n + 4, n // 2)), Input(1, (n, n, n // 2)))),
        row("fdtd_2d", "FDTD 2-D, 1,024², 50 steps", (*arrays(3, 4 * n, 4 * n), steps)),
        row("gemver", "GEMVER, 8,192²", (Input(0, (side, side)), Input(1, (6, side)))),
        row("mlp", "Perceptron, 8 × 4,096 × 8,192 × 1,024",
            (Input(0, (8, side // 2)), Input(1, (side // 2, side)), Input(2, (side, side // 8)), Input(3, (side,)))),
        row("arc_distance", "Arc distance, 2^24 pairs", arrays(4, side * side // 4)),
        row("floyd_warshall", "Floyd-Warshall, 512 places", arrays(1, 2 * n, 2 * n)),
    ]  # fmt: skip


def put(a, index, values):
    if hasattr(a, "at"):
        return a.at[index].set(values)
    a[index] = values
    return a


def repeat(library, first, end, turn, state):
    if "jax" in library.dialects:
        from jax import lax

        return lax.fori_loop(first, end, turn, state)
    for index in range(first, end):
        state = turn(index, state)
    return state


def nbody(library, places, speeds, mass, steps):
    def pull(places):
        x, y, z = (places[:, axis][None] - places[:, axis][:, None] for axis in range(3))
        strength = (x * x + y * y + z * z + 0.01) ** -1.5
        return library.xp.stack([(d * strength) @ mass for d in (x, y, z)], 1)

    def turn(_, state):
        places, speeds, force = state
        speeds = speeds + force * 0.0005
        places = places + speeds * 0.001
        force = pull(places)
        return places, speeds + force * 0.0005, force

    return repeat(library, 0, steps, turn, (places, speeds, pull(places)))[0]


def vadv(library, stage, wind, place, tendency, before):
    """Solves a tridiagonal system down each column, by the Thomas algorithm."""
    depth, rate = stage.shape[2], 3.0

    def down(k, state):
        upper, right = state
        above, below = -0.125 * wind[:, :, k], 0.125 * wind[:, :, k + 1]
        correction = -above * (stage[:, :, k - 1] - stage[:, :, k]) - below * (
            stage[:, :, k + 1] - stage[:, :, k]
        )
        known = rate * place[:, :, k] + tendency[:, :, k] + before[:, :, k] + correction
        scale = 1 / (rate - above - below - upper[:, :, k - 1] * above)
        upper = put(upper, (ALL, ALL, k), below * scale)
        return upper, put(right, (ALL, ALL, k), (known - right[:, :, k - 1] * above) * scale)

    def up(turn, right):
        k = depth - 2 - turn
        return put(right, (ALL, ALL, k), right[:, :, k] - upper[:, :, k] * right[:, :, k + 1])

    zeros = library.xp.zeros_like
    upper, right = repeat(library, 1, depth - 1, down, (zeros(stage), zeros(stage)))
    return rate * (repeat(library, 0, depth - 2, up, right) - place)


def cavity_flow(library, start, steps, sweeps):
    h, dt, viscosity = 2 / len(start), 0.0005, 0.1

    def across(a):
        return (a[INNER, AFTER] - a[INNER, BEFORE]) / (2 * h)

    def along(a):
        return (a[AFTER, INNER] - a[BEFORE, INNER]) / (2 * h)

    def around(a):
        return a[INNER, AFTER] + a[INNER, BEFORE] + a[AFTER, INNER] + a[BEFORE, INNER]

    def moved(a, u, v, push):
        carried = u[MIDDLE] * (a[MIDDLE] - a[INNER, BEFORE]) + v[MIDDLE] * (
            a[MIDDLE] - a[BEFORE, INNER]
        )
        return a[MIDDLE] + dt * (
            viscosity * (around(a) - 4 * a[MIDDLE]) / h**2 - carried / h - push
        )

    def turn(_, state):
        u, v, p = state
        source = (
            (across(u) + along(v)) / dt - across(u) ** 2 - 2 * along(u) * across(v) - along(v) ** 2
        )

        def sweep(_, p):
            p = put(p, MIDDLE, (around(p) - h * h * source) / 4)
            p = put(p, (ALL, -1), p[:, -2])
            p = put(p, 0, p[1])
            p = put(p, (ALL, 0), p[:, 1])
            return put(p, -1, 0)

        p = repeat(library, 0, sweeps, sweep, p)
        next_u, next_v = moved(u, u, v, across(p)), moved(v, u, v, along(p))
        return put(u, MIDDLE, next_u), put(v, MIDDLE, next_v), p

    zeros = library.xp.zeros_like
    return repeat(library, 0, steps, turn, (put(zeros(start), -1, 1), zeros(start), zeros(start)))[
        2
    ]


def covariance(library, data):
    centred = data - data.mean(0)
    return centred.T @ centred / (len(data) - 1)


def conv2d(library, images, filters, bias):
    size = images.shape[1] - 2
    total = bias
    for i in range(3):
        for j in range(3):
            total = total + (images[:, i : i + size, j : j + size, :, None] * filters[i, j]).sum(3)
    return total


def cholesky2(library, a):
    a = a + a.T + len(a) * library.xp.eye(len(a), dtype="float32")
    return library.xp.linalg.cholesky(a) + library.xp.triu(a, 1)


def contour_integral(library, layers, right, points):
    xp, size = library.xp, len(right)
    middle = layers[1] + size * xp.eye(size, dtype="float32")
    right, first, second = right.astype("complex64"), 0, 0
    for point in range(points):
        z = 0.9 * complex(math.cos(point + 0.5), math.sin(point + 0.5))
        solved = xp.linalg.solve(layers[0] * z + middle + layers[2] / z, right)
        first, second = first + solved, second + z * solved
    return abs(first) + abs(second)


def stockham_fft(library, real, imaginary, radix):
    xp, size = library.xp, len(real)

    def turns(rows, columns, whole):
        angles = xp.arange(rows, dtype="float32")[:, None] * xp.arange(columns, dtype="float32")
        return xp.exp(angles * (-2j * math.pi / whole))

    y, small, done = (real - 1) + 1j * (imaginary - 1), turns(radix, radix, radix), 1
    while done < size:
        parts = y.reshape(done, radix, -1).transpose(1, 0, 2)
        y = small @ (parts * turns(radix, done, done * radix)[:, :, None]).reshape(radix, -1)
        done *= radix
    return abs(y.reshape(-1))


def jacobi_2d(library, a, b, steps):
    def mean(m):
        return 0.2 * (
            m[MIDDLE] + m[INNER, BEFORE] + m[INNER, AFTER] + m[AFTER, INNER] + m[BEFORE, INNER]
        )

    def turn(_, state):
        b = put(state[1], MIDDLE, mean(state[0]))
        return put(state[0], MIDDLE, mean(b)), b

    return repeat(library, 0, steps, turn, (a.copy(), b.copy()))[0]


def heat_3d(library, a, b, steps):
    core = (INNER,) * 3

    def spread(m):
        total = m[core]
        for axis in range(3):
            before, after = ((*core[:axis], side, *core[axis + 1 :]) for side in (BEFORE, AFTER))
            total = total + 0.125 * (m[after] - 2 * m[core] + m[before])
        return total

    def turn(_, state):
        b = put(state[1], core, spread(state[0]))
        return put(state[0], core, spread(b)), b

    return repeat(library, 0, steps, turn, (a.copy(), b.copy()))[0]


def hdiff(library, field, coefficient):
    def limited(flux, slope):
        return library.xp.where(flux * slope > 0, 0, flux)

    bend = 4 * field[MIDDLE] - (
        field[AFTER, INNER] + field[BEFORE, INNER] + field[INNER, AFTER] + field[INNER, BEFORE]
    )
    x = limited(bend[1:, INNER] - bend[:-1, INNER], field[2:-1, 2:-2] - field[1:-2, 2:-2])
    y = limited(bend[INNER, 1:] - bend[INNER, :-1], field[2:-2, 2:-1] - field[2:-2, 1:-2])
    return field[2:-2, 2:-2] - coefficient * (x[1:] - x[:-1] + y[:, 1:] - y[:, :-1])


def fdtd_2d(library, ex, ey, hz, steps):
    def turn(t, state):
        ex, ey, hz = state
        ey = put(ey, 0, t * 1.0)
        ey = put(ey, np.s_[1:], ey[1:] - 0.5 * (hz[1:] - hz[:-1]))
        ex = put(ex, np.s_[:, 1:], ex[:, 1:] - 0.5 * (hz[:, 1:] - hz[:, :-1]))
        curl = ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1]
        return ex, ey, put(hz, np.s_[:-1, :-1], hz[:-1, :-1] - 0.7 * curl)

    return repeat(library, 0, steps, turn, (ex.copy(), ey.copy(), hz.copy()))[2]


def gemver(library, a, vectors):
    u1, v1, u2, v2, y, z = (vectors[index] for index in range(6))
    a = a + u1[:, None] * v1 + u2[:, None] * v2
    return 1.5 * (a @ (1.2 * (y @ a) + z))


def mlp(library, x, first, second, bias):
    hidden = library.xp.maximum((x - 1) @ first + bias, 0)
    scores = hidden @ second / len(second) + bias[: second.shape[1]]
    e = library.xp.exp(scores - scores.max(1, keepdims=True))
    return e / e.sum(1, keepdims=True)


def arc_distance(library, north_1, east_1, north_2, east_2):
    xp = library.xp
    half = (
        xp.sin((north_2 - north_1) / 2) ** 2
        + xp.cos(north_1) * xp.cos(north_2) * xp.sin((east_2 - east_1) / 2) ** 2
    )
    return 2 * xp.arctan2(xp.sqrt(half), xp.sqrt(1 - half))


def floyd_warshall(library, lengths):
    def through(k, paths):
        return library.xp.minimum(paths, paths[:, k][:, None] + paths[k])

    return repeat(library, 0, len(lengths), through, lengths - 0.5)
