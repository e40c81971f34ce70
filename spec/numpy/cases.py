"""Prints a family of cases with NumPy's answers, as Lua for spec/support/numpy.lua.

Usage: cases.py FAMILY [SEED COUNT]. Only the random families take the last two.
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
from terms import lua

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
}


def expectation(term):
    value = term.value
    if value is None:
        return {"refused": True}
    expected = {"values": value.ravel().tolist(), "relative": term.relative}
    expected["absolute"] = term.absolute
    if value.ndim > 0 or not term.is_lua_value:
        expected |= {"dtype": value.dtype.name, "shape": value.shape}
    return expected


def main(family, seed=None, count=None):
    if np.lib.NumpyVersion(np.__version__) < "2.1.0":
        sys.exit(f"NumPy 2.1 or later is needed, and this is {np.__version__}")
    warnings.simplefilter("ignore")  # overflow and NaN are the point
    if family in FIXED:
        terms = FIXED[family]()
    else:
        terms = (RANDOM[family](Random(f"{family} {seed} {i}")) for i in range(int(count)))
    for term in terms:
        print(f"check([=[return {term.lua} ]=], {lua(expectation(term))})")


if __name__ == "__main__":
    main(*sys.argv[1:])
