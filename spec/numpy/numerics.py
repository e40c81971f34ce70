"""Random Fourier transforms, and dense and sparse linear algebra."""

import math

import numpy as np
import scipy.linalg
import scipy.sparse

from terms import DTYPES, Term, attempt, call, constant, lua, ordinary_value, random_array

INEXACT = ["float32", "float64", "complex64", "complex128"]


def draw(random, dtype):
    if dtype.startswith("complex"):
        return complex(draw(random, "float64"), draw(random, "float64"))
    return ordinary_value(random, dtype)


def operand(random, shape, dtype=None):
    dtype = dtype or random.choice(INEXACT if random.random() < 0.85 else DTYPES)
    return random_array(random, tuple(shape), dtype, specials=[], draw=draw)


def widened(array):
    """NumPy's linalg refuses halves, which we take as float32."""
    return array.astype("float32") if array.dtype == "float16" else array


def close(source, value, slack=100, scale=0):
    """Within so many roundings of the largest element."""
    if value is None or np.asarray(value).dtype.kind not in "fc":
        return Term(source, None if value is None else np.asarray(value), is_lua_value=True)
    value = np.asarray(value)
    largest = max(float(np.abs(value[np.isfinite(value)]).max(initial=1e-3)), scale)
    error = float(slack * np.finfo(value.dtype).eps * largest)
    return Term(source, value, absolute=error, is_lua_value=True)


def transform(random):
    name = random.choice(["fft", "ifft", "rfft", "irfft"] * 2 + ["hfft", "ihfft"])
    suffix = "" if "h" in name else random.choice(["", "2", "n", "n"])
    ndim = random.randint(2 if suffix == "2" else 1, 4)
    shape = [random.choice([1, 2, 3, 4, 5, 6, 7, 8]) for _ in range(ndim)]
    if ndim < 3:
        shape[random.randrange(ndim)] = random.choice([0, 16, 31, 37, 60, 74, 121, 256, 1009])
    x = operand(random, shape)
    rank = {"": 1, "2": 2}.get(suffix) or random.randint(1, ndim)
    axes, lengths = random.sample(range(ndim), rank), [random.randint(1, 9) for _ in range(rank)]
    options = {"norm": random.choice(["backward", "ortho", "forward"])}
    ours = dict(options)
    if random.random() < 0.7:
        options |= {"axes": axes} if suffix else {"axis": axes[0]}
        ours |= {"axes": [axis + 1 for axis in axes]} if suffix else {"axis": axes[0] - ndim}
        if random.random() < 0.4:
            given = {"s": lengths} if suffix else {"n": lengths[0]}
            options, ours = options | given, ours | given
    value = attempt(getattr(np.fft, name + suffix), widened(x.value), **options)
    return close(call(f"gpu.fft.{name}{suffix}", x, ours), value, 20)


def side(random):
    """Lengths on both sides of each limit between kernels and libraries."""
    return random.choice([0, 1, 2, 3, 3, 4, 4, 6, 7, 9, 16, 17, 33, 40, 70])


def batch(random):
    return random.choice([(), (), (), (1,), (2,), (5,), (2, 3), (0,)])


def regular(random, shape):
    """Square matrices that are far from singular, and that need their rows exchanged."""
    a, n = operand(random, shape), shape[-1]
    weight = np.roll(np.eye(n), 1, 0) * (30 * math.ceil(math.sqrt(n)))
    weight = weight.astype(a.value.dtype if a.value.dtype.kind in "fc" else "int32")
    return Term(f"({a.lua} + {constant(weight).lua})", a.value + weight)


def each(function, a, shape, dtype):
    """Applies one of SciPy's functions to every matrix of a batch."""
    results = np.zeros(a.shape[:-2] + shape, dtype)
    for index in np.ndindex(a.shape[:-2] if results.size else (0,)):
        results[index] = function(index)
    return results


def working_dtype(*arrays):
    return np.result_type(
        *(widened(x).dtype if x.dtype.kind in "fc" else "float64" for x in arrays)
    )


