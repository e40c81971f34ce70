-- gpu.fft. The core transforms up to three neighbouring axes, unscaled. This brings the axes
-- together, fits their lengths, and scales with an expression that fuses into its neighbour.
local checks = require "gpulua.functions.checks"
local core = require "gpulua.core"
local tools = require "gpulua.functions.tools"

local gpu, as = core.gpu, tools.as

local fft = {}

local MOST_AT_ONCE = 3
local COMPLEX, FROM_REAL, TO_REAL = 0, 1, 2 -- as FftKind
local WHOLE = {}

local NORMS = { "backward", "ortho", "forward" }
local ONE_AXIS = { n = "integer", axis = "integer", norm = NORMS }
local MANY_AXES = { s = "table", axes = "any", norm = NORMS }
local FREQUENCIES = { d = "number", dtype = { "float32", "float64" } }

---Cuts each of the axes to its length, or pads it with zeros.
---@param x gpulua.Array
---@param axes integer[]
---@param lengths integer[]
---@return gpulua.Array
local function fit(x, axes, lengths)
  local shape, key, cuts, pads = x.shape, {}, false, false
  for axis = 1, #shape do
    key[axis] = WHOLE
  end
  for i, axis in ipairs(axes) do
    cuts, pads = cuts or lengths[i] < shape[axis], pads or lengths[i] > shape[axis]
    key[axis], shape[axis] = { 1, math.min(lengths[i], shape[axis]) }, lengths[i]
  end
  if not pads then return cuts and x[key] or x end
  local padded = tools.full(x, shape, 0, x.dtype)
  if x.size > 0 then padded[key] = x[key] end
  return padded
end

---Transforms a few axes. Unless they are already where the core takes them, they are moved to the
---end, and the result is a view that puts them back.
---@param x gpulua.Array
---@param axes integer[] For a real transform, the last is the one that is halved.
---@param kind integer
---@param inverse boolean
---@param real_length? integer
---@return gpulua.Array
local function transform_group(x, axes, kind, inverse, real_length)
  local ndim, rank = x.ndim, #axes
  local at_start, at_end = kind == COMPLEX and x.contiguous, kind == COMPLEX or axes[rank] == ndim
  for _, axis in ipairs(axes) do
    at_start, at_end = at_start and axis <= rank, at_end and axis > ndim - rank
  end
  if at_end or at_start then
    return core.fft(x, kind, inverse, at_end and ndim - rank or 0, rank, real_length)
  end
  local order, back = tools.joined(tools.other_axes(ndim, axes), axes), {}
  for place, axis in ipairs(order) do
    back[axis] = place
  end
  return core.fft(x:transpose(order), kind, inverse, ndim - rank, rank, real_length):transpose(back)
end

