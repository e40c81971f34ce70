"""Random cases for statistics, contractions and convolutions."""

import math

import numpy as np
from scipy import signal, special

from computing import EXTREMES, TOTALS
from terms import (
    COMPLEXES,
    DTYPES,
    FLOATS,
    Term,
    attempt,
    broadcastable,
    call,
    epsilon,
    method,
    random_array,
    random_axis,
    random_shape,
)

EVERY_DTYPE = DTYPES + FLOATS + COMPLEXES


def precise(x):
    """Floats at full width, since NumPy rounds after each step."""
    return x.astype(np.promote_types(x.dtype, float)) if x.dtype.kind in "fc" else x


def near(source, function, *terms, scale=1, dtype=None, is_lua_value=True):
    """NumPy's dtype, and its value within rounding of sums as large as `scale`."""
    value = attempt(function, *(term.value for term in terms))
    if value is None or value.dtype.kind not in "fc":
        return Term(source, value, is_lua_value=is_lua_value)
    dtype = dtype or value.dtype
    value = np.asarray(function(*(precise(term.value) for term in terms))).astype(dtype)
    error = 64 * epsilon(np.promote_types(dtype, np.float32))
    return Term(source, value, 2 * epsilon(dtype) + error, error * scale, is_lua_value)


def axes_options(random, ndim):
    """Options as NumPy and as Lua take them."""
    options = {"keepdims": ndim > 0 and random.random() < 0.3}
    if ndim == 0 or random.random() < 0.3:
        return options, dict(options)
    axes = random.sample(range(ndim), random.choice([1, 1, ndim]))
    return options | {"axis": tuple(axes)}, options | {"axis": [axis + 1 for axis in axes]}


def past_nan(random):
    name = "nan" + random.choice([*TOTALS, *EXTREMES, "cumsum"]).replace("norm", "cumprod")
    dtype = random.choice(EVERY_DTYPE if name[-3:] not in ["min", "max"] else DTYPES + FLOATS)
    shape = random_shape(random, random.randint(1, 3), large=0)
    shape = tuple(min(length, 2 if "prod" in name else 40) for length in shape)
    dtype = "float32" if dtype == "float16" and "prod" in name else dtype
    x = random_array(random, shape, dtype, [math.nan] if np.dtype(dtype).kind in "fc" else [])
    options, lua_options = axes_options(random, len(shape))
    if "arg" in name or "cum" in name:
        axis, lua_axis = random_axis(random, len(shape))
        options, lua_options = {"axis": axis}, {"axis": lua_axis}
    if name in ["nanvar", "nanstd"] and x.value.size > 0 and dtype in FLOATS:
        options["ddof"] = lua_options["ddof"] = random.choice([0, 1])

    def function(x):
        found = getattr(np, name)(x, **options)
        return found + 1 if "arg" in name else found

    return near(method(x, name, lua_options), function, x, scale=8 + x.value.size)


def exponentials(random):
    dtype = random.choice(FLOATS + ["int32"])
    shape = random_shape(random, random.randint(1, 3), empty=False)
    x = random_array(random, shape, dtype, [-math.inf, 300.0] if dtype in FLOATS else [])
    options, lua_options = axes_options(random, len(shape))
    dtype = dtype if dtype in FLOATS else "float64"
    name = random.choice(["logsumexp", "softmax"])
    if name == "softmax":
        options = {"axis": options.get("axis", -1)}
        lua_options = {"axis": lua_options.get("axis", -1)}
    source, function = method(x, name, lua_options), getattr(special, name)
    return near(source, lambda x: function(x.astype(float), **options), x, dtype=dtype)


def totals(random):
    name = random.choice(["sum", "cumsum", "countnonzero", "diff"])
    x = random_array(random, random_shape(random, random.randint(1, 3), large=0), specials=[0])
    axis, lua_axis = random_axis(random, x.value.ndim)
    dtype = random.choice(["bool", "int64", "float32", "float64", "complex64"])
    dtype = random.choice([dtype, "int8"]) if x.value.dtype.kind != "f" else dtype
    n, initial = random.randint(0, 3), random.random() < 0.5
    options, function = {
        "sum": ({"dtype": dtype}, lambda x: x.sum(axis, dtype)),
        "cumsum": (
            {"dtype": dtype, "includeinitial": initial},
            lambda x: np.cumulative_sum(x, axis=axis, dtype=dtype, include_initial=initial),
        ),
        "countnonzero": ({}, lambda x: np.count_nonzero(x, axis)),
        "diff": ({"n": n, "append": x}, lambda x: np.diff(x, n, axis, append=x)),
    }[name]
    source = method(x, name, options | {"axis": lua_axis})
    if name == "diff":
        return Term(source, function(x.value))
    return near(source, function, x, scale=8 * x.value.shape[axis])


