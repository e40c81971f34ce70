---@meta
-- # Sparse matrices
-- In compressed rows. Positions count from 1. See [sparse matrices](sparse.md).

---@class gpulua
local gpu = {}

---A matrix that stores only some entries. It has `+` and `-`, and a number scales it.
---@class gpulua.Sparse
---@field shape integer[] The counts of rows and of columns.
---@field nnz integer The number of stored entries.
---@field dtype gpulua.Dtype The type of the entries.
---@field device string The id of its device.
---@field values gpulua.Array A view of the stored entries, row by row, which may be written.
---@field T gpulua.Sparse The transpose.
---@operator add(gpulua.Sparse): gpulua.Sparse
---@operator sub(gpulua.Sparse): gpulua.Sparse
---@operator mul(gpulua.Operand): gpulua.Sparse
---@operator div(gpulua.Operand): gpulua.Sparse
---@operator unm: gpulua.Sparse
local Sparse = {}

---A sparse matrix from triplets, of which any at one place add up. With one argument, from the
---elements of a matrix that are not zero, or from a table of `starts`, `columns`, `values` and
---`shape`, as `csr` gives them.
---@param rows gpulua.Array|table
---@param columns? gpulua.Array|integer[]
---@param values? gpulua.Array|table
---@param shape? integer[]
---@return gpulua.Sparse
function gpu.sparse(rows, columns, values, shape) end

---The product with a vector, a matrix or a sparse matrix. Only the last is sparse.
---@param other gpulua.Array|gpulua.Sparse
---@return any
function Sparse:matmul(other) end

---A new matrix with the rows as columns.
---@return gpulua.Sparse
function Sparse:transpose() end

---The same matrix as an array.
---@return gpulua.Array
function Sparse:todense() end

---The main diagonal, as a vector.
---@return gpulua.Array
function Sparse:diagonal() end

---Copies of each entry's row, column and value, in row-major order.
---@return gpulua.Array rows
---@return gpulua.Array columns
---@return gpulua.Array values
function Sparse:triplets() end

---The same with the rows compressed: row i has the entries from `starts[i]` to `starts[i + 1] - 1`.
---@return gpulua.Array starts
---@return gpulua.Array columns
---@return gpulua.Array values
function Sparse:csr() end

---A new matrix with the same entries.
---@return gpulua.Sparse
function Sparse:copy() end

---A new matrix of another dtype.
---@param dtype gpulua.Dtype
---@return gpulua.Sparse
function Sparse:astype(dtype) end

---A copy on the device `id`.
---@param id string
---@return gpulua.Sparse
function Sparse:to(id) end
