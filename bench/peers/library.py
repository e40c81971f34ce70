"""What the worker asks of a Python library."""

import math
from functools import partial
from pathlib import Path

from digest import places
from peers.programs import Programs
from peers.workloads import Workloads

SAXPY_SOURCE = (Path(__file__).resolve().parent.parent / "saxpy.cu").read_text()


class Library(Workloads, Programs):
    """A subclass gives `xp`, `to_device` and `wait`, and `peak_bytes` if it runs the programs.

    A workload is a method that returns its result. One that has state is `prepare_NAME`
    instead, and returns a step to time and a function that gives the result after one step.
    """

    xp = None

    def versions(self):
        return {self.xp.__name__: self.xp.__version__}

    def compile(self, function):
        return function

    def bind(self, row, arguments):
        if prepare := getattr(self, f"prepare_{row.workload}", None):
            return prepare(*arguments)
        step = partial(self.compile(getattr(self, row.workload)), *arguments)
        return (lambda: step().item()) if row.result == "number" else step, None

    def first_run(self, row, arguments):
        """Returns the step to time, and the facts about one call of it."""
        step, outcome = self.bind(row, arguments)
        result = step()
        self.wait(result)
        facts = {"peak_bytes": self.peak_bytes()} if row.memory_target else {}
        return step, facts | {"digest": self.digest(row, outcome() if outcome else result)}

    def digest(self, row, result):
        if isinstance(result, float):
            return {"size": 1, "values": [result] * len(places(1))}
        size = math.prod(result.shape)
        if row.result == "random":
            values = result * 1.0
            return {"size": size, "values": [values.mean().item(), values.std().item()]}
        return {"size": size, "values": self.take(result.reshape(-1), places(size)).tolist()}

    def take(self, vector, indices):
        return vector[self.to_device(indices)]
