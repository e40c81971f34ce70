-- What `gpu` offers a thread: its place, memory, atomics, collectives and random numbers.
local arrays = require "gpulua.compiler.arrays"
local check = require "gpulua.compiler.library.check"
local comparisons = require "gpulua.compiler.comparisons"
local core = require "gpulua.core"
local elements = require "gpulua.compiler.elements"
local loops = require "gpulua.compiler.loops"
local numbers = require "gpulua.compiler.numbers"
local operators = require "gpulua.compiler.operators"
local storage = require "gpulua.compiler.storage"
local values = require "gpulua.compiler.values"

local DTYPES = core.dtypes()
local as, constant, format = values.as, values.constant, string.format
local AXES, MOST_THREADS, MOST_AXES, WARP_SIZE = { "x", "y", "z" }, 1024, 8, 32

local gpu, atomic, methods = {}, {}, { array = {}, generator = {} }

local function check_threads(m)
  if m.target.has_threads then return end
  m:refuse(
    "'%s' needs a kernel's threads, and this function sees only values; use gpu.kernel",
    check.callee(m)
  )
end

-- ---- Place

local function check_axis(m, position, value)
  check_threads(m)
  local axis = check.is_absent(value) and 1 or check.fixed(m, position, value, "the axis")
  return AXES[axis] or check.refuse(m, position, "the axis must be 1, 2 or 3")
end

-- Each "?" in the template is the axis.
local function builtin(m, template, axis, low, high)
  local value = values.integer("", low, high)
  value.code = string.gsub(format("(%s)", value.ctype) .. template, "%?", axis)
  return m.output:define(value)
end

local function grid_position(m, axis)
  return builtin(m, "blockIdx.? * blockDim.? + threadIdx.?", axis, 0, arrays.bound(m) - 1)
end

local function grid_size(m, axis)
  return builtin(m, "gridDim.? * blockDim.?", axis, 1, arrays.bound(m))
end

local function from_one(m, position)
  return numbers.arithmetic(m, "add", position, values.ONE)
end

function gpu.index(m, axis)
  return from_one(m, grid_position(m, check_axis(m, 1, axis)))
end

function gpu.thread(m, axis)
  return from_one(m, builtin(m, "threadIdx.?", check_axis(m, 1, axis), 0, MOST_THREADS - 1))
end

function gpu.block(m, axis)
  return from_one(m, builtin(m, "blockIdx.?", check_axis(m, 1, axis), 0, arrays.bound(m) - 1))
end

function gpu.threads(m, axis)
  return builtin(m, "blockDim.?", check_axis(m, 1, axis), 1, MOST_THREADS)
end

function gpu.blocks(m, axis)
  return builtin(m, "gridDim.?", check_axis(m, 1, axis), 1, arrays.bound(m))
end

-- The control value is the last position, from 0.
local function strider(axis)
  return {
    kind = "library",
    class = "each " .. axis,
    call = function(m)
      m:refuse "the iterator from gpu.each can only drive a `for` loop here"
    end,
    advance = function(m, count, control)
      local stride = grid_size(m, axis)
      local position =
        values.narrowed(numbers.arithmetic(m, "add", control, stride), 0, math.maxinteger)
      if not loops.leave_unless(m, comparisons.compare(m, "lt", position, count), true) then
        return
      end
      position = values.narrowed(position, 0, count.high - 1)
      return position,
        values.with(from_one(m, position), { limit = count.code, slack = false, stride = stride })
    end,
  }
end

function gpu.each(m, count, axis)
  count, axis = check.integer(m, 1, count), check_axis(m, 2, axis)
  local before = numbers.arithmetic(m, "sub", grid_position(m, axis), grid_size(m, axis))
  return strider(axis),
    count,
    values.integer(before.code, before.low, math.max(count.high, 1) - 1, before.ctype)
end

-- ---- Memory

local function check_shape(m, shape)
  local count, lengths = 1, {}
  local is_table = shape and (shape.kind == "table" or shape.kind == "host_table")
  if is_table then
    count = check.fixed(m, 1, operators.unary(m, "len", shape), "the number of axes")
  end
  if count > MOST_AXES then m:mistake("an array is limited to %d axes", MOST_AXES) end
  for axis = 1, count do
    local length = is_table and m:choose(operators.index(m, shape, constant(axis))) or shape
    lengths[axis] = check.fixed(m, 1, length, "the size of an array in a kernel")
    if lengths[axis] < 0 then m:mistake("the size of an array cannot be %d", lengths[axis]) end
  end
  return lengths
end

local function allocate(m, is_local, shape, fill, given, position)
  local default = fill and fill.kind == "boolean" and "bool" or "float32"
  local dtype = check.is_absent(given) and default or check.dtype(m, position, given)
  local kind = DTYPES[dtype].kind
  if fill and fill.type and not fill.low and (kind == "signed" or kind == "unsigned") then
    fill = m.output:define(values.float(fill.type, format("gpulua::op_trunc(%s)", fill.code)))
  end
  return storage.allocate(m, dtype, check_shape(m, shape), is_local, fill)
end

function gpu.empty(m, shape, dtype)
  return allocate(m, true, shape, nil, dtype, 2)
end

function gpu.zeros(m, shape, dtype)
  return allocate(m, true, shape, values.ZERO, dtype, 2)
end

