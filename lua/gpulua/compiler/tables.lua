-- Tables with no metamethods: those that a kernel makes, and those that it reads from the host.
local State = require "gpulua.compiler.state"
local comparisons = require "gpulua.compiler.comparisons"
local numbers = require "gpulua.compiler.numbers"
local unrolling = require "gpulua.compiler.unrolling"
local values = require "gpulua.compiler.values"

local NIL, as, constant, format = values.NIL, values.as, values.constant, string.format

-- A table is searched key by key, unless it holds only constant numbers.
local MOST_SEARCHED, FEWEST_TABULATED = 64, 5

local tables = {}

---@param value gpulua.Value
---@return boolean
function tables.may_be_nil(value)
  if not value.options then return value.kind == "nil" end
  for _, option in ipairs(value.options) do
    if option.kind == "nil" then return true end
  end
  return false
end

-- A key that is known while compiling, or else nothing.
local function fixed_key(m, object, key)
  if key.kind == "boolean" then return m:decide(key) end
  if key.known then return key.type and math.tointeger(key.value) or key.value end
  if key.kind ~= "number" then
    m:refuse(
      "a kernel's tables have strings and numbers as keys, but '%s' is indexed with a %s",
      m:name_of(object) or "?",
      values.type_name(key)
    )
  end
end

