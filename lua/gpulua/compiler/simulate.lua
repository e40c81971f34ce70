-- `{interpret = true}`: runs each thread as a coroutine of the stock interpreter, one block at a
-- time. These are also what `gpu.index` and its kin do when they are called rather than compiled.
local core = require "gpulua.core"
local habits = require "gpulua.compiler.habits"
local new_checks = require "gpulua.functions.checks"

local gpu, format = core.original, string.format
local WARP_SIZE, MOST_THREADS = 32, 1024

local simulate = {}

---@class gpulua.Thread
---@field routine thread
---@field place integer[] in its block, from 1
---@field block { place: integer[], shared: gpulua.Array[], size: integer[], count: integer[] }
---@field shared_count integer
---@field waits? "barrier"|"blocksum"|"shuffle"
---@field given? any[]
---@field answer? any
---@field problem? string
---@field is_ready? boolean

---@type gpulua.Thread?
local running

local function current(name)
  if running and running.routine == coroutine.running() then return running end
  return core.fail(
    format("gpu.%s works only inside a kernel; pass the function to gpu.kernel", name)
  )
end

local function check_axis(name, position, axis)
  axis = axis == nil and 1 or new_checks(name):integer(position, axis)
  if axis < 1 or axis > 3 then new_checks(name):refuse(position, "the axis must be 1, 2 or 3") end
  return axis
end

local function index_of(thread, axis)
  return (thread.block.place[axis] - 1) * thread.block.size[axis] + thread.place[axis]
end

for name, read in
next,
{
  index = index_of,
  thread = function(thread, axis)
    return thread.place[axis]
  end,
  block = function(thread, axis)
    return thread.block.place[axis]
  end,
  threads = function(thread, axis)
    return thread.block.size[axis]
  end,
  blocks = function(thread, axis)
    return thread.block.count[axis]
  end,
}
do
  simulate[name] = function(axis)
    return read(current(name), check_axis(name, 1, axis))
  end
end

function simulate.each(count, axis)
  local thread = current "each"
  count, axis = new_checks "each":integer(1, count), check_axis("each", 2, axis)
  local stride = thread.block.size[axis] * thread.block.count[axis]
  return function(_, index)
      return index + stride <= count and index + stride or nil
    end,
    nil,
    index_of(thread, axis) - stride
end

function simulate.shared(shape, dtype)
  local thread = current "shared"
  local shared, count = thread.block.shared, thread.shared_count + 1
  thread.shared_count, shared[count] = count, shared[count] or gpu.zeros(shape, dtype)
  return shared[count]
end

-- ---- Atomics, which need no care where threads take turns

local function bit(value)
  return value == true and 1 or value or 0
end

for name, change in
next,
{
  add = function(old, value, dtype)
    return gpu.cast(old + value, dtype)
  end,
  band = function(old, value, dtype)
    return gpu.cast(bit(old) & bit(value), dtype)
  end,
  bor = function(old, value, dtype)
    return gpu.cast(bit(old) | bit(value), dtype)
  end,
  bxor = function(old, value, dtype)
    return gpu.cast(bit(old) ~ bit(value), dtype)
  end,
  min = function(old, value)
    return math.min(bit(old), bit(value))
  end,
  max = function(old, value)
    return math.max(bit(old), bit(value))
  end,
  swap = function(_, value)
    return value
  end,
  cas = function(old, expected, dtype, value)
    return old == gpu.cast(expected, dtype) and bit(value) or old
  end,
}
do
  simulate[name] = function(array, index, value, replacement)
    current("atomic." .. name)
    local checks = new_checks("atomic." .. name)
    local old = checks:array(1, array)[index]
    if gpu.isarray(old) then checks:refuse(2, "give an index for each axis, as in {i, j}") end
    if type(value) ~= "number" and type(value) ~= "boolean" then
      checks:mismatch(3, "number", value)
    end
    array[index] = change(old or bit(old), value, array.dtype, replacement)
    return old
  end
end

-- ---- Collectives

local function wait(name, ...)
  local thread = current(name)
  thread.waits, thread.given = name, { ... }
  coroutine.yield()
  if thread.problem then core.fail(thread.problem) end
  return thread.answer
end

function simulate.barrier()
  wait "barrier"
end

function simulate.blocksum(addend)
  if type(addend) ~= "number" then new_checks "blocksum":mismatch(1, "number", addend) end
  return wait("blocksum", addend)
end

function simulate.shuffle(value, lane)
  return wait("shuffle", value, new_checks "shuffle":integer(2, lane))
end

