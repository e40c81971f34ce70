"""A result's digest (its size, and values from fixed places), and how two are compared."""

import numpy as np

# Taken modulo a result's size: its last element, its first, and 62 spread between them.
PROBES = [-1, *(index * 2654435761 for index in range(63))]


def places(size):
    return np.array([probe % size for probe in PROBES])


def difference(row, found, expected):
    """Says how a digest differs from NumPy's, or returns None if it agrees."""
    if found["size"] != expected["size"]:
        return f"{found['size']} elements, but NumPy has {expected['size']}"
    values, wanted = (np.array(each["values"], "float64") for each in (found, expected))
    tolerance = 0 if expected["integer"] else row.tolerance
    agrees = abs(values - wanted) <= tolerance * np.maximum(abs(wanted), abs(wanted).mean())
    if agrees.all():
        return None
    first = int(agrees.argmin())
    if row.result == "random":
        what = ("the mean", "the deviation")[first]
    else:
        what = f"element {places(found['size'])[first] + 1}"
    return f"{what} is {values[first]:.9g}, but NumPy has {wanted[first]:.9g}"
