-- `reduce` and `scan` with a user's operator, as kernels written in Lua. Each sees its array as
-- {outer, length, inner}, and needs no identity element.
local core = require "gpulua.core"
local new_checks = require "gpulua.functions.checks"
local tools = require "gpulua.functions.tools"
local vectorize = require "gpulua.compiler.vectorize"

local gpu, DTYPES = core.original, core.dtypes()
local WARP_SIZE, ENOUGH_THREADS, MOST_THREADS = 32, 1 << 18, 1 << 24

local folds = {}

-- ---- Kernels

local function place_of(index, array)
  local row, inner = (index - 1) // array.shape[3], array.shape[3]
  return row // array.shape[2] + 1, row % array.shape[2] + 1, (index - 1) % inner + 1
end

-- The operator commutes, so each total takes every `step`th element, and a warp reads neighbours.
local function reduce_interleaved(fn, x, out, has_init, init)
  local dtype, length, step, cast = out.dtype, x.shape[2], out.shape[2], gpu.cast
  for index in gpu.each(out.size) do
    local outer, first, inner = place_of(index, out)
    local line, i = x[outer].T[inner], first + step
    local total = cast(line[first], dtype)
    local function add(value)
      total = cast(fn(total, cast(value, dtype)), dtype)
    end
    -- Several loads at once hide their latency.
    while i + 3 * step <= length do
      local a, b, c, d = line[i], line[i + step], line[i + 2 * step], line[i + 3 * step]
      add(a)
      add(b)
      add(c)
      add(d)
      i = i + 4 * step
    end
    for rest = i, length, step do
      add(line[rest])
    end
    if has_init then total = cast(fn(cast(init, dtype), total), dtype) end
    out:flatten()[index] = total
  end
end

