-- The Lua side of `gpu.kernel(function … end)`. src/bind/kernels/function.c launches such a kernel,
-- and calls here only when no plan fits the launch.
local core = require "gpulua.core"
local families = require "gpulua.compiler.families"
local flow = require "gpulua.compiler.flow"
local plan = require "gpulua.compiler.plan"
local prototypes = require "gpulua.compiler.prototypes"
local translate = require "gpulua.compiler.translate"

local format = string.format
local checks = require "gpulua.functions.checks" "kernel"

local kernel = {}

---A kernel's user value. C reads its first two entries.
---@class gpulua.FunctionKernel
---@field [1] function
---@field [2] userdata[] its family's plans
---@field family gpulua.Family
---@field name string
---@field options table

local OPTIONS = { name = "string", checks = "boolean", interpret = "boolean", flags = "table" }
local FOR_SOURCE = { defines = true, include = true, instances = true }

local function check_options(given)
  if given ~= nil and type(given) ~= "table" then checks:mismatch(2, "table of options", given) end
  local options = {}
  for key, value in next, given or {} do
    if key == "flags" and type(value) == "string" then value = { value } end
    if FOR_SOURCE[key] then
      checks:refuse(
        2,
        "'%s' is for CUDA source; a Lua kernel reads its upvalues and arguments",
        key
      )
    elseif not OPTIONS[key] then
      checks:refuse(2, "unknown option '%s'; use name, checks, flags or interpret", key)
    elseif type(value) ~= OPTIONS[key] then
      checks:mismatch(2, format("%s for '%s'", OPTIONS[key], key), value)
    end
    options[key] = value
  end
  local flags = {}
  for i, flag in ipairs(options.flags or {}) do
    flags[i] = type(flag) == "string" and flag or checks:mismatch(2, "string in 'flags'", flag)
  end
  options.flags = flags
  return options
end

---@param fn function
---@param options any
---@return gpulua.FunctionKernel
---@return table properties
function kernel.create(fn, options)
  if not core.source_of(fn) then
    checks:refuse(1, "a C function cannot be compiled; call it from a function written in Lua")
  end
  options = check_options(options)
  local prototype, params = prototypes.of(fn), {}
  local name = options.name or prototype.source .. ":" .. prototype.first_line
  local family = families.of(
    prototype,
    format("kernel %q %s %q", name, options.checks, table.concat(options.flags, "\n"))
  )
  for i = 1, prototype.parameter_count do
    params[i] = { name = flow.local_name(prototype, i - 1, 1) or ("#" .. i), type = "any" }
  end
  local record = {
    fn,
    options.interpret and {} or family.plans,
    family = family,
    name = name,
    options = options,
  }
  return record, { name = name, params = params }
end

local function check_count(record, count)
  local prototype = record.family.prototype
  local most = prototype.parameter_count
  if count <= most or prototype.is_vararg then return end
  core.fail(
    format(
      "kernel '%s' takes %d argument%s, got %d",
      record.name,
      most,
      most == 1 and "" or "s",
      count
    )
  )
end

local SOURCE = [[
#include "lua/threads.cuh"

extern "C" __global__ void lua_kernel(%s) {
  gpulua::await_last_kernel();
%s
}
]]

local function translate_kernel(record, ...)
  check_count(record, select("#", ...))
  local target = {
    fail = "stop(sites, %d, %s, %s);",
    checks = record.options.checks ~= false,
    has_threads = true,
  }
  local translation = translate(record[1], table.pack(...), record.family.lessons, target)
  local parameters, bytes = plan.parameters(translation, 4)
  table.insert(parameters, 1, { ctype = "unsigned", name = "sites" })
  return format(SOURCE, plan.spell(parameters), translation.body), translation, bytes
end

---@param record gpulua.FunctionKernel
---@param ... any
---@return string
function kernel.source(record, ...)
  return (translate_kernel(record, ...))
end

-- Plans that differ only in what they check have the same source.
local compiled = setmetatable({}, { __mode = "v" })

---Adds a plan for this launch; or interprets it, and returns nothing.
---@param record gpulua.FunctionKernel
---@param shape table `is_large`, `grid`, and `block` unless the grid counts threads
---@param ... any
---@return userdata?
function kernel.miss(record, shape, ...)
  if record.options.interpret then
    check_count(record, select("#", ...))
    return require "gpulua.compiler.simulate".run(record[1], shape, ...)
  end
  local family, flags = record.family, record.options.flags
  family.lessons.is_large = family.lessons.is_large or shape.is_large
  local source, translation, bytes = translate_kernel(record, ...)
  local key = table.concat(flags, "\n") .. "\0" .. source
  local code = compiled[key]
    or core.compile(source, { flags = flags, name = "the CUDA for " .. record.name })
  compiled[key] = code
  local made = plan.make(
    translation,
    { kernel = code, name = record.name, bytes = bytes, argument_count = select("#", ...) }
  )
  families.add(family, made)
  return made
end

return kernel
