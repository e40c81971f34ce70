"""Seeded inputs, kept in raw files so that every side computes on the same bytes."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Input:
    """Floats are uniform in 0.5..1.5 and integers in 1..100. Shapes share one file's start."""

    seed: int
    shape: tuple
    dtype: str = "float32"
    positions_in: int = 0  # if set, the values are positions in so many elements, from 0
    on_host: bool = False

    @property
    def size(self):
        return math.prod(self.shape)

    def path(self, folder):
        return folder / f"{self.dtype}-{self.seed}-{self.positions_in}.raw"

    def generate(self):
        generator = np.random.default_rng(self.seed)
        if self.positions_in:
            return generator.integers(self.positions_in, size=self.size, dtype=self.dtype)
        if np.dtype(self.dtype).kind == "i":
            return generator.integers(1, 101, size=self.size, dtype=self.dtype)
        values = generator.random(self.size, "float64" if self.dtype == "float64" else "float32")
        values += 0.5
        return values.astype(self.dtype, copy=False)

    def mapped(self, folder):
        return np.asarray(np.memmap(self.path(folder), self.dtype, "r", shape=self.shape))


def write_files(rows, folder):
    inputs = [each for row in rows for each in row.arguments if isinstance(each, Input)]
    largest = {each.path(folder): each for each in sorted(inputs, key=lambda each: each.size)}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda path: largest[path].generate().tofile(path), largest))
