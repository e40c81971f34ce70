-- `gpu.vectorize`. The function becomes a device function that the fusion planner calls like any
-- operation. One that needs more than values (it reads an array of its own, prints, or draws random
-- numbers) gets a kernel to itself.
local core = require "gpulua.core"
local elements = require "gpulua.compiler.elements"
local families = require "gpulua.compiler.families"
local new_checks = require "gpulua.functions.checks"
local plan = require "gpulua.compiler.plan"
local prototypes = require "gpulua.compiler.prototypes"
local translate = require "gpulua.compiler.translate"
local values = require "gpulua.compiler.values"

local gpu, format = core.original, string.format
local DTYPES, MOST_OPERANDS = core.dtypes(), 16
local PARAMETER_DTYPES =
{ bool = "bool", int = "int32", ["long long"] = "int64", float = "float32", double = "float64" }

local vectorize = {}

-- ---- What is compiled

local function call(fn, finish, ...)
  finish((fn(...)))
end

local function elements_at(i, ...)
  if select("#", ...) == 0 then return end
  local value = ...
  if gpu.isarray(value) then value = value:flatten()[i] end
  return value, elements_at(i, select(2, ...))
end

local function map(fn, out, ...)
  for i in gpu.each(#out) do
    out[i] = gpu.cast(fn(elements_at(i, ...)), out.dtype)
  end
end

-- ---- Translating

-- A plain float takes the precision of the arrays, as it does in an expression.
local function result_dtype(results, operands, place)
  local type, is_complex, booleans = "integer", false, 0
  for _, result in ipairs(results) do
    is_complex, booleans =
      is_complex or result.kind == "complex", booleans + (result.kind == "boolean" and 1 or 0)
    for _, part in ipairs(result.code and { result } or result) do
      type = values.later(type, part.type or type)
    end
  end
  if booleans > 0 and booleans < #results then
    core.fail(
      format(
        "the function at %s returns both booleans and numbers; return one kind, or give a dtype",
        place
      )
    )
  end
  if type == "integer" then return booleans > 0 and "bool" or "int64" end
  for _, operand in ipairs(type == "float" and operands or {}) do
    local part = operand.value[1] or operand.value
    type = values.later(type, part.type or type)
  end
  if is_complex then return type == "float32" and "complex64" or "complex128" end
  return type == "float32" and type or "float64"
end

local function new_target(arguments, place)
  local target =
  { fail = "return report<Result>(link, %d, %s, %s);", checks = true, has_threads = false }
  local function finish(m, result)
    if not elements.is_element(result) then
      m:mistake(
        "the function at %s must return a number or a boolean, not a %s value",
        place,
        values.type_name(result)
      )
    end
    table.insert(target.results, result)
    m.output:statement(
      "return cast<Result>(%s);",
      result.code or elements.cast(result, "complex128")
    )
  end
  function target.argument(m, position)
    if position == 1 then
      target.operands, target.results = {}, {}
    end
    if position == 2 then return { kind = "library", class = "finish", call = finish } end
    if not gpu.isarray(arguments[position]) then return nil end
    local dtype, name = arguments[position].dtype, "x" .. position
    m.capture:operand(position, dtype)
    local is_half = DTYPES[dtype].kind == "float" and DTYPES[dtype].size == 2
    local operand = {
      argument = position,
      dtype = dtype,
      name = name,
      ctype = is_half and "float" or DTYPES[dtype].ctype,
    }
    operand.value = elements.read(m, is_half and "float32" or dtype, name)
    table.insert(target.operands, operand)
    return operand.value
  end
  return target
end

-- FNV-1a, on words. Several functions may meet in one kernel, and each needs a name of its own.
local function hash(text)
  local state = #text
  text = text .. "\0\0\0"
  for at = 1, #text - 3, 4 do
    state = (state ~ state >> 29 ~ string.unpack("I4", text, at)) * 0x100000001b3
  end
  return state
end

local SOURCE = [[
#include "lua/numbers.cuh"

namespace %s {
%s
}
]]

local function make_plan(family, dtype, place, ...)
  local arguments = table.pack(...)
  local target = new_target(arguments, place)
  local translation = translate(call, arguments, family.lessons, target)
  local parameters, bytes = plan.parameters(translation, 0)
  local operands, is_fused = target.operands, not translation.has_effects
  local fields = { name = place, bytes = bytes, argument_count = arguments.n }
  fields.dtype = dtype or result_dtype(target.results, operands, place)
  for _, parameter in ipairs(parameters) do
    parameter.dtype = PARAMETER_DTYPES[parameter.ctype]
    operands[#operands + 1], is_fused = parameter, is_fused and parameter.dtype ~= nil
  end
  if is_fused and #operands <= MOST_OPERANDS then
    fields.can_fault = string.find(translation.body, "report<Result>", 1, true) ~= nil
    local text = format(
      "typedef %s Result;\ninline Result call(%s%s) {\n%s\n}",
      DTYPES[fields.dtype].ctype,
      plan.spell(operands),
      fields.can_fault and ", const FaultLink &link" or "",
      translation.body
    )
    local namespace = format("lua_%016x", hash(text))
    fields.operands, fields.source, fields.entry =
      operands, format(SOURCE, namespace, text), namespace .. "::call"
  end
  return plan.make(translation, fields)
end

-- ---- Calling

local function run_alone(record, dtype, ...)
  local arguments, arrays = table.pack(...), {}
  for i = 1, arguments.n do
    arrays[#arrays + 1] = gpu.isarray(arguments[i]) and arguments[i] or nil
  end
  arrays = { core.gpu.broadcastarrays(table.unpack(arrays)) }
  local out, taken = core.empty_beside(arrays[1], arrays[1].shape, dtype), 0
  for i = 1, arguments.n do
    if gpu.isarray(arguments[i]) then
      taken = taken + 1
      arguments[i] = arrays[taken]
    end
  end
  record.kernel = record.kernel or gpu.kernel(map, { name = "the function at " .. record.place })
  record.kernel:forall(
    math.min(out.size, 1 << 24),
    record.fn,
    out:flatten(),
    table.unpack(arguments, 1, arguments.n)
  )
  return out
end

-- C answers with the result; or with its dtype, where the function cannot be fused.
local function apply(record, ...)
  local fn, family, result = record.fn, record.family, nil
  for _, made in ipairs(family.plans) do
    result = result or core.apply(made, call, fn, false, ...)
  end
  if not result then
    local made = make_plan(family, record.dtype, record.place, fn, false, ...)
    families.add(family, made)
    result = core.apply(made, call, fn, false, ...)
  end
  if gpu.isarray(result) then return result end
  return run_alone(
    record,
    result or core.fail "the function's values changed while it was compiled",
    ...
  )
end

local function has_array(...)
  if select("#", ...) == 0 then return false end
  return gpu.isarray((...)) or has_array(select(2, ...))
end

---What messages call a function; and a key for what is compiled from it.
---@param fn function
---@return string place
---@return gpulua.Prototype
function vectorize.place(fn)
  if not core.source_of(fn) then return "[C]", prototypes.of(call) end
  local prototype = prototypes.of(fn)
  return prototype.source .. ":" .. prototype.first_line, prototype
end

---@param fn function
---@param options? { dtype: gpulua.Dtype? }
---@return function
function vectorize.vectorize(fn, options)
  local checks = new_checks "vectorize"
  if type(fn) ~= "function" then checks:mismatch(1, "function", fn) end
  local dtype = checks:options(2, options, { dtype = "string" }).dtype
  if dtype and not DTYPES[dtype] then checks:refuse(2, "unknown dtype '%s'", dtype) end
  local place, prototype = vectorize.place(fn)
  local record = {
    fn = fn,
    dtype = dtype,
    place = place,
    family = families.of(prototype, format("vectorize %s", dtype)),
  }
  -- With plain values this is only a call, so a kernel can compile it too.
  return function(...)
    if has_array(...) then return apply(record, ...) end
    if dtype then return gpu.cast(fn(...), dtype) end
    return (fn(...))
  end
end

return vectorize
