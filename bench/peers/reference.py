"""NumPy, which is never timed: it gives the answers that every side is checked against."""

import math

import numpy as np

from digest import places
from peers.library import Library


def accumulator(a):
    """Long float32 sums drift in NumPy, further than on any of the GPU sides."""
    return np.float64 if a.dtype.kind == "f" else np.int64


class Reference(Library):
    xp = np
    dialects = ("numpy",)
    erf = staticmethod(np.vectorize(math.erf))

    def __init__(self):
        self.generator = np.random.default_rng(0)

    def to_device(self, values):
        return values

    def wait(self, result):
        pass

    def first_run(self, row, arguments):
        workload, has_state = self.find(row)
        if row.result == "pointwise":
            # Only the places that the digest looks at need computing.
            size = arguments[0].size
            result = workload(*(each.reshape(-1)[places(size)] for each in arguments))
            digest = {"size": size, "values": result.tolist()}
        else:
            result = workload(*arguments)
            if has_state:
                step, outcome = result
                stepped = step()
                result = outcome() if outcome else stepped
            result = np.asarray(result[0] if isinstance(result, tuple) else result)
            digest = self.digest(row, result)
        digest["integer"] = result.dtype.kind == "i" and row.result != "random"
        return None, {"digest": digest}

    def total(self, a, axis=None):
        return a.sum(axis, accumulator(a))

    def cumsum(self, a):
        return a.cumsum(0, accumulator(a))

    def launch(self, x, y):
        return y + 0.5 * x

    def graph(self, x, y, launches):
        return y + launches * 0.5 * x

    def table(self, a, lengths):
        return a + 1

    def download(self, a):
        return a

    def rand(self, size):
        return self.generator.random(size)

    def randn(self, size):
        return self.generator.standard_normal(size)

    def randint(self, size):
        return self.generator.integers(0, 100, size)
