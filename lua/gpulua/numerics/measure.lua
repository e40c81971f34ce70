-- gpu.linalg's norms, and its products of vectors.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local matrices = require "gpulua.numerics.matrices"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local linalg = {}

---The largest or the least of sizes; the largest of none is 0.
---@param sizes gpulua.Array
---@param largest boolean
---@param over table A reduction's options.
---@return gpulua.Array
local function extreme(sizes, largest, over)
  if not largest then return sizes:min(over) end
  return sizes.size == 0 and sizes:sum(over) or sizes:max(over)
end

function linalg.vectornorm(x, options)
  local check = checks "vectornorm"
  -- NumPy's norm(x, 1) gives the order there, so a number alone must not pass for an axis.
  if type(options) == "number" then check:refuse(2, "write {ord = n} or {axis = n}") end
  options = check:reduction(2, options, check:array(1, x), { ord = "number" })
  local wide, dtype = tools.widened(x)
  local order, over = options.ord or 2, { axis = options.axis, keepdims = true }
  local norm
  local sizes = gpu.abs(wide)
  if order == 2 then
    norm = wide:norm(over)
  elseif order == 0 or order == 1 then
    norm = (order == 0 and wide:ne(0) or sizes):sum(over)
  elseif math.abs(order) == math.huge then
    norm = extreme(sizes, order > 0, over)
  else
    -- Divided by the size that counts most, no power overflows.
    local scale = extreme(sizes, order > 0 or x.size == 0, over)
    scale = gpu.where(gpu.isfinite(scale) & scale:gt(0), scale, 1)
    norm = ((sizes / scale) ^ order):sum(over) ^ (1 / order) * scale
  end
  return tools.reduced(tools.as(norm, matrices.real(dtype)), options)
end

function linalg.matrixnorm(a, options)
  local check = checks "matrixnorm"
  matrices.check(check, a)
  options = check:options(2, options, { ord = "any", keepdims = "boolean" })
  local wide, dtype = tools.widened(a)
  local order, over, norm = options.ord or "fro", { axis = { -2, -1 }, keepdims = true }, nil
  local size = type(order) == "number" and math.abs(order)
  if order == "fro" then
    norm = wide:norm(over)
  elseif order == "nuc" or size == 2 then
    local s = require("gpulua.numerics.decompose").svdvals(wide):unsqueeze(-1)
    norm = size and extreme(s, order > 0, over) or s:sum(over)
  elseif size == 1 or size == math.huge then
    local sums = gpu.abs(wide):sum { axis = size == 1 and -2 or -1, keepdims = true }
    norm = extreme(sums, order > 0, over)
  else
    check:refuse(2, 'ord must be "fro", "nuc", or plus or minus 1, 2 or math.huge')
  end
  options.axis = over.axis
  return tools.reduced(tools.as(norm, matrices.real(dtype)), options)
end

function linalg.trace(a, options)
  local check = checks "trace"
  matrices.check(check, a)
  options = check:options(2, options, { offset = "integer", dtype = "dtype" }, "offset")
  local diagonal = a:diagonal { offset = options.offset }
  return matrices.each(diagonal:sum { axis = -1, keepdims = true, dtype = options.dtype })
end

function linalg.outer(x, y)
  local check = checks "outer"
  return check:vector(1, x):unsqueeze(2) * check:vector(2, y)
end

function linalg.cross(x, y, options)
  local check = checks "cross"
  local given = check:options(3, options, { axis = "integer" }).axis or -1
  local operands = { check:axes_at_least(1, x, 1), check:axes_at_least(2, y, 1) }
  for position, vectors in ipairs(operands) do
    local axis = check:axis(3, given, vectors.ndim)
    if vectors.shape[axis] ~= 3 then
      check:refuse(position, "an axis of 3 expected, got shape %s", tools.shape_text(vectors))
    end
    operands[position] = tools.moved(vectors, axis, vectors.ndim)
  end
  x, y = operands[1], operands[2]
  local product = (x * y:roll(-1, -1) - x:roll(-1, -1) * y):roll(-1, -1)
  return tools.packed(tools.moved(product, product.ndim, check:axis(3, given, product.ndim)))
end

return linalg