function gpu.ones(m, shape, dtype)
  return allocate(m, true, shape, values.ONE, dtype, 2)
end

function gpu.full(m, shape, fill, dtype)
  return allocate(m, true, shape, fill or values.NIL, dtype, 3)
end

function gpu.shared(m, shape, dtype)
  check_threads(m)
  return allocate(m, false, shape, nil, dtype, 2)
end

function gpu.isarray(_, value)
  return constant(value ~= nil and value.kind == "array")
end

function methods.array.flatten(m, array)
  return arrays.flatten(m, check.kind(m, 1, array, "array"))
end

function methods.array.item(m, array)
  local flat = arrays.flatten(m, check.kind(m, 1, array, "array"))
  local size = arrays.length(m, flat)
  if size.value ~= 1 then
    m:fail_if(
      size.known or size.code .. " != 1",
      "item needs an array of one element, and this has \1",
      size
    )
  end
  return arrays.index(m, flat, values.with(values.ONE, { limit = size.code }))
end

-- ---- Atomics

local TAKES_BITS = { band = true, bor = true, bxor = true }

for _, name in ipairs { "add", "min", "max", "band", "bor", "bxor", "swap", "cas" } do
  atomic[name] = function(m, array, index, value, replacement)
    check_threads(m)
    local dtype, label = check.kind(m, 1, array, "array").dtype, m:name_of(array) or "?"
    local kind = DTYPES[dtype].kind
    if storage.may_be_local(array) then
      m:refuse("'%s' is one thread's own, so it needs no atomics; write to it directly", label)
    elseif kind == "complex" then
      m:refuse(
        "'%s' is complex, which atomics cannot change; pass it :reinterpret as floats",
        label
      )
    elseif TAKES_BITS[name] and kind == "float" or kind == "bool" and name == "add" then
      m:mistake(
        "gpu.atomic.%s needs an array of %s, and '%s' is %s",
        name,
        kind == "bool" and "numbers" or "integers",
        label,
        dtype
      )
    end
    if not value then check.mismatch(m, 3, value, "number") end
    if array.rank > 1 and not array.form and index.kind == "number" then
      check.refuse(m, 2, "give an index for each axis, as in {i, j}")
    end
    local codes = { "&" .. arrays.target(m, array, index) }
    codes[2] = elements.code(m, value, dtype, label, name == "add" or TAKES_BITS[name])
    if name == "cas" then codes[3] = elements.code(m, replacement or values.NIL, dtype, label) end
    return elements.read(m, dtype, format("atomic_%s(%s)", name, table.concat(codes, ", ")), true)
  end
end

-- ---- Collectives

function gpu.barrier(m)
  check_threads(m)
  m.output:add { code = "__syncthreads();", is_fence = true }
end

function gpu.blocksum(m, addend)
  check_threads(m)
  local sum = numbers.common { check.kind(m, 1, addend, "number") }
  if sum.low then
    local size = math.max(-(sum.low + 0.0), sum.high) < 2 ^ 52 and MOST_THREADS
    sum = size and values.integer("", math.min(sum.low, 0) * size, math.max(sum.high, 0) * size)
      or values.integer ""
  end
  m.output:add { is_fence = true }
  local is_whole = m.output:define(values.boolean "block_is_whole()", true)
  m:fail_if(
    "!" .. is_whole.code,
    "every thread of a block must call gpu.blocksum; have those with nothing to add pass 0"
  )
  sum.code =
    format("gpu::block_sum(%s)", sum.low and "bits(" .. as(addend, sum.ctype) .. ")" or addend.code)
  return m.output:define(sum, true)
end

function gpu.shuffle(m, value, lane)
  check_threads(m)
  if not value or value.kind ~= "boolean" then check.kind(m, 1, value, "number") end
  lane = check.integer(m, 2, lane)
  m.output:add { is_fence = true }
  local is_active = m.output:define(values.boolean(format("lane_is_active(%s)", lane.code)), true)
  m:fail_if(
    "!" .. is_active.code,
    format(
      "gpu.shuffle reads lane \1, which has no running thread; lanes count from 1 to %d",
      WARP_SIZE
    ),
    lane
  )
  local result = numbers.common { value }
  result.code = format(
    "__shfl_sync(~0u, %s, (int)%s - 1)",
    as(value, value.type and result.ctype or "int"),
    lane.code
  )
  return m.output:define(result, true)
end

-- ---- Random numbers

local function generator_state(code)
  return { kind = "state", class = "state", ctype = "Generator", code = code }
end

function gpu.rng(m, seed, stream)
  seed, stream =
    check.integer(m, 1, seed),
    check.is_absent(stream) and values.ZERO or check.integer(m, 2, stream)
  m.has_effects = true
  local generator = m.state:allocate "generator"
  m.state:set(
    generator,
    1,
    m.output:define(generator_state(format("Generator(%s, %s)", seed.code, stream.code)))
  )
  return generator
end

for name, dtype in next, { bits = "uint32", uniform = "float32", normal = "float32" } do
  methods.generator[name] = function(m, generator)
    m:check_unshared(check.kind(m, 1, generator, "generator"))
    local state = m.output:define(generator_state(m.state:get(generator, 1).code))
    m.state:set(generator, 1, state)
    return elements.read(m, dtype, format("%s.%s()", state.code, name), true)
  end
end

return { gpu = gpu, atomic = atomic, methods = methods }
