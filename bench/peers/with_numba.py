"""Numba, for the cost of a launch."""

import numpy as np

from peers.library import Library

np.row_stack = np.vstack  # Numba's CUDA target still asks for this name, which NumPy 2.5 dropped

import numba  # noqa: E402, RUF100
from numba import cuda  # noqa: E402, RUF100


@cuda.jit
def saxpy(y, x, scale, count):
    index = cuda.grid(1)
    if index < count:
        y[index] += scale * x[index]


class Numba(Library):
    xp = numba
    dialects = ("numba",)

    def to_device(self, values):
        return cuda.to_device(values.copy())

    def wait(self, result):
        cuda.synchronize()

    def take(self, vector, indices):
        return vector[indices]

    def prepare_launch(self, x, y):
        launch = saxpy[x.size // 256, 256]
        scale, count = np.float32(0.5), np.int32(x.size)
        return lambda: launch(y, x, scale, count), y.copy_to_host
