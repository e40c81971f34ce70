-- Lua's basic functions, in a kernel.
local State = require "gpulua.compiler.state"
local arrays = require "gpulua.compiler.arrays"
local check = require "gpulua.compiler.library.check"
local comparisons = require "gpulua.compiler.comparisons"
local loops = require "gpulua.compiler.loops"
local numbers = require "gpulua.compiler.numbers"
local operators = require "gpulua.compiler.operators"
local tables = require "gpulua.compiler.tables"
local values = require "gpulua.compiler.values"

local as, constant, format = values.as, values.constant, string.format
local MOST_PRINTED, MOST_UNPACKED = 15, 200
local HAS_ENTRIES = { table = true, host_table = true, list = true }

local globals = {}

local function check_table(m, position, value)
  if not value or value.kind ~= "table" and value.kind ~= "host_table" then
    check.mismatch(m, position, value, "table")
  end
  return value
end

local function check_any(m, value)
  return value or check.mismatch(m, 1, value, "value")
end

function globals.type(m, value)
  return constant(values.type_name(check_any(m, value)))
end

globals.select = {
  chosen = 1,
  call = function(m, which, ...)
    local count = select("#", ...)
    if which and which.value == "#" then return constant(count) end
    local index = check.integer(m, 1, which)
    local first, last = math.max(index.low, -count), math.min(index.high, count)
    local case = index.known and index.value
      or first
      - 2
      + m:fork(last - first + 2, function(case)
        return index.code .. " == " .. first - 2 + case
      end)
    if not index.known and case < first then
      if index.low < first then
        m:fail_if(index.code .. " < 0", "bad argument #1 to 'select' (index out of range)")
      end
      return
    end
    if case == 0 or case < -count then
      m:mistake "bad argument #1 to 'select' (index out of range)"
    end
    return select(case, ...)
  end,
}

function globals.setmetatable(m, object, metatable)
  if check_table(m, 1, object).kind ~= "table" then
    m:refuse(
      "cannot set the metatable of '%s': tables from outside the kernel are read-only",
      m:name_of(object) or "?"
    )
  end
  if not metatable or metatable.kind ~= "nil" then check_table(m, 2, metatable) end
  if operators.metafield(m, object, "__metatable") then
    m:mistake "cannot change a protected metatable"
  end
  m:check_unshared(object)
  m.state:set(object, State.METATABLE, metatable)
  return object
end

function globals.getmetatable(m, value)
  if
    values.type_name(check_any(m, value)) == "userdata"
    or value.kind == "string"
    or value.kind == "generator"
  then
    m:refuse("a kernel can get only a table's metatable; test%s with type first", m:about(value))
  end
  return operators.metafield(m, value, "__metatable") or tables.metatable(m, value)
end

function globals.rawget(m, object, key)
  return tables.get(m, check_table(m, 1, object), key or values.NIL)
end

function globals.rawset(m, object, key, value)
  tables.set(m, check_table(m, 1, object), key or values.NIL, check_any(m, value))
  return object
end

function globals.rawlen(m, object)
  return tables.length(m, check_table(m, 1, object))
end

function globals.rawequal(m, a, b)
  return operators.raw_equal(m, check_any(m, a), check_any(m, b))
end

-- ---- ipairs

local function bound_of(m, object)
  return object.kind == "array" and arrays.bound(m) or values.SMALL
end

local function advance_in_array(m, array, control)
  local length = arrays.length(m, array)
  if not loops.leave_unless(m, comparisons.compare(m, "lt", control, length), true) then return end
  local index =
    numbers.arithmetic(m, "add", values.narrowed(control, 0, length.high - 1), values.ONE)
  index = values.with(index, { limit = length.code, slack = false })
  return index, index, arrays.index(m, array, index)
end

local function advance_in_table(m, object, control)
  local owner = object
  while owner and HAS_ENTRIES[owner.kind] do
    owner = operators.metafield(m, owner, "__index")
    if owner == object then break end
  end
  if owner and values.type_name(owner) == "function" then
    m:refuse("ipairs cannot follow an __index function in a kernel; write `for i = 1, #t`")
  end
  local index = numbers.arithmetic(m, "add", control, values.ONE)
  local value = m:choose(operators.index(m, object, index))
  if value.kind == "nil" then return m:jump() end
  index = values.narrowed(index, 1, values.SMALL)
  return index, index, value
end

local NEXT_IN_SEQUENCE = {
  kind = "library",
  class = "ipairs iterator",
  call = function(m)
    m:refuse "the iterator from ipairs can only drive a `for` loop here"
  end,
  advance = function(m, object, control)
    return (object.kind == "array" and advance_in_array or advance_in_table)(m, object, control)
  end,
}

