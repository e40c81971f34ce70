"""A call of each function that is not elementwise, beside NumPy's or SciPy's way to make it.

A parameter's name says which operand it takes; see sweep.py. Several results come as a tuple.
"""

from functools import partial

import numpy as np
import scipy.linalg
from numpy import fft, linalg
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from numerics import each, working_dtype
from searching import descending_order


def alike(call, names, function):
    """The same call of each of these functions, which have NumPy's names."""
    return {call.format(name.replace("_", "")): partial(function, name) for name in names.split()}


def along_rows(name, x):
    return getattr(np, name)(x, axis=1)


def inexact(x):
    return x if x.dtype.kind in "fc" else x.astype(float)


def working(x):
    return x.astype(working_dtype(x))


def between(function, x, *fractions):
    """NumPy cannot subtract bools, lets integers wrap, and has no one answer for no elements."""
    x = inexact(x)
    padded = x if x.shape[1] else np.full((len(x), 1), np.nan, x.dtype)
    return function(padded, *fractions, axis=1).astype(x.dtype)


def topk(x):
    order = descending_order(x, 1).take(range(2), 1)
    return np.take_along_axis(x, order, 1), order + 1


def unique(x):
    values, first, inverse, counts = np.unique(x, True, True, True)
    return values, first + 1, inverse + 1, counts


def changed(x, key, values, combine=None):
    x = x.copy()
    if combine:
        combine.at(x, key, values)
    else:
        x[key] = values
    return x


def slide(function, x, v):
    """Along each row of x."""
    shape = len(x), len(function(v, v, "full"))
    return np.array([function(row, v, "full") for row in x], x.dtype).reshape(shape)


def solve_triangular(s, v):
    def solve(at):
        return scipy.linalg.solve_triangular(s[at], v, check_finite=False)

    return each(solve, s, v.shape, s.dtype)


def softmax(x):
    return special.softmax(inexact(x), 1) if x.size else inexact(x)


def lu(s):
    parts = [
        each(lambda at, part=part: scipy.linalg.lu(s[at])[part], s, s.shape[1:], s.dtype)
        for part in range(3)
    ]
    return parts[0].real, parts[1], parts[2]


def sorted_sizes(s):
    return np.sort(abs(linalg.eigvals(working(s))))


MOVING = {
    "x:copy()": lambda x: x,
    "x:copy():assign(y)": lambda x, y: y,
    "x:astype('complex64')": lambda x: x.astype("complex64"),
    "gpu.where(y:ne(0), x, y)": lambda x, y: np.where(y, x, y),
    "x:flatten()": lambda x: x.ravel(),
    "x:reshape {x.shape[2], #x}": lambda x: x.reshape(x.shape[::-1]),
    "x:transpose {2, 1}": lambda x: x.T,
    "x:matrixtranspose()": lambda x: x.mT,
    "s:moveaxis(1, 3)": lambda s: np.moveaxis(s, 0, 2),
    "x:unsqueeze(2):squeeze(2)": lambda x: x,
    "x:flip(2)": lambda x: np.flip(x, 1),
    "v:broadcast(x.shape)": lambda v, x: np.broadcast_to(v, x.shape),
    "gpu.broadcastarrays(v, x)": lambda v, x: tuple(np.broadcast_arrays(v, x)),
    "gpu.meshgrid(v, v)": lambda v: tuple(np.meshgrid(v, v)),
    "x:slice(2)": lambda x: x[1:],
    "x:split({0, #x})[2]": lambda x: x,
    "gpu.stack(x:unstack(2))": lambda x: np.stack(np.unstack(x, axis=1)),
    "gpu.concat({x, y}, 2)": lambda x, y: np.concat([x, y], 1),
    "gpu.stack({x, y}, 2)": lambda x, y: np.stack([x, y], 1),
    "x:roll(2, 2)": lambda x: np.roll(x, 2, 1),
    "x:pad(1)": lambda x: np.pad(x, 1),
    "x:tile(2)": lambda x: np.tile(x, 2),
    "x:repeateach(2, 2)": lambda x: np.repeat(x, 2, 1),
    "x:windows(2)": lambda x: sliding_window_view(x, 2, 1),
    "x:diagonal(1)": lambda x: x.diagonal(1),
    "v:diag(1)": lambda v: np.diag(v, 1),
    "x:tril(1)": lambda x: np.tril(x, 1),
    "x:triu(1)": lambda x: np.triu(x, 1),
    "x:zeroslike()": lambda x: np.zeros_like(x),
    "x:oneslike()": lambda x: np.ones_like(x),
    "x:fulllike(true)": lambda x: np.full_like(x, True),
    "x:emptylike():assign(y)": lambda x, y: y,
    "x:take({2, -1}, 2)": lambda x: x[:, [1, -1]],
    "x:takealongaxis({{2, -1}})": lambda x: x[:, [1, -1]],
    "x:gather(gpu.array {2, -1})": lambda x: x[[1, -1]],
    "x:sliceat(gpu.array {2}, 2)": lambda x: x[[1, 2]],
    "x:copy():assignat(gpu.array {2}, y:slice(1, 2))": lambda x, y: changed(x, [1, 2], y[:2]),
    "x:copy():scatter(gpu.array {2, 2}, v, 'add')": lambda x, v: changed(x, [1, 1], v, np.add),
    "gpu.findall(x:ne(0))": lambda x: np.argwhere(x) + 1,
    "x:unique {indices = true, inverse = true, counts = true}": unique,
}

