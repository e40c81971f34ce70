-- Lists whose arrays one kernel cannot take together: they differ in dtype, are not contiguous, or
-- overlap. C has checked the operands, and here each array takes its turn.
local core = require "gpulua.core"
local gpu = core.gpu

local piecewise = {}

---@param value any
---@return boolean
local function is_list(value)
  return getmetatable(value) == "gpulua.list"
end

---What stands for the operand beside the arrays at a position.
---@param operand any
---@param position integer
---@return any
local function entry(operand, position)
  if is_list(operand) then return operand[position] end
  if gpu.isarray(operand) then return operand:reshape {} end
  return operand
end

---@param apply function
---@param ... any One to three operands, of which one at least is a list.
---@return gpulua.List
function piecewise.apply(apply, ...)
  local a, b, c = ...
  local results = {}
  for position = 1, #(is_list(a) and a or is_list(b) and b or c) do
    results[position] = apply(entry(a, position), entry(b, position), entry(c, position))
  end
  return gpu.list(results)
end

---@param list gpulua.List
---@param dtype gpulua.Dtype
---@return gpulua.List
function piecewise.astype(list, dtype)
  return piecewise.apply(function(array)
    return array:astype(dtype)
  end, list)
end

---Copies the whole source first, since it may hold the target's own arrays in another order.
---@param target gpulua.List
---@param source any
---@return gpulua.List
function piecewise.assign(target, source)
  local values = {}
  for position = 1, #target do
    local value = entry(source, position)
    values[position] = gpu.isarray(value) and value:copy() or value
  end
  for position, value in ipairs(values) do
    target[position]:assign(value)
  end
  return target
end

---Each reduction but the mean is the same reduction of its arrays' own results.
---@param list gpulua.List
---@param name string
---@param keepdims boolean
---@return any
function piecewise.reduce(list, name, keepdims)
  local parts, size = {}, 0
  for _, array in ipairs(list) do
    size = size + array.size
  end
  for _, array in ipairs(list) do
    if array.size > 0 then
      local part = array[name](array, { keepdims = true }):reshape { 1 }
      parts[#parts + 1] = name == "mean" and part * (array.size / size) or part
    end
  end
  local whole = size > 0 and gpu.concat(parts) or list[1] and list[1]:flatten() or gpu.zeros(0)
  return whole[name == "mean" and size > 0 and "sum" or name](whole, { keepdims = keepdims })
end

return piecewise
