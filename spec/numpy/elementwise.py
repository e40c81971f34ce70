"""Cases for operators, elementwise functions and casts."""

import itertools
import math

import numpy as np

from terms import (
    DTYPES,
    FLOATS,
    Term,
    attempt,
    broadcastable,
    call,
    constant,
    epsilon,
    method,
    random_array,
    random_shape,
    special_values,
    weak,
)


def power(base, exponent):
    """np.power, but taking a square root for a plain 0.5 only, whatever the dtype and layout."""
    result = np.power(base, exponent)
    if result.dtype.kind != "f":
        return result
    operands = [np.asarray(operand).astype(result.dtype) for operand in (base, exponent)]
    if isinstance(exponent, float) and exponent == 0.5:
        return np.sqrt(operands[0])
    return np.float_power(*operands).astype(result.dtype)


def like_sqrt(function):
    """A function that NumPy lacks, typed as its square root is."""
    return lambda x: np.asarray(function(np.asarray(x, float))).astype(np.sqrt(x).dtype)


def named(names):
    return {name: getattr(np, name) for name in names.split()}


COMPARISONS = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
# Operations whose results are only close to NumPy's, by their number of operands.
INEXACT = {
    1: named("exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh")
    | {
        "rsqrt": like_sqrt(lambda x: 1 / np.sqrt(x)),
        "erf": like_sqrt(np.vectorize(math.erf, otypes=[float])),
    },
    2: named("atan2 hypot") | {"^": power},
    3: {},
}
EXACT = {
    1: named("abs sign sqrt floor ceil round trunc isnan isinf isfinite")
    | {"-": np.negative, "~": np.invert},
    2: named("minimum maximum")
    | COMPARISONS
    | {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
    | {
        "//": np.floor_divide,
        "%": np.remainder,
        "<<": np.left_shift,
        ">>": np.right_shift,
    }
    | {"&": np.bitwise_and, "|": np.bitwise_or, "~": np.bitwise_xor},
    3: named("where clip"),
}
OPERATIONS = {arity: EXACT[arity] | INEXACT[arity] for arity in EXACT}


def apply(name, *operands):
    value = attempt(OPERATIONS[len(operands)][name], *(operand.value for operand in operands))
    if name[0].isalpha():
        term = Term(call(f"gpu.{name}", *operands), value)
    elif len(operands) == 1:
        term = Term(f"({name}{operands[0].lua})", value)
    else:
        term = Term(f"({operands[0].lua} {name} {operands[1].lua})", value)
    if value is None or value.dtype.kind != "f":
        return term
    if name in ("minimum", "maximum", "clip"):  # NumPy may pick either of 0.0 and -0.0
        return apply("+", term, weak(0))
    if name in INEXACT[len(operands)]:
        term.relative = 8 * epsilon(value.dtype)
        term.absolute = 2 * float(np.finfo(value.dtype).smallest_subnormal)
    return term


def differs_by_design(name, operands):
    """Whether gpulua's documented answer for these Lua integers is not NumPy's."""
    values = [operand.value for operand in operands[name == "where" :]]
    integers = [value for value in values if type(value) is int]
    arrays = [value for value in values if isinstance(value, np.ndarray)]
    if not integers or not arrays or name in COMPARISONS:
        return False
    dtype = np.result_type(*values)
    if dtype == np.uint64 and min(integers) < 0:  # taken as bits, where NumPy refuses
        return name != "/"
    if name == "where":  # refused, where NumPy wraps
        return attempt(np.array, integers, dtype) is None
    # A negative power is refused even with no elements to raise.
    return name == "^" and min(integers) < 0 and arrays[0].size == 0


def promotion():
    """Every operation's dtype for every mix of operands. The arrays are empty, so nothing runs."""
    arrays = [constant(np.zeros(0, dtype)) for dtype in DTYPES]
    numbers = [weak(number) for number in (True, 2, -3, 1000, 2.0)]
    for arity, operations in OPERATIONS.items():
        for name, operands in itertools.product(
            operations, itertools.product(arrays + numbers, repeat=arity)
        ):
            has_array = any(isinstance(operand.value, np.ndarray) for operand in operands)
            # NumPy's clip makes an array of a plain first operand, so there it is not weak.
            if name == "clip" and not isinstance(operands[0].value, np.ndarray):
                continue
            if has_array and not differs_by_design(name, operands):
                yield apply(name, *operands)


def plain_numbers():
    """Every function, on Lua values alone."""
    numbers = [0, 3, -7, 2**62 + 1, -(2**63), -0.5, 0.0, 2.5, -3.5, math.inf, math.nan]
    for arity, operations in OPERATIONS.items():
        for name in filter(lambda name: name[0].isalpha(), operations):
            for operands in itertools.product(map(weak, numbers), repeat=arity):
                term = apply(name, *operands)
                term.is_lua_value = True
                yield term


def in_one_kernel(build, *columns):
    """Cases that try each of build's terms on all the rows, compiling once for a group of terms."""
    groups = {}
    for term in build(*(Term(name, column) for name, column in zip("ab", columns))):
        if term.value is not None:
            groups.setdefault((term.value.dtype, term.relative, term.absolute), []).append(term)
    for terms in groups.values():
        rows = [len(terms), len(columns[0])]
        source = f"local which = gpu.array({{{', '.join(map(str, range(len(terms))))}}})\n"
        source += call("which = which:unsqueeze(2):broadcast", rows) + "\n"
        for name, column in zip("ab", columns):
            source += f"local {name} = {method(constant(column), 'broadcast', rows)}\n"
        source += f"local result = {terms[0].lua}\n"
        for row, term in list(enumerate(terms))[1:]:
            source += f"result = gpu.where(which:eq({row}), {term.lua}, result)\n"
        expected = np.stack([term.value for term in terms])
        source = f"(function()\n{source}return result\nend)()"
        yield Term(source, expected, terms[0].relative, terms[0].absolute)


def all_pairs(first, second):
    pairs = list(itertools.product(special_values(first), special_values(second)))
    return [np.array(column, dtype) for column, dtype in zip(zip(*pairs), (first, second))]


def edges():
    """Every operation on every special value, or pair of them, of every dtype."""

    def everything(a, b):
        yield from (apply(name, a, b) for name in OPERATIONS[2] if name not in INEXACT[2])
        yield from (apply(name, a) for name in EXACT[1])
        yield apply("clip", a, b, weak(1))
        if a.value.dtype.kind == "f":
            yield from (apply(name, a, b) for name in INEXACT[2])
            yield from (apply(name, a) for name in INEXACT[1])
        else:
            yield apply("^", a, apply("maximum", b, weak(False)))

    def comparisons(a, b):
        return (apply(name, *pair) for name in COMPARISONS for pair in ((a, b), (b, a)))

    for dtype in DTYPES:
        yield from in_one_kernel(everything, *all_pairs(dtype, dtype))
    for signed in ("int8", "int64"):
        yield from in_one_kernel(comparisons, *all_pairs(signed, "uint64"))


def astype(term, dtype):
    """NumPy's cast, except from float to integer, which it leaves undefined out of range."""
    if term.value.dtype.kind != "f" or np.dtype(dtype).kind not in "iu":
        return Term(method(term, "astype", dtype), term.value.astype(dtype))
    info = np.iinfo(dtype)
    values = [0 if math.isnan(x) else x for x in term.value.ravel().tolist()]
    values = [int(min(max(x, info.min), info.max)) for x in values]
    return Term(method(term, "astype", dtype), np.array(values, dtype).reshape(term.value.shape))


def casts():
    """Every cast of special values, and of those near the other dtypes' limits."""

    def to_each(a):
        return (astype(astype(a, to), "float64" if to in FLOATS else "int64") for to in DTYPES)

    limits = [2**bits + step for bits in (7, 8, 11, 15, 16, 24, 31, 32, 53) for step in (-1, 0, 1)]
    near = np.array([*limits, *(-limit for limit in limits), 65519, 65520, 2**62 + 2**38 + 1])
    for dtype in DTYPES:
        values = np.concatenate([np.array(special_values(dtype), dtype), near.astype(dtype)])
        yield from in_one_kernel(to_each, values)


def random_operation(random, term, shape, operations):
    arity = random.choice([1, 1, 2, 2, 2, 2, 3])
    name = random.choice(list(operations[arity]))
    operands = [term]
    for _ in range(arity - 1):
        if random.random() < 0.35:
            other = weak(random.choice([True, 0, 1, 2, 3, -1, 100, 300, 2**40, 0.5, -0.1, 1e10]))
        else:
            dtype = random.choice([term.value.dtype.name, None])
            other = random_array(random, broadcastable(random, shape), dtype)
        operands.insert(random.randint(name == "clip", len(operands)), other)
    return None if differs_by_design(name, operands) else apply(name, *operands)


def expression(random):
    """A chain of operations on broadcast views. Only the last may be inexact: errors would grow."""
    shape = random_shape(random)
    term = random_array(random, shape)
    for _ in range(random.randint(0, 4)):
        if random.random() < 0.15:
            term = astype(term, random.choice(DTYPES))
        longer = random_operation(random, term, shape, EXACT)
        if longer and longer.value is not None:
            term = longer
    return random_operation(random, term, shape, OPERATIONS) or term
