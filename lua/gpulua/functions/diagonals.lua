-- The diagonals of matrices, and the triangles that they bound.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local diagonals = {}

---@param check gpulua.Checks
---@param options any
---@param name string
---@return integer # Kept where it cannot overflow.
local function check_offset(check, options, name)
  local offset = check:options(1, options, { [name] = "integer" }, name)[name] or 0
  return math.max(-(1 << 57), math.min(offset, 1 << 57))
end

---@param array gpulua.Array
---@param options? integer|{ offset?: integer }
---@return gpulua.Array
function diagonals.diagonal(array, options)
  local check = checks "diagonal"
  local ndim = check:axes_at_least(0, array, 2).ndim
  return core.diagonal(array, ndim - 1, ndim, check_offset(check, options, "offset"))
end

---@param array gpulua.Array
---@param options? integer|{ k?: integer }
---@return gpulua.Array
function diagonals.diag(array, options)
  local check = checks "diag"
  local ndim, k = check:axes_at_least(0, array, 1).ndim, check_offset(check, options, "k")
  if ndim > 2 then check:refuse(0, "a vector or matrix expected; use diagonal for batches") end
  if ndim == 2 then return core.diagonal(array, 1, 2, k) end
  local side = #array + math.abs(k)
  local matrix = tools.full(array, { side, side }, 0, array.dtype)
  core.diagonal(matrix, 1, 2, k):assign(array)
  return matrix
end

for name, compare in pairs { tril = gpu.le, triu = gpu.ge } do
  diagonals[name] = function(array, options)
    local check = checks(name)
    local shape, k = check:axes_at_least(0, array, 2).shape, check_offset(check, options, "k")
    if array.size == 0 then return array:copy() end
    local rows = tools.positions(array, shape[#shape - 1]):unsqueeze(2)
    local kept = compare(tools.positions(array, shape[#shape]), rows + k)
    return gpu.where(kept, array, array.dtype ~= "bool" and 0)
  end
end

return diagonals
