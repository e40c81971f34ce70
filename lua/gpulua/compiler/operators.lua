-- Lua's operators, indexing and calls on any value, with their metamethods.
local arrays = require "gpulua.compiler.arrays"
local comparisons = require "gpulua.compiler.comparisons"
local elementwise = require "gpulua.compiler.elementwise"
local numbers = require "gpulua.compiler.numbers"
local tables = require "gpulua.compiler.tables"
local values = require "gpulua.compiler.values"

local constant, format = values.constant, string.format
local MOST_CHAINED = 100
local IS_NUMERIC = { number = true, complex = true }
local IS_TABLE = { table = true, host_table = true }

local operators = {}

---@param m gpulua.Machine
---@param value gpulua.Value
---@param name string
---@return gpulua.Value?
function operators.metafield(m, value, name)
  local metatable = tables.metatable(m, value)
  local field = metatable.kind ~= "nil" and m:choose(tables.field(m, metatable, name))
  return field and field.kind ~= "nil" and field or nil
end

local metafield = operators.metafield

---@param m gpulua.Machine
---@param callee gpulua.Value
---@param arguments gpulua.Value[] which it may change
---@param wanted integer|false
---@return gpulua.Value results as from `Machine:inline`
function operators.call(m, callee, arguments, wanted)
  for _ = 1, MOST_CHAINED do
    if callee.options then callee = m:choose(callee) end
    if callee.prototype then return m:inline(callee, arguments, wanted) end
    if callee.kind == "library" then
      for i = 1, #arguments do
        if i <= (callee.chosen or i) then arguments[i] = m:choose(arguments[i]) end
      end
      return values.pack(wanted, callee.call(m, table.unpack(arguments)))
    end
    table.insert(arguments, 1, callee)
    callee = metafield(m, callee, "__call") or m:attempt("call", callee)
  end
  return m:mistake "'__call' chain too long; possibly a loop"
end

local function call_one(m, callee, ...)
  return operators.call(m, callee, { ... }, 1)[1]
end

local function is_function(value)
  return values.type_name(value) == "function"
end

-- The host runs the function for a global, or for a named field if compiling it has been refused.
local function index_by_function(m, handler, object, key)
  local path = key.kind == "string"
    and object.step
    and not object[1]
    and object.step.path .. "." .. key.value
  if path and (m.capture.lessons.looked_up[path] or m:name_of(object) == "_ENV") then
    return m.capture:look_up(object, key.value)
  end
  m.frame.lookup = { instruction = m.frame.instruction, path = path }
  return call_one(m, handler, object, key)
end

---@param m gpulua.Machine
---@param object gpulua.Value
---@param key gpulua.Value
---@return gpulua.Value
function operators.index(m, object, key)
  -- By far the commonest case: a named field that is there.
  if key.kind == "string" and IS_TABLE[object.kind] then
    local field = tables.field(m, object, key.value)
    if field.class and field.kind ~= "nil" then return field end
  end
  object, key = m:choose(object), m:choose(key)
  for _ = 1, MOST_CHAINED do
    if not IS_TABLE[object.kind] then
      if object.kind == "list" then return tables.get(m, object, key) end
      return object.kind == "array" and arrays.index(m, object, key)
        or m.library.member(m, object, key)
    end
    local value = tables.get(m, object, key)
    local handler = tables.may_be_nil(value) and metafield(m, object, "__index")
    if not handler then return value end
    value = m:choose(value)
    if value.kind ~= "nil" then return value end
    if is_function(handler) then return index_by_function(m, handler, object, key) end
    object = handler
  end
  return m:mistake "'__index' chain too long; possibly a loop"
end

---@param m gpulua.Machine
---@param object gpulua.Value
---@param key gpulua.Value
---@param value gpulua.Value
function operators.store(m, object, key, value)
  -- By far the commonest case: a named field of a table under construction.
  if key.kind == "string" and object.kind == "table" and m.state:is_plain(object) then
    return m.state:set(object, key.value, value)
  end
  object, key = m:choose(object), m:choose(key)
  for _ = 1, MOST_CHAINED do
    if object.kind == "array" then return arrays.store(m, object, key, value) end
    if not IS_TABLE[object.kind] and object.kind ~= "list" then m:attempt("index", object) end
    local handler = object.kind == "table" and metafield(m, object, "__newindex")
    if not handler or m:choose(tables.get(m, object, key)).kind ~= "nil" then
      return tables.set(m, object, key, value)
    end
    if is_function(handler) then return call_one(m, handler, object, key, value) end
    object = handler
  end
  m:mistake "'__newindex' chain too long; possibly a loop"
end

