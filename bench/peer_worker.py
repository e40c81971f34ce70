"""The worker for NumPy and every Python peer. workers.py describes what it prints."""

import importlib
import json
import os
import statistics
import sys
import time
from functools import cache
from pathlib import Path

from catalog import all_rows
from inputs import Input
from row import BATCHES, REFERENCE, SLOW_BATCH_SECONDS, SLOW_CALL_SECONDS, TORCH_LIBRARY

LIBRARIES = {
    REFERENCE: ("reference", "Reference"),
    "cupy": ("with_cupy", "CuPy"),
    "torch": ("with_torch", "Torch"),
    "torch.compile": ("with_torch", "CompiledTorch"),
    TORCH_LIBRARY: ("with_torch", "TorchLibrary"),
    "jax.jit": ("with_jax", "Jax"),
    "numba": ("with_numba", "Numba"),
}


def say(**message):
    print(json.dumps(message), flush=True)


def time_batch(library, step, calls):
    start = time.perf_counter()
    for _ in range(calls - 1):
        step()
    library.wait(step())
    return (time.perf_counter() - start) / calls


def median_seconds(library, step, calls):
    time_batch(library, step, 1)
    once = time_batch(library, step, 1)
    if once > SLOW_CALL_SECONDS:
        calls = max(1, min(calls, int(SLOW_BATCH_SECONDS / once)))
    time_batch(library, step, calls)
    return statistics.median(time_batch(library, step, calls) for _ in range(BATCHES))


class Job:
    def __init__(self, side, rows, folder, tiny, deadline):
        module, name = LIBRARIES[side]
        self.library = getattr(importlib.import_module(f"peers.{module}"), name)()
        self.rows = [row for row in all_rows(tiny) if row.name in rows]
        self.folder = Path(folder)
        self.deadline = deadline
        self.steps = {}
        self.load_once = cache(self.load)

    def load(self, argument):
        values = argument.mapped(self.folder)
        return values.copy() if argument.on_host else self.library.to_device(values)

    def prepare(self, row):
        if self.deadline and time.time() > self.deadline:
            raise TimeoutError("the time for compiling ran out before this row")
        arguments = [self.load_once(x) if isinstance(x, Input) else x for x in row.arguments]
        self.steps[row.name], facts = self.library.first_run(row, arguments)
        return facts

    def measure(self, row):
        return {"seconds": median_seconds(self.library, self.steps[row.name], row.calls)}

    def attempt(self, action, row):
        say(begin=row.name)
        try:
            say(row=row.name, **action(row))
        except Exception as error:  # noqa: BLE001 (one row's failure must not lose the others)
            say(row=row.name, error=f"{type(error).__name__}: {error}"[:600])
            self.steps.pop(row.name, None)
            self.library.wait(None)  # raises if the device is lost, and a new worker takes over
        self.library.give_back()

    def run(self):
        say(info=self.library.versions())
        for row in self.rows:
            self.attempt(self.prepare, row)
        say(reached="ready")
        while sys.stdin.readline():
            for row in self.rows:
                if row.name in self.steps:
                    self.attempt(self.measure, row)
            say(reached="done")


if __name__ == "__main__":
    Job(**json.loads(sys.argv[1])).run()
    os._exit(0)  # these libraries take seconds to shut down
