"""Cases for complex arrays and scalars."""

import itertools
import math
from unittest.mock import patch

import numpy as np

import computing
import elementwise
import functions_of_reals
import moving
import terms
from terms import COMPLEXES, DTYPES, Term, attempt, call, constant, epsilon, method, weak

OPERATIONS = {
    arity: operations | functions_of_reals.FUNCTIONS.get(arity, {})
    for arity, operations in elementwise.OPERATIONS.items()
}
OPERATIONS[1] |= {"rsqrt": lambda z: 1 / np.sqrt(z)}
OPERATIONS[2] |= {"^": np.power}
# NumPy orders complex numbers by their real parts first; gpulua refuses to.
REFUSED = ["lt", "le", "gt", "ge", "minimum", "maximum", "clip", "erf", "erfc", "lgamma", "sigmoid"]
# C's Annex G says what these give for infinities, NaN and signed zeros.
SPECIFIED = ["abs", "sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan"]
SPECIFIED += ["sinh", "cosh", "tanh", "asinh", "acosh", "atanh"]
EXACT = [
    "-",
    "+",
    "positive",
    "real",
    "imag",
    "conj",
    "round",
    "isnan",
    "isinf",
    "isfinite",
    "eq",
    "ne",
]


def apply(name, *operands):
    values = [operand.value for operand in operands]
    value = None if name in REFUSED else attempt(OPERATIONS[len(values)][name], *values)
    if name[0].isalpha():
        source = call(f"gpu.{name}", *operands)
    else:
        *left, right = (operand.lua for operand in operands)
        source = f"({''.join(left)} {name} {right})"
    term = Term(source, value, is_lua_value=True)
    if value is not None and name not in EXACT and value.dtype != bool:
        term.relative = (64 if name == "^" else 8) * epsilon(value.dtype)
        term.absolute = float(np.finfo(value.dtype).tiny)
    return term


def promotion():
    """Every operation's dtype, wherever an operand is complex. Nothing runs."""
    arrays = [constant(np.zeros(0, dtype)) for dtype in DTYPES + COMPLEXES]
    numbers = [weak(number) for number in (True, 2, 2.5, 1 + 2j)]
    for arity in (1, 2):
        for operands in itertools.product(arrays + numbers, repeat=arity):
            values = [operand.value for operand in operands]
            if any(map(np.iscomplexobj, values)) and any(map(np.ndim, values)):
                yield from (apply(name, *operands) for name in OPERATIONS[arity])
                if arity == 2:
                    yield apply("where", arrays[0], *operands)


def grid(sizes):
    parts = [sign * size for size in sizes for sign in (1, -1)]
    return [complex(re, im) for re in parts for im in parts]


ORDINARY = grid([0.3, 1.25, 2.5]) + [1 + 0j, 2 + 0j, -3 + 0j, 0.5j, 0.5 + 0j]


def scalars():
    for arity in (1, 2):
        for name in OPERATIONS[arity]:
            for operands in itertools.product(ORDINARY[:: 1 + 3 * (arity - 1)], repeat=arity):
                yield apply(name, *map(weak, operands))


def edges():
    def specified(z):
        for name in SPECIFIED + EXACT[2:-2] + ["-"]:
            yield apply(name, z)

    def others(a, b):
        yield from (apply(name, a) for name in OPERATIONS[1] if name not in SPECIFIED + EXACT)
        yield from (apply(name, a, b) for name in OPERATIONS[2])

    for dtype in COMPLEXES:
        info = np.finfo(dtype)
        # Past the first, exp overflows alone but not in a product; the squares of the others do.
        extremes = [math.log(info.max) + 0.5, float(info.max), float(info.smallest_subnormal)]
        sizes = [0.0, 1e-9, 0.5, 1, 2, 30, 1e20, math.inf, math.nan, *extremes]
        yield from elementwise.in_one_kernel(specified, np.array(grid(sizes), dtype))
        pairs = np.array(list(itertools.product(ORDINARY, repeat=2)), dtype)
        yield from elementwise.in_one_kernel(others, *pairs.T)


def total(random):
    name = random.choice(computing.TOTALS + ["sum", "any", "cumsum", "cumprod"])
    shape = terms.random_shape(random, random.randint(1, 3), empty=False, large=0.3)
    dtype = random.choice(COMPLEXES)
    if "prod" in name:
        x = terms.random_array(random, shape, dtype, [], lambda *_: random.choice([1, 1j, -1]))
    else:
        x = terms.random_array(random, shape, dtype, [0j])
    if name.startswith("cum"):
        axis, lua_axis = terms.random_axis(random, len(shape))
        arguments, options = [lua_axis], {"axis": axis}
    else:
        arguments, options = computing.random_options(random, len(shape))

    def function(values):
        if name == "norm":
            return np.sqrt(np.sum(abs(values) ** 2, **options))
        return getattr(np, name)(values, **options)

    result = np.asarray(function(x.value)).dtype
    value = np.asarray(function(x.value.astype(np.clongdouble))).astype(result)
    scale = max(21, np.max(function(abs(x.value)))) if "prod" not in name else 1
    error = 32 * epsilon(dtype)
    source = method(x, name, *arguments)
    return Term(source, value, error, error * float(scale), not options.get("keepdims"))


def moved(random):
    with patch.object(terms, "DTYPES", COMPLEXES * 3 + ["float32"]):
        return random.choice([moving.read, moving.write, moving.gather_or_scatter, moving.joining])(
            random
        )
