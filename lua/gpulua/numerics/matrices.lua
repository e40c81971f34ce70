-- What the files of gpu.linalg share. The core works in place on column-major matrices, which are
-- contiguous arrays with their last two axes exchanged; they are called columns here.
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local matrices = {}

local REAL = { complex64 = "float32", complex128 = "float64" }

---The dtype in which linear algebra on these dtypes is done. As in NumPy, integers need float64.
---@param dtype gpulua.Dtype
---@param other? gpulua.Dtype
---@return gpulua.Dtype
function matrices.dtype(dtype, other)
  local working = tools.is_inexact(dtype) and core.promote(dtype, "float32") or "float64"
  return other and core.promote(working, matrices.dtype(other)) or working
end

---@param dtype gpulua.Dtype
---@return gpulua.Dtype
function matrices.real(dtype)
  return REAL[dtype] or dtype
end

---@param dtype gpulua.Dtype
---@return number
function matrices.epsilon(dtype)
  return matrices.real(dtype) == "float32" and 2 ^ -23 or 2 ^ -52
end

---The lengths of the batch axes, and the counts of rows and of columns.
---@param a gpulua.Array
---@return integer[], integer, integer
function matrices.sizes(a)
  local batch = a.shape
  local columns, rows = table.remove(batch), table.remove(batch)
  return batch, rows, columns
end

---@param check gpulua.Checks
---@param a any
---@return integer[], integer, integer # As `sizes` does.
function matrices.check(check, a)
  return matrices.sizes(check:axes_at_least(1, a, 2))
end

---@param check gpulua.Checks
---@param a any
---@return integer[] batch
---@return integer n
function matrices.check_square(check, a)
  local batch, rows, columns = matrices.check(check, a)
  if rows ~= columns then
    check:refuse(1, "square matrices expected, got shape %s", tools.shape_text(a))
  end
  return batch, rows
end

---@param a gpulua.Array
---@return gpulua.Array
function matrices.turned(a)
  return tools.moved(a, a.ndim, a.ndim - 1)
end

---@param a gpulua.Array
---@return gpulua.Array # The conjugate transpose.
function matrices.adjoint(a)
  return tools.conjugate(matrices.turned(a))
end

---@param a gpulua.Array
---@param dtype? gpulua.Dtype
---@return gpulua.Array # A copy as columns, for the core to overwrite.
function matrices.to_columns(a, dtype)
  return matrices.turned(a):astype(dtype or matrices.dtype(a.dtype))
end

---@param columns gpulua.Array
---@return gpulua.Array
function matrices.from_columns(columns)
  return tools.packed(matrices.turned(columns))
end

---Room for the core to fill, with `lengths` for each of the matrices `a`.
---@param a gpulua.Array
---@param lengths integer[]
---@param dtype? gpulua.Dtype
---@return gpulua.Array
function matrices.room(a, lengths, dtype)
  return core.empty_beside(a, tools.joined((matrices.sizes(a)), lengths), dtype or a.dtype)
end

---The first `count` positions on the axis that is `place` from the end.
---@param a gpulua.Array
---@param place integer
---@param count integer
---@return gpulua.Array
function matrices.leading(a, place, count)
  return tools.along(a, a.ndim + 1 - place, { 1, count })
end

---@param a gpulua.Array
---@param rows integer
---@param columns integer
---@return gpulua.Array # Ones on the diagonal, in the dtype and on the device of `a`.
function matrices.identity(a, rows, columns)
  return tools.positions(a, rows):unsqueeze(2):eq(tools.positions(a, columns)):astype(a.dtype)
end

---Ends a reduction that kept the last axis.
---@param kept gpulua.Array
---@return any # A Lua value, unless there is a batch.
function matrices.each(kept)
  return tools.result(kept:squeeze(kept.ndim))
end

matrices.LAST = { axis = -1, keepdims = true }

return matrices
