-- Whatever a kernel reads of its arguments, upvalues and globals becomes a step of a plan: how to
-- reach the value, and what was assumed of it. src/bind/kernels/plan.c follows it at each launch.
--
-- A table that is indexed at run time is a list. Its elements become rows of bytes, with steps of
-- their own: one for each sort of value that some element has in that place.
local core = require "gpulua.core"
local library = require "gpulua.compiler.library"
local prototypes = require "gpulua.compiler.prototypes"
local values = require "gpulua.compiler.values"

local SMALL, format = values.SMALL, string.format
local MOST_OPTIONS, MOST_STEPS, MOST_NESTING = 32, 4000, 20

---One way that a host value can be. plan.h lists each `access` and `test`.
---@class gpulua.Step
---@field access string
---@field key any
---@field test string
---@field parent gpulua.Step?
---@field scope gpulua.Scope
---@field name string what messages call it
---@field path string what tells it from others in the next translation too
---@field samples any[] its values at this launch: one, or one for each row
---@field [string] any

---@class gpulua.Scope
---@field steps gpulua.Step[]
---@field lists { parent: gpulua.Step, scope: gpulua.Scope, offset: integer? }[]
---@field first_step integer? its place among all of a plan's steps
---@field depth integer
---@field bytes integer of a row
---@field name string? of the constant that gives them

---What translations of one function have learnt, by path.
---@class gpulua.Lessons
---@field pinned table<string, boolean> values to compile in
---@field looked_up table<string, boolean> fields whose `__index` function cannot be compiled
---@field wide table<string, boolean> integers that have not been small
---@field is_large boolean whether an array or the grid has not been

---@class gpulua.Steps
---@field machine gpulua.Machine
---@field lessons gpulua.Lessons
---@field top gpulua.Scope
---@field rows gpulua.Scope[]
---@field seen table<any, gpulua.Step> the tables and functions that have a step at the top
---@field step_count integer
local Steps = {}
Steps.__index = Steps

local function sort_of(value)
  local kind = type(value)
  if kind == "function" and not library.find(value) then return prototypes.of(value) end
  if kind == "function" or kind == "string" or rawequal(value, core.gpu.null) then
    return value, "constant"
  end
  if kind == "userdata" and core.gpu.isarray(value) then return value.dtype, "array" end
  if kind == "userdata" and core.is_list(value) then return "list", "list" end
  if getmetatable(value) == "gpulua.complex" and kind == "userdata" then
    return "complex", "complex"
  end
  return kind, (kind == "userdata" or kind == "thread") and "opaque" or kind
end

local function is_uniform(samples)
  for i = 2, #samples do
    if not rawequal(samples[i], samples[1]) then return false end
  end
  return true
end

function Steps:settle_number(step)
  local integers, is_small = 0, true
  for _, number in ipairs(step.samples) do
    if math.type(number) == "integer" then
      integers, is_small = integers + 1, is_small and -SMALL <= number and number <= SMALL
    end
  end
  if integers < #step.samples then return integers == 0 and "float" or "number" end
  self.lessons.wide[step.path] = self.lessons.wide[step.path] or not is_small
  return self.lessons.wide[step.path] and "integer" or "small"
end

function Steps:settle_array(step)
  local first = step.samples[1]
  step.dtype, step.rank, step.contiguous = first.dtype, first.ndim, true
  for _, array in ipairs(step.samples) do
    if array.ndim ~= step.rank then step.rank = nil end
    step.contiguous = step.contiguous and array.contiguous
    if not self.lessons.is_large and not core.is_small(array) then
      self.lessons.is_large = true
      error { restart = true }
    end
  end
  if not step.rank and not step.contiguous then
    self.machine:give_up(
      "the arrays in '%s' differ in their number of axes, so each must be contiguous; pass a "
      .. ":copy() of each view",
      step.name
    )
  end
  step.lengths = {}
  for axis = 1, step.rank or 0 do
    step.lengths[axis] = self.lessons.pinned[step.path .. "#" .. axis] and first.shape[axis] or -1
  end
end

-- A step for a table or function that the plan itself holds.
function Steps:root(object, name, path)
  return self:node(
    { access = "constant", key = object, name = name, path = path, scope = self.top },
    { object },
    1
  )[1]
end

-- A class is reached again through its methods' upvalues, and must be known for the same table.
function Steps:settle_identity(step)
  local object = step.samples[1]
  if not is_uniform(step.samples) then return end
  if not self.seen[object] and step.scope ~= self.top and step.access == "upvalue" then
    self:root(object, step.name, step.path)
  end
  if self.seen[object] then
    step.test, step.same = "same", self.seen[object]
  elseif step.scope == self.top then
    self.seen[object] = step
  end