---@param x gpulua.Array
---@param axes integer[]
---@param kind integer
---@param inverse boolean
---@param real_length? integer
---@return gpulua.Array
local function transform_all(x, axes, kind, inverse, real_length)
  if #axes <= MOST_AT_ONCE then return transform_group(x, axes, kind, inverse, real_length) end
  local others = table.move(axes, 1, #axes - MOST_AT_ONCE, 1, {})
  local last = table.move(axes, #others + 1, #axes, 1, {})
  if kind == TO_REAL then
    return transform_group(transform_all(x, others, COMPLEX, true), last, kind, true, real_length)
  end
  return transform_all(transform_group(x, last, kind, inverse), others, COMPLEX, inverse)
end

---The axes, the length of the signal along each, and the norm.
---@param check gpulua.Checks
---@param x gpulua.Array
---@param options any
---@param rank? integer How many axes, unless the options say; nil for all.
---@param kind integer
---@return integer[], integer[], any
local function read_options(check, x, options, rank, kind)
  options = check:options(2, options, rank == 1 and ONE_AXIS or MANY_AXES, "none")
  local shape, axes = x.shape, options.axis or options.axes
  local sizes = options.n and { options.n } or options.s and check:list(2, options.s)
  if axes == nil then
    rank = rank or sizes and #sizes or #shape
    if rank > #shape then
      check:refuse(1, "the array has %d axes, and the transform needs %d", #shape, rank)
    end
    axes = table.move(tools.sequence(#shape), #shape - rank + 1, #shape, 1, {})
  else
    axes = check:axes(2, axes, #shape)
  end
  if sizes and #sizes ~= #axes then check:refuse(2, "s must have a length for each of the axes") end
  if #axes == 0 and kind ~= COMPLEX then check:refuse(2, "a real transform needs an axis") end
  local lengths = {}
  for i, axis in ipairs(axes) do
    if sizes and (sizes[i] ~= -1 or options.n) then
      lengths[i] = check:integer(2, sizes[i], 1)
    else
      lengths[i] = kind == TO_REAL and i == #axes and 2 * (shape[axis] - 1) or shape[axis]
      if lengths[i] < 1 then
        check:refuse(1, "axis %d is too short to transform; give a length to pad it to", axis)
      end
    end
  end
  return axes, lengths, options.norm
end

---@param name string
---@param kind integer
---@param inverse boolean
---@param rank? integer
local function define(name, kind, inverse, rank)
  local check = checks(name)
  -- hfft and ihfft go the other way from irfft and rfft, which comes to taking conjugates.
  local conjugates = kind ~= COMPLEX and inverse ~= (kind == TO_REAL)
  fft[name] = function(x, options)
    local dtype = check:array(1, x).dtype
    local complex = tools.is_inexact(dtype) and core.promote(dtype, "complex64") or "complex128"
    local real = complex == "complex64" and "float32" or "float64"
    if kind == FROM_REAL and tools.is_complex(x.dtype) then
      check:refuse(1, "real array expected, got %s; use fft, or take :real()", x.dtype)
    end
    local axes, lengths, norm = read_options(check, x, options, rank, kind)
    local power = norm == "ortho" and 0.5 or inverse ~= (norm == "forward") and 1 or 0
    local last, size = #axes, 1.0
    if last == 0 then return x:astype(complex) end
    for _, length in ipairs(lengths) do
      size = size * length
    end
    local signal_length = lengths[last]
    if kind == TO_REAL then lengths[last] = signal_length // 2 + 1 end
    x = fit(as(x, kind == FROM_REAL and real or complex), axes, lengths)

    ---@param spectrum gpulua.Array
    local function finish(spectrum)
      if conjugates then spectrum = gpu.conj(spectrum) end
      return power == 0 and spectrum or spectrum * size ^ -power
    end
    if kind == TO_REAL then
      return tools.packed(transform_all(finish(x), axes, kind, true,
        signal_length))
    end
    return tools.packed(finish(transform_all(x, axes, kind, inverse and kind == COMPLEX)))
  end
end

for suffix, rank in pairs { [""] = 1, ["2"] = 2, n = false } do
  define("fft" .. suffix, COMPLEX, false, rank or nil)
  define("ifft" .. suffix, COMPLEX, true, rank or nil)
  define("rfft" .. suffix, FROM_REAL, false, rank or nil)
  define("irfft" .. suffix, TO_REAL, true, rank or nil)
end
define("hfft", TO_REAL, false, 1)
define("ihfft", FROM_REAL, true, 1)

for name, is_half in pairs { fftfreq = false, rfftfreq = true } do
  local check = checks(name)
  fft[name] = function(n, options)
    n = check:integer(1, n, 1)
    options = check:options(2, options, FREQUENCIES, "d")
    local spacing, dtype = options.d or 1, options.dtype or "float32"
    local cycles = gpu.range(0, is_half and n // 2 or n - 1, 1, "float64")
    if not is_half then cycles = gpu.where(cycles:gt((n - 1) // 2), cycles - n, cycles) end
    return (cycles * (1 / (n * spacing))):astype(dtype)
  end
end

for name, direction in pairs { fftshift = 1, ifftshift = -1 } do
  local check = checks(name)
  fft[name] = function(x, options)
    local shape = check:array(1, x).shape
    local axes = check:axes(2, check:options(2, options, { axes = "any" }, "axes").axes, #shape)
    for _, axis in ipairs(axes) do
      x = x:roll(direction * (shape[axis] // 2), axis)
    end
    return #axes > 0 and x or x:copy()
  end
end

return fft