function globals.ipairs(m, object)
  if not object or not HAS_ENTRIES[object.kind] and object.kind ~= "array" then
    check.mismatch(m, 1, object, "table")
  end
  local control = values.integer("0", 0, bound_of(m, object), "int")
  control.start = values.type_name(object) == "table" and values.ZERO or nil
  return NEXT_IN_SEQUENCE, object, control
end

-- ---- Messages

local function text_of(m, value, default)
  if check.is_absent(value) then return default end
  if not value.known then
    m:refuse("an error in a kernel needs a fixed message%s; show values with print", m:about(value))
  end
  return (string.gsub(tostring(value.value), "[\1\2]", "?"))
end

function globals.error(m, message)
  m:fail_if(true, text_of(m, message, "nil"))
end

globals.assert = {
  chosen = 2,
  call = function(m, value, message, ...)
    local truth = operators.truth(m, check_any(m, value))
    if truth.value ~= true then
      m:fail_if(truth.known or ("!" .. truth.code), text_of(m, message, "assertion failed!"))
    end
    if not message then return value end
    return value, message, ...
  end,
}

local function quoted(text)
  return '"'
    .. string.gsub(text, "[^%w %%.]", function(byte)
      return format("\\%03o", string.byte(byte))
    end)
    .. '"'
end

-- Its part of printf's format, and of its arguments.
local function printed(m, value)
  if value.kind == "string" then return "%s", quoted(value.value) end
  if value.kind == "nil" then return "%s", '"nil"' end
  if value.kind == "boolean" then return "%s", value.code .. ' ? "true" : "false"' end
  if value.kind == "complex" then
    local _, re = printed(m, value[1])
    local _, im = printed(m, value[2])
    return "%.14g%s%+.14g%si", re .. ", " .. im
  end
  if value.type == "integer" then return "%lld", as(value, "long long") end
  if value.type then
    return "%.14g%s", format("%s, float_suffix(%s)", as(value, "double"), value.code)
  end
  m:refuse(
    "a kernel can print only numbers, booleans, strings and nil; print the parts of '%s'",
    m:name_of(value) or "?"
  )
end

function globals.print(m, ...)
  local formats, arguments, count = {}, { "" }, 0
  m.has_effects = true
  for i, value in ipairs { ... } do
    formats[i], arguments[i + 1] = printed(m, value)
    count = count + (value.kind == "complex" and 2 or 1)
  end
  if count > MOST_PRINTED then
    m:refuse("a kernel can print at most %d values at once", MOST_PRINTED)
  end
  m.output:statement(
    'printf("%s\\n"%s);',
    table.concat(formats, "\\t"),
    table.concat(arguments, ", ")
  )
end

-- ---- What cannot work

local function refusal(remedy)
  return {
    chosen = 0,
    call = function(m)
      m:refuse("a kernel cannot call '%s'; %s", check.callee(m), remedy)
    end,
  }
end

globals.pairs = refusal "walk a sequence with ipairs, and name any other fields"
globals.next = globals.pairs
globals.pcall = refusal "test for the failure first, since an error stops its thread"
globals.xpcall = globals.pcall
globals.tostring = refusal "it cannot build strings, so give print the values"

local table_library =
{ insert = refusal("its tables cannot grow, so use an array from gpu.zeros, and a count") }
table_library.remove = table_library.insert

function table_library.unpack(m, object, first, last)
  if not object or not HAS_ENTRIES[object.kind] and object.kind ~= "array" then
    check.mismatch(m, 1, object, "table")
  end
  if operators.metafield(m, object, "__index") or operators.metafield(m, object, "__len") then
    m:refuse(
      "table.unpack cannot follow the metamethods of '%s' in a kernel; index it",
      m:name_of(object) or "?"
    )
  end
  first = check.is_absent(first) and 1 or check.fixed(m, 2, first, "the first position")
  last = check.fixed(
    m,
    3,
    check.is_absent(last) and operators.unary(m, "len", object) or last,
    "the number of values"
  )
  if last - (first + 0.0) >= MOST_UNPACKED then
    m:refuse("a kernel can unpack at most %d values; loop over them", MOST_UNPACKED)
  end
  local list = {}
  for i = first, last do
    list[#list + 1] = operators.index(m, object, constant(i))
  end
  return table.unpack(list)
end

table_library.pack = {
  chosen = 0,
  call = function(m, ...)
    local object = m.state:sequence { ... }
    m.state:set(object, "n", constant(select("#", ...)))
    return object
  end,
}

return { globals = globals, table = table_library }
