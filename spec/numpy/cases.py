"""Prints a family of cases with NumPy's answers, as Lua for spec/support/numpy.lua.

Usage: cases.py FAMILY [SEED COUNT]. Only the random families take the last two, and "sweep" takes
its choice of functions and dtypes.
"""

import sys
import warnings
from random import Random

import numpy as np

import complex_numbers
import computing
import elementwise
import functions_of_reals
import moving
import numerics
import searching
import shaping
import standard
import summing
import sweep
from terms import Term, lua

FIXED = {
    "promotion": elementwise.promotion,
    "plain_numbers": elementwise.plain_numbers,
    "edges": elementwise.edges,
    "casts": elementwise.casts,
    "functions_of_reals": functions_of_reals.cases,
    "complex_promotion": complex_numbers.promotion,
    "complex_scalars": complex_numbers.scalars,
    "complex_edges": complex_numbers.edges,
    "standard": standard.cases,
    "dtype_rules": shaping.dtype_rules,
    "sweep": sweep.cases,
}
RANDOM = {
    "expression": elementwise.expression,
    "reduction": computing.reduction,
    "order": computing.order,
    "product": computing.product,
    "indexing": moving.indexing,
    "joining": moving.joining,
    **numerics.FAMILIES,
    "complex_total": complex_numbers.total,
    "complex_moved": complex_numbers.moved,
    "searching": searching.case,
    "statistic": summing.statistic,
    "contraction": summing.contraction,
    "convolution": summing.convolution,
    "shaping": shaping.case,
    "sweep_sample": sweep.sample,
}


def expectation(term):
    value = term.value
    if value is None:
        return {"refused": True}
    expected = {"values": value.ravel().tolist(), "relative": term.relative}
    expected |= {"absolute": term.absolute, "any_nan": term.any_nan}
    if value.ndim > 0 or not term.is_lua_value:
        expected |= {"dtype": term.dtype or value.dtype.name, "shape": value.shape}
    return expected


def random_cases(family, seed, count):
    for i in range(int(count)):
        made = RANDOM[family](Random(f"{family} {seed} {i}"))
        yield from [made] if isinstance(made, Term) else made


def main(family, *arguments):
    if np.lib.NumpyVersion(np.__version__) < "2.1.0":
        sys.exit(f"NumPy 2.1 or later is needed, and this is {np.__version__}")
    warnings.simplefilter("ignore")  # overflow and NaN are the point
    terms = FIXED[family](*arguments) if family in FIXED else random_cases(family, *arguments)
    for term in terms:
        print(f"check([=[return {term.lua} ]=], {lua(expectation(term))})")


if __name__ == "__main__":
    main(*sys.argv[1:])
