"""Cases for the elementwise functions that elementwise.py leaves out."""

import itertools
import math

import numpy as np

from elementwise import all_pairs, in_one_kernel, like_sqrt, named
from terms import DTYPES, Term, attempt, call, constant, epsilon, weak


def log_gamma(x):
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):
        return math.inf


def reciprocal(x):
    """A float, as 1 / x is; NumPy's is an integer for integers."""
    return np.divide(1, x)


INEXACT = {
    1: named("asinh acosh atanh")
    | {
        "sigmoid": like_sqrt(lambda x: 1 / (1 + np.exp(-x))),
        "erfc": like_sqrt(np.vectorize(math.erfc, otypes=[float])),
        "lgamma": like_sqrt(np.vectorize(log_gamma, otypes=[float])),
    },
    2: named("logaddexp"),
}
EXACT = {
    1: named("positive square real imag conj signbit")
    | {"reciprocal": reciprocal, "logicalnot": np.logical_not},
    2: named("copysign nextafter")
    | {f"logical{name}": getattr(np, f"logical_{name}") for name in ("and", "or", "xor")},
}
FUNCTIONS = {arity: EXACT[arity] | INEXACT[arity] for arity in EXACT}


def apply(name, *operands):
    values = [operand.value for operand in operands]
    term = Term(call(f"gpu.{name}", *operands), attempt(FUNCTIONS[len(values)][name], *values))
    if term.value is not None and name in INEXACT[len(values)]:
        term.relative = 8 * epsilon(term.value.dtype)
        # These two pass through zero, where a sum has cancelled.
        crosses = name in ("lgamma", "logaddexp")
        term.absolute = term.relative if crosses else float(np.finfo(term.value.dtype).tiny)
    if name == "nextafter" and term.value is not None:
        # Between the two zeros, NumPy's float16 keeps the first where C takes the second.
        first, second = (np.asarray(value).astype(term.value.dtype) for value in values)
        term.value = np.where(first == second, second, term.value)
    return term


def without_nan_signs(name, *columns):
    """A NaN's sign is nothing that Lua's source can spell."""
    if name not in ("signbit", "copysign"):
        return columns
    last = columns[-1]
    value = np.where(np.isnan(last.value), last.value.dtype.type(1), last.value)
    replacement = "true" if value.dtype == bool else "1"
    return (*columns[:-1], Term(f"gpu.where({last.lua}:isnan(), {replacement}, {last.lua})", value))


def cases():
    arrays = [constant(np.zeros(0, dtype)) for dtype in DTYPES]
    numbers = [weak(number) for number in (0, 3, -7, -0.5, 0.0, 2.5, math.inf)]
    for arity, functions in FUNCTIONS.items():
        for name in functions:
            for operands in itertools.product(arrays, *[arrays + numbers[1:4:2]] * (arity - 1)):
                yield apply(name, *operands)
            for operands in itertools.product(numbers, repeat=arity):
                term = apply(name, *operands)
                term.is_lua_value = True
                yield term

    def everything(*columns):
        for arity, functions in FUNCTIONS.items():
            for name in functions:
                if columns[0].value.dtype.kind == "f" or name in EXACT[1] or "logical" in name:
                    yield apply(name, *without_nan_signs(name, *columns[:arity]))

    for dtype in ("bool", "int8", "float16", "float32", "float64"):
        yield from in_one_kernel(everything, *all_pairs(dtype, dtype))