def system(random):
    n, axes = side(random), batch(random)
    a = regular(random, (*axes, n, n))
    wide = widened(a.value)
    kind = random.choice(["solve", "solve", "inv", "det", "slogdet", "triangular", "matrixpower"])
    if kind in ("inv", "det"):
        return close(call(f"gpu.linalg.{kind}", a), getattr(np.linalg, kind)(wide), 500)
    if kind == "slogdet":
        which = random.randrange(2)
        source = f"({{ {call('gpu.linalg.slogdet', a)} }})[{which + 1}]"
        return close(source, np.linalg.slogdet(wide)[which], 500)
    if kind == "matrixpower":
        power = random.choice([-3, -1, 0, 1, 2, 5])
        a = a if wide is a.value else Term(f"{a.lua}:astype('float32')", wide)
        return close(call("gpu.linalg.matrixpower", a, power), np.linalg.matrix_power(wide, power))
    count = random.choice([0, 1, 2, 9, 40])
    shapes = [(n,), (n, count), (*axes, n, count), (3, *(1 for _ in axes), n, count)]
    b = operand(random, random.choice(shapes))
    if kind == "solve":
        return close(call("gpu.linalg.solve", a, b), np.linalg.solve(wide, widened(b.value)))
    lower, unit = random.random() < 0.5, n < 5 and random.random() < 0.5
    a = Term(f"{a.lua}:roll(-1, -2)", np.roll(wide, -1, -2))
    triangle = (np.tril if lower else np.triu)(a.value)
    triangle = np.where(np.eye(n, dtype=bool), 1, triangle) if unit else triangle
    source = call("gpu.linalg.solvetriangular", a, b, {"lower": lower, "unitdiagonal": unit})
    return close(source, np.linalg.solve(triangle, widened(b.value)), 500)


ADJOINT = "local function H(x) return gpu.conj(x:matrixtranspose()) end"


def with_results(names, source, expression):
    return f"(function() {ADJOINT} local {names} = {source} return {expression} end)()"


def identities(axes, n, dtype):
    return np.broadcast_to(np.eye(n, dtype=dtype), (*axes, n, n))


def factors(random):
    """LU, QR and Cholesky factors are unique, given LAPACK's choice of pivots and signs."""
    m, n, axes = side(random), side(random), batch(random)
    a = operand(random, (*axes, m, n), random.choice(INEXACT))
    kind, k, dtype = random.choice(["lu", "qr", "cholesky"]), min(m, n), a.value.dtype
    if kind == "cholesky":
        upper = random.random() < 0.5
        value = a.value @ a.value.conj().mT + np.eye(m, dtype=dtype) * (100 * n + 1)
        value += (np.tril(value, -1) if upper else np.triu(value, 1)) * 3  # must not be read
        source = call("gpu.linalg.cholesky", constant(value), {"upper": upper})
        return close(source, np.linalg.cholesky(value, upper=upper))
    # Repeated rows would leave pivots and later reflectors to rounding.
    a = constant(
        a.value + np.random.default_rng(random.getrandbits(32)).random(a.value.shape).astype(dtype)
    )
    if kind == "qr":
        mode, which = random.choice(["reduced", "complete"]), random.randrange(2)
        source = f"({{ {call('gpu.linalg.qr', a, {'mode': mode})} }})[{which + 1}]"
        return close(source, np.linalg.qr(a.value, mode)[which], 20000)
    source = call("gpu.linalg.lu", a)
    if random.random() < 0.5:
        return close(with_results("p, l, u", source, "p:matmul(l):matmul(u)"), a.value, 500)
    upper = each(lambda index: scipy.linalg.lu(a.value[index])[2], a.value, (k, n), dtype)
    return close(f"({{ {source} }})[3]", upper, 20000)


def spectrum(random):
    """Values are NumPy's. Vectors are not unique, so they must rebuild the matrix."""
    m, n, axes = side(random), side(random), batch(random)
    kind = random.choice(["svd", "svd", "eigh", "eig"])
    a = operand(random, (*axes, m if kind == "svd" else n, n))
    wide = a.value.astype(working_dtype(a.value))
    if kind == "svd":
        full, k = random.random() < 0.5, min(m, n)
        source = call("gpu.linalg.svd", a, {"fullmatrices": full})
        first = f"x[{lua([[]] * (len(axes) + 1) + [[1, k]])}]"
        part = f"local function first(x) return {first} end"
        rebuilt = (
            f"(function() {part} return (first(u) * s:unsqueeze(-2)):matmul(H(first(H(vh)))) end)()"
        )
        expression, value = random.choice([
            (rebuilt, wide),
            ("H(u):matmul(u)", identities(axes, m if full else k, wide.dtype)),
            ("vh:matmul(H(vh))", identities(axes, n if full else k, wide.dtype)),
            (call("gpu.linalg.svdvals", a), np.linalg.svdvals(wide)),
        ])  # fmt: skip
        return close(with_results("u, s, vh", source, expression), value, 1000)
    if kind == "eigh":
        upper = random.random() < 0.5
        values, vectors = np.linalg.eigh(wide, "U" if upper else "L")
        rebuilt = (vectors * values[..., None, :]) @ vectors.conj().mT
        expression, value = random.choice([
            ("(v * w:unsqueeze(-2)):matmul(H(v))", rebuilt),
            ("H(v):matmul(v)", identities(axes, n, wide.dtype)),
            (call("gpu.linalg.eigvalsh", a, {"upper": upper}), values),
        ])  # fmt: skip
        source = call("gpu.linalg.eigh", a, {"upper": upper})
        return close(with_results("w, v", source, expression), value, 1000)
    dtype = np.result_type(wide, "complex64")
    expression, value = random.choice([
        (f"{a.lua}:astype(v.dtype):matmul(v) - v * w:unsqueeze(-2) + 100", np.full(wide.shape, 100, dtype)),
        ("v:norm(-2)", np.ones((*axes, n), np.finfo(dtype).dtype)),
        (f"({call('gpu.linalg.eigvals', a)}:sum{{axis = -1, keepdims = true}} + 1000)",
         np.trace(wide, 0, -2, -1).astype(dtype)[..., None] + 1000),
    ])  # fmt: skip
    return close(with_results("w, v", call("gpu.linalg.eig", a), expression), value, 1000)


