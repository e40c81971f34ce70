#!/usr/bin/env python3
"""Times the CPU device beside NumPy, both on one core, and prints the ratios."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Before NumPy loads, since its BLAS counts the cores then. gpulua inherits the choice.
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])

import numpy as np
from rows import ROWS, make_inputs

HERE = Path(__file__).resolve().parent
TARGET = 3.0
BATCHES = 5
BATCH_SECONDS = 0.05


class Ours:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder

    def seconds(self, row, calls):
        print(calls, row.lua, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline() or sys.exit(f"{row.title}: gpulua failed"))

    def result(self, row):
        self.seconds(row, 0)
        return np.load(self.folder / "result.npy")


class Peer:
    def __init__(self, inputs):
        self.names = {"np": np, **inputs}

    def seconds(self, row, calls):
        compute = eval(f"lambda: {row.numpy}", self.names)
        start = time.process_time()
        for _ in range(calls):
            compute()
        return time.process_time() - start

    def result(self, row):
        result = np.asarray(eval(row.numpy, self.names))
        return result + 1 if row.positions else result


def agree(found, expected):
    if found.shape != expected.shape:
        return False
    if expected.dtype.kind != "f":
        return np.array_equal(found, expected)
    tolerance = 1000 * np.finfo(expected.dtype).eps
    return np.allclose(found, expected, tolerance, tolerance * abs(expected).mean())


def measure(sides, row):
    """Each side's median time for a call. They take turns, so that both meet the same noise."""
    calls = [1 + int(BATCH_SECONDS / max(side.seconds(row, 1), 1e-5)) for side in sides]
    turns = [
        [side.seconds(row, count) / count for side, count in zip(sides, calls, strict=True)]
        for _ in range(1 + BATCHES)
    ]
    return [statistics.median(times) for times in zip(*turns[1:], strict=True)]


def run_rows(sides, rows, smoke):
    if not smoke:
        print(f"{'CPU device, one core':44}{'gpulua, µs':>12}{'NumPy, µs':>12}{'ratio':>8}")
    wrong = 0
    for row in rows:
        if not agree(*(side.result(row) for side in sides)):
            wrong += 1
            print(f"{row.title:44}  WRONG")
        elif not smoke:
            ours, peer = measure(sides, row)
            verdict = f"  over {TARGET:g}" if ours / peer > TARGET else ""
            print(f"{row.title:44}{ours * 1e6:12.0f}{peer * 1e6:12.0f}{ours / peer:8.2f}{verdict}")
    print(f"{len(rows) - wrong} of {len(rows)} rows gave NumPy's results")
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the rows' titles")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes: checks results only")
    options = parser.parse_args()
    rows = [row for row in ROWS if re.search(options.only, row.title)]
    if not rows:
        parser.error(f"no title matches {options.only!r}")
    inputs = make_inputs(side=64 if options.smoke else 1024)
    command = Path(os.environ.get("GPULUA_BUILD", HERE.parents[1] / "build"), "gpulua")
    with tempfile.TemporaryDirectory() as folder:
        for name, array in inputs.items():
            np.save(Path(folder, name), array)
        words = [command, "--device", "cpu", HERE / "ours.lua", folder]
        with subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as process:
            wrong = run_rows([Ours(process, Path(folder)), Peer(inputs)], rows, options.smoke)
    sys.exit(1 if wrong else 0)


main()
