"""The rows: one expression in gpulua's spelling and in NumPy's, over the inputs named below."""

from typing import NamedTuple

import numpy as np


class Row(NamedTuple):
    title: str
    lua: str
    numpy: str
    positions: bool = False  # which gpulua counts from 1


def make_inputs(side):
    random = np.random.default_rng(0)
    x, y = random.uniform(0.01, 1, (2, side * side))
    a, b = x.astype("float32"), y.astype("float32")
    picks = random.integers(0, side * side, side * side)
    return {
        "a": a,
        "b": b,
        "x": x,
        "y": y,
        "m": a.reshape(side, side),
        "ints": random.integers(-(2**31), 2**31, side * side, "int32"),
        "bytes": random.integers(0, 256, side * side, "uint8"),
        "mask": a > 0.5,
        "from0": picks,
        "from1": picks + 1,
    }


def sorting(dtype, name, length):
    return Row(
        f"sort, {dtype} rows of {length:,}",
        f"{name}:reshape({{-1, {length}}}):sort()",
        f"np.sort({name}.reshape(-1, {length}))",
    )


ROWS = [
    Row("a + 1", "a + 1", "a + 1"),
    Row("a + a, uint8", "bytes + bytes", "bytes + bytes"),
    Row("a // 7, int32", "ints // 7", "ints // 7"),
    Row("clip", "a:clip(0.25, 0.75)", "a.clip(0.25, 0.75)"),
    Row("where", "gpu.where(mask, a, b)", "np.where(mask, a, b)"),
    Row("tanh", "a:tanh()", "np.tanh(a)"),
    Row("exp", "a:exp()", "np.exp(a)"),
    Row("exp, float64", "x:exp()", "np.exp(x)"),
    Row("log, float64", "x:log()", "np.log(x)"),
    Row("atan2", "a:atan2(b)", "np.atan2(a, b)"),
    Row("a ^ b", "a ^ b", "a**b"),
    Row("a ^ b, float64", "x ^ y", "x**y"),
    Row("sum", "a:sum()", "a.sum()"),
    Row("sum, float64", "x:sum()", "x.sum()"),
    Row("sum of each column", "m:sum(1)", "m.sum(0)"),
    Row("max", "a:max()", "a.max()"),
    Row("argmax of each row", "m:argmax(2)", "m.argmax(1)", positions=True),
    Row("norm", "a:norm()", "np.linalg.norm(a)"),
    Row("var of each row", "m:var(2)", "m.var(1)"),
    Row(
        "softmax",
        "m:softmax()",
        "(e := np.exp(m - m.max(1, keepdims=True))) / e.sum(1, keepdims=True)",
    ),
    Row("cumsum", "a:cumsum()", "a.cumsum()"),
    Row("sort", "a:sort()", "np.sort(a)"),
    Row("sort, float64", "x:sort()", "np.sort(x)"),
    sorting("float32", "a", 64),
    sorting("float32", "a", 1024),
    sorting("float64", "x", 64),
    Row("argsort", "a:argsort()", "a.argsort(stable=True)", positions=True),
    Row("a[mask]", "a[mask]", "a[mask]"),
    Row("a[positions]", "a[from1]", "a[from0]"),
    Row("convolve with 9 weights", "a:convolve(b:slice(1, 9))", "np.convolve(a, b[:9])"),
]
