-- Runs a function's blocks in order. When a loop's body turns out to need a wider state than its
-- head assumed, the output is wound back, and the loop has another round.
local new_join = require "gpulua.compiler.join"
local unrolling = require "gpulua.compiler.unrolling"

local MOST_ROUNDS, NONE = 40, {}

local rounds = {}

---Notes a path that will arrive at a later block; or, for the frame itself, at its return.
---@param frame gpulua.Frame
---@param place gpulua.Block|gpulua.Frame
---@param edge table
function rounds.expect(frame, place, edge)
  frame.arrivals = frame.arrivals or {}
  local edges = frame.arrivals[place]
  if edges then
    edges[#edges + 1] = edge
  else
    frame.arrivals[place] = { edge }
  end
end

local function enter_loop(m, frame, block, edges)
  local loop = frame.loops[block]
  if not loop then
    loop = {
      rounds = 0,
      earlier_turns = frame.turns,
      live = m:live(block.live),
      join = edges[1] and new_join(m.output, edges[1].state:copy()),
    }
    frame.loops[block] = loop
    for i = 2, #edges do
      loop.join:absorb(edges[i].state, loop.live)
    end
    if loop.join then
      local key = not frame.is_speculative and m:call_path(frame, block)
      if m.loops[key] then loop.join:recall(m.loops[key], loop.live) end
      if key then m.loops[key] = loop.join end
      loop.join.is_loop = true
      if block[1].counter then loop.join:vary(frame.base + block[1].counter) end
    end
  end
  loop.lines, loop.refusals, loop.serial = #m.output.lines, #m.refusals, m.output:fresh()
  loop.is_stale = false
  for i = 1, #edges do
    edges[i].line.copies = loop.join:absorb(edges[i].state, loop.live)
  end
  loop.label = m:arrive(edges)
  m.state = loop.join and loop.join.state:copy()
end

local function truncate(list, length)
  for i = #list, length + 1, -1 do
    list[i] = nil
  end
end

-- Forgets all that has happened since the loop's head.
local function rewind(m, frame, head)
  local loop = frame.loops[head]
  loop.rounds = loop.rounds + 1
  if loop.rounds > MOST_ROUNDS then
    frame.instruction = head[1]
    m:give_up(
      "a table grows as this loop runs, or it follows a long chain of tables; use an array from "
      .. "gpu.zeros, or a sequence"
    )
  end
  frame.turns = loop.earlier_turns
  truncate(m.output.lines, loop.lines)
  truncate(m.refusals, loop.refusals)
  for _, edges in next, frame.arrivals do
    while edges[1] and edges[#edges].serial > loop.serial do
      edges[#edges] = nil
    end
  end
  for block in next, frame.loops do
    if block.position > head.position then frame.loops[block] = nil end
  end
end

local function enter(m, frame, block)
  local arrivals = frame.arrivals
  if block.is_loop and m.state and not frame.loops[block] then
    unrolling.consider(m, frame, block)
  end
  if frame.loops[block] and frame.loops[block].turns then return end
  if m.state and (block.is_loop or arrivals[block]) then rounds.expect(frame, block, m:depart()) end
  local edges = arrivals[block] or NONE
  if block.is_loop then
    enter_loop(m, frame, block, edges)
  elseif edges[1] then
    m:meet(edges, block.live)
    -- A `goto` into a loop's middle is followed again in each round.
    if #edges == 1 and next(frame.loops) then m.state = m.state:copy() end
  end
end

-- At a loop's foot, prepares another round or another unrolled turn, if it needs one.
local function go_round(m, frame, head)
  local loop = frame.loops[head]
  if loop.is_stale then
    rewind(m, frame, head)
    m.state = nil
  elseif loop.next_state then
    unrolling.next_turn(m, frame, head)
    m.state, loop.next_state = loop.next_state, nil
  else
    return false
  end
  return true
end

---@param m gpulua.Machine
---@param frame gpulua.Frame
---@param blocks gpulua.Blocks
function rounds.run(m, frame, blocks)
  frame.position, frame.loops, frame.arrivals, frame.countable, frame.turns = 1, {}, {}, {}, 0
  while blocks[frame.position] do
    local block = blocks[frame.position]
    enter(m, frame, block)
    if m.state then m:run_block(frame, block) end
    local is_repeated = block.closes and go_round(m, frame, block.closes)
    frame.position = is_repeated and block.closes.position or frame.position + 1
  end
end

return rounds
