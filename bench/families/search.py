"""Searching, counting and filtering, beside the functions that CuPy and PyTorch have for them."""

from functools import partial

from inputs import Input
from row import EAGER, Row, arrays


def rows(side):
    row = partial(Row, "Searching and filtering", peers=EAGER, calls=10)
    exact = partial(row, tolerance=0)
    half = side // 2
    size = half * half
    vector, image = arrays(1, size), arrays(1, half, half)
    logits = arrays(1, side // 8, 50257 if side > 64 else 700)
    ids = (Input(0, (size,), "int32", positions_in=size // 16),)
    return [
        exact("topk_100", "`topk`, 100 of a vector", (*vector, 100), 0.8, "topk", peers=("torch",)),
        exact("topk_rows_50", "`topk`, 50 of each of 1,024 rows of 50,257", (*logits, 50), 0.8,
              "topk", peers=("torch",)),
        row("median", "`median`", vector, 0.95, calls=3),
        exact("unique", "`unique` of integers up to 2^20", ids, 0.95, result="positions", calls=3),
        exact("unique_floats", "`unique` of floats", vector, workload="unique", calls=3),
        exact("searchsorted", "`searchsorted` in 4,096 edges", (*vector, Input(1, (half,))), 0.8,
              result="positions"),
        row("convolve_7x7", "`convolve`, 4096² with 7 × 7", (*image, Input(1, (7, 7))), 0.4,
            "convolve"),
        row("convolve_line", "`convolve`, a vector with 101", (*vector, Input(1, (101,))),
            workload="convolve", peers=("cupy",)),
    ]  # fmt: skip


def topk(library, a, k):
    return a.topk(k)[0]


def topk_numpy(library, a, k):
    return library.xp.sort(library.xp.partition(a, -k)[..., -k:])[..., ::-1]


def median(library, a):
    return library.xp.median(a)


def unique(library, a):
    return library.xp.unique(a)


def prepare_searchsorted(library, values, edges):
    step = partial(library.xp.searchsorted, edges[edges.argsort()], values)
    return step, step


def convolve_numpy(library, a, weights):
    from scipy import ndimage

    return ndimage.convolve(a, weights, mode="constant")


def convolve_cupy(library, a, weights):
    from cupyx.scipy import ndimage

    return ndimage.convolve(a, weights, mode="constant")


def convolve_torch(library, a, weights):
    library.xp.backends.cudnn.allow_tf32 = False
    flipped = weights.flip(0, 1)[None, None]
    return library.xp.nn.functional.conv2d(a[None, None], flipped, padding="same")
