-- The host's values, as a kernel sees them. Whatever it reads of its arguments, upvalues and
-- globals becomes a step of a plan: how to reach the value, what was assumed of it, and where it
-- goes in the kernel's parameters. src/bind/kernels/plan.c follows the plan at each launch.
--
-- A table that is indexed at run time is a list. Its elements become rows of bytes, with steps of
-- their own; where they differ in kind, a row holds a tag and the kernel sees a union.
local arrays = require "gpulua.compiler.arrays"
local core = require "gpulua.core"
local library = require "gpulua.compiler.library"
local prototypes = require "gpulua.compiler.prototypes"
local values = require "gpulua.compiler.values"

local DTYPES = core.dtypes()
local SMALL, format = values.SMALL, string.format
local MOST_OPTIONS, MOST_STEPS, MOST_NESTING = 32, 4000, 20
local BYTES = { bool = 1, int = 4, float = 4 }

---One way that a host value can be. The capitalised names in plan.h list `access` and `test`.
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
---@field depth integer
---@field bytes integer of a row
---@field name string? of the constant that gives them

---What translations of one function have learnt, by path.
---@class gpulua.Lessons
---@field pinned table<string, boolean> values to compile in
---@field wide table<string, boolean> integers that have not been small
---@field is_large boolean whether an array or the grid has not been

---@class gpulua.Capture
---@field machine gpulua.Machine
---@field lessons gpulua.Lessons
---@field top gpulua.Scope
---@field rows gpulua.Scope[]
---@field parameters { owner: table, slot: string, ctypes: string[], names: string[] }[]
---@field seen table<any, gpulua.Step> the tables and functions that have a step at the top
---@field step_count integer
local Capture = {}
Capture.__index = Capture

-- ---- Sorting samples into steps

local function sort_of(value)
  local kind = type(value)
  if kind == "function" and not library.find(value) then return prototypes.of(value) end
  if kind == "function" or kind == "string" or rawequal(value, core.gpu.null) then
    return value, "constant"
  end
  if kind == "userdata" and core.gpu.isarray(value) then return value.dtype, "array" end
  if kind == "userdata" and core.is_list(value) then return "list", "list" end
  return kind, (kind == "userdata" or kind == "thread") and "opaque" or kind
end

local function is_uniform(samples)
  for i = 2, #samples do
    if not rawequal(samples[i], samples[1]) then return false end
  end
  return true
end

function Capture:settle_number(step)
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