def covariance(random):
    shape = random.choice([(9,), (2, 2), (3, 70), (33, 5)])
    x, ddof = random_array(random, shape, random.choice(EVERY_DTYPE), []), random.randint(0, 1)
    by_rows = len(shape) == 1 or random.random() < 0.5
    source = method(x, "cov", {"ddof": ddof} | ({} if by_rows else {"axis": 1}))
    return near(source, lambda x: np.cov(x, rowvar=by_rows, ddof=ddof), x, scale=400)


def statistic(random):
    return random.choice([past_nan] * 4 + [exponentials, totals] * 2 + [covariance])(random)


def factors(random, shapes):
    """Of one dtype, or of two that promote. Products of three would overflow float16."""
    dtype = random.choice([each for each in EVERY_DTYPE if each != "float16" or len(shapes) < 3])
    dtypes = [random.choice([dtype, dtype, "bool"]) for _ in shapes]
    return [random_array(random, shape, each, [], small) for shape, each in zip(shapes, dtypes)]


def small(random, dtype):
    """Whole numbers, whose products and sums are exact."""
    if dtype in COMPLEXES:
        return complex(random.randint(-2, 2), random.randint(-2, 2))
    return random.randint(0, 1) if dtype == "bool" else random.randint(-2 * (dtype[0] != "u"), 2)


def einsum(random):
    lengths = {letter: random.choice([0] + [1, 2, 3, 4] * 5) for letter in "ijkAb"}
    batch = random.choice([None, None, (), (2,), (3, 2)])
    words = [random.choices("ijkAb", k=random.randint(0, 3)) for _ in range(random.randint(1, 4))]
    shapes = [tuple(lengths[letter] for letter in word) for word in words]
    used = sorted({letter for word in words for letter in word})
    dots = "" if batch is None else "..."
    if dots:
        shapes = [broadcastable(random, batch) + shape for shape in shapes]
    text = ",".join(dots + "".join(word) for word in words)
    if random.random() < 0.7:
        text += "->" + "".join(random.sample(used, random.randint(0, len(used)))) + dots
    terms = factors(random, shapes)
    return near(call("gpu.einsum", text, *terms), lambda *x: np.einsum(text, *x), *terms)


def tensordot(random):
    shared = [random.choice([0, 1, 2, 3, 3]) for _ in range(random.randint(0, 2))]
    shapes, axes = [], []
    for _ in range(2):
        lengths = shared + [random.randint(1, 4) for _ in range(random.randint(0, 2))]
        order = random.sample(range(len(lengths)), len(lengths))
        shapes.append(tuple(lengths[axis] for axis in order))
        axes.append([order.index(axis) for axis in range(len(shared))])
    a, b = factors(random, shapes)
    source = method(a, "tensordot", b, {"axes": [[axis + 1 for axis in each] for each in axes]})
    return near(source, lambda a, b: np.tensordot(a, b, axes), a, b)


def vecdot(random):
    batch, length = random_shape(random, random.randint(0, 2), large=0), random.choice([0, 1, 9])
    a, b = factors(random, [(*batch, length), (*broadcastable(random, batch), length)])
    return near(method(a, "vecdot", b), np.vecdot, a, b)


def contraction(random):
    return random.choice([einsum] * 4 + [tensordot, vecdot])(random)


def convolution(random):
    shape, taps = random.choice(
        [
            ((9,), (4,)), ((3,), (8,)), ((1,), (3,)), ((9000,), (7,)), ((700,), (600,)),
            ((70, 150), (7, 7)), ((5, 6), (2, 3)), ((40, 45), (30, 41)), ((3000, 3), (5, 1)),
            ((3, 20, 9), (3, 3)), ((9, 8, 3), (3, 4, 1)), ((6, 5, 7), (3, 2, 4)), ((4, 3, 2, 5), (2, 5, 1, 2)),
        ]
    )  # fmt: skip
    x, weights = factors(random, [shape, taps])
    name, mode = random.choice(["convolve", "correlate"]), random.choice(["full", "same", "valid"])
    edge = random.choice(["constant", "constant", "edge", "reflect", "symmetric", "wrap"])
    options = {"mode": mode, "edge": edge} | ({"value": 1} if edge == "constant" else {})
    source, taps = method(x, name, weights, options), (1,) * (len(shape) - len(taps)) + taps
    if mode == "valid" and any(count > length for count, length in zip(taps, shape)):
        return Term(source, None)
    dtype = np.result_type(x.value, weights.value)
    wide = complex if dtype.kind == "c" else int
    widths = [
        {"full": (n - 1, n - 1), "same": (n // 2, (n - 1) // 2)}.get(mode, (0, 0)) for n in taps
    ]
    fill = {"constant_values": 1} if edge == "constant" else {}
    padded = np.pad(x.value.astype(wide), widths, edge, **fill)
    sums = getattr(signal, name)(
        padded, weights.value.astype(wide).reshape(taps), "valid", "direct"
    )
    return Term(source, sums.astype(dtype), absolute=1e-30)