-- Each thread runs along one chunk. With no `out` it gives the chunk's total; and else `totals`
-- holds what has been run through by the end of each chunk.
local function scan_chunks(fn, x, totals, chunk, out)
  local dtype, cast = totals.dtype, gpu.cast
  for index in gpu.each(totals.size) do
    local outer, which, inner = place_of(index, totals)
    local line, first = x[outer].T[inner], (which - 1) * chunk + 1
    local total = cast(line[first], dtype)
    if out and which > 1 then total = cast(fn(totals[outer][which - 1][inner], total), dtype) end
    for i = first, math.min(first + chunk - 1, #line) do
      if i > first then total = cast(fn(total, cast(line[i], dtype)), dtype) end
      if out then out[outer][i][inner] = total end
    end
    if not out then totals:flatten()[index] = total end
  end
end

-- ---- Running them

local function divide_up(count, group)
  return (count + group - 1) // group
end

local function empty(like, outer, length, inner, dtype)
  return core.empty_beside(like, { outer, length, inner }, dtype)
end

-- The dtype that holds an element, `init`, and whatever the operator makes of them.
local function total_dtype(fn, array, init)
  local function none(dtype)
    return empty(array, 0, 0, 0, dtype)
  end
  local combine, dtype = vectorize.vectorize(fn), array.dtype
  if init ~= nil then dtype = combine(init, none(dtype)).dtype end
  for _ = 1, 2 do
    dtype = combine(none(dtype), none(dtype)).dtype
  end
  if array.dtype == "uint64" and dtype == "int64" then return array.dtype end
  return dtype == "int64" and DTYPES[array.dtype].kind ~= "float" and dtype
    or core.gpu.resulttype(dtype, array.dtype)
end

local function prepare(checks, array, fn, options, init)
  if type(fn) ~= "function" then checks:mismatch(1, "function", fn) end
  if options.dtype and not DTYPES[options.dtype] then
    checks:refuse(checks.name == "scan" and 2 or 3, "unknown dtype '%s'", options.dtype)
  end
  if options.dtype then return tools.as(array, options.dtype), options.dtype, options.dtype end
  local dtype = total_dtype(fn, array, init)
  local is_half = dtype == "float32" and DTYPES[array.dtype].kind == "float"
  return array, dtype, is_half and array.dtype or dtype
end

-- The array as {outer, length, inner}, where `length` covers the axes from `first` to `last`.
local function grouped(array, first, last)
  local sizes = { 1, 1, 1 }
  for axis, length in ipairs(array.shape) do
    local group = axis < first and 1 or axis <= last and 2 or 3
    sizes[group] = sizes[group] * length
  end
  return tools.packed(array):reshape(sizes)
end

local function kernel_of(body, name, fn)
  return gpu.kernel(body, { name = name .. " with the function at " .. vectorize.place(fn) })
end

local function reduce_groups(x, fn, init, dtype)
  local kernel, outer, inner = kernel_of(reduce_interleaved, "reduce", fn), x.shape[1], x.shape[3]
  repeat
    local wanted = math.max(divide_up(ENOUGH_THREADS, outer * inner), divide_up(WARP_SIZE, inner))
    local step = math.min(wanted, divide_up(x.shape[2], WARP_SIZE))
    local out = empty(x, outer, step, inner, dtype)
    kernel:forall(
      math.min(out.size, MOST_THREADS),
      fn,
      x,
      out,
      step == 1 and init ~= nil,
      init == nil and 0 or init
    )
    x = out
  until step == 1
  return x
end

---@param array gpulua.Array
---@param fn function
---@param init any
---@param options? integer|gpulua.TotalOptions
---@return any
function folds.reduce(array, fn, init, options)
  local checks = new_checks "reduce"
  options = checks:reduction(3, options, checks:array(0, array), { dtype = "string" })
  if
    init ~= nil
    and type(init) ~= "number"
    and type(init) ~= "boolean"
    and getmetatable(init) ~= "gpulua.complex"
  then
    checks:mismatch(2, "number, boolean or nil", init)
  end
  local x, dtype, result_dtype = prepare(checks, array, fn, options, init)
  local axes, kept = table.move(options.axis, 1, #options.axis, 1, {}), array.shape
  table.sort(axes)
  for _, axis in ipairs(axes) do
    kept[axis] = 1
  end
  if axes[1] and axes[#axes] - axes[1] < #axes then
    x = grouped(x, axes[1], axes[#axes])
  else
    x = grouped(tools.rows(x, axes), 2, 2)
  end
  if x.size == 0 then
    if init == nil and x.shape[1] * x.shape[3] > 0 then
      checks:refuse(2, "there are no elements to reduce, so an initial value is needed")
    end
    return tools.reduced(
      tools.full(x, kept, gpu.cast(init or 0, result_dtype), result_dtype),
      options
    )
  end
  return tools.reduced(
    tools.as(reduce_groups(x, fn, init, dtype), result_dtype):reshape(kept),
    options
  )
end

-- Along a row, a short chunk keeps a warp's reads within a few cache lines.
local function scan_groups(kernel, fn, x, dtype)
  local outer, length, inner = table.unpack(x.shape)
  local chunk = inner < WARP_SIZE and 8
    or math.max(WARP_SIZE, divide_up(length, divide_up(ENOUGH_THREADS, outer * inner)))
  local totals, out =
    empty(x, outer, divide_up(length, chunk), inner, dtype), empty(x, outer, length, inner, dtype)
  local threads = math.min(totals.size, MOST_THREADS)
  if chunk < length then
    kernel:forall(threads, fn, x, totals, chunk)
    totals = scan_groups(kernel, fn, totals, dtype)
  end
  kernel:forall(threads, fn, x, totals, chunk, out)
  return out
end

---@param array gpulua.Array
---@param fn function
---@param options? integer|gpulua.RunningOptions
---@return gpulua.Array
function folds.scan(array, fn, options)
  local checks = new_checks "scan"
  options =
    checks:options(2, options, { axis = "integer", dtype = "string", includeinitial = "boolean" })
  if options.includeinitial then
    checks:refuse(2, "the operator's total of no elements is not known; put it first with pad")
  end
  local axis = checks:axis(2, options.axis or -1, checks:array(0, array).ndim)
  local x, dtype, result_dtype = prepare(checks, array, fn, options)
  if x.size == 0 then return x:astype(result_dtype) end
  x = scan_groups(kernel_of(scan_chunks, "scan", fn), fn, grouped(x, axis, axis), dtype)
  return tools.as(x, result_dtype):reshape(array.shape)
end

return folds
