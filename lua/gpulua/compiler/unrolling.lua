-- `for k = 1, 3 do t[k] = 0 end` makes a table with fixed keys, but only turn by turn is each key
-- known. So where such a refusal falls in a loop whose turns can be counted, the translation starts
-- again and writes that loop out. Any other loop stays one, for the C compiler to judge.
local MOST_TURNS = 64

local unrolling = {}

---Called as a path comes to a loop's head. A counter has `start` if its turns can be counted.
---@param m gpulua.Machine
---@param frame gpulua.Frame
---@param head gpulua.Block
function unrolling.consider(m, frame, head)
  local slot = head[1].counter and frame.base + head[1].counter
  local start = slot and m.state.slots[slot].start
  if not start then return end
  frame.countable[#frame.countable + 1] = head
  if m.unrolled[head] then
    m.state.slots[slot], frame.loops[head] = start, { turns = 1 }
  end
end

---Forgets the paths of one turn, before the next.
---@param m gpulua.Machine
---@param frame gpulua.Frame
---@param head gpulua.Block
function unrolling.next_turn(m, frame, head)
  local loop = frame.loops[head]
  loop.turns, frame.turns = loop.turns + 1, frame.turns + 1
  local last_turn = MOST_TURNS + (head[1].op == "iterate" and 1 or 0) -- to find the end
  if loop.turns > last_turn then
    m.unrolled[head] = false
    error { restart = true }
  end
  for position = head.position + 1, head.last_position do
    local block = frame.blocks[position]
    frame.arrivals[block], frame.loops[block] = nil, nil
  end
end

---The innermost loop around the running instruction that is still to be tried.
---@param m gpulua.Machine
---@return gpulua.Block?
function unrolling.candidate(m)
  local frame = m.frame
  while frame do
    for i = frame.countable and #frame.countable or 0, 1, -1 do
      local head = frame.countable[i]
      local is_around = head.position <= frame.position and frame.position <= head.last_position
      if is_around and m.unrolled[head] == nil then return head end
    end
    frame = frame.caller
  end
end

---Whether a loop around this write seems to be counting through keys that the table lacks.
---@param m gpulua.Machine
---@param object gpulua.Value
---@param index gpulua.Value
---@return boolean
function unrolling.may_add_keys(m, object, index)
  if not index.low or index.high - (index.low + 0.0) >= MOST_TURNS then return false end
  for key = index.low, index.high do
    if m.state:get(object, key).kind == "nil" then return unrolling.candidate(m) ~= nil end
  end
  return false
end

return unrolling
