#!/usr/bin/env python3
"""Times allreduce beside mpi4py, under the same mpirun and MPI, and prints the ratios."""

import argparse
import importlib.util
import os
import shlex
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent


class Row(NamedTuple):
    title: str
    device: str
    arrays: int
    length: int
    calls: int
    target: float | None = None


ROWS = [
    Row("16 floats", "cpu", 1, 16, 5000, 1.0),
    Row("1,024 floats", "cpu", 1, 1024, 2000, 1.0),
    Row("2^16 floats", "cpu", 1, 2**16, 100),
    Row("2^23 floats", "cpu", 1, 2**23, 2, 1.05),
    Row("200 arrays of 64 floats", "cpu", 200, 64, 50, 0.25),
    Row("200 arrays of 1,024 floats", "cpu", 200, 1024, 10),
    # What MPI alone takes for the row above, which no packing can beat.
    Row("the same bytes in one array", "cpu", 1, 200 * 1024, 10),
]
GPU_ROWS = [
    Row("16 floats", "cuda", 1, 16, 30),
    Row("2^23 floats", "cuda", 1, 2**23, 1),
    Row("200 arrays of 64 floats", "cuda", 200, 64, 1),
]


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mpirun", default="mpirun", help="the launcher, with any options")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--turns", type=int, default=3, help="jobs that each side runs, in turn")
    parser.add_argument("--gpu", action="store_true", help="GPU arrays, beside CuPy's")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes: checks results only")
    return parser.parse_args()


def run_job(options, program, rows):
    words = [f"{row.device},{row.arrays},{row.length},{row.calls}" for row in rows]
    launcher = [*shlex.split(options.mpirun), "-n", str(options.ranks)]
    job = subprocess.run(
        [*launcher, *program, *words], stdout=subprocess.PIPE, text=True, check=True, timeout=600
    )
    return [seconds for _, seconds in zip(rows, map(float, job.stdout.split()), strict=True)]


def print_row(row, ours, peer=None):
    line = f"{row.title:28}{ours * 1e6:12.2f}"
    if peer:
        line += f"{peer * 1e6:12.2f}{ours / peer:8.2f}"
    if peer and row.target:
        line += f"{row.target:8.2f}  {'met' if ours / peer <= row.target else 'MISSED'}"
    print(line)


def main():
    options = parse_options()
    rows = GPU_ROWS if options.gpu else ROWS
    if options.smoke:
        options.turns = 1
        rows = [row._replace(length=min(row.length, 64), calls=1) for row in rows]
    command = Path(os.environ.get("GPULUA_BUILD", HERE.parents[1] / "build"), "gpulua")
    sides = [[command, "--device", rows[0].device, HERE / "ours.lua"]]
    if importlib.util.find_spec("mpi4py"):
        sides.append([sys.executable, HERE / "peer.py"])
    else:
        print("mpi4py is not installed, so there are no ratios")
    turns = [[run_job(options, side, rows) for side in sides] for _ in range(options.turns)]
    if options.smoke:
        print(f"{len(rows)} rows gave the right results")
        return
    heading = f"allreduce, {options.ranks} ranks, {rows[0].device}"
    print(f"{heading:28}{'gpulua, µs':>12}{'mpi4py, µs':>12}{'ratio':>8}{'target':>8}")
    for i, row in enumerate(rows):
        medians = [statistics.median(turn[side][i] for turn in turns) for side in range(len(sides))]
        print_row(row, *medians)


main()
