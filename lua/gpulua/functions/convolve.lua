-- convolve and correlate, over any number of axes.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu = core.gpu

local FEW_CHANNELS = 8

local OPTIONS = {
  mode = { "full", "same", "valid" },
  edge = { "constant", "edge", "reflect", "symmetric", "wrap" },
  value = "scalar",
}

-- What scipy.ndimage calls modes.
local BORDERS = { constant = true, reflect = true, wrap = true, nearest = true, mirror = true }

---For an axis of each mode: how many results it has, and how far the first window overhangs.
---@type table<string, fun(length: integer, taps: integer): results: integer, before: integer>
local EXTENTS = {
  full = function(length, taps)
    return length + taps - 1, taps - 1
  end,
  same = function(length, taps)
    return length, taps // 2
  end,
  valid = function(length, taps)
    return length - taps + 1, 0
  end,
}

---@param array gpulua.Array
---@param weights gpulua.Array As many axes, and the same dtype.
---@param shape integer[]
---@param before integer[]
---@param edge string
---@param value gpulua.Scalar
---@return gpulua.Array
local function weighted_sums(array, weights, shape, before, edge, value)
  -- The kernel tiles the last two axes, so a picture's few channels go first.
  local last = #shape
  local has_channels = last > 1 and weights.shape[last] == 1 and weights.shape[last - 1] > 1
  if has_channels and shape[last] < FEW_CHANNELS then
    table.insert(shape, 1, table.remove(shape))
    table.insert(before, 1, table.remove(before))
    array, weights = tools.moved(array, last, 1), tools.moved(weights, last, 1)
    return tools.moved(weighted_sums(array, weights, shape, before, edge, value), 1, last):copy()
  end
  if not tools.is_complex(array.dtype) then
    return core.correlate(array, weights, shape, before, edge, value)
  end
  local re, im = array:real(), array:imag()
  local function both(part)
    return core.correlate(re, part, shape, before, edge, gpu.real(value)),
      core.correlate(im, part, shape, before, edge, gpu.imag(value))
  end
  local re_re, im_re = both(weights:real())
  local re_im, im_im = both(weights:imag())
  return gpu.complex(re_re - im_im, im_re + re_im)
end

---@param check gpulua.Checks
---@param options any
---@return table<string, any>
local function check_options(check, options)
  if type(options) == "table" and BORDERS[rawget(options, "mode")] then
    check:refuse(2, "'mode' sets the result's size; the option for the border is 'edge'")
  end
  local given = check:options(2, options, OPTIONS)
  given.mode = given.mode or given.edge and "same" or "full"
  given.edge = given.edge or "constant"
  if given.value and given.edge ~= "constant" then
    check:refuse(2, 'only "constant" takes a value')
  end
  return given
end

---@param name string
---@param turned fun(weights: gpulua.Array): gpulua.Array
---@return fun(array: gpulua.Array, weights: any, options?: table): gpulua.Array
local function filter(name, turned)
  return function(array, weights, options)
    local check = checks(name)
    local lengths = check:array(0, array).shape
    local taps = check:values(1, weights, array)
    local given = check_options(check, options)
    if taps.size == 0 then check:refuse(1, "the weights are empty") end
    if taps.ndim > #lengths then
      check:refuse(1, "weights of shape %s have more axes than the array", tools.shape_text(taps))
    end
    -- Weights from Lua are weak, as numbers are.
    local is_weak = taps ~= weights and tools.is_inexact(array.dtype) and
      not tools.is_complex(taps.dtype)
    local dtype = is_weak and array.dtype or core.promote(array.dtype, taps.dtype)
    taps = turned(taps):reshape(tools.extended(taps.shape, #lengths))

    local shape, before = {}, {}
    for axis, count in ipairs(taps.shape) do
      shape[axis], before[axis] = EXTENTS[given.mode](lengths[axis], count)
      if lengths[axis] == 0 then
        shape[axis] = 0
      elseif shape[axis] < 1 then
        check:refuse(1, 'the weights are longer than axis %d, so no result is "valid"', axis)
      end
    end
    if array.size == 0 then return tools.full(array, shape, 0, dtype) end
    array, taps = tools.as(array, dtype), tools.as(taps, dtype)
    return weighted_sums(array, taps, shape, before, given.edge, given.value or 0)
  end
end

return {
  convolve = filter("convolve", core.methods.flip),
  correlate = filter("correlate", tools.conjugate),
}
