"""Every function in every dtype: on ordinary values, on NaN or an integer's limits, and on nothing.

The operands are matrices x and y, their first rows v and w, and positive definite matrices s. Each
comes contiguous and as a strided view. Only x and v hold special values.
"""

import dataclasses
import inspect
import re
from random import Random

import numpy as np

import complex_numbers
import elementwise
import functions_of_reals
from catalog import CALLS, ORDERING
from summing import precise
from terms import COMPLEXES, DTYPES, Term, constant, epsilon

ALL_DTYPES = [*DTYPES, "bfloat16", *COMPLEXES]
ELEMENTWISE = "elementwise"
ROUNDINGS = 16


def small_values(random, shape, dtype):
    """Whole numbers or quarters, which every dtype of their kind holds exactly."""
    kind = np.dtype(dtype).kind
    least, most = {"b": (0, 1), "u": (0, 4), "i": (-4, 4)}.get(kind, (-12, 12))
    parts = np.reshape(
        [random.randint(least, most) for _ in range(2 * np.prod(shape))], (2, *shape)
    )
    values = {"f": parts[0] / 4, "c": (parts[0] + 1j * parts[1]) / 4}.get(kind, parts[0])
    return values.astype(dtype)


def with_specials(values):
    """Only the first row changes, so a NaN does not hide all the results."""
    limits = np.iinfo(values.dtype) if values.dtype.kind in "iu" else None
    values.flat[1:3] = [limits.max, limits.min] if limits else [np.nan, 0]
    return values


def positive_definite(random, count, side, dtype):
    if dtype == "bool":
        return np.broadcast_to(np.eye(side, dtype=bool), (count, side, side))
    lower = np.tril(small_values(random, (count, side, side), dtype), -1)
    return lower + lower.conj().mT + 20 * np.eye(side, dtype=dtype)


def strided(values):
    """The same values, as every other element of reversed rows."""
    base = constant(np.flip(np.repeat(values, 2, -1), -1))
    return Term(f"{base.lua}[{{{'{}, ' * (values.ndim - 1)}{{-1, 1, -2}}}}]", values)


# Rows, columns, whether there are special values, and the layout.
FORMS = [
    (3, 5, False, constant),
    (3, 5, False, strided),
    (3, 5, True, strided),
    (0, 5, False, constant),
    (3, 0, False, constant),
]


def operand_sets(dtype):
    random = Random(dtype)
    for rows, columns, is_special, layout in FORMS:
        x, y = (small_values(random, (rows, columns), dtype) for _ in range(2))
        values = {
            "x": with_specials(x) if is_special else x,
            "y": y,
            "v": x[0] if rows else small_values(random, (columns,), dtype),
            "w": y[0] if rows else small_values(random, (columns,), dtype),
            "s": positive_definite(random, rows, columns, dtype),
        }
        yield {name: layout(value) for name, value in values.items()}


def results(function, operands):
    """NumPy's results, or None if it refuses."""
    try:
        found = function(*operands)
    except (TypeError, ValueError, IndexError):
        return None
    return [np.asarray(each) for each in (found if isinstance(found, tuple) else [found])]


def tolerance(result, operands):
    """In roundings of the largest result, or of integers that may have cancelled in a float sum."""
    terms = [result, *(each for each in operands if each.dtype.kind in "iu")]
    largest = max(abs(each[np.isfinite(each)].astype(complex)).max(initial=1) for each in terms)
    return float(largest) * epsilon(result.dtype) * (1 if result.dtype == "float16" else ROUNDINGS)


def call_cases(call, dtype):
    function = CALLS[call]
    names = list(inspect.signature(function).parameters)
    for operands in operand_sets(dtype):
        given = [operands[name].value for name in names]
        setup = "".join(f"local {name} = {operands[name].lua}\n" for name in names)
        source = f"(function() {setup}return {{ {call} }} end)()"
        found = None if dtype in COMPLEXES and call in ORDERING else results(function, given)
        if found is None:
            yield Term(source, None)
            continue
        # NumPy gives the dtype; it rounds at each step, so the values come from wider floats.
        for index, (narrow, wide) in enumerate(zip(found, results(function, map(precise, given)))):
            term = Term(f"{source}[{index + 1}]", wide.astype(narrow.dtype), is_lua_value=True)
            term.absolute, term.any_nan = tolerance(term.value, given), True
            yield term


def elementwise_cases(dtype, left_out=()):
    def everything(a, b):
        families = [(elementwise.apply, elementwise.OPERATIONS)]
        families += [(functions_of_reals.apply, functions_of_reals.FUNCTIONS)]
        if dtype in COMPLEXES:
            families = [(complex_numbers.apply, complex_numbers.OPERATIONS)]
        for apply, operations in families:
            for arity in (1, 2):
                names = [name for name in operations[arity] if name not in left_out]
                yield from (apply(name, *(a, b)[:arity]) for name in names)

    random = Random(dtype)
    a, b = (small_values(random, (40,), dtype) for _ in range(2))
    if dtype in COMPLEXES:  # complex_numbers.edges has the zeros and the cuts
        a, b = a + (0.125 + 0.125j), b + (0.125 + 0.125j)
    return elementwise.in_one_kernel(everything, a, abs(b) if a.dtype.kind == "i" else b)


def as_bfloat16(term):
    """NumPy has no bfloat16. It promotes as float16 does, and has three bits less."""
    term = dataclasses.replace(term, lua=term.lua.replace('"float16"', '"bfloat16"'))
    if term.value is not None and term.value.dtype == "float16":
        term.dtype, term.absolute = "bfloat16", max(8 * term.absolute, 2**-14)
        term.relative += 8 * epsilon("float16")
    return term


def cell_cases(call, dtype):
    stand_in = "float16" if dtype == "bfloat16" else dtype
    if call == ELEMENTWISE:
        terms = elementwise_cases(stand_in, ["nextafter"] * (dtype == "bfloat16"))
    else:
        terms = call_cases(call, stand_in)
    return map(as_bfloat16, terms) if dtype == "bfloat16" else terms


def cases(choice):
    """`choice` is "all", or lists functions, dtypes or both, as in "median,topk,int8"."""
    words = set(choice.split(",")) - {"all"}
    names = words - set(ALL_DTYPES)
    for dtype in [dtype for dtype in ALL_DTYPES if dtype in words] or ALL_DTYPES:
        for call in [*CALLS, ELEMENTWISE]:
            if not names or names & set(re.findall(r"\w+", call)):
                yield from cell_cases(call, dtype)


def sample(random):
    return cell_cases(random.choice(list(CALLS)), random.choice(ALL_DTYPES))
