"""Random cases for the functions that search, rank and count."""

import math

import numpy as np

from computing import EITHER_ZERO
from terms import (
    COMPLEXES,
    DTYPES,
    FLOATS,
    INTEGERS,
    Term,
    attempt,
    call,
    constant,
    epsilon,
    method,
    random_array,
    random_axis,
    random_shape,
)


def result(source, index):
    return f"({{ {source} }})[{index}]"


def long_rows(random):
    """A shape and an axis, often long enough to be ranked without a sort."""
    shape = list(random_shape(random, random.randint(1, 3), large=0))
    axis, lua_axis = random_axis(random, len(shape))
    if random.random() < 0.6:
        shape = [min(length, 3) for length in shape]
        shape[axis] = random.choice([700, 1024, 4099, 40001])
    return tuple(shape), axis, lua_axis


def descending_order(x, axis):
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def topk(random):
    shape, axis, lua_axis = long_rows(random)
    x, largest = random_array(random, shape), random.random() < 0.7
    k = min(random.choice([0, 1, 2, 50, 150, 600]), shape[axis])
    order = descending_order(x.value, axis) if largest else x.value.argsort(axis, kind="stable")
    order = order.take(range(k), axis)
    source = method(x, "topk", k, lua_axis if largest else {"axis": lua_axis, "largest": False})
    if random.random() < 0.3:
        return Term(result(source, 1), np.take_along_axis(x.value, order, axis))
    return Term(result(source, 2), order + 1)


def descending(random):
    x = random_array(random, random_shape(random, random.randint(1, 3)))
    axis, lua_axis = random_axis(random, x.value.ndim)
    order, options = descending_order(x.value, axis), {"axis": lua_axis, "descending": True}
    if random.random() < 0.5:
        return Term(method(x, "argsort", options), order + 1)
    return Term(method(x, "sort", options), np.take_along_axis(x.value, order, axis))


def quantile(random):
    shape, axis, lua_axis = long_rows(random)
    dtype = random.choice(INTEGERS + FLOATS * 3)
    x = random_array(random, shape, dtype, [math.nan] if dtype in FLOATS else [])
    name = random.choice(["median", "quantile", "nanmedian", "nanquantile"])
    options = {"keepdims": random.random() < 0.3}
    lua_options = dict(options)
    if random.random() < 0.7:
        options["axis"], lua_options["axis"] = axis, lua_axis
    q = []
    if "quantile" in name:
        q = [random.choice([0, 1, 0.25, 0.37, [0.5, 0.125], [i / 16 for i in range(17)]])]
        options["method"] = random.choice(["linear", "lower", "higher", "nearest", "midpoint"])
        lua_options["method"] = options["method"]
    if x.value.size == 0:  # NumPy's answers vary by function
        value = np.sum(x.value, options.get("axis"), keepdims=options["keepdims"]) * math.nan
        value = np.broadcast_to(value, np.shape(*q or [0]) + value.shape)
    else:
        value = getattr(np, name)(x.value.astype(float), *q, **options)
    picks = options.get("method") in ["lower", "higher", "nearest"]
    is_kept = dtype in FLOATS or picks and shape[axis] and ("axis" in options or x.value.size)
    value = np.asarray(value).astype(dtype if is_kept else float)
    tolerance = 2 * epsilon(value.dtype)
    source = method(x, name, *q, lua_options)
    return Term(source, value, tolerance, 16 * tolerance, not options["keepdims"])


def searchsorted(random):
    dtype, side = random.choice(DTYPES), random.choice(["left", "right"])
    length = random.choice([0, 1, 2, 7, 8, 100, 4096, 9000])
    edges = np.sort(random_array(random, (length,), dtype).value)
    sought = random.choice([dtype, dtype, random.choice(DTYPES)])
    x = random_array(random, random_shape(random, large=0.3), sought)
    source = method(constant(edges), "searchsorted", x, {"side": side})
    return Term(source, np.asarray(np.searchsorted(edges, x.value, side) + 1))


def unique(random):
    dtype = random.choice(DTYPES + COMPLEXES)
    x = random_array(random, random_shape(random, large=0.2), dtype, random.choice([None, []]))
    found = np.unique(x.value, return_index=True, return_inverse=True, return_counts=True)
    wanted = random.choice([[], ["counts"], ["inverse"], ["indices", "inverse", "counts"]])
    source = method(x, "unique", dict.fromkeys(wanted, True))
    index = random.randint(0, len(wanted))
    if index == 0:
        return Term(result(source, 1), found[0], absolute=EITHER_ZERO)
    values = {"indices": found[1] + 1, "inverse": found[2] + 1, "counts": found[3]}
    return Term(result(source, index + 1), np.asarray(values[wanted[index - 1]]))


def bincount(random):
    size, least = random.choice([0, 1, 50, 40000]), random.choice([0, 30, 5000])
    x = random_array(random, (size,), random.choice(INTEGERS), [], lambda r, _: r.randint(1, 20))
    options, weights = {"minlength": least}, None
    if random.random() < 0.5:
        options["weights"] = random_array(random, (size,), specials=[])
        weights = options["weights"].value.astype(float)
    value = np.bincount(x.value.astype(int) - 1, weights, least)
    value = value.astype(int if weights is None else float)
    return Term(method(x, "bincount", options), value, 0, 1e-7 * (weights is not None))


def histogram(random):
    shape, bins = random_shape(random, large=0.3), random.choice([1, 16, 8192])
    x = random_array(random, shape, random.choice(["float64", "int32"]))
    weights = random_array(random, shape, random.choice(["float32", "float64", "int64"]), [])
    value = np.histogram(x.value, bins, (-4, 12), weights=weights.value.astype(float))[0]
    source = method(x, "histogram", bins, -4, 12, {"weights": weights})
    dtype = weights.value.dtype
    return Term(source, value.astype(dtype), epsilon(dtype), 1e-7)


def interp(random):
    points = np.unique(random_array(random, (random.choice([1, 2, 30]),), "float32", []).value)
    values = random_array(random, points.shape, random.choice(DTYPES + COMPLEXES), [])
    x = random_array(random, random_shape(random))
    options = random.choice([{}, {"left": -1.5}, {"left": 2, "right": 7.0}])
    value = attempt(np.interp, x.value, points, values.value, **options)
    if len(points) == 1:  # NumPy lets NaN through only when there are several
        value = np.where(np.isnan(x.value), math.nan, value)
    return Term(call("gpu.interp", x, constant(points), values, options), value, 1e-13, 1e-13)


def case(random):
    kinds = [topk, quantile, unique] * 2 + [descending, searchsorted, bincount, histogram, interp]
    return random.choice(kinds)(random)
