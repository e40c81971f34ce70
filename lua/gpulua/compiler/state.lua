-- What the compiler knows at one place in a kernel: the stack of every inlined call, and a heap of
-- the tables and closures that the kernel has made. These never exist at run time; only the
-- scalars in them do.
local values = require "gpulua.compiler.values"

---A reference is its own first record, so a table that is only read needs no place in any heap.
---@class gpulua.Record
---@field keys any[] in the order that they came, so that the CUDA is the same in every run
---@field fields table<any, gpulua.Value>
---@field nests? boolean whether a field may refer to the heap
---@field stamp? integer that of the one state that may change it in place

---@class gpulua.State
---@field slots table<integer, gpulua.Value>
---@field heap table<gpulua.Value, gpulua.Record> by reference: those changed since, and closures
---@field open table<integer, boolean> the slots that closures share; replaced, never changed
---@field twins gpulua.Value[][] pairs of records that may be one table at run time; likewise
---@field stamp integer
---@field top integer no slot above it matters
local State = {}
State.__index = State

---The key of a table's metatable in its record.
State.METATABLE = {}

local NONE, last_stamp = {}, 0

local function new_state(slots, top, open, twins)
  last_stamp = last_stamp + 1
  return setmetatable({
    slots = { table.unpack(slots, 1, top) },
    top = top,
    heap = {},
    open = open,
    twins = twins,
    stamp = last_stamp,
  }, State)
end

---@param top? integer
---@return gpulua.State
function State.new(top)
  return new_state(NONE, top or 0, NONE, NONE)
end

---@return gpulua.State
function State:copy()
  local copy = new_state(self.slots, self.top, self.open, self.twins)
  for reference, record in next, self.heap do
    copy.heap[reference] = record
  end
  last_stamp = last_stamp + 1
  self.stamp = last_stamp -- the records are shared from now on
  return copy
end

---@param kind string
---@param class? string
---@return gpulua.Value reference
function State:allocate(kind, class)
  return {
    kind = kind,
    class = class or kind,
    refers = true,
    is_reference = true,
    keys = { nil, nil, nil, nil }, -- room, since a table is slow to grow
    fields = { x = nil, y = nil, z = nil, w = nil },
    stamp = self.stamp,
  }
end

---@param reference gpulua.Value
---@return gpulua.Record
function State:record(reference)
  return self.heap[reference] or reference
end

---@param list gpulua.Value[]
---@return gpulua.Value reference to a table of them
function State:sequence(list)
  local reference = self:allocate "table"
  for i, value in ipairs(list) do
    self:set(reference, i, value)
  end
  return reference
end

---@param reference gpulua.Value
---@param key any
---@return gpulua.Value
function State:get(reference, key)
  return (self.heap[reference] or reference).fields[key] or values.NIL
end

---@param reference gpulua.Value
---@param key any
---@param value gpulua.Value
function State:set(reference, key, value)
  local record = self.heap[reference] or reference
  if record.stamp ~= self.stamp then
    record = {
      keys = { table.unpack(record.keys) },
      fields = values.with(record.fields),
      nests = record.nests,
      stamp = self.stamp,
    }
    self.heap[reference] = record
  end
  local keys, fields = record.keys, record.fields
  if not fields[key] then keys[#keys + 1] = key end
  fields[key] = value
  if value.refers then record.nests = true end
end

---Whether a write to this table needs no thought: it has no metatable, and no table has a twin.
---@param reference gpulua.Value
---@return boolean
function State:is_plain(reference)
  return not self.twins[1] and not (self.heap[reference] or reference).fields[State.METATABLE]
end

---The live slots, and those that only a closure can still read.
---@param live integer[]
---@return integer[]
function State:roots(live)
  if not next(self.open) then return live end
  local set, roots = values.with(self.open), {}
  for _, slot in ipairs(live) do
    set[slot] = true
  end
  for slot in next, set do
    roots[#roots + 1] = slot
  end
  table.sort(roots)
  return roots
end

---The first of these slots from which some value that passes the test can be reached.
---@param slots integer[]
---@param test fun(value: gpulua.Value): any
---@return integer?
function State:find(slots, test)
  local seen = {}
  local function reaches(value)
    if seen[value] then return false end
    seen[value] = true
    if test(value) then return true end
    for _, part in ipairs(value.options or value) do
      if reaches(part) then return true end
    end
    for _, field in next, value.is_reference and self:record(value).fields or NONE do
      if reaches(field) then return true end
    end
  end
  for _, slot in ipairs(self:roots(slots)) do
    if self.slots[slot] and reaches(self.slots[slot]) then return slot end
  end
end

---The records that may be the same table as this one.
---@param reference gpulua.Value
---@return table<gpulua.Value, boolean>
function State:twins_of(reference)
  local twins = {}
  for _, pair in ipairs(self.twins) do
    if pair[1] == reference then twins[pair[2]] = true end
    if pair[2] == reference then twins[pair[1]] = true end
  end
  return twins
end

return State