SUMMING = {
    **alike("x:{}(2)", "sum prod mean var std cumsum cumprod", along_rows),
    **alike("x:{}(2)", "nansum nanprod nanmean nanvar nanstd nancumsum nancumprod", along_rows),
    "x:any(2)": lambda x: x.any(1),
    "x:all(2)": lambda x: x.all(1),
    "x:countnonzero(2)": lambda x: np.count_nonzero(x, 1),
    "x:norm(2)": lambda x: linalg.vector_norm(x, axis=1),
    "x:diff()": lambda x: np.diff(x),
    "x:logsumexp(2)": lambda x: special.logsumexp(inexact(x), 1),
    "x:cov()": lambda x: np.cov(x).astype(np.promote_types(x.dtype, float)),
    "x:allclose(y), x:allclose(x)": lambda x, y: (np.allclose(x, y), np.allclose(x, x)),
    "x:matmul(y.T)": lambda x, y: x @ y.T,
    "v:dot(v)": lambda v: v.dot(v),
    "x:vecdot(y)": lambda x, y: np.vecdot(x, y),
    "x:tensordot(y.T, 1)": lambda x, y: np.tensordot(x, y.T, 1),
    "gpu.einsum('ij,kj->i', x, y)": lambda x, y: np.einsum("ij,kj->i", x, y),
    "x:convolve(w)": lambda x, w: slide(np.convolve, x, w),
    "x:correlate(w)": lambda x, w: slide(np.correlate, x, w),
    "gpu.interp({1.5, 9}, gpu.range(1, #v), v)": lambda v: np.interp(
        [1.5, 9], np.arange(len(v)) + 1, v
    ),
    "gpu.bincount(gpu.range(1, #v), {weights = v})": lambda v: v + np.zeros(len(v)),
    "gpu.sparse(x):todense()": lambda x: x,
    "gpu.sparse(x):matmul(v:oneslike())": lambda x, v: x @ np.ones_like(v),
}

# These refuse complex numbers.
ORDERING = {
    **alike("x:{}(2)", "min max nanmin nanmax sort", along_rows),
    **alike(
        "x:{}(2)", "argmin argmax nanargmin nanargmax", lambda name, x: along_rows(name, x) + 1
    ),
    "x:clip(y, y + y)": lambda x, y: np.clip(x, y, y + y),
    "x:argsort(2)": lambda x: x.argsort(1, kind="stable") + 1,
    "x:topk(2)": topk,
    "x:median(2)": lambda x: between(np.median, x),
    # Long rows are ranked without a sort.
    "x:tile(500):topk(2)": lambda x: topk(np.tile(x, 500)),
    "x:tile(500):median(2)": lambda x: between(np.median, np.tile(x, 500)),
    "x:nanmedian(2)": lambda x: between(np.nanmedian, x),
    "x:quantile(0.3, 2)": lambda x: between(np.quantile, x, 0.3),
    "x:nanquantile(0.3, 2)": lambda x: between(np.nanquantile, x, 0.3),
    "v:sort():searchsorted(x)": lambda v, x: np.sort(v).searchsorted(x) + 1,
    "x:histogram(4, 0, 2)": lambda x: np.histogram(x.astype(float), 4, (0, 2))[0],
    "x:softmax()": softmax,
}

TRANSFORMS = "fft ifft fft2 ifft2 fftn ifftn rfft irfft rfft2 irfft2 rfftn irfftn hfft ihfft"
OF_MATRICES = "cholesky det slogdet inv pinv qr svdvals eigvalsh matrix_rank"

NUMERICS = {
    **alike("gpu.fft.{}(y)", TRANSFORMS, lambda name, y: getattr(fft, name)(working(y))),
    # Which parts a NaN reaches depends on the algorithm.
    "gpu.fft.fft(x):isnan()": lambda x: np.isnan(fft.fft(x)),
    "gpu.fft.fftshift(x)": lambda x: fft.fftshift(x),
    "gpu.fft.ifftshift(x)": lambda x: fft.ifftshift(x),
    **alike("gpu.linalg.{}(s)", OF_MATRICES, lambda name, s: getattr(linalg, name)(working(s))),
    "gpu.linalg.solve(s, v)": lambda s, v: linalg.solve(working(s), working(v)),
    "gpu.linalg.solvetriangular(s, v)": lambda s, v: solve_triangular(working(s), working(v)),
    "(gpu.linalg.lstsq(s, v))": lambda s, v: linalg.solve(working(s), working(v)),
    "gpu.linalg.lu(s)": lambda s: lu(working(s)),
    # Vectors are not unique, nor is the order of eig's values.
    "(gpu.linalg.eigh(s))": lambda s: linalg.eigvalsh(working(s)),
    "({ gpu.linalg.svd(s) })[2]": lambda s: linalg.svdvals(working(s)),
    "gpu.linalg.eig(s):abs():sort()": sorted_sizes,
    "gpu.linalg.eigvals(s):abs():sort()": sorted_sizes,
    "gpu.linalg.matrixpower(s, 3)": lambda s: linalg.matrix_power(s, 3),
    "gpu.linalg.matrixnorm(x, {ord = 1})": lambda x: linalg.matrix_norm(x, ord=1),
    "gpu.linalg.vectornorm(x, {ord = 3, axis = 2})": lambda x: linalg.vector_norm(x, ord=3, axis=1),
    "gpu.linalg.trace(s)": lambda s: linalg.trace(s),
    "gpu.linalg.outer(v, v)": lambda v: linalg.outer(v, v),
    "gpu.linalg.cross(x, y, {axis = 1})": lambda x, y: linalg.cross(x, y, axis=0),
}

CALLS = MOVING | SUMMING | ORDERING | NUMERICS