end

function Steps:settle(step)
  local test = step.test
  if (test == "number" or test == "boolean") and self.lessons.pinned[step.path] then
    step.test, step.constant = "constant", step.samples[1]
  elseif test == "number" then
    step.test = self:settle_number(step)
  elseif test == "array" then
    self:settle_array(step)
  elseif test == "table" or test == "function" then
    self:settle_identity(step)
  end
  table.insert(step.scope.steps, step)
  step.position, step.children = #step.scope.steps, {}
  self.step_count = self.step_count + 1
  step.number = self.step_count
  if self.step_count > MOST_STEPS then
    self.machine:give_up(
      "the kernel reads more than %d values from outside; put them in an array, or in a table that "
      .. "it loops over",
      MOST_STEPS
    )
  end
end

-- The steps for one place in the host's data: one for each sort of value that is there.
function Steps:node(model, samples, count)
  local node, by_test = {}, {}
  for i = 1, count do
    local sort, test = sort_of(samples[i])
    test = test or "function"
    by_test[test] = by_test[test] or {}
    local step = by_test[test][sort]
    if not step then
      step = values.with(model)
      step.test, step.samples, step.constant = test, {}, test == "constant" and sort or nil
      step.prototype = test == "function" and sort or nil
      by_test[test][sort], node[#node + 1] = step, step
    end
    step.samples[#step.samples + 1] = samples[i]
  end
  if #node > MOST_OPTIONS then
    self.machine:give_up(
      "'%s' has more than %d kinds of value, strings or functions; use numbers",
      model.name,
      MOST_OPTIONS
    )
  end
  for i, step in ipairs(node) do
    step.has_next = i < #node
    self:settle(step)
  end
  return node
end

local READERS = {
  upvalue = core.upvalue,
  field = rawget,
  metatable = core.metatable_of,
  identity = core.address,
  part = function(number, which)
    return which == 1 and number.re or number.im
  end,
  length = function(object)
    return type(object) == "table" and rawlen(object) or #object
  end,
}

function Steps.name_of(parent, access, key)
  if access == "upvalue" then return parent.prototype.upvalues[key].name or "?" end
  if access ~= "field" then return parent.name end
  if type(key) ~= "string" then return format("%s[%s]", parent.name, key) end
  return parent.name == "_ENV" and key or parent.name .. "." .. key
end

-- The steps for what a table, list or function holds.
function Steps:below(parent, access, key, name, path)
  local children, place = parent.children[access] or {}, key == nil and access or key
  parent.children[access] = children
  if not children[place] then
    local samples = {}
    for i, object in ipairs(parent.samples) do
      samples[i] = READERS[access](object, key)
    end
    local model = {
      access = access,
      key = key,
      parent = parent,
      scope = parent.scope,
      name = name or Steps.name_of(parent, access, key),
      path = path or format("%s/%s%q", parent.path, access, key),
    }
    if access == "identity" then self.lessons.wide[model.path] = true end
    children[place] = self:node(model, samples, #parent.samples)
  end
  return children[place]
end

local function is_sequence(object)
  local length, count = rawlen(object), 0
  for key in next, object do
    if type(key) == "number" then
      if math.type(key) ~= "integer" or key < 1 or key > length then return false end
      count = count + 1
    end
  end
  return count == length
end

function Steps:elements_of(parent)
  local elements = {}
  for _, object in ipairs(parent.samples) do
    if parent.test == "table" and not is_sequence(object) then
      self.machine:give_up(
        "'%s' is indexed at run time, so its numbered keys must run from 1 with no gaps",
        parent.name
      )
    end
    table.move(object, 1, READERS.length(object), #elements + 1, elements)
  end
  return elements
end

function Steps:list(parent)
  if parent.scope.depth >= MOST_NESTING then
    self.machine:give_up("lists nest more than %d deep in '%s'", MOST_NESTING, parent.name)
  end
  local elements = self:elements_of(parent)
  local scope = {
    steps = {},
    lists = {},
    bytes = 0,
    depth = parent.scope.depth + 1,
    name = "ROW" .. #self.rows + 1,
  }
  local list = { parent = parent, scope = scope, name = parent.name }
  list.node = self:node(
    { access = "element", scope = scope, name = parent.name .. "[]", path = parent.path .. "[]" },
    elements,
    #elements
  )
  table.insert(parent.scope.lists, list)
  table.insert(self.rows, scope)
  return list
end

return Steps