-- Raises the error for operands that are not both numbers.
local function find_handler(m, event, a, b)
  local handler = metafield(m, a, "__" .. event) or metafield(m, b, "__" .. event)
  if handler then return handler end
  local culprit = a.kind == "number" and b or a
  if a.kind == "array" or b.kind == "array" then
    m:refuse(
      "a kernel computes with elements, not with the whole array%s; index it, as in a[i]",
      m:about(a.kind == "array" and a or b)
    )
  elseif culprit.kind == "complex" then
    m:mistake(
      "this operator cannot take the complex number%s; use its :abs(), .re or .im",
      m:about(culprit)
    )
  elseif culprit.kind == "string" then
    m:refuse("a kernel cannot compute with the string%s; convert it outside", m:about(culprit))
  elseif event == "lt" or event == "le" then
    if culprit.kind == "nil" then m:attempt("compare", culprit) end
    m:mistake(
      "attempt to compare %s with %s%s",
      values.type_name(a),
      values.type_name(b),
      m:about(culprit)
    )
  end
  m:attempt(
    numbers.BITWISE[event] and "perform bitwise operation on" or "perform arithmetic on",
    culprit
  )
end

---@param m gpulua.Machine
---@param event string
---@param a gpulua.Value
---@param b gpulua.Value
---@return gpulua.Value
function operators.binary(m, event, a, b)
  if a == b then
    a = m:choose(a)
    b = a
  end
  a, b = m:choose(a), m:choose(b)
  if a.kind == "number" and b.kind == "number" then return numbers.arithmetic(m, event, a, b) end
  if IS_NUMERIC[a.kind] and IS_NUMERIC[b.kind] and elementwise.OF_COMPLEX[event] then
    return elementwise.apply(m, elementwise.OF_COMPLEX[event], a, b)
  end
  return call_one(m, find_handler(m, event, a, b), a, b)
end

---Whether a value counts as true, with no fork.
---@param m gpulua.Machine
---@param value gpulua.Value
---@return gpulua.Value
function operators.truth(m, value)
  if not value.options then
    return value.kind == "boolean" and value or constant(value.kind ~= "nil")
  end
  local tests = { "true" }
  for _, option in ipairs(value.options) do
    local other = value.tag.code .. " != " .. m.output:tag(option.class).code
    if option.kind == "nil" then tests[#tests + 1] = other end
    if option.kind == "boolean" then
      tests[#tests + 1] = format("(%s || %s)", other, option.code)
    end
  end
  return m.output:define(values.boolean(table.concat(tests, " && ")))
end

---@param m gpulua.Machine
---@param event "unm"|"bnot"|"not"|"len"
---@param a gpulua.Value
---@return gpulua.Value
function operators.unary(m, event, a)
  if event == "not" then
    local truth = operators.truth(m, a)
    return truth.known and constant(not truth.value)
      or numbers.define(m, values.boolean("!" .. truth.code), truth)
  end
  a = m:choose(a)
  if event ~= "len" then
    if a.kind == "number" then return numbers.unary(m, event, a) end
    if a.kind == "complex" and event == "unm" then return elementwise.apply(m, "negate", a) end
    return call_one(m, find_handler(m, event, a, a), a, a)
  end
  local handler = metafield(m, a, "__len")
  if handler then return call_one(m, handler, a, a) end
  if a.kind == "array" then return arrays.length(m, a) end
  if a.kind == "string" then return constant(#a.value) end
  if not IS_TABLE[a.kind] and a.kind ~= "list" then m:attempt("get length of", a) end
  return tables.length(m, a)
end

---@param m gpulua.Machine
---@param a gpulua.Value
---@param b gpulua.Value
---@return gpulua.Value
function operators.raw_equal(m, a, b)
  if a.kind ~= b.kind then return values.FALSE end
  if a.kind == "number" then return comparisons.compare(m, "eq", a, b) end
  if a.kind == "boolean" then
    return a.known and b.known and constant(a.value == b.value)
      or numbers.define(m, values.boolean(a.code .. " == " .. b.code), a, b)
  end
  if a.kind == "complex" then return elementwise.apply(m, "eq", a, b) end
  if a == b then return values.TRUE end
  if a.step then
    return comparisons.compare(
      m,
      "eq",
      m.capture:child(a, "identity"),
      m.capture:child(b, "identity")
    )
  end
  if a.kind == "array" then
    m:refuse("a kernel cannot compare whole arrays%s; compare their elements", m:about(a))
  elseif
    a.kind == "opaque" and a.class ~= "null" and b.class ~= "null"
    or a.is_reference and m.state:twins_of(a)[b]
  then
    m:refuse(
      "cannot tell whether '%s' and '%s' are the same; compare a field that tells them apart",
      m:name_of(a) or "?",
      m:name_of(b) or "?"
    )
  end
  return constant(not a.is_reference and a.class == b.class)
end

---@param m gpulua.Machine
---@param event "eq"|"lt"|"le"
---@param a gpulua.Value not a union, nor is `b`
---@param b gpulua.Value
---@return gpulua.Value
function operators.compare(m, event, a, b)
  if a.kind == "number" and b.kind == "number" then return comparisons.compare(m, event, a, b) end
  if event ~= "eq" then
    return operators.truth(m, call_one(m, find_handler(m, event, a, b), a, b))
  end
  local same = operators.raw_equal(m, a, b)
  local handler = IS_TABLE[a.kind]
    and IS_TABLE[b.kind]
    and not same.value
    and (metafield(m, a, "__eq") or metafield(m, b, "__eq"))
  if not handler then return same end
  return m:decide(same) and values.TRUE or operators.truth(m, call_one(m, handler, a, b))
end

return operators
