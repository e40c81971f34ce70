-- Arrays with the shape, dtype and device of another.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

---@param check gpulua.Checks
---@param model any An array, or a list of them.
---@param position integer Of the dtype.
---@param dtype any Its name, or a table of options that has it.
---@param make fun(model: gpulua.Array, dtype: gpulua.Dtype): gpulua.Array
---@return any
local function like(check, model, position, dtype, make)
  local options = type(dtype) == "string" and { dtype = dtype } or dtype
  dtype = check:options(position, options, { dtype = "dtype" }).dtype
  if getmetatable(model) ~= "gpulua.list" then
    return make(check:array(0, model), dtype or model.dtype)
  end
  local arrays = {}
  for index, array in ipairs(model) do
    arrays[index] = make(array, dtype or array.dtype)
  end
  return gpu.list(arrays)
end

---@param value gpulua.Scalar
---@return fun(model: gpulua.Array, dtype: gpulua.Dtype): gpulua.Array
local function full_of(value)
  return function(model, dtype)
    return tools.full(model, model.shape, value, dtype)
  end
end

---@param model gpulua.Array
---@param dtype gpulua.Dtype
---@return gpulua.Array
local function unwritten(model, dtype)
  if dtype == "bool" then return full_of(false)(model, dtype) end -- a bool must be 0 or 1
  return core.empty_beside(model, model.shape, dtype)
end

local templates = {}

for name, make in pairs { zeroslike = full_of(0), oneslike = full_of(1), emptylike = unwritten } do
  templates[name] = function(model, dtype)
    local check = checks(name)
    return like(check, model, 1, dtype, make)
  end
end

---@param model gpulua.Array
---@param value any
---@param dtype? gpulua.Dtype
---@return any
function templates.fulllike(model, value, dtype)
  local check = checks "fulllike"
  if type(value) ~= "boolean" and not tools.is_number(value) then
    check:mismatch(1, "number or boolean", value)
  end
  return like(check, model, 2, dtype, full_of(value))
end

return templates
