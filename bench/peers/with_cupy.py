"""CuPy."""

import cupy
import numpy as np
from cupyx.scipy.special import erf

from peers.library import SAXPY_SOURCE, Library


class CuPy(Library):
    xp = cupy
    dialects = ("cupy",)
    erf = staticmethod(erf)

    def __init__(self):
        self.pool = cupy.get_default_memory_pool()
        self.peak = 0
        self.wait(None)

    def to_device(self, values):
        return cupy.asarray(values)

    def wait(self, result):
        cupy.cuda.runtime.deviceSynchronize()

    def give_back(self):
        self.pool.free_all_blocks()

    def take(self, vector, indices):
        return vector[indices]

    def first_run(self, row, arguments):
        # CuPy keeps no high-water mark. Ours is kept for this untimed run alone.
        with cupy.cuda.using_allocator(self.allocate_and_count):
            return super().first_run(row, arguments)

    def allocate_and_count(self, size):
        memory = self.pool.malloc(size)
        self.peak = max(self.peak, self.pool.used_bytes())
        return memory

    def peak_bytes(self):
        return self.peak

    def prepare_launch(self, x, y):
        kernel, y = cupy.RawKernel(SAXPY_SOURCE, "saxpy"), y.copy()
        grid, arguments = (x.size // 256,), (y, x, np.float32(0.5), np.int32(x.size))
        return lambda: kernel(grid, (256,), arguments), lambda: y

    def prepare_download(self, a):
        host = np.ones(a.shape, a.dtype)
        return lambda: a.get(out=host), lambda: host

    def rand(self, size):
        return cupy.random.random(size, dtype=cupy.float32)

    def randn(self, size):
        return cupy.random.standard_normal(size, dtype=cupy.float32)

    def randint(self, size):
        return cupy.random.randint(0, 100, size, dtype=cupy.int64)
