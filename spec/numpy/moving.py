"""Random cases that move elements: indexing, assignment and joining."""

import numpy as np

from terms import (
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


def from_one(random, positions, length):
    """Positions counted from 0, as Lua counts them: from 1, or from the end."""
    offsets = [random.choice([1, 1, -length]) for _ in range(positions.size)]
    return positions + np.array(offsets, int).reshape(positions.shape)


def random_positions(random, length, distinct):
    count = random.randint(0, min(length, 9))
    draw = random.sample if distinct else random.choices
    return np.array(draw(range(length), k=count), int)


def basic_entry(random, length, allow_integer):
    first, last = random.randrange(length), random.randrange(length)
    form = random.choice(["whole", "range", "range"] + ["integer"] * allow_integer)
    if form == "whole":
        return [], slice(None)
    lua_first, lua_last = from_one(random, np.array([first, last]), length).tolist()
    if form == "integer":
        return lua_first, first
    step = random.choice([1, 1, 2, 3]) * (1 if (first <= last) == (random.random() < 0.9) else -1)
    stop = last + (1 if step > 0 else -1)
    return [lua_first, lua_last, step], slice(first, None if stop < 0 else stop, step)


def random_index(random, shape, distinct):
    """An index for Lua, and the same for NumPy."""
    form = random.choice(["basic", "basic", "mask", "array", "array"])
    if form == "mask":
        mask = random_array(random, shape[: random.randint(1, len(shape))], "bool")
        return mask, mask.value
    lengths = shape[: random.randint(1, len(shape))]
    entries = [basic_entry(random, length, form == "basic") for length in lengths]
    if form == "array":
        axis = random.randrange(len(entries))
        positions = random_positions(random, shape[axis], distinct)
        counted = from_one(random, positions, shape[axis]).astype(random.choice(["int32", "int64"]))
        mask = random_array(random, (shape[axis],), "bool")
        entries[axis] = random.choice([(constant(counted), positions), (mask, mask.value)])
    return [entry[0] for entry in entries], tuple(entry[1] for entry in entries)


def full_array(random):
    return random_array(random, random_shape(random, random.randint(1, 3), empty=False))


def read(random):
    x = full_array(random)
    lua_index, index = random_index(random, x.value.shape, distinct=False)
    return Term(f"{x.lua}[{lua(lua_index)}]", np.asarray(x.value[index]), is_lua_value=True)


def changed(x, statement, value):
    return Term(f"(function(a) {statement}; return a end)({x.lua}:copy())", value)


def write(random):
    x = full_array(random)
    lua_index, index = random_index(random, x.value.shape, distinct=True)
    value = x.value.copy()
    source = random_array(random, broadcastable(random, value[index].shape), value.dtype.name)
    value[index] = source.value
    return changed(x, f"a[{lua(lua_index)}] = {source.lua}", value)


def findall(random):
    mask = random_array(random, random_shape(random, random.randint(1, 3)), "bool")
    positions = np.argwhere(mask.value) + 1
    return Term(
        call("gpu.findall", mask),
        positions[:, 0] if mask.value.ndim == 1 else positions,
    )


def gather_or_scatter(random):
    x, count = full_array(random), random.randint(0, 12)
    lengths = x.value.shape[: random.randint(1, x.value.ndim)]
    index = tuple(np.array(random.choices(range(n), k=count), int) for n in lengths)
    columns = [from_one(random, column, n) for column, n in zip(index, lengths)]
    positions = constant(columns[0] if len(columns) == 1 else np.stack(columns, 1))
    if x.value.dtype.kind not in "iu" or random.random() < 0.3:  # float sums depend on their order
        return Term(method(x, "gather", positions), x.value[index])
    value = x.value.copy()
    source = random_array(random, value[index].shape, value.dtype.name)
    np.add.at(value, index, source.value)
    return changed(x, call("a:scatter", positions, source, "add"), value)


def indexing(random):
    return random.choice([read, read, write, write, findall, gather_or_scatter])(random)


def joining(random):
    name = random.choice(["concat", "stack", "roll", "pad", "split"])
    shape = random_shape(random, random.randint(1, 3), empty=name != "pad")
    x, (axis, lua_axis) = random_array(random, shape), random_axis(random, len(shape))
    if name == "roll":
        shift = random.randint(-7, 7)
        return Term(method(x, name, shift, lua_axis), np.roll(x.value, shift, axis))
    if name == "pad":
        widths = [[random.randint(0, 3), random.randint(0, 3)] for _ in shape]
        mode = random.choice(["constant", "edge", "wrap", "reflect"])
        return Term(method(x, name, widths, mode), attempt(np.pad, x.value, widths, mode))
    if name == "split":
        first = random.randint(0, shape[axis])
        source = method(x, name, [first, shape[axis] - first], lua_axis)
        return Term(f"{source}[2]", np.split(x.value, [first], axis)[1])
    if name == "concat":
        shape = (*shape[:axis], random.randint(0, 3), *shape[axis + 1 :])
    else:
        axis, lua_axis = random_axis(random, len(shape) + 1)
    parts = [x, random_array(random, shape, random.choice([x.value.dtype.name, None]))]
    value = getattr(np, name)([part.value for part in parts], axis)
    return Term(call(f"gpu.{name}", parts, lua_axis), value)
