"""Random cases for the functions that move, repeat and pick out elements."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from terms import (
    COMPLEXES,
    DTYPES,
    INTEGERS,
    Term,
    attempt,
    broadcastable,
    call,
    constant,
    lua,
    method,
    random_array,
    random_axis,
    random_shape,
)


def any_array(random, least=0, empty=True):
    shape = random_shape(random, random.randint(least, 3), empty, large=0)
    return random_array(random, shape, random.choice(DTYPES + COMPLEXES))


def positions(random, shape, length):
    """As NumPy counts them, beside the source of the same positions for Lua."""
    values = np.array([random.randrange(-length, length) for _ in range(np.prod(shape, dtype=int))])
    values = values.astype(random.choice(["int32", "int64"])).reshape(shape)
    return Term(constant(np.asarray(values + (values >= 0))).lua, values)


def moved(random):
    x = any_array(random, 2)
    ndim, k = x.value.ndim, random.randint(-3, 3)
    name = random.choice(["moveaxis", "matrixtranspose", "tril", "triu", "diagonal", "diag"])
    if name == "moveaxis":
        pair = [random.sample(range(ndim), 2) for _ in range(2)]
        source = method(x, name, *([axis + 1 for axis in axes] for axes in pair))
        return Term(source, np.moveaxis(x.value, *pair))
    if name == "matrixtranspose":
        return Term(method(x, name), x.value.mT)
    if name == "diagonal":
        return Term(method(x, name, {"offset": k}), np.linalg.diagonal(x.value, offset=k))
    if name == "diag" and random.random() < 0.5:
        x = random_array(random, (random.randint(0, 5),))
    return Term(
        method(x, name, random.choice([k, {"k": k}])), attempt(getattr(np, name), x.value, k)
    )


def repeated(random):
    x = any_array(random, 1)
    if random.random() < 0.4:
        counts = [random.choice([0, 1, 1, 2, 2, 3]) for _ in range(random.randint(0, 6))]
        return Term(method(x, "tile", counts), np.tile(x.value, counts))
    axis, lua_axis = random_axis(random, x.value.ndim)
    axis, arguments = random.choice([(axis, [lua_axis]), (None, [])])
    length = x.value.size if axis is None else x.value.shape[axis]
    counts = random.choice([random.randint(0, 3), [random.randint(0, 3) for _ in range(length)]])
    return Term(method(x, "repeateach", counts, *arguments), np.repeat(x.value, counts, axis))


def windows(random):
    x = any_array(random, 1)
    axes = random.sample(range(x.value.ndim), random.randint(1, x.value.ndim))
    lengths, step = [random.randint(1, 3) for _ in axes], random.randint(1, 3)
    value = attempt(sliding_window_view, x.value, lengths, axes)
    if value is not None:
        value = value[
            tuple(slice(None, None, step if i in axes else 1) for i in range(x.value.ndim))
        ]
    options = {"axis": [axis + 1 for axis in axes], "step": step}
    return Term(method(x, "windows", lengths, options), value)


def grid(random):
    vectors = [random_array(random, (random.randint(0, 4),)) for _ in range(random.randint(1, 3))]
    indexing, index = random.choice(["xy", "ij"]), random.randrange(len(vectors))
    source = call("gpu.meshgrid", *vectors, {"indexing": indexing})
    grids = np.meshgrid(*(vector.value for vector in vectors), indexing=indexing)
    return Term(f"({{ {source} }})[{index + 1}]", grids[index])


def taken(random):
    x = any_array(random, 1, empty=False)
    (axis, lua_axis), shape = random_axis(random, x.value.ndim), x.value.shape
    if random.random() < 0.3:
        picks = positions(random, random.choice([(), (0,), (2, 3)]), shape[axis])
        return Term(method(x, "take", picks, lua_axis), np.asarray(x.value.take(picks.value, axis)))
    lines = [random.choice([1, 3] if length == 1 else [1, length]) for length in shape]
    lines[axis] = random.randint(0, 4)
    picks = positions(random, lines, shape[axis])
    source = method(x, "takealongaxis", picks, {"axis": lua_axis})
    return Term(source, np.take_along_axis(x.value, picks.value, axis))


def several_arrays(random):
    shape = tuple(random.randint(1, 4) for _ in range(random.randint(2, 4)))
    x = random_array(random, shape, random.choice(DTYPES + COMPLEXES))
    common, key, lua_key = random.choice([(3,), (2, 3), (0,), (1,)]), [], []
    arrays = random.sample(range(len(shape)), 2)
    for axis, length in enumerate(shape):
        kind = random.choice(
            ["array"] * 3 + ["mask"] if axis in arrays else ["array", "all", "one"]
        )
        if kind == "array":
            entry = positions(random, broadcastable(random, common), length)
        elif kind == "mask":
            entry = constant(np.arange(length) == random.randrange(length))
        else:
            entry = Term("{}", slice(None)) if kind == "all" else Term("-1", -1)
        key.append(entry.value)
        lua_key.append(entry)
    if random.random() < 0.6:
        return Term(f"{x.lua}[{lua(lua_key)}]", np.asarray(x.value[tuple(key)]), is_lua_value=True)
    value = x.value.copy()
    value[tuple(key)] = True
    body = f"local a = {x.lua}:copy() a[{lua(lua_key)}] = true return a"
    return Term(f"(function() {body} end)()", value)


def scattered(random):
    dtype, mode = random.choice(DTYPES), random.choice(["max", "min"])
    x, count = random_array(random, (random.randint(1, 9),), dtype), random.choice([0, 5, 3000])
    picks, values = positions(random, (count,), len(x.value)), random_array(random, (count,), dtype)
    value = x.value.copy()
    (np.maximum if mode == "max" else np.minimum).at(value, picks.value, values.value)
    return Term(call(f"{x.lua}:copy():scatter", picks, values, mode), value, absolute=5e-324)


def case(random):
    return random.choice([moved, repeated, taken, several_arrays] * 2 + [windows, grid, scattered])(
        random
    )


def dtype_rules():
    for first in DTYPES + COMPLEXES:
        for second in DTYPES + COMPLEXES:
            answer = np.asarray(np.can_cast(first, second))
            yield Term(call("gpu.cancast", first, second), answer, is_lua_value=True)
        for other in ["uint32", "float16", True, 1, 1.5, 1j]:
            source = f"{call('gpu.resulttype', first, other)} == {lua(np.result_type(first, other).name)}"
            yield Term(source, np.asarray(True), is_lua_value=True)
        kinds = ["signed integer", "unsigned integer", "integral", "real floating"]
        for kind in [*kinds, "complex floating", "numeric", "bool"]:
            answer = np.asarray(np.isdtype(np.dtype(first), kind))
            yield Term(call("gpu.isdtype", first, kind), answer, is_lua_value=True)
        name = "iinfo" if first in INTEGERS else "finfo"
        fields = ["bits", "min", "max"] + ["eps", "smallest_normal"] * (name == "finfo")
        for field in fields * (first != "bool"):
            source = f"{call(f'gpu.{name}', first)}.{field.replace('_', '')}"
            answer = np.asarray(getattr(getattr(np, name)(first), field))
            yield Term(source, answer, is_lua_value=True)
