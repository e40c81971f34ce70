"""Times whole processes, from their start to their exit, that print one result from the device."""

import statistics
import subprocess
import sys
import time

from row import DRIVER, OURS

EXPECTED = 2048.0
RUNS = 3
# A side makes no further run after this many seconds: PyTorch and JAX take that long to start.
BUDGET_SECONDS = 2.5

PYTHON_SCRIPTS = {
    "cupy": "import cupy; print((cupy.ones(1024, 'float32') + 1).sum().item())",
    "torch": "import torch; print((torch.ones(1024, device='cuda') + 1).sum().item())",
    "jax.jit": "import jax.numpy as jnp; print((jnp.ones(1024) + 1).sum().item())",
}


class Startup:
    """Stands beside the workers: preparing fills the side's caches, and measuring runs it again."""

    def __init__(self, side, row, setup, results):
        self.side, self.row, self.results = side, row, results
        self.failed = False
        if side == OURS:
            self.command = [setup.build / "gpulua", "-e", "print((gpu.ones(1024) + 1):sum())"]
        elif side == DRIVER:
            self.command = [setup.build / "bench/driver_first_result"]
        else:
            self.command = [sys.executable, "-c", PYTHON_SCRIPTS[side]]

    def prepare(self):
        self._run()

    def measure(self):
        times = []
        while not self.failed and len(times) < RUNS and sum(times) < BUDGET_SECONDS:
            times.append(self._run())
        if not self.failed:
            self.results.add(
                self.row.name, self.side, seconds=statistics.median(times), checked=True
            )

    def _run(self):
        start = time.perf_counter()
        try:
            done = subprocess.run(
                self.command, capture_output=True, text=True, timeout=60, check=True
            )
            if float(done.stdout) != EXPECTED:
                self._fail(wrong=f"it printed {done.stdout.strip()}, not {EXPECTED}")
        except subprocess.CalledProcessError as error:
            self._fail(error=f"status {error.returncode}: {error.stderr.strip()[-600:]}")
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            self._fail(error=str(error))
        return time.perf_counter() - start

    def _fail(self, **facts):
        self.failed = True
        self.results.add(self.row.name, self.side, **facts)