function Capture:settle_array(step)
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
    self.machine:refuse(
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

-- A class is reached again through its methods' upvalues, and must be known for the same table.
function Capture:settle_identity(step)
  local object = step.samples[1]
  if not is_uniform(step.samples) then return end
  if not self.seen[object] and step.scope ~= self.top and step.access == "upvalue" then
    self:node(
      { access = "constant", key = object, name = step.name, path = step.path, scope = self.top },
      { object },
      1
    )
  end
  if self.seen[object] then
    step.test, step.same = "same", self.seen[object]
  elseif step.scope == self.top then
    self.seen[object] = step
  end
end

function Capture:settle(step)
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
function Capture:node(model, samples, count)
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
    self.machine:refuse(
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

-- ---- From steps to values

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
  local size = BYTES[ctypes[1]] or 8
  if not owner[slot] then
    owner[slot] = (scope.bytes + size - 1) // size * size
    scope.bytes = owner[slot] + size * #ctypes
  end
  for i, ctype in ipairs(ctypes) do
    local code = format("field<%s>(%s, %d)", ctype, row.pointer.code, owner[slot] + size * (i - 1))
    codes[i] = self.machine.output:define {
      ctype = ctype,
      code = guard and guard.code .. " ? " .. code .. " : 0" or code,
    }.code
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
  return value
end

-- `guard` is false where the row does not exist.
function Capture:load(node, row, guard)
  local options, output = {}, self.machine.output
  for i, step in ipairs(node) do
    options[i] = self:value(step, row, guard)
    step.tag = output:tag(options[i].class).value
  end
  if #node == 1 then return options[1] end
  local tag = values.integer(self:fields(node, "tag_offset", { "int" }, row, guard)[1], 0, SMALL)
  for _, step in ipairs(node) do
    step.tag_offset = node.tag_offset
  end
  return values.union(tag, options)
end

local function row_of(owner)
  return owner[1] and { pointer = owner[1], scope = owner.step.scope }
end

local READERS = {
  upvalue = core.upvalue,
  field = rawget,
  metatable = core.metatable_of,
  identity = core.address,
  length = function(object)
    return type(object) == "table" and rawlen(object) or #object
  end,
}

local function name_of(parent, access, key)
  if access == "upvalue" then return parent.prototype.upvalues[key].name or "?" end
  if access ~= "field" then return parent.name end
  if type(key) ~= "string" then return format("%s[%s]", parent.name, key) end
  return parent.name == "_ENV" and key or parent.name .. "." .. key
end

---What a host's table, list or function holds, with no metamethod.
---@param owner gpulua.Value
---@param access "upvalue"|"field"|"metatable"|"identity"|"length"
---@param key? any
---@return gpulua.Value
function Capture:child(owner, access, key)
  local parent = owner.step
  local place = key == nil and access or format("%s%q", access, key)
  if not parent.children[place] then
    local samples = {}
    for i, object in ipairs(parent.samples) do
      samples[i] = READERS[access](object, key)
    end
    local model = {
      access = access,
      key = key,
      parent = parent,
      scope = parent.scope,
      name = name_of(parent, access, key),
      path = parent.path .. "/" .. place,
    }
    if access == "identity" then self.lessons.wide[model.path] = true end
    parent.children[place] = self:node(model, samples, #parent.samples)
  end
  return self:load(parent.children[place], row_of(owner))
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

function Capture:elements_of(parent)
  local elements = {}
  for _, object in ipairs(parent.samples) do
    if parent.test == "table" and not is_sequence(object) then
      self.machine:refuse(
        "'%s' is indexed at run time, so its numbered keys must run from 1 with no gaps",
        parent.name
      )
    end
    table.move(object, 1, READERS.length(object), #elements + 1, elements)
  end
  return elements
end

function Capture:list(parent)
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

---An element of a host's table or list; nothing if it has none.
---@param owner gpulua.Value
---@param position gpulua.Value from 0
---@param guard? gpulua.Value whether there is such an element, unless that is sure
---@return gpulua.Value?
function Capture:element(owner, position, guard)
  local parent = owner.step
  parent.list = parent.list or self:list(parent)
  local list = parent.list
  if #list.node == 0 then return nil end
  local first = list.first or self:fields(list, "offset", { "const char *" }, row_of(owner))[1]
  list.first = not owner[1] and first or nil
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

---Translates again with the host's values behind these compiled in, unless they all are already.
---@param list gpulua.Value[]
---@param kind? string to pin only values of this kind
function Capture:pin(list, kind)
  local seen, pinned, any = {}, self.lessons.pinned, false
  local pending = table.move(list, 1, #list, 1, {})
  while pending[1] do
    local value = table.remove(pending)
    if value.path and not pinned[value.path] and value.kind == (kind or value.kind) then
      pinned[value.path], any = true, true
    end
    for _, operand in ipairs(not seen[value] and value.from or {}) do
      pending[#pending + 1] = operand
    end
    seen[value] = true
  end
  if any then error { restart = true } end
end

---@param lessons gpulua.Lessons
---@return gpulua.Capture
return function(lessons)
  local top = { steps = {}, lists = {}, bytes = 0, depth = 0 }
  return setmetatable(
    { lessons = lessons, top = top, rows = {}, parameters = {}, seen = {}, step_count = 0 },
    Capture
  )
end
