"""Every row of the benchmark: its name, inputs, peers and target, declared once."""

import importlib
import pkgutil
from dataclasses import replace
from functools import partial

import families
from inputs import Input
from row import DRIVER, EAGER, Row, arrays


def launch_rows(side):
    row = partial(Row, "Launches")
    pair = arrays(2, 1024)
    count = min(1000, side // 8)
    lengths = [1000 + index * 7919 % 9001 for index in range(count)]
    table = partial(row, arguments=(*arrays(1, sum(lengths)), lengths), peers=("torch",), calls=100)
    return [
        row("launch", "Checked launch, four arguments", pair, 1.15,
            peers=(DRIVER, "cupy", "numba"), rivals=(DRIVER,), calls=2000),
        table("table", "Add 1 to 1,000 arrays in a plain table", target=0.25),
        table("list", "Add 1 to 1,000 arrays in a `gpu.list`", target=0.15, peer_row="table"),
        row("graph", "Replay of 100 launches", (*pair, 100), 1.15, peers=(DRIVER,), calls=50),
    ]  # fmt: skip


def small_rows():
    row = partial(Row, "Small arrays", calls=1000)
    return [
        row("small_add", "`a + b`, 1,024 elements", arrays(2, 1024), 0.6, "add"),
        row("small_chain", "7-operation chain, 1,024 elements", arrays(3, 1024), 0.2, "chain"),
        row("small_sum", "`sum()` of 1,024 elements, to a number", arrays(1, 1024), 0.7,
            "sum_to_number", result="number", calls=500),
    ]  # fmt: skip


def large_rows(side):
    row = partial(Row, "Large arrays")
    size = side * side
    vector, matrix = arrays(1, size), arrays(1, side, side)
    return [
        row("add", "`a + b`", arrays(2, size), 1.02, result="pointwise"),
        row("chain", "`2.5*a + b*c - sqrt(a)/(b+1)`", arrays(3, size), 1.02, result="pointwise"),
        row("black_scholes", "Black-Scholes", arrays(3, size), 1.02, result="pointwise"),
        row("stencil", "Mean of four shifted slices", matrix, 1.05),
        row("transposed_add", "`m.T + n`", arrays(2, side, side), 1.05),
        row("sum_all", "Sum of all", matrix, 1.03),
        row("sum_axis1", "Sum over axis 1", matrix, 1.03),
        row("sum_axis2", "Sum over axis 2", matrix, 1.03),
        row("squared_distance", "Sum of `(a-b)^2`", arrays(2, size), 1.0),
        row("softmax", "Row softmax from `max`, `exp` and `sum`", matrix, 1.03),
        row("cumsum", "`cumsum`", vector, 1.0),
        row("sort", "`sort`", vector, 0.9, calls=5, tolerance=0),
        # The size of a selection depends on the data, which neither compiler can trace.
        row("mask", "`a[a:gt(t)]`, half kept", vector, 0.5, peers=EAGER, tolerance=0),
        row("find_gather", "`findall` then `gather`, a tenth kept", vector, 0.6,
            peers=EAGER, tolerance=0),
        row("rand", "`rand`", (size,), 1.0, result="random", tolerance=10 / side),
        row("matmul", "`matmul`, 4096²", arrays(2, side // 2, side // 2), 1.02, calls=5),
    ]  # fmt: skip


def transfer_rows(side):
    row = partial(Row, "Transfers and start-up", calls=1, tolerance=0)
    size = side * side
    return [
        row("upload", "256 MiB from pageable memory", (Input(0, (size,), on_host=True),), 0.33,
            peers=(*EAGER, "jax.jit")),
        # JAX keeps an array's host copy, so a second download would measure nothing.
        row("download", "256 MiB to pageable memory", arrays(1, size), 0.5,
            peers=EAGER, runner="embedded"),
        row("startup", "Whole process to a first result", (), 0.6,
            peers=(DRIVER, *EAGER, "jax.jit"), rivals=(*EAGER, "jax.jit"), runner="process"),
    ]  # fmt: skip


def embedded_rows(rows):
    """The same rows from a host application."""
    # The collector's work comes once in about 300,000 new arrays; a median of shorter batches
    # would leave it out.
    whole_cycle = {"small_add": 300_000, "small_chain": 300_000 // 7}
    return [
        replace(row, section="Embedded, with a 50 MB incremental heap", runner="embedded",
                name=f"embedded_{row.name}", peer_row=row.peer_row or row.name,
                calls=whole_cycle.get(row.name, row.calls * 5))
        for row in rows
    ]  # fmt: skip


def program_rows(side):
    row = partial(Row, "Whole programs", target=1.0, memory_target=1.5, peers=EAGER, calls=1)
    steps = min(40, side // 16)
    return [
        row("heat", "Heat diffusion, 4096², 40 steps", (*arrays(1, side // 2, side // 2), steps)),
        row("kmeans", "k-means, 2^20 × 16, 32 clusters, 10 steps",
            (*arrays(1, max(side * side // 64, 512), 16), 32, steps // 4), tolerance=2e-3),
        row("conjugate_gradient", "Conjugate gradient, 2048² unknowns, 40 steps",
            (*arrays(1, side // 4, side // 4), steps), tolerance=1e-3),
    ]  # fmt: skip


def dtype_rows(row, side):
    rows = []
    for dtype, tolerance in (("float16", 2e-3), ("float64", 1e-12), ("int8", 0)):
        pair = arrays(2, side, side, dtype=dtype)
        for workload, title, arguments, result in (
            ("add", "`a + b`", pair, "pointwise"),
            ("multiply_add", "`a*b + a`", pair, "pointwise"),
            ("transposed_add", "`m.T + n`", pair, "array"),
            ("sum_axis1", "sum over axis 1", pair[:1], "array"),
            ("sum_axis2", "sum over axis 2", pair[:1], "array"),
        ):
            rows.append(row(f"{dtype}_{workload}", f"{dtype} {title}", arguments,
                            workload=workload, tolerance=tolerance, result=result))  # fmt: skip
    return rows


def layout_rows(side):
    row = partial(Row, "Other dtypes and layouts", target=1.25, peers=("torch",), calls=10)
    size = side * side
    pair, (matrix,) = arrays(2, size), arrays(1, side, side)
    odd, odd_other = Input(0, (side - 1, side + 1)), Input(1, (side + 1, side - 1))
    wide, tall = arrays(1, 3, size // 4), arrays(1, size // 4, 3)
    return [
        *dtype_rows(row, side),
        row("odd_add", "`a + b`, odd size", arrays(2, size - 3), workload="add",
            result="pointwise"),
        row("odd_transposed_add", "`m.T + n`, odd sizes", (odd, odd_other),
            workload="transposed_add"),
        row("odd_sum_axis1", "Sum over axis 1, odd sizes", (odd,), workload="sum_axis1"),
        row("odd_sum_axis2", "Sum over axis 2, odd sizes", (odd,), workload="sum_axis2"),
        row("misaligned_add", "Add views that are one element apart", pair),
        row("misaligned_sum", "Sum of a misaligned view", pair[:1]),
        row("stepped_add", "Add views of every second element", pair),
        row("stepped_sum", "Sum of every third element", pair[:1]),
        row("broadcast_row", "Matrix + row", (matrix, Input(1, (side,))), workload="add"),
        row("broadcast_column", "Matrix + column", (matrix, Input(1, (side, 1))), workload="add"),
        row("broadcast_outer", "Column + row", (Input(0, (side, 1)), Input(1, (side,))),
            workload="add"),
        row("wide_sum_axis1", "3 × 2^24, sum over axis 1", wide, workload="sum_axis1"),
        row("wide_sum_axis2", "3 × 2^24, sum over axis 2", wide, workload="sum_axis2"),
        row("tall_sum_axis1", "2^24 × 3, sum over axis 1", tall, workload="sum_axis1"),
        row("tall_sum_axis2", "2^24 × 3, sum over axis 2", tall, workload="sum_axis2"),
        row("sorts_of_32", "2^19 sorts of 32", arrays(1, size // 128, 32), workload="sort",
            tolerance=0),
        row("sorts_of_1024", "2^14 sorts of 1,024", arrays(1, size // 4096, 1024), workload="sort",
            tolerance=0),
    ]  # fmt: skip


def other_rows(side):
    """One row for each family of operations that the rows above leave out, on 2^24 elements."""
    row = partial(Row, "Other operations", peers=EAGER, calls=10)
    half = side // 2
    size = half * half
    vector, pair, matrix = arrays(1, size), arrays(2, size), arrays(1, half, half)
    indices = Input(0, (size,), "int64", positions_in=size)
    random = partial(row, arguments=(size,), result="random", tolerance=20 / half)
    return [
        row("transcendental", "`sin(a) * exp(b) + tanh(a)`", pair, result="pointwise"),
        row("bitwise", "Integer `&`, `<<`, `//` and `%`", arrays(2, size, dtype="int32"),
            result="pointwise"),
        row("where", "`where(a:lt(b), a, 2*b)`", pair, result="pointwise"),
        row("astype", "`astype` to float16", vector, result="pointwise", tolerance=0),
        row("overlapping_assign", "Copy, then shift in place", vector, tolerance=0),
        row("mask_assign", "Copy, then write through a mask", vector, tolerance=0),
        row("index", "`a[indices]`", (*vector, indices), tolerance=0),
        row("scatter_add", "`scatter` with `\"add\"`", (*vector, indices)),
        row("element_reads", "Read 1,024 new elements one by one", arrays(1, 1024), calls=2),
        row("argmax", "`argmax` over axis 2", matrix, result="positions"),
        row("variance", "`var` over axis 2", matrix),
        row("cumsum_axis1", "`cumsum` over axis 1", matrix),
        row("argsort", "Stable `argsort` of 2^22", arrays(1, size // 4), result="positions"),
        row("histogram", "`histogram`, 256 bins", vector),
        row("concat", "`concat`", pair, tolerance=0),
        row("stack", "`stack` along axis 2", pair, tolerance=0),
        row("roll", "`roll` along axis 2", matrix, tolerance=0),
        row("pad", "`pad` by 1", matrix, tolerance=0),
        row("split", "`split`, then add the halves", vector),
        random("randn", "`randn`"),
        random("randint", "`randint`"),
        row("matrix_vector", "Matrix times vector", (*matrix, Input(1, (half,))),
            workload="matmul"),
        row("batched_matmul", "`matmul`, 4,096 of 64²", arrays(2, max(size // 4096, 2), 64, 64),
            workload="matmul"),
        row("integer_matmul", "int32 `matmul`, 512²",
            arrays(2, side // 16, side // 16, dtype="int32"), workload="matmul", peers=("cupy",)),
    ]  # fmt: skip


def family_rows(side):
    return [
        replace(row, family=module.name)
        for module in pkgutil.iter_modules(families.__path__)
        for row in importlib.import_module(f"families.{module.name}").rows(side)
    ]


def all_rows(tiny=False):
    side = 64 if tiny else 8192
    overhead = launch_rows(side) + small_rows()
    rows = overhead + large_rows(side) + transfer_rows(side) + embedded_rows(overhead)
    rows += program_rows(side) + layout_rows(side) + other_rows(side) + family_rows(side)
    return [replace(row, calls=min(row.calls, 2)) for row in rows] if tiny else rows
