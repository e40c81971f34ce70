-- Where paths meet: one state that stands for each of theirs, and the copies that each must make on
-- its way in. A scalar gets a variable of the join's own only where the paths differ.
--
-- Tables are matched by where they are found, so `v = v + w` in a loop is one table whose fields
-- vary. A table that matches two others yields two records, noted as twins.
local State = require "gpulua.compiler.state"
local values = require "gpulua.compiler.values"

local NIL, ABSENT = values.NIL, {}

-- What an integer that changes in a loop is first taken to stay within.
local LOOP_BOUND = values.SMALL + values.SMALL // 2

---@class gpulua.Join
---@field output gpulua.Output
---@field is_loop boolean
---@field state gpulua.State
---@field changed boolean whether the last path needed a wider state
---@field own_copies string[] what the first path must copy, if there has been one other
---@field package earlier gpulua.Join?
---@field package copies string[]
---@field package other gpulua.State
---@field package result gpulua.State
---@field package partners table what each of our tables first matched
---@field package rematches table[] the other matches
---@field package taken table the other path's tables that have matched
---@field package repeats any whether some record has matched twice
local Join = {}
Join.__index = Join

local function is_subset(set, of)
  for member in next, set do
    if not of[member] then return false end
  end
  return true
end

local function covers(held, new)
  if held.type == "integer" then
    return new.type == "integer" and held.low <= new.low and new.high <= held.high
  elseif held.type then
    return values.later(held.type, new.type) == held.type
      and (held.blurred or not (new.blurred or new.type == "integer"))
  end
  return not held.sources or is_subset(new.sources, held.sources)
end

function Join:variable(held, new)
  local value
  if held.type == "integer" and new.type == "integer" then
    local low, high = math.min(held.low, new.low), math.max(held.high, new.high)
    if self.is_loop and not covers(held, new) then
      local fits = low >= -LOOP_BOUND and high <= LOOP_BOUND
      if fits then
        low, high = low < 0 and -LOOP_BOUND or 0, LOOP_BOUND
      else
        low, high = nil, nil
      end
    end
    value = values.integer("", low, high)
  elseif held.type then
    value = values.float(values.later(held.type, new.type), "")
    value.blurred = held.blurred or new.blurred or held.type == "integer" or new.type == "integer"
  else
    value = { kind = held.kind, class = held.class, ctype = held.ctype }
    value.sources = held.sources and values.with(held.sources, new.sources)
  end
  value.code, value.join = self.output:variable(value.ctype), self
  self.changed = true
  return value
end

local function add_copy(copies, variable, value)
  local length = #copies
  copies[length + 1] = variable.code
  copies[length + 2] = values.as(value, variable.ctype)
end

-- Either side may be missing, where only the other holds this option of a union. `is_copy` says
-- that `held` also stands somewhere else in the result, which keeps its variables.
function Join:scalar(held, new, is_copy)
  local is_own = held and held.join == self
  if not new then return is_copy and is_own and self:variable(held, held) or held end
  if held and self.earlier and new.join ~= self.earlier then return held end
  if not held then
    if new.known then return new end
    held = self:variable(new, new)
  elseif held.code == new.code and held.type == new.type and not (is_copy and is_own) then
    local limit = held.limit == new.limit and held.slack == new.slack and held.limit or nil
    if held.type ~= "integer" or covers(held, new) and held.limit == limit then return held end
    self.changed = true
    return values.with(held, {
      low = math.min(held.low, new.low),
      high = math.max(held.high, new.high),
      limit = limit or false,
      slack = limit and held.slack or false,
    })
  elseif is_copy or not is_own or not covers(held, new) then
    local old = held
    held = self:variable(old, new)
    add_copy(self.own_copies, held, old)
  end
  add_copy(self.copies, held, new)
  return held
end

