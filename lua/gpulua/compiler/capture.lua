-- The host's values, as a kernel sees them: each step of a plan becomes parameters, or fields of a
-- row. Where a list's elements differ in kind, a row holds a tag, and the kernel sees a union.
local Steps = require "gpulua.compiler.steps"
local arrays = require "gpulua.compiler.arrays"
local core = require "gpulua.core"
local library = require "gpulua.compiler.library"
local lookups = require "gpulua.compiler.lookups"
local values = require "gpulua.compiler.values"

local DTYPES = core.dtypes()
local SMALL, format = values.SMALL, string.format

---@class gpulua.Capture: gpulua.Steps
---@field parameters { owner: table, slot: string, ctypes: string[], names: string[] }[]
---@field lookups table[] as lookups.lua takes them, with `found`
---@field found table
---@field seeds gpulua.Step?
---@field finder gpulua.Step? that table's step
local Capture = setmetatable({}, Steps)
Capture.__index = Capture

-- The code of some adjacent parameters, or fields of a row, whose offset goes to `owner[slot]`.
function Capture:fields(owner, slot, ctypes, row, guard)
  local codes, scope = {}, row and row.scope
  if not row then
    local name = string.match(owner.name or "", "([%w_]+)%W*$") or ""
    for i = 1, #ctypes do
      codes[i] = format("p%d_%s", self.machine.output:fresh(), string.sub(name, 1, 40))
    end
    table.insert(self.parameters, { owner = owner, slot = slot, ctypes = ctypes, names = codes })
    return codes
  end
  local size = values.size_of(ctypes[1])
  if not owner[slot] then
    owner[slot] = (scope.bytes + size - 1) // size * size
    scope.bytes = owner[slot] + size * #ctypes
  end
  for i = 1, #ctypes do
    local ctype, offset = ctypes[i], owner[slot] + size * (i - 1)
    local code = "field<" .. ctype .. ">(" .. row.pointer.code .. ", " .. offset .. ")"
    if guard then code = guard.code .. " ? " .. code .. " : 0" end
    codes[i] = self.machine.output:compute(ctype, code)
  end
  return codes
end

function Capture:array(step, row, guard)
  local is_flat = step.contiguous and (step.rank or 1) <= 1
  local ctypes = { DTYPES[step.dtype].ctype .. " *" }
  for i = 1, is_flat and 1 or 2 * step.rank do
    ctypes[i + 1] = "long long"
  end
  local codes, bound = self:fields(step, "offset", ctypes, row, guard), arrays.bound(self.machine)
  local lengths, strides = {}, not step.contiguous and {} or nil
  for axis = 1, step.rank or 1 do
    lengths[axis] = (step.lengths[axis] or -1) >= 0 and values.constant(step.lengths[axis])
      or values.integer(codes[1 + axis], 0, bound, "long long")
    if not row and not lengths[axis].known then lengths[axis].path = step.path .. "#" .. axis end
    if strides then
      strides[axis] = values.integer(codes[1 + step.rank + axis], -bound, bound, "long long")
    end
  end
  local pointer = {
    kind = "pointer",
    class = "pointer",
    code = codes[1],
    ctype = ctypes[1],
    sources = { [step] = true },
    is_parameter = not row,
  }
  return arrays.new(
    self.machine,
    step.dtype,
    pointer,
    lengths,
    strides,
    not step.rank and "ragged" or nil
  )
end

function Capture:scalar(step, row, guard)
  local function field(slot, ctype)
    return self:fields(step, slot, { ctype }, row, guard)[1]
  end
  local test = step.test
  local value
  if test == "boolean" then
    value = values.boolean(field("offset", "bool"))
  elseif test == "small" then
    value = values.integer(field("offset", "int"), step.access == "length" and 0 or -SMALL, SMALL)
  elseif test == "integer" then
    value = values.integer(field("offset", "long long"))
  else
    value = values.float("float", field("offset", "double"))
    value.single, value.blurred = field("single_offset", "float"), test == "number" or nil
  end
  value.path = not row and step.path or nil
  return value
end

local OBJECTS = { table = "host_table", list = "list", ["function"] = "host_function" }

---@return gpulua.Value
function Capture:value(step, row, guard)
  local test = step.test
  if step.value then return step.value end
  local value
  if test == "nil" then
    value = values.NIL
  elseif test == "same" then
    value = self:value(step.same)
  elseif OBJECTS[test] then
    value = {
      kind = OBJECTS[test],
      class = "host" .. step.number,
      step = step,
      prototype = step.prototype,
      row and row.pointer,
    }
  elseif test == "complex" then
    local re = self:load(self:below(step, "part", 1), row, guard)
    value = values.complex(re, self:load(self:below(step, "part", 2), row, guard))
  elseif test == "array" then
    value = self:array(step, row, guard)
  elseif test == "opaque" or step.constant == core.gpu.null then
    value = {
      kind = "opaque",
      class = test == "opaque" and "host" .. step.number or "null",
      type_name = type(step.samples[1]),
    }
  elseif test == "constant" then
    value = type(step.constant) == "function" and library.find(step.constant)
      or values.constant(step.constant)
  else
    value = self:scalar(step, row, guard)
  end
  step.value = not row and value or nil
  return value --[[@as gpulua.Value]]
end

