"""Random cases for reductions, scans, sorts and products."""

import math

import numpy as np

from elementwise import apply
from terms import (
    DTYPES,
    FLOATS,
    Term,
    attempt,
    broadcastable,
    epsilon,
    method,
    random_array,
    random_axis,
    random_shape,
)

TOTALS = ["sum", "prod", "mean", "var", "std", "norm"]
EXTREMES = ["min", "max", "argmin", "argmax"]
EITHER_ZERO = 5e-324  # a tolerance that only lets 0.0 stand for -0.0


def factor(random, dtype):
    """Mostly 1, so that a long product stays in range in whatever order it is taken."""
    if dtype in FLOATS:
        return random.choice([1] * 30 + [-1, 0.875, 1.125])
    return random.choice([1] * 8 + [3, 5, -1 if dtype.startswith("int") else 2])


def operand(random, shape, name, dtype=None):
    """Floats near overflow are left out of sums: there the order of the terms decides."""
    dtype = dtype or random.choice(DTYPES)
    if "prod" in name:
        return random_array(random, shape, dtype, [0], factor)
    if dtype in FLOATS and name in [*TOTALS, "cumsum", "dot", "matmul"]:
        specials = random.choice([[0.0], [0.0], [math.inf], [math.inf, -math.inf, math.nan]])
        return random_array(random, shape, dtype, specials)
    return random_array(random, shape, dtype)


def rounded(source, function, *operands):
    """NumPy's dtype. A float's value is taken in long double: NumPy's own sums can be rough."""
    value = attempt(function, *operands)
    if value is None or value.dtype.kind != "f":
        return Term(source, value, is_lua_value=True)
    wide = [np.nan_to_num(np.abs(x.astype(float)), posinf=0) for x in operands]
    scale = np.nan_to_num(function(*wide), posinf=0).max(initial=0)
    scale = max(scale, *(x.max(initial=0) for x in wide))
    precise = [x.astype(float).astype(np.longdouble) for x in operands]
    value = np.asarray(function(*precise)).astype(value.dtype)
    accumulator = epsilon(np.promote_types(value.dtype, np.float32))
    return Term(
        source,
        value,
        epsilon(value.dtype) + 8 * accumulator,
        32 * accumulator * float(scale),
        True,
    )


def random_options(random, ndim, allow_list=True):
    """The arguments for Lua, and the options for NumPy."""
    form = random.choice(["none", "axis", "table", "table", "list", "list"])
    if form == "none":
        return [], {}
    if form == "axis" and ndim > 0:
        axis, lua_axis = random_axis(random, ndim)
        return [lua_axis], {"axis": axis}
    options = {"keepdims": random.random() < 0.5}
    if form == "list" and allow_list and ndim > 0:
        axes = random.sample(range(ndim), random.randint(1, ndim))
        return [options | {"axis": [i + 1 for i in axes]}], options | {"axis": tuple(axes)}
    if ndim > 0 and random.random() < 0.7:
        axis, lua_axis = random_axis(random, ndim)
        return [options | {"axis": lua_axis}], options | {"axis": axis}
    return [options], options


def norm(x, **options):
    """np.linalg.norm over any axes."""
    x = x if x.dtype.kind == "f" else x.astype(float)
    return np.sqrt(np.sum(x * x, **options))


def reduction(random):
    name = random.choice(TOTALS + EXTREMES + ["sum", "any", "all"])
    x = operand(random, random_shape(random, large=0.3), name)
    if random.random() < 0.3 and name != "prod":
        x = apply("+", x, operand(random, broadcastable(random, x.value.shape), name))
    arguments, options = random_options(random, x.value.ndim, not name.startswith("arg"))
    if name in ("var", "std") and arguments == [options]:
        options["ddof"] = arguments[0]["ddof"] = random.randint(0, 2)
    source = method(x, name, *arguments)
    function = norm if name == "norm" else getattr(np, name)
    if name.startswith("arg"):
        term = Term(source, attempt(lambda: function(x.value, **options) + 1))
    elif name in EXTREMES:
        term = Term(source, attempt(function, x.value, **options), absolute=EITHER_ZERO)
    else:
        term = rounded(source, lambda x: function(x, **options), x.value)
    term.is_lua_value = not options.get("keepdims")
    return term


def order(random):
    name = random.choice(["cumsum", "cumsum", "cumprod", "sort", "argsort", "histogram"])
    x = operand(random, random_shape(random, random.randint(1, 3), large=0.2), name)
    axis, lua_axis = random_axis(random, x.value.ndim)
    axis, arguments = random.choice([(axis, [lua_axis]), (-1, [])])
    source = method(x, name, *arguments)
    if name == "sort":
        return Term(source, np.sort(x.value, axis), absolute=EITHER_ZERO)
    if name == "argsort":
        return Term(source, np.argsort(x.value, axis, kind="stable") + 1)
    if name == "histogram":
        bins, low, high = (
            random.choice([1, 4, 16]),
            random.randint(-8, 0),
            random.randint(1, 8),
        )
        counts = np.histogram(x.value.astype(float), bins, (low, high))[0]
        return Term(method(x, name, bins, low, high), counts)
    return rounded(source, lambda x: getattr(np, name)(x, axis), x.value)


def product(random):
    name = random.choice(["matmul", "matmul", "dot"])
    lengths = [0, 1, 1, 2, 3, 5, 8, 17, 33]
    rows, inner, columns = (random.choice(lengths) for _ in range(3))
    batch = tuple(random.randint(1, 3) for _ in range(random.choice([0, 0, 1, 2])))
    left, right = (inner,), (inner,)
    if name == "matmul" and random.random() < 0.8:
        left = (*broadcastable(random, batch), rows, inner)
    if name == "matmul" and random.random() < 0.8:
        right = (*broadcastable(random, batch), inner, columns)
    a = operand(random, left, name)
    b = operand(random, right, name, random.choice([a.value.dtype.name, None]))
    return rounded(method(a, name, b), getattr(np, name), a.value, b.value)