-- Calls `read` with the position from 0 and a guard, for a value that is nil outside `length`.
local function bounded(m, index, length, read)
  if index.type ~= "integer" then
    index = numbers.define(
      m,
      values.integer(format("is_whole(%s) ? (long long)%s : 0", index.code, index.code)),
      index
    )
  end
  local missing = { kind = "nil", class = "nil", known = true, index = index, length = length }
  if index.high < 1 or index.low > length.high then return missing end
  local position, guard = numbers.arithmetic(m, "sub", index, values.ONE), nil
  if index.low < 1 or index.high > length.low and index.limit ~= length.code then
    local ctype = values.ctype_for(position.low, math.max(position.high, length.high))
    guard = m.output:define(
      values.boolean(format("bits(%s) < bits(%s)", as(position, ctype), as(length, ctype)))
    )
  end
  local value = read(position, guard)
  if not value or not guard then return value or missing end
  local options = table.move(value.options or { value }, 1, #(value.options or { value }), 1, {})
  options[#options + 1] = missing
  return values.union(
    numbers.select(m, guard, value.tag or m.output:tag(value.class), m.output:tag "nil"),
    options
  )
end

local function numbered_keys(m, object)
  local keys, record = {}, m.state:record(object)
  local kind, is_plain, is_constant = nil, true, true
  for _, key in ipairs(record.keys) do
    local value = record.fields[key]
    if type(key) == "number" and value.kind ~= "nil" then
      keys[#keys + 1], kind = key, kind or value.kind
      is_plain = is_plain
        and key == #keys
        and value.kind == kind
        and (kind == "number" or kind == "boolean")
      is_constant = is_constant
        and value.known
        and (not value.type or math.abs(value.value + 0.0) < 1e38)
    end
  end
  is_constant = is_plain and is_constant and #keys >= FEWEST_TABULATED
  if #keys > MOST_SEARCHED and not is_constant then
    m:refuse(
      "'%s' is indexed at run time, and has more than %d entries; use an array from gpu.zeros",
      m:name_of(object) or "?",
      MOST_SEARCHED
    )
  end
  return keys, is_plain and #keys > 0, is_constant
end

local function lookup_code(m, list, ctype, position, guard, is_constant)
  local codes = {}
  for i, value in ipairs(list) do
    codes[i] = as(value, ctype)
    if not is_constant and i < #list then
      codes[i] = format("%s == %d ? %s :", position.code, i - 1, codes[i])
    end
  end
  if not is_constant then return table.concat(codes, " ") end
  local name =
    m.output:variable("static const " .. ctype, "[] = {" .. table.concat(codes, ", ") .. "}")
  return format(
    guard and "%s[%s ? %s : 0]" or "%s[%.0s%s]",
    name,
    guard and guard.code or "",
    position.code
  )
end

local function lookup(m, object, count, index, is_constant)
  local list = table.move(m.state:record(object).fields, 1, count, 1, {})
  return bounded(m, index, constant(count), function(position, guard)
    local result = numbers.common(list)
    result.code = lookup_code(m, list, result.ctype, position, guard, is_constant)
    if result.type == "float" then
      result.single = m.output:define(
        values.float("float32", lookup_code(m, list, "float", position, guard, is_constant))
      ).code
    end
    return numbers.define(m, result, index)
  end)
end

-- One of the keys, by forking; nothing if the index is none of them.
local function search(m, keys, index)
  local tests, covered = {}, 0
  for _, key in ipairs(keys) do
    local test = comparisons.compare(m, "eq", index, constant(key))
    if test.value ~= false then tests[#tests + 1] = { key = key, code = test.code } end
    if test.value ~= false and math.type(key) == "integer" then covered = covered + 1 end
  end
  if not index.low or index.high - (index.low + 0.0) >= covered then table.insert(tests, 1, {}) end
  return tests[m:fork(#tests, function(case)
    return tests[case].code
  end)].key
end

---@param m gpulua.Machine
---@param object gpulua.Value
---@return gpulua.Value
function tables.length(m, object)
  if object.kind ~= "table" then return m.capture:child(object, "length") end
  local length = 0
  while not tables.may_be_nil(m.state:get(object, length + 1)) do
    length = length + 1
  end
  for _, key in ipairs(m.state:record(object).keys) do
    if math.type(key) == "integer" and key > length and m.state:get(object, key).kind ~= "nil" then
      m:refuse_as_loop(
        "the length of '%s' is not fixed, and a kernel's tables cannot grow; use an array from "
        .. "gpu.zeros, and a count",
        m:name_of(object) or "?"
      )
    end
  end
  return constant(length)
end

---@param m gpulua.Machine
---@param object gpulua.Value a table, or a host's table
---@param name string
---@return gpulua.Value
function tables.field(m, object, name)
  if object.step then return m.capture:child(object, "field", name) end
  return m.state:get(object, name)
end

---@param m gpulua.Machine
---@param object gpulua.Value a table, a host's table or a list
---@param key gpulua.Value
---@return gpulua.Value
function tables.get(m, object, key)
  local fixed = fixed_key(m, object, key)
  if key.kind == "nil" or fixed ~= fixed or object.kind == "list" and key.kind ~= "number" then
    return NIL
  end
  if object.kind == "table" then
    if fixed ~= nil then return m.state:get(object, fixed) end
    local keys, is_plain, is_constant = numbered_keys(m, object)
    if is_plain then return lookup(m, object, #keys, key, is_constant) end
    return m.state:get(object, search(m, keys, key))
  end
  if fixed ~= nil and object.kind == "host_table" then
    return m.capture:child(object, "field", fixed)
  end
  local is_negative = object.kind == "list" and comparisons.compare(m, "lt", key, values.ZERO)
  if is_negative and is_negative.value ~= false then
    m:fail_if(
      is_negative.value or is_negative.code,
      format("a kernel cannot index the list%s from its end", m:about(object))
    )
  end
  return bounded(m, key, tables.length(m, object), function(position, guard)
    return m.capture:element(object, position, guard)
  end)
end

local GROWING = "a kernel's tables cannot grow, and this key is not one that '%s' has; use an "
  .. "array from gpu.zeros"

local function set_numbered(m, object, index, value)
  local keys, is_plain = numbered_keys(m, object)
  local message = format(GROWING, m:name_of(object) or "?")
  if #keys == 0 or unrolling.may_add_keys(m, object, index) then
    m:refuse_as_loop("%s, or fill it in a short loop with <const> bounds", message)
  end
  if
    not is_plain
    or value.kind ~= m.state:get(object, 1).kind
    or index.type ~= "integer"
    or #keys > MOST_SEARCHED
  then
    local key = search(m, keys, index)
    if not key then m:fail_if(true, message) end
    return m.state:set(object, key, value)
  end
  if index.low < 1 or index.high > #keys then
    m:fail_if(format("%s < 1 || %s > %d", index.code, index.code, #keys), message)
  end
  for key in ipairs(keys) do
    local is_here = comparisons.compare(m, "eq", index, constant(key))
    m.state:set(object, key, numbers.select(m, is_here, value, m.state:get(object, key)))
  end
end

---@param m gpulua.Machine
---@param object gpulua.Value
---@param key gpulua.Value
---@param value gpulua.Value
function tables.set(m, object, key, value)
  if object.kind ~= "table" then
    local name = m:name_of(object)
    if name == "_ENV" then
      m:refuse(
        "cannot assign the global '%s' in a kernel; declare it local, or write to an array",
        key.value
      )
    end
    m:refuse(
      "cannot write to '%s': tables from outside the kernel are read-only; write to an array",
      name or "?"
    )
  end
  local fixed = fixed_key(m, object, key)
  if key.kind == "nil" or fixed ~= fixed then
    m:mistake("table index is %s", key.kind == "nil" and "nil" or "NaN")
  end
  m:check_unshared(object)
  if fixed == nil then return set_numbered(m, object, key, value) end
  m.state:set(object, fixed, value)
end

---@param m gpulua.Machine
---@param value gpulua.Value
---@return gpulua.Value
function tables.metatable(m, value)
  if value.kind == "table" then return m:choose(m.state:get(value, State.METATABLE)) end
  return value.kind == "host_table" and m:choose(m.capture:child(value, "metatable")) or NIL
end

return tables