function Join:record(ours, theirs, is_copy)
  local keys, fields, is_same, nests = (ours or theirs).keys, {}, ours ~= nil, nil
  for i = 1, #keys do
    local key = keys[i]
    local held = ours and ours.fields[key]
    local field = self:value(held, theirs and (theirs.fields[key] or NIL), is_copy)
    fields[key], is_same, nests = field, is_same and field == held, nests or field.refers
  end
  local their_keys = theirs and theirs.keys or ABSENT
  for i = 1, #their_keys do
    local key = their_keys[i]
    if not fields[key] then
      keys, is_same = values.with(keys), false
      keys[#keys + 1], fields[key] = key, self:value(NIL, theirs.fields[key], is_copy)
      nests = nests or fields[key].refers
    end
  end
  return is_same and ours or { keys = keys, fields = fields, nests = nests }
end

-- A table keeps its reference in its first match, and needs a new one for any other.
function Join:reference(held, new)
  local partners, reference = self.partners, held
  local partner = partners[held]
  if partner == (new or ABSENT) then return held end
  local is_copy = not held or partner ~= nil
  if is_copy then
    for _, match in ipairs(self.rematches) do
      if match.held == held and match.new == new then return match.reference end
    end
    reference, self.changed, self.repeats = values.with(held or new), true, true
    table.insert(self.rematches, { reference = reference, held = held, new = new })
  else
    partners[held] = new or ABSENT
  end
  if new then
    if self.taken[new] then self.repeats = true end
    self.taken[new] = true
  end

  local ours, theirs = self.state.heap[held] or held, self.other.heap[new] or new
  local is_settled = ours == theirs and not ours.nests and not is_copy
  local record = is_settled and ours or self:record(ours, theirs, is_copy)
  if record ~= reference or reference.prototype then self.result.heap[reference] = record end
  return reference
end

function Join:alike(held, new, is_copy)
  local model = held or new
  if model.is_reference then return self:reference(held, new) end
  if model.code then return self:scalar(held, new, is_copy) end
  if model.kind == "nil" then return NIL end
  local result = model
  for i = 1, #model do
    local part = self:value(held and held[i], new and new[i], is_copy)
    if part ~= model[i] then
      if result == model then result = values.with(model) end
      result[i], result.refers = part, result.refers or part.refers
    end
  end
  return result
end

local function options_of(value)
  return value and (value.options or { value }) or ABSENT
end

local function option_like(options, model)
  for _, option in ipairs(options) do
    if option.class == model.class then return option end
  end
end

function Join:value(held, new, is_copy)
  if held == new and not held.refers and not is_copy then return held end
  local class = (held or new).class
  if class and class == (new or held).class then return self:alike(held, new, is_copy) end
  local ours, theirs, options = options_of(held), options_of(new), {}
  for i, option in ipairs(ours) do
    options[i] = self:alike(option, option_like(theirs, option), is_copy)
  end
  for _, option in ipairs(theirs) do
    if not option_like(ours, option) then
      options[#options + 1], self.changed = self:alike(nil, option, is_copy), true
    end
  end
  local function tag(value)
    return value and (value.tag or self.output:tag(value.class))
  end
  return values.union(self:scalar(tag(held), tag(new), is_copy), options)
end

local function may_be_one(state, a, b)
  return a and b and (a == b or state.twins[1] and state:twins_of(a)[b])
end

function Join:find_twins()
  local made, twins = self.rematches, {}
  for held, new in next, self.partners do
    made[#made + 1] = { reference = held, held = held, new = new ~= ABSENT and new or nil }
  end
  for i, a in ipairs(made) do
    for j = 1, i - 1 do
      local b = made[j]
      local were = may_be_one(self.state, a.held, b.held)
      if were or may_be_one(self.other, a.new, b.new) then
        twins[#twins + 1] = { a.reference, b.reference }
        self.changed = self.changed or not were
      end
    end
  end
  return twins
end

---Widens the state, if need be, to stand for another path too.
---@param other gpulua.State
---@param live integer[] the slots that matter from here on
---@return string[] copies what that path must copy, for as long as the state stays as it now is
function Join:absorb(other, live)
  local held, result = self.state, State.new(self.state.top)
  self.repeats = false
  self.other, self.result, self.copies, self.own_copies = other, result, {}, {}
  self.partners, self.rematches, self.taken = {}, {}, {}
  self.changed = other.open ~= held.open and not is_subset(other.open, held.open)
  result.open = self.changed and values.with(held.open, other.open) or held.open
  local roots, our_slots, their_slots, slots =
    result:roots(live), held.slots, other.slots, result.slots
  for i = 1, #roots do
    local slot = roots[i]
    local ours, theirs = our_slots[slot], their_slots[slot]
    if ours == theirs then
      if ours then slots[slot] = ours.refers and self:value(ours, ours, false) or ours end
    elseif ours and theirs or result.open[slot] and (ours or theirs) then
      slots[slot] = self:value(ours, theirs, false)
    elseif ours and self.earlier then
      slots[slot] = self:value(ours, nil, false)
    elseif ours then
      self.changed = true
    end
  end
  if self.repeats or held.twins[1] or other.twins[1] then result.twins = self:find_twins() end
  self.state = result
  return self.copies
end

---Starts from what varied in this loop in an outer loop's last round, rather than learn it again.
---@param earlier gpulua.Join
---@param live integer[]
function Join:recall(earlier, live)
  self.earlier = earlier
  self:absorb(earlier.state, live)
  self.earlier = nil
end

---Gives a loop's counter its variable at once, which saves going round the loop to learn as much.
---@param slot integer
function Join:vary(slot)
  local value = self.state.slots[slot]
  if value.type then self.state.slots[slot] = self:variable(value, value) end
end

---@param output gpulua.Output
---@param state gpulua.State that of the first path
---@return gpulua.Join
return function(output, state)
  return setmetatable({
    output = output,
    state = state,
    is_loop = false,
    changed = false,
    -- Room for the rest, since a table is slow to grow.
    copies = nil,
    own_copies = nil,
    partners = nil,
    rematches = nil,
    taken = nil,
  }, Join)
end