local function release_shuffle(threads, first)
  local last, any = math.min(first + WARP_SIZE - 1, #threads), false
  for i = first, last do
    if threads[i].waits and threads[i].waits ~= "shuffle" then return false end
  end
  for i = first, last do
    local thread = threads[i]
    local lane = thread.waits and thread.given[2]
    local source = lane and lane >= 1 and lane <= last - first + 1 and threads[first + lane - 1]
    if source and source.waits then
      thread.answer = source.given[1]
    elseif lane then
      thread.problem = format(
        "gpu.shuffle reads lane %d, which has no running thread; lanes count from 1 to %d",
        lane,
        WARP_SIZE
      )
    end
    thread.is_ready, any = thread.waits ~= nil, any or thread.waits ~= nil
  end
  return any
end

-- In the order that gpu::block_sum adds.
local function sum_of(threads)
  local total
  for first = 1, #threads, WARP_SIZE do
    local sums = {}
    for lane = 1, math.min(WARP_SIZE, #threads - first + 1) do
      sums[lane] = threads[first + lane - 1].given[1]
    end
    for level = 4, 0, -1 do
      for lane = 1, #sums - (1 << level) do
        sums[lane] = sums[lane] + sums[lane + (1 << level)]
      end
    end
    total = total and total + sums[1] or sums[1]
  end
  return total
end

local function release_block(threads)
  local waits, problem
  for _, thread in ipairs(threads) do
    waits = waits or thread.waits
  end
  for _, thread in ipairs(threads) do
    if thread.waits and thread.waits ~= waits then
      problem =
        format("some threads of a block wait at gpu.%s, and others at gpu.%s", waits, thread.waits)
    elseif waits == "blocksum" and not thread.waits then
      problem =
      "every thread of a block must call gpu.blocksum; have those with nothing to add pass 0"
    end
  end
  local answer = waits == "blocksum" and not problem and sum_of(threads) or nil
  for _, thread in ipairs(threads) do
    thread.is_ready, thread.answer, thread.problem = thread.waits ~= nil, answer, problem
  end
  return waits ~= nil
end

-- ---- Running

-- Lua's message gives a field's name and not its table's, which is taken to be `gpu`.
local function with_advice(problem)
  if type(problem) ~= "string" then return problem end
  local action, found, kind, name = string.match(problem, "(%a+) a (%a+) value %((%a+) '(.*)'%)$")
  if found ~= "nil" and found ~= "function" then return problem end
  local is_function = found == "function" or action == "call" and not gpu[name]
  local remedy = habits.remedy(kind == "field" and "gpu." .. name or name, is_function)
  return remedy and problem .. "; use " .. remedy or problem
end

local function resume(thread, ...)
  local outer = running
  running, thread.is_ready, thread.waits = thread, false, nil
  local ok, problem = coroutine.resume(thread.routine, ...)
  running = outer
  if not ok then error(with_advice(problem), 0) end
end

local function places(size)
  local count, at = size[1] * size[2] * size[3], -1
  return function()
    at = at + 1
    if at < count then
      return {
        at % size[1] + 1,
        at // size[1] % size[2] + 1,
        at // (size[1] * size[2]) + 1,
      }
    end
  end
end

local function run_block(fn, block, ...)
  local threads = {}
  for place in places(block.size) do
    threads[#threads + 1] =
    { routine = coroutine.create(fn), place = place, block = block, shared_count = 0 }
    resume(threads[#threads], ...)
  end
  repeat
    local any = false
    for first = 1, #threads, WARP_SIZE do
      any = release_shuffle(threads, first) or any
    end
    any = any or release_block(threads)
    for _, thread in ipairs(threads) do
      if thread.is_ready then resume(thread) end
    end
  until not any
end

local function geometry(shape)
  local count, size = shape.grid, shape.block
  if not size then
    local threads = count
    count, size =
      {},
      { threads[2] * threads[3] == 1 and 8 * WARP_SIZE or WARP_SIZE, math.min(threads[2], 8), 1 }
    size[1] = math.min(size[1], (threads[1] + WARP_SIZE - 1) // WARP_SIZE * WARP_SIZE)
    for axis = 1, 3 do
      count[axis] = threads[axis] > 0 and (threads[axis] - 1) // size[axis] + 1 or 0
    end
  elseif
    math.min(count[1], count[2], count[3], size[1], size[2], size[3]) < 1
    or size[1] * 1.0 * size[2] * size[3] > MOST_THREADS
  then
    core.fail(
      format(
        "the grid and the block need a size of 1 or more, and a block has at most %d threads",
        MOST_THREADS
      )
    )
  end
  return count, size
end

local function check_position(index)
  if type(index) ~= "number" or index >= 0 then return end
  core.fail(format("index %s is out of bounds; in a kernel, positions count only from 1", index))
end

-- While threads run, arrays allow element access, and refuse the negative positions that a compiled
-- kernel would.
local function with_kernel_rules()
  local metatable, allowed = core.metatable, gpu.allowscalar(true)
  local saved = { __index = metatable.__index, __newindex = metatable.__newindex }
  for name, method in next, saved do
    metatable[name] = function(array, key, value)
      for _, index in ipairs(running and (type(key) == "table" and key or { key }) or {}) do
        check_position(index)
      end
      return method(array, key, value)
    end
  end
  return setmetatable({}, {
    __close = function()
      metatable.__index, metatable.__newindex = saved.__index, saved.__newindex
      gpu.allowscalar(allowed)
    end,
  })
end

---@param fn function
---@param shape { grid: integer[], block: integer[]? }
---@param ... any
function simulate.run(fn, shape, ...)
  if not coroutine then
    core.fail("interpreting a kernel needs Lua's coroutine library; call luaL_openlibs")
  end
  local count, size = geometry(shape)
  local _ <close> = with_kernel_rules()
  for place in places(count) do
    run_block(fn, { place = place, size = size, count = count, shared = {} }, ...)
  end
end

return simulate
