-- Functions made inside a kernel, and upvalues. As in Lua, a captured local stays in its slot while
-- it is in scope, and then moves to a cell.
local values = require "gpulua.compiler.values"

local closures = {}

local function running(m)
  return m.state.slots[m.frame.base - 1]
end

---@param m gpulua.Machine
---@param prototype gpulua.Prototype
---@return gpulua.Value
function closures.make(m, prototype)
  local state, outer = m.state, running(m)
  local closure = state:allocate("closure", tostring(prototype))
  closure.prototype, state.heap[closure] = prototype, state:record(closure) -- for `close` to find
  for i, upvalue in ipairs(prototype.upvalues) do
    local slot, index = m.frame.base + upvalue.index, upvalue.index + 1
    if upvalue.in_stack then
      state.open = values.with(state.open, { [slot] = true })
      state:set(closure, i, { kind = "open", class = "open" .. slot, slot = slot })
    elseif outer.kind == "closure" then
      state:set(closure, i, state:get(outer, index))
    else
      state:set(
        closure,
        i,
        values.compound {
          kind = "outside",
          class = outer.class .. "." .. index,
          index = index,
          outer,
        }
      )
    end
  end
  return closure
end

---@param m gpulua.Machine
---@param index integer
---@return gpulua.Value
function closures.read(m, index)
  local owner = running(m)
  if owner.kind == "closure" then
    local link = m:choose(m.state:get(owner, index))
    if link.kind == "open" then return m.state.slots[link.slot] end
    if link.kind == "cell" then return m.state:get(link, 1) end
    owner, index = link[1], link.index
  end
  return m.capture:child(owner, "upvalue", index)
end

---@param m gpulua.Machine
---@param index integer
---@param value gpulua.Value
function closures.write(m, index, value)
  local owner, name = running(m), m.frame.prototype.upvalues[index].name or "?"
  local link = owner.kind == "closure" and m:choose(m.state:get(owner, index))
  if not link or link.kind == "outside" then
    m:refuse(
      "cannot assign '%s', which lives outside the kernel; write to an array, with gpu.atomic if "
      .. "threads share the element",
      name
    )
  elseif link.kind == "open" then
    m.state.slots[link.slot] = value
  else
    m:check_unshared(link, name)
    m.state:set(link, 1, value)
  end
end

local function close_link(m, link, first, cells)
  for _, option in ipairs(link.options or {}) do
    if option.kind == "open" and option.slot >= first then
      m:refuse(
        "closures from different turns of a loop meet in one variable; keep their values in a table"
      )
    end
  end
  if link.kind ~= "open" or link.slot < first then return nil end
  if not cells[link.slot] then
    cells[link.slot] = m.state:allocate "cell"
    m.state:set(cells[link.slot], 1, m.state.slots[link.slot])
  end
  return cells[link.slot]
end

---Ends the scope of the registers from this one on.
---@param m gpulua.Machine
---@param register integer
function closures.close(m, register)
  local state = m.state
  if not next(state.open) then return end
  local first, open, any = m.frame.base + register, {}, false
  for slot in next, state.open do
    if slot < first then
      open[slot] = true
    else
      any = true
    end
  end
  if not any then return end
  local cells = {}
  for reference, record in next, values.with(state.heap) do
    for _, key in ipairs(reference.kind == "closure" and record.keys or {}) do
      local cell = close_link(m, record.fields[key], first, cells)
      if cell then state:set(reference, key, cell) end
    end
  end
  state.open = open
end

return closures
