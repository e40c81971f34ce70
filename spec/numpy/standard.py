"""The rows of docs/migrating.md that spell a function of the array API standard another way."""

import re
from pathlib import Path

import numpy as np

from terms import Term, constant

OPERANDS = {
    "x": np.array([5, 0, 3, 5]),
    "y": np.array([2, 1, 3, 4]),
    "m": np.array([[1, 2], [3, 4]]),
}
# Which of a function's results are positions, and so count from 1 in Lua.
POSITIONS = {"nonzero": [0], "unique_all": [1, 2], "unique_inverse": [1]}


def cases():
    page = Path("docs/migrating.md").read_text().partition("\n## The array API standard\n")[2]
    operands = "".join(f"local {name} = {constant(x).lua} " for name, x in OPERANDS.items())
    for name, arguments, source in re.findall(r"(?m)^\| `(\w+)(\(.*?\))` \| `(.*?)`", page):
        results = eval(name + arguments, vars(np) | OPERANDS)
        source = source.replace("\\|", "|")
        for index, value in enumerate(results if isinstance(results, tuple) else [results]):
            value = value + 1 if index in POSITIONS.get(name, []) else value
            value = np.sort(value) if name == "unique_values" else value  # any order is standard
            chosen = f"(function() {operands} return {{ {source} }} end)()[{index + 1}]"
            yield Term(chosen, value, is_lua_value=True)