def measure(random):
    m, n, axes = random.randint(1, 7), random.randint(1, 7), batch(random)
    a = operand(random, (*axes, m, n), random.choice([*INEXACT, "int32"]))
    keep = random.random() < 0.3
    kind = random.choice(["vector", "matrix", "trace", "cross", "outer", "rank", "pinv", "lstsq"])
    if kind == "vector":
        order, axis = (
            random.choice([0, 1, 2, 3, -1, 0.5, math.inf, -math.inf]),
            random.choice([-1, -2]),
        )
        source = call("gpu.linalg.vectornorm", a, {"ord": order, "axis": axis, "keepdims": keep})
        return close(source, np.linalg.vector_norm(a.value, ord=order, axis=axis, keepdims=keep))
    if kind == "matrix":
        order = random.choice(["fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf])
        source = call("gpu.linalg.matrixnorm", a, {"ord": order, "keepdims": keep})
        return close(source, np.linalg.matrix_norm(a.value, ord=order, keepdims=keep), scale=10)
    if kind == "trace":
        offset = random.randint(-3, 3)
        source = call("gpu.linalg.trace", a, {"offset": offset})
        return close(source, np.linalg.trace(a.value, offset=offset), scale=10)
    if kind == "cross":
        x, y = (
            operand(random, (*axes, 3, n), "float32"),
            operand(random, (3, 1), a.value.dtype.name),
        )
        value = np.linalg.cross(x.value, y.value, axis=-2)
        return close(call("gpu.linalg.cross", x, y, {"axis": -2}), value, scale=100)
    if kind == "outer":
        x, y = operand(random, (m,)), operand(random, (n,))
        return close(call("gpu.linalg.outer", x, y), np.linalg.outer(x.value, y.value))
    options = {"rtol": 0.001}
    if kind == "rank":
        value = np.linalg.matrix_rank(a.value, **options)
        return close(call("gpu.linalg.matrixrank", a, options), np.asarray(value, "int64"))
    if kind == "pinv" or axes:
        return close(call("gpu.linalg.pinv", a, options), np.linalg.pinv(a.value, **options), 1e4)
    b = operand(random, random.choice([(m,), (m, 2)]), a.value.dtype.name)
    value = np.linalg.lstsq(a.value, b.value, options["rtol"])[0]
    return close(f"({call('gpu.linalg.lstsq', a, b, options)})", value, 1e4)


def sparse_matrix(random, shape, dtype):
    count = random.choice([0, 1, 5, 60, 3000]) if math.prod(shape) else 0
    rows, columns = (np.array([random.randrange(n) for _ in range(count)], "int64") for n in shape)
    values = operand(random, (count,), dtype)
    source = call("gpu.sparse", constant(rows + 1), constant(columns + 1), values, shape)
    return Term(source, scipy.sparse.coo_array((values.value, (rows, columns)), shape).tocsr())


def sparse(random):
    m, k, n = (random.choice([0, 1, 3, 3, 40, 40, 700]) for _ in range(3))
    dtype, n = random.choice([*INEXACT, "int64"]), min(n, 40)
    a = sparse_matrix(random, (m, k), dtype)
    kind = random.choice(["right", "right", "left", "sparse", "sum"])
    if kind == "right":
        x = operand(random, random.choice([(k,), (k,), (k, n)]), random.choice([dtype, "float64"]))
        return close(f"{a.lua}:matmul({x.lua})", a.value @ x.value, scale=1000)
    if kind == "left":
        x = operand(random, random.choice([(m,), (n, m)]), dtype)
        return close(f"{x.lua}:matmul({a.lua})", x.value @ a.value, scale=1000)
    if kind == "sparse":
        b = sparse_matrix(random, (k, n), dtype)
        return close(
            f"{a.lua}:matmul({b.lua}):todense()", (a.value @ b.value).toarray(), scale=1000
        )
    b = sparse_matrix(random, (k, m), dtype)
    value = (a.value * 3 - b.value.T).toarray().astype(dtype)
    return close(f"({a.lua} * 3 - {b.lua}.T):todense():sum{{axis = 1}}", value.sum(0), scale=1000)


FAMILIES = {
    "sparse": sparse,
    "transform": transform,
    "system": system,
    "factors": factors,
    "spectrum": spectrum,
    "measure": measure,
}
