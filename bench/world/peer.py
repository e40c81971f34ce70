"""One rank of mpi4py's side. Each argument is a row: device,arrays,length,calls."""

import statistics
import sys
import time

import numpy
from mpi4py import MPI

BATCHES = 5
world = MPI.COMM_WORLD


def on_cpu(count, length):
    arrays = [numpy.full(length, world.rank + 1, "float32") for _ in range(count)]
    allreduce, in_place = world.Allreduce, MPI.IN_PLACE

    def repeat(calls):
        for a in arrays * calls:
            allreduce(in_place, a)

    return arrays, repeat


def on_gpu(count, length):
    """An MPI that is not CUDA-aware needs a trip through the host, here through pinned memory."""
    import cupy
    import cupyx

    cupy.cuda.Device(world.rank % cupy.cuda.runtime.getDeviceCount()).use()
    arrays = [cupy.full(length, world.rank + 1, "float32") for _ in range(count)]
    host = cupyx.empty_pinned(length, "float32")

    def repeat(calls):
        for a in arrays * calls:
            a.get(out=host)
            world.Allreduce(MPI.IN_PLACE, host)
            a.set(host)
        cupy.cuda.Device().synchronize()

    return arrays, repeat


for row in sys.argv[1:]:
    device, *numbers = row.split(",")
    count, length, calls = map(int, numbers)
    arrays, repeat = (on_cpu if device == "cpu" else on_gpu)(count, length)
    repeat(1)
    for a in arrays:
        assert a[-1] == world.size * (world.size + 1) / 2, "wrong result"
        a.fill(0)
    seconds = []
    for _ in range(1 + BATCHES):
        start = time.perf_counter()
        repeat(calls)
        seconds.append(time.perf_counter() - start)
    if world.rank == 0:
        print(statistics.median(seconds[1:]) / calls)
