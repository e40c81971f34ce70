"""What the worker asks of a Python library."""

import importlib
import math
from functools import partial
from pathlib import Path
from types import MethodType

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
    dialects = ()  # a family's NAME_DIALECT is chosen before its NAME

    def versions(self):
        return {self.xp.__name__: self.xp.__version__}

    def give_back(self):
        """Frees the library's idle blocks, since every side shares one GPU."""

    def compile(self, function):
        return function

    def compiled_call(self, workload, arguments):
        return partial(self.compile(workload), *arguments)

    def find(self, row):
        """Returns the row's workload, and whether it is one that has state."""
        names = {f"prepare_{row.workload}": True, row.workload: False}
        if not row.family:
            return next((getattr(self, x), names[x]) for x in names if hasattr(self, x))
        family = importlib.import_module(f"families.{row.family}")
        for ending in (*(f"_{dialect}" for dialect in self.dialects), ""):
            for name, has_state in names.items():
                if function := getattr(family, name + ending, None):
                    return MethodType(function, self), has_state
        raise LookupError(f"families/{row.family}.py has no {row.workload}")

    def bind(self, row, arguments):
        workload, has_state = self.find(row)
        if has_state:
            return workload(*arguments)
        step = self.compiled_call(workload, arguments)
        return (lambda: step().item()) if row.result == "number" else step, None

    def first_run(self, row, arguments):
        """Returns the step to time, and the facts about one call of it."""
        step, outcome = self.bind(row, arguments)
        result = step()
        self.wait(result)
        facts = {"peak_bytes": self.peak_bytes()} if row.memory_target else {}
        return step, facts | {"digest": self.digest(row, outcome() if outcome else result)}

    def digest(self, row, result):
        if isinstance(result, tuple):
            result = result[0]
        if isinstance(result, float):
            return {"size": 1, "values": [result] * len(places(1))}
        size = math.prod(result.shape)
        if row.result == "random":
            values = result * 1.0
            return {"size": size, "values": [values.mean().item(), values.std().item()]}
        return {"size": size, "values": self.take(result.reshape(-1), places(size)).tolist()}

    def take(self, vector, indices):
        return vector[self.to_device(indices)]
