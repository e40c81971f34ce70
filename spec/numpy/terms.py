"""Values that exist twice: as Lua source for gpulua, and as what NumPy makes of the same thing."""

import math
from dataclasses import dataclass

import numpy as np

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS]


@dataclass
class Term:
    lua: str
    value: object  # an array, a weak Python number, or None where NumPy refuses
    relative: float = 0  # with no tolerance at all, zeros must match in sign too
    absolute: float = 0
    is_lua_value: bool = False  # once no axes are left
    dtype: str = ""  # where it is not the value's, which NumPy lacks
    any_nan: bool = False  # whether a complex NaN may have its NaN in either part


def lua(value):
    """Lua source for a term, a plain value, a list, or a dict of options."""
    if isinstance(value, Term):
        return value.lua
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "{" + ", ".join(map(lua, value)) + "}"
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, complex):
        return call("gpu.complex", value.real, value.imag)
    if isinstance(value, int):
        return str(value) if abs(value) < 2**63 else hex(value % 2**64)
    return {"nan": "0/0", "inf": "1/0", "-inf": "-1/0"}.get(repr(value), repr(value))


def call(name, *arguments):
    return f"{name}({', '.join(map(lua, arguments))})"


def method(term, name, *arguments):
    return call(f"{term.lua}:{name}", *arguments)


def weak(number):
    return Term(f"({lua(number)})", number)


def constant(array):
    if array.size == 0:
        return Term(call("gpu.zeros", array.shape, array.dtype.name), array)
    return Term(call("gpu.array", array.tolist(), array.dtype.name), array)


def attempt(function, *arguments, **options):
    """NumPy's answer as an array, or None if it refuses."""
    try:
        return np.asarray(function(*arguments, **options))
    except (TypeError, ValueError, OverflowError, IndexError):
        return None


def epsilon(dtype):
    return float(np.finfo(dtype).eps) if np.dtype(dtype).kind in "fc" else 0


def special_values(dtype):
    if dtype == "bool":
        return [False, True]
    if dtype in COMPLEXES:
        return [0j, complex(-0.0, math.inf), complex(math.nan, -1)]
    if dtype in FLOATS:
        info = np.finfo(dtype)
        sizes = [
            0.0,
            info.smallest_subnormal,
            0.1,
            0.5,
            1,
            1.5,
            2,
            2.5,
            3,
            300,
            info.max,
            math.inf,
        ]
        return [sign * float(size) for size in sizes for sign in (1, -1)] + [math.nan]
    info = np.iinfo(dtype)
    values = {0, 1, 2, 3, 4, 9, -1, -2, -4, -9, info.bits - 1, info.bits, info.bits + 1}
    values |= {
        info.min,
        info.min + 1,
        info.max // 2,
        info.max // 2 + 1,
        info.max - 1,
        info.max,
    }
    return sorted(value for value in values if value >= info.min)


def ordinary_value(random, dtype):
    if dtype in COMPLEXES:
        return complex(ordinary_value(random, "float64"), ordinary_value(random, "float64"))
    if dtype in FLOATS:
        return round(random.uniform(-8, 8), 2)
    lowest = -20 if dtype.startswith("int") else 0
    return random.randint(lowest, 1 if dtype == "bool" else 20)


def random_shape(random, ndim=None, empty=True, large=0.05):
    """Short axes, some empty or of length 1, and now and then one long enough for many blocks."""
    ndim = random.choice([0, 1, 1, 2, 2, 2, 3, 3, 4]) if ndim is None else ndim
    if ndim and random.random() < large:
        return large_shape(random)
    lengths = [0] * empty + [1, 1, 1] + [2, 3, 4, 5] * 3
    shape = [random.choice(lengths) for _ in range(ndim)]
    if 0 < ndim < 4 and random.random() < 0.3:
        shape[random.randrange(ndim)] = random.choice([16, 33, 64, 257, 1030, 5000 // ndim**2])
    return tuple(shape)


def large_shape(random):
    """Enough elements for several blocks to share one axis."""
    shapes = [(70001,), (3, 33000), (2, 20011), (260, 257), (4, 2100, 8), (17, 64, 66)]
    shape = random.choice(shapes)
    return tuple(random.sample(shape, len(shape)))


def broadcastable(random, shape):
    if random.random() < 0.5:
        return shape
    kept = shape[random.randint(0, len(shape)) :]
    return tuple(1 if random.random() < 0.3 else length for length in kept)


def random_axis(random, ndim):
    """An axis as NumPy counts it, and one of the two ways in which Lua does."""
    axis = random.randrange(ndim)
    return axis, random.choice([axis + 1, axis - ndim])


def stepped_view(random, shape, make):
    steps = [random.choice([1, 1, 2, -1, -3]) for _ in shape]
    margins = [random.randint(0, 1) for _ in shape]
    base = make(tuple((n - 1) * abs(s) + 1 + 2 * m for n, s, m in zip(shape, steps, margins)))
    ranges = [[1 + m, -1 - m, s] if s > 0 else [-1 - m, 1 + m, s] for s, m in zip(steps, margins)]
    inner = base.value[tuple(slice(m, -m or None) for m in margins)]
    return Term(f"{base.lua}[{lua(ranges)}]", inner[tuple(slice(None, None, s) for s in steps)])


def transposed_view(random, shape, make):
    order = random.sample(range(len(shape)), len(shape))
    base = make(tuple(shape[order.index(axis)] for axis in range(len(shape))))
    return Term(method(base, "transpose", [i + 1 for i in order]), base.value.transpose(order))


def flipped_view(random, shape, make):
    base, (axis, lua_axis) = make(shape), random_axis(random, len(shape))
    return Term(method(base, "flip", lua_axis), np.flip(base.value, axis))


def reshaped_view(random, shape, make):
    base = make(tuple(random.sample(shape, len(shape))))
    return Term(method(base, "reshape", shape), base.value.reshape(shape))


def broadcast_view(random, shape, make):
    base = make(broadcastable(random, shape))
    return Term(method(base, "broadcast", shape), np.broadcast_to(base.value, shape))


def tiled(random, pattern, shape):
    """A large array in little source: a repeated pattern, and one element that stands out."""
    size = math.prod(shape)
    value, position = np.resize(pattern, size), random.randrange(size)
    value[position] = 21
    tiles = method(constant(pattern), "broadcast", [size // pattern.size + 1, pattern.size])
    source = f"local a = {tiles}:flatten():slice(1, {size}):copy()\n"
    source += f"a[{position + 1}] = {lua(value[position].item())}\n"
    source += f"return {call('a:reshape', shape)}"
    return Term(f"(function() {source} end)()", value.reshape(shape))


def random_array(random, shape, dtype=None, specials=None, draw=ordinary_value):
    """An array of that shape: a plain one, or up to two views of a larger one."""
    dtype = dtype or random.choice(DTYPES)
    specials = special_values(dtype) if specials is None else specials
    rate = random.choice([0, 0.02, 0.3]) if specials else 0

    def element():
        return random.choice(specials) if random.random() < rate else draw(random, dtype)

    def make(shape, depth):
        size = math.prod(shape)
        if depth == 0 and size > 30000:
            return tiled(random, np.array([element() for _ in range(1009)], dtype), shape)
        if depth == 0 or not shape:
            return constant(np.array([element() for _ in range(size)], dtype).reshape(shape))
        views = [transposed_view, flipped_view, reshaped_view, broadcast_view]
        views += [stepped_view] * (2 if 0 < size < 200000 else 0)
        return random.choice(views)(random, shape, lambda inner: make(inner, depth - 1))

    return make(shape, random.choice([0, 0, 1, 1, 2]))
