---@meta
-- # Linear algebra
-- Matrices lie on the last two axes, and any axes before those are a batch. A result with no axes
-- is a Lua value. See [linear algebra](linear-algebra.md).

---@class gpulua
local gpu = {}

---Solvers, decompositions and norms.
gpu.linalg = {}

---The x for which `a:matmul(x)` is `b`, a vector or matrices. A singular matrix is an error.
---@param a gpulua.Array
---@param b gpulua.Array
---@return gpulua.Array
function gpu.linalg.solve(a, b) end

---`solve`, reading only the upper triangle of `a`, or the lower. `unitdiagonal` takes its diagonal
---as ones.
---@param a gpulua.Array
---@param b gpulua.Array
---@param options? {lower: boolean?, unitdiagonal: boolean?}
---@return gpulua.Array
function gpu.linalg.solvetriangular(a, b, options) end

---The shortest x that minimises `b - a:matmul(x)`; the sum of squares left in each column; the
---rank of `a`, as `matrixrank` counts it; and its singular values.
---@param a gpulua.Array
---@param b gpulua.Array
---@param options? {rtol: number|gpulua.Array?}
---@return gpulua.Array x
---@return gpulua.Array residuals
---@return any rank
---@return gpulua.Array s
function gpu.linalg.lstsq(a, b, options) end

---The inverse. A singular matrix is an error.
---@param a gpulua.Array
---@return gpulua.Array
function gpu.linalg.inv(a) end

---The pseudo-inverse, from the singular values that `matrixrank` counts.
---@param a gpulua.Array
---@param options? {rtol: number|gpulua.Array?}
---@return gpulua.Array
function gpu.linalg.pinv(a, options) end

---The determinant.
---@param a gpulua.Array
---@return any
function gpu.linalg.det(a) end

---The determinant's sign, and the logarithm of its size.
---@param a gpulua.Array
---@return any sign
---@return any logarithm
function gpu.linalg.slogdet(a) end

---How many singular values are above `rtol` times the largest. By default that is the dtype's
---epsilon times the longer side.
---@param a gpulua.Array
---@param options? {rtol: number|gpulua.Array?}
---@return any
function gpu.linalg.matrixrank(a, options) end

---The product of `power` copies of `a`, or if that is negative, of its inverse.
---@param a gpulua.Array
---@param power integer
---@return gpulua.Array
function gpu.linalg.matrixpower(a, power) end

---Factors `a` as `p:matmul(l):matmul(u)`. With `indices`, `p` holds for each row of `a` its
---position in `l`.
---@param a gpulua.Array
---@param options? {indices: boolean?}
---@return gpulua.Array p
---@return gpulua.Array l
---@return gpulua.Array u
function gpu.linalg.lu(a, options) end

---The lower triangle that, times its conjugate transpose, is `a`; or the upper one. It reads only
---that triangle of `a`, which must be positive definite.
---@param a gpulua.Array
---@param options? {upper: boolean?}
---@return gpulua.Array
function gpu.linalg.cholesky(a, options) end

---Orthonormal columns and an upper triangle, whose product is `a`. The mode `"complete"` makes `q`
---square, and `"r"` returns only `r`.
---@param a gpulua.Array
---@param options? {mode: "reduced"|"complete"|"r"?}
---@return gpulua.Array q
---@return gpulua.Array? r
function gpu.linalg.qr(a, options) end

---Factors `a` as `u`, a diagonal of the falling singular values `s`, and `vh`. Both `u` and `vh`
---are square unless `fullmatrices` is false.
---@param a gpulua.Array
---@param options? {fullmatrices: boolean?}
---@return gpulua.Array u
---@return gpulua.Array s
---@return gpulua.Array vh
function gpu.linalg.svd(a, options) end

---The singular values, falling.
---@param a gpulua.Array
---@return gpulua.Array
function gpu.linalg.svdvals(a) end

---The rising eigenvalues of a symmetric or Hermitian matrix, and its eigenvectors as columns. It
---reads only the lower triangle, or the upper.
---@param a gpulua.Array
---@param options? {upper: boolean?}
---@return gpulua.Array values
---@return gpulua.Array vectors
function gpu.linalg.eigh(a, options) end

---Only the values of `eigh`.
---@param a gpulua.Array
---@param options? {upper: boolean?}
---@return gpulua.Array
function gpu.linalg.eigvalsh(a, options) end

---The eigenvalues of any square matrix, in no set order, and its eigenvectors as columns of length
---1. Both are complex.
---@param a gpulua.Array
---@return gpulua.Array values
---@return gpulua.Array vectors
function gpu.linalg.eig(a) end

---Only the values of `eig`.
---@param a gpulua.Array
---@return gpulua.Array
function gpu.linalg.eigvals(a) end

---The p-norm, where p is `ord` (2 by default), over the axes or all of them. 0 counts what is not
---zero, and `math.huge` gives the largest size.
---@param x gpulua.Array
---@param options? {ord: number?, axis: integer|integer[]?, keepdims: boolean?}
---@return any
function gpu.linalg.vectornorm(x, options) end

---The norm `ord`: `"fro"` (the default), `"nuc"`, or plus or minus 1, 2 or `math.huge`.
---@param a gpulua.Array
---@param options? {ord: number|string?, keepdims: boolean?}
---@return any
function gpu.linalg.matrixnorm(a, options) end

---The sum of the diagonal, or of the one `offset` places above it.
---@param a gpulua.Array
---@param options? {offset: integer?, dtype: gpulua.Dtype?}
---@return any
function gpu.linalg.trace(a, options) end

---The matrix of each element of one vector times each of another.
---@param x gpulua.Array
---@param y gpulua.Array
---@return gpulua.Array
function gpu.linalg.outer(x, y) end

---Cross products of vectors of length 3, which lie on the last axis by default.
---@param x gpulua.Array
---@param y gpulua.Array
---@param options? {axis: integer?}
---@return gpulua.Array
function gpu.linalg.cross(x, y, options) end

---The same as `gpu.diagonal`.
---@param a gpulua.Array
---@param options? integer|table
---@return gpulua.Array
function gpu.linalg.diagonal(a, options) end

---The same as `gpu.matmul`.
---@param a gpulua.Array
---@param b gpulua.Array
---@param options? table
---@return any
function gpu.linalg.matmul(a, b, options) end

---The same as `gpu.matrixtranspose`.
---@param a gpulua.Array
---@return gpulua.Array
function gpu.linalg.matrixtranspose(a) end

---The same as `gpu.tensordot`.
---@param a gpulua.Array
---@param b gpulua.Array
---@param options? integer|table
---@return any
function gpu.linalg.tensordot(a, b, options) end

---The same as `gpu.vecdot`.
---@param a gpulua.Array
---@param b gpulua.Array
---@param options? integer|table
---@return any
function gpu.linalg.vecdot(a, b, options) end
