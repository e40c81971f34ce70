"""Shares the rows out among workers, and says how each kind of worker is started."""

import json
import os
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from digest import PROBES
from inputs import Input
from row import BATCHES, CUDA_STRING, DRIVER, OURS, REFERENCE, SLOW_BATCH_SECONDS, SLOW_CALL_SECONDS
from workers import Worker

BENCH = Path(__file__).resolve().parent

# Processes a side on 16 cores, in proportion to how long it takes to prepare.
SHARDS = {OURS: 4, REFERENCE: 8, "torch.compile": 5, "jax.jit": 5, "cupy": 2}
# A peer gives up the rows that it has not begun to prepare by then, and times the rest.
PREPARE_SECONDS = 120


@dataclass(frozen=True)
class Setup:
    build: Path
    folder: Path  # holds the inputs
    tiny: bool


def lua_literal(value):
    if isinstance(value, dict):
        fields = (f"{key} = {lua_literal(each)}" for key, each in value.items())
        return "{" + ", ".join(fields) + "}"
    if isinstance(value, (list, tuple)):
        return "{" + ", ".join(map(lua_literal, value)) + "}"
    return json.dumps(value, ensure_ascii=False)


def lua_argument(setup, argument):
    if not isinstance(argument, Input):
        return {"value": argument}
    return {
        "path": str(argument.path(setup.folder)),
        "bytes": argument.size * np.dtype(argument.dtype).itemsize,
        "shape": argument.shape,
        "dtype": argument.dtype,
        "positions": argument.positions_in > 0,
        "on_host": argument.on_host,
    }


def lua_command(setup, rows, suffix=""):
    plan = {
        "probes": PROBES,
        "batches": BATCHES,
        "slow_call_seconds": SLOW_CALL_SECONDS,
        "slow_batch_seconds": SLOW_BATCH_SECONDS,
        "rows": [
            {
                "name": row.name,
                "workload": row.workload + suffix,
                "family": row.family,
                "calls": row.calls,
                "result": row.result,
                "memory": row.memory_target is not None,
                "arguments": [lua_argument(setup, each) for each in row.arguments],
            }
            for row in rows
        ],
    }
    with tempfile.NamedTemporaryFile("w", dir=setup.folder, suffix=".lua", delete=False) as file:
        file.write("return " + lua_literal(plan))
    program = "bench/embedded_host" if rows[0].runner == "embedded" else "gpulua"
    return [setup.build / program, BENCH / "lua/worker.lua", file.name]


def driver_command(setup, rows):
    command = [setup.build / "bench/driver_launches", BENCH / "saxpy.cu", str(BATCHES)]
    for row in rows:
        graph_length = row.arguments[-1] if row.workload == "graph" else 0
        command += [row.name, str(row.calls), str(graph_length)]
    return command


def python_command(side, setup, rows):
    job = {
        "side": side,
        "rows": [row.name for row in rows],
        "folder": str(setup.folder),
        "tiny": setup.tiny,
        "deadline": None if side == REFERENCE else time.time() + PREPARE_SECONDS,
    }
    return [sys.executable, BENCH / "peer_worker.py", json.dumps(job)]


def groups(side, rows):
    """Splits one side's rows into those of each process."""
    alone = [row for row in rows if row.memory_target and side != REFERENCE]
    embedded = [row for row in rows if row.runner == "embedded" and side == OURS]
    shared = [row for row in rows if row not in alone + embedded]
    count = max(1, SHARDS.get(side, 1) * min(os.cpu_count(), 16) // 16)
    shards = [shared[first::count] for first in range(count)]
    return [group for group in (*shards, embedded, *([row] for row in alone)) if group]


def workers_for(side, rows, setup, results):
    command = {
        OURS: lua_command,
        CUDA_STRING: partial(lua_command, suffix="_cuda"),
        DRIVER: driver_command,
    }.get(side, partial(python_command, side))
    patience = 40 if side in (OURS, CUDA_STRING, DRIVER) and not setup.tiny else 90
    rows = [row for row in rows if row.runner != "process"]
    return [
        Worker(side, group, partial(command, setup), results, patience)
        for group in groups(side, rows)
    ]