function Capture:option(step, row, guard)
  local value = self:value(step, row, guard)
  step.tag = step.tag or self.machine.output:tag(value.class).value
  return value
end

-- `guard` is false where the row does not exist.
function Capture:load(node, row, guard)
  if #node == 1 then return self:option(node[1], row, guard) end
  local options = {}
  for i = 1, #node do
    options[i] = self:option(node[i], row, guard)
  end
  local tag = values.integer(self:fields(node, "tag_offset", { "int" }, row, guard)[1], 0, SMALL)
  for _, step in ipairs(node) do
    step.tag_offset = node.tag_offset
  end
  return values.union(tag, options)
end

local function row_of(owner)
  return owner[1] and { pointer = owner[1], scope = owner.step.scope }
end

---What a host's table, list or function holds, with no metamethod.
---@param owner gpulua.Value
---@param access "upvalue"|"field"|"metatable"|"identity"|"length"
---@param key? any
---@return gpulua.Value
function Capture:child(owner, access, key)
  local node = owner.step.children[access]
  node = node and node[key == nil and access or key] or self:below(owner.step, access, key)
  return not node[2] and node[1].value or self:load(node, row_of(owner))
end

---A field of a host's table, as the host finds it just before each launch.
---@param owner gpulua.Value
---@param key string
---@return gpulua.Value
function Capture:look_up(owner, key)
  local parent = owner.step
  parent.found = parent.found or {}
  if not parent.found[key] then
    local ok, value = pcall(function()
      return parent.samples[1][key]
    end)
    if not ok then self.machine:mistake("%s", value) end
    table.insert(self.lookups, { route = lookups.route(parent), key = key })
    self.found[#self.lookups] = value
    self.finder = self.finder or self:root(self.found, "_ENV", "found")
    parent.found[key] = self:below(
      self.finder,
      "field",
      #self.lookups,
      Steps.name_of(parent, "field", key),
      parent.path .. "/found " .. key
    )
  end
  return self:load(parent.found[key])
end

---An element of a host's table or list; nothing if it has none.
---@param owner gpulua.Value
---@param position gpulua.Value from 0
---@param guard? gpulua.Value whether there is such an element, unless that is sure
---@return gpulua.Value?
function Capture:element(owner, position, guard)
  local parent = owner.step
  parent.list = parent.list or self:list(parent)
  local list = parent.list
  local first = list.first or self:fields(list, "offset", { "const char *" }, row_of(owner))[1]
  list.first = not owner[1] and first or nil
  if #list.node == 0 then return nil end
  local pointer = self.machine.output:define {
    kind = "pointer",
    class = "pointer",
    ctype = "const char *",
    code = format("%s + bits(%s) * %s", first, position.code, list.scope.name),
  }
  return self:load(list.node, { pointer = pointer, scope = list.scope }, guard)
end

---The function that is being compiled (position 0), or one of its arguments.
---@param position integer
---@param value any
---@param name string
---@return gpulua.Value
function Capture:argument(position, value, name)
  local model = {
    access = "argument",
    key = position,
    name = name,
    path = tostring(position),
    scope = self.top,
  }
  return self:load(self:node(model, { value }, 1))
end

---An argument that is an array of this dtype, of which the code sees one element.
---@param position integer
---@param dtype string
function Capture:operand(position, dtype)
  self:settle {
    access = "argument",
    key = position,
    test = "operand",
    dtype = dtype,
    name = "#" .. position,
    scope = self.top,
  }
end

local SEEDS = setmetatable({}, {
  __index = function()
    return math.random(0)
  end,
})

---An integer that the host's `math.random` gives afresh for each launch.
---@return gpulua.Value
function Capture:seed()
  self.lessons.wide["seeds/found seed"] = true
  self.seeds = self.seeds or self:root(SEEDS, "_ENV", "seeds")
  return self:look_up(self:value(self.seeds), "seed")
end

-- Gathers the host's values behind one. Returns whether nothing else is behind it.
local function trace(value, sources, seen)
  if seen[value] == nil then
    local is_uniform = value.known or value.path or value.from
    sources[#sources + 1] = value.path and value
    for _, operand in ipairs(value.from or {}) do
      is_uniform = trace(operand, sources, seen) and is_uniform
    end
    seen[value] = is_uniform and true or false
  end
  return seen[value]
end

---Translates again with the host's values behind these compiled in, unless they all are already.
---One that differs between threads is passed over, since that would not make it known.
---@param list gpulua.Value[]
---@param kind? string to pin only values of this kind
function Capture:pin(list, kind)
  local pinned, any, found, seen = self.lessons.pinned, false, {}, {}
  for _, value in ipairs(list) do
    if trace(value, {}, seen) then found[#found + 1] = value end
  end
  local sources = {}
  trace({ from = found }, sources, {})
  for _, source in ipairs(sources) do
    if not pinned[source.path] and source.kind == (kind or source.kind) then
      pinned[source.path], any = true, true
    end
  end
  if any then error { restart = true } end
end

---@param lessons gpulua.Lessons
---@return gpulua.Capture
return function(lessons)
  local top = { steps = {}, lists = {}, bytes = 0, depth = 0 }
  return setmetatable({
    lessons = lessons,
    top = top,
    rows = {},
    parameters = {},
    lookups = {},
    found = {},
    seen = {},
    step_count = 0,
  }, Capture)
end
