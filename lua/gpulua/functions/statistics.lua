-- Reductions that are a few steps of simpler ones, which fuse.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local CLOSE_OPTIONS = { rtol = "number", atol = "number", equalnan = "boolean" }

local statistics = {}

---@param array gpulua.Array
---@param options? integer|gpulua.ReduceOptions
---@return any
function statistics.countnonzero(array, options)
  local check = checks "countnonzero"
  local given = check:reduction(1, options, check:array(0, array))
  return tools.as(array, "bool"):sum(given)
end

---@param array gpulua.Array
---@param options? integer|{ axis?: integer|integer[] }
---@return gpulua.Array
function statistics.softmax(array, options)
  local check = checks "softmax"
  local wide, dtype = tools.widened(check:axes_at_least(0, check:real(0, array), 1))
  local axis = check:options(1, options, { axis = "any" }).axis
  local along = { axis = check:axes(1, axis == nil and -1 or axis, array.ndim), keepdims = true }
  if array.size == 0 then return array:astype(dtype) end
  local powers = (wide - wide:max(along)):exp()
  return tools.as(powers / powers:sum(along), dtype)
end

---@param array gpulua.Array
---@param options? integer|gpulua.ReduceOptions
---@return any
function statistics.logsumexp(array, options)
  local check = checks "logsumexp"
  local given = check:reduction(1, options, check:array(0, array))
  local wide, dtype = tools.widened(array)
  local along, shift = { axis = given.axis, keepdims = true }, 0 ---@type table, any
  if array.size > 0 then
    local largest = (tools.is_complex(dtype) and wide:real() or wide):max(along)
    shift = gpu.where(largest:isfinite(), largest, 0)
  end
  return tools.reduced(tools.as((wide - shift):exp():sum(along):log() + shift, dtype), given)
end

---@param array gpulua.Array
---@param options? gpulua.CovarianceOptions
---@return any
function statistics.cov(array, options)
  local check = checks "cov"
  check:axes_at_least(0, array, 1)
  local given = check:options(1, options, { axis = "integer", ddof = "number", dtype = "dtype" })
  if array.ndim > 2 then
    check:refuse(0, "a vector or matrix expected, got shape %s", tools.shape_text(array))
  end
  local dtype = given.dtype or core.promote(array.dtype, "float64")
  local is_complex = tools.is_complex(array.dtype)
  if not (is_complex and tools.is_complex or tools.is_inexact)(dtype) then
    check:refuse(1, "a %s dtype expected, got %s", is_complex and "complex" or "float", dtype)
  end
  local rows = tools.rows(tools.as(array, dtype), { check:axis(1, given.axis or -1, array.ndim) })
  local centred = (rows - rows:mean { axis = 2, keepdims = true }):eval()
  local freedom = math.max(rows.shape[2] - (given.ddof or 1), 0)
  local covariances = centred:matmul(tools.conjugate(centred).T) / freedom
  return array.ndim == 1 and covariances:item() or covariances
end

---@param a gpulua.Operand|table
---@param b gpulua.Operand|table
---@param options? gpulua.CloseOptions
---@return boolean
function statistics.allclose(a, b, options)
  local check = checks "allclose"
  local anchor = tools.anchor(a, b)
  local given = check:options(2, options, CLOSE_OPTIONS)
  local function inexact(position, value)
    if type(value) == "number" then return value + 0.0 end
    return (tools.widened(check:values(position, value, anchor)))
  end
  local x, y = inexact(0, a), inexact(1, b)
  if type(x) == "number" and type(y) == "number" then x = gpu.array(x) end
  local allowed = (given.atol or 1e-8) + (given.rtol or 1e-5) * gpu.abs(y)
  local close = gpu.abs(x - y):le(allowed) & gpu.isfinite(y) | gpu.eq(x, y)
  if given.equalnan then close = close | gpu.isnan(x) & gpu.isnan(y) end
  return close:all()
end

return statistics
