"""The kernels of families/lua_kernels.lua in Numba, in float32, and with no bounds checks."""

import math

import numpy as np
from numba import cuda, float32, int32
from numba.cuda import libdevice

TILE, BLOCK, BINS, GRID = 16, 256, 256, 132 * 16


def timed(kernel, grid, block, result, *arguments):
    launch = kernel[grid, block]
    return lambda: launch(*arguments), result.copy_to_host


def tiles(matrix):
    return (math.ceil(matrix.shape[1] / TILE), math.ceil(matrix.shape[0] / TILE)), (TILE, TILE)


def zeros(shape, dtype="float32"):
    return cuda.to_device(np.zeros(shape, dtype))


@cuda.jit
def saxpy(a, x, y):
    for i in range(cuda.grid(1), y.size, cuda.gridsize(1)):
        y[i] += a * x[i]


def prepare_saxpy(x, y):
    total = cuda.to_device(y.copy_to_host())
    return timed(saxpy, math.ceil(y.size / BLOCK), BLOCK, total, np.float32(0.5), x, total)


@cuda.jit
def stencil(u, out):
    j, i = cuda.grid(2)
    if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1:
        out[i, j] = float32(0.25) * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


def prepare_stencil(u):
    out = zeros(u.shape)
    return timed(stencil, *tiles(u), out, u, out)


@cuda.jit(device=True)
def padded(m, row, column):
    return m[row, column] if row < m.shape[0] and column < m.shape[1] else float32(0)


@cuda.jit
def matmul(a, b, c):
    a_tile = cuda.shared.array((TILE, TILE), float32)
    b_tile = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    column, row = cuda.grid(2)
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        a_tile[y, x] = padded(a, row, start + x)
        b_tile[y, x] = padded(b, start + y, column)
        cuda.syncthreads()
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        cuda.syncthreads()
    if row < c.shape[0] and column < c.shape[1]:
        c[row, column] = total


def prepare_matmul(a, b):
    c = zeros((a.shape[0], b.shape[1]))
    return timed(matmul, *tiles(c), c, a, b, c)


@cuda.jit
def nbody(bodies, out):
    count = bodies.shape[0]
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        x, y, z = bodies[i, 0], bodies[i, 1], bodies[i, 2]
        ax = ay = az = float32(0)
        for j in range(count):
            dx, dy, dz = bodies[j, 0] - x, bodies[j, 1] - y, bodies[j, 2] - z
            inverse = libdevice.rsqrtf(dx * dx + dy * dy + dz * dz + float32(0.01))
            k = bodies[j, 3] * inverse * inverse * inverse
            ax, ay, az = ax + dx * k, ay + dy * k, az + dz * k
        out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


def prepare_nbody(bodies):
    out = zeros((bodies.shape[0], 3))
    return timed(nbody, math.ceil(bodies.shape[0] / BLOCK), BLOCK, out, bodies, out)


@cuda.jit
def mandelbrot(counts, step, limit):
    column, row = cuda.grid(2)
    if row >= counts.shape[0] or column >= counts.shape[1]:
        return
    a, b = column * step - 2, row * step - 1.5
    x, y, count = 0.0, 0.0, 0
    while count < limit and x * x + y * y <= 4:
        x, y = x * x - y * y + a, 2 * x * y + b
        count += 1
    counts[row, column] = count


def prepare_mandelbrot(side, limit):
    counts = zeros((side, side), "int32")
    return timed(mandelbrot, *tiles(counts), counts, counts, 3 / side, limit)


@cuda.jit
def histogram(values, counts):
    mine, thread = cuda.shared.array(BINS, int32), cuda.threadIdx.x
    mine[thread] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        place = int32(math.floor((values[i] - float32(0.5)) * float32(BINS - 1)))
        cuda.atomic.add(mine, place, 1)
    cuda.syncthreads()
    cuda.atomic.add(counts, thread, mine[thread])


def prepare_histogram(values):
    counts = zeros(BINS, "int32")
    return timed(histogram, GRID, BLOCK, counts, values, counts)


@cuda.jit
def reduction(values, total):
    warp_sums, thread = cuda.shared.array(32, float32), cuda.threadIdx.x
    partial = float32(0)
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        partial += values[i]
    for distance in (16, 8, 4, 2, 1):
        partial += cuda.shfl_down_sync(0xFFFFFFFF, partial, distance)
    if thread % 32 == 0:
        warp_sums[thread // 32] = partial
    cuda.syncthreads()
    if thread == 0:
        for warp in range(1, BLOCK // 32):
            partial += warp_sums[warp]
        cuda.atomic.add(total, 0, partial)


def prepare_reduction(values):
    total = zeros(1)
    return timed(reduction, GRID, BLOCK, total, values, total)
