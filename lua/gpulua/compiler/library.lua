-- The functions that a kernel can call besides its own. Each is known by identity, so a local alias
-- serves as well as its name.
local core = require "gpulua.core"
local values = require "gpulua.compiler.values"

local library = {}

---@type table<function, gpulua.Value>
local known = {}

---@param name string
---@param fields function|table its `call`, or fields that include it. `chosen` is how many of its
---arguments must not be unions, unless all.
---@return gpulua.Value
local function intrinsic(name, fields)
  fields = type(fields) == "function" and { call = fields } or fields
  return values.with({ kind = "library", class = name }, fields --[[@as table]])
end

local function add(prefix, functions, intrinsics)
  for name, fields in next, intrinsics do
    if functions[name] then known[functions[name]] = intrinsic(prefix .. name, fields) end
  end
end

local base = require "gpulua.compiler.library.base"
local device = require "gpulua.compiler.library.device"
local maths = require "gpulua.compiler.library.maths"

add("", _ENV, base.globals)
add("table.", table, base.table)
add("math.", math, maths.math)
add("gpu.", core.original, maths.gpu)
add("gpu.", core.original, device.gpu)
add("gpu.atomic.", core.original_atomic, device.atomic)

local MEMBERS = { array = {}, generator = {}, complex = {} }
for name, call in next, maths.gpu do
  MEMBERS.complex[name] = name ~= "cast" and intrinsic("gpu." .. name, call) or nil
end
for kind, methods in next, device.methods do
  for name, call in next, methods do
    MEMBERS[kind][name] = intrinsic(kind .. ":" .. name, call)
  end
end

local function refuse_call(m)
  local callee = m:read(m.frame.instruction.x)
  m:refuse(
    "'%s' is a C function that a kernel cannot call%s",
    m:name_of(callee) or "?",
    m:advice(callee) or "; call it outside, and pass the result"
  )
end

---What a kernel sees for a function, unless it is one to compile.
---@param fn function
---@return gpulua.Value?
function library.find(fn)
  if known[fn] or core.source_of(fn) then return known[fn] end
  return intrinsic(tostring(fn), refuse_call)
end

---Indexes anything but a table, or an array's elements and properties.
---@param m gpulua.Machine
---@param object gpulua.Value
---@param key gpulua.Value
---@return gpulua.Value
function library.member(m, object, key)
  local name = m:name_of(object) or "?"
  if object.kind == "string" then
    m:refuse(
      "a kernel cannot use the methods of a string%s; work on it outside, or give print several "
      .. "values",
      m:about(object)
    )
  elseif object.kind == "opaque" then
    m:refuse(
      "a kernel cannot look inside '%s', a %s; pass numbers, arrays, tables and functions",
      name,
      object.type_name
    )
  elseif not MEMBERS[object.kind] then
    m:attempt("index", object)
  end
  if object.kind == "complex" and (key.value == "re" or key.value == "im") then
    return object[key.value == "re" and 1 or 2]
  end
  local member = MEMBERS[object.kind][key.value]
  if not member and object.kind == "array" and core.methods[key.value] then
    m:refuse(
      "'%s:%s' works on a whole array, so a kernel cannot call it; call it outside, or loop over "
      .. "the elements",
      name,
      key.value
    )
  end
  return member or values.NIL
end

return library
