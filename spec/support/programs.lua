-- Runs random programs on matrices, beside a plain Lua model that does each step at once. Whatever
-- a program reads must match the model bit for bit, and at its end no device memory may remain.
-- Programs mix views, overlapping writes, a user's kernel, graphs, streams and collections.
-- Usage: gpulua programs.lua COLLECTOR_MODE SEED COUNT
local gpu = require "gpulua"

local STEPS, RECORDED_STEPS, VARIABLES = 60, 6, 6
local random = math.random

local bump = gpu.kernel [[
__global__ void bump(gpu::view<float, 2> a, float by) {
  for (auto i : gpu::grid_stride(a.size())) a.flat(i) += by;
}]]

local function single(x)
  return (string.unpack("f", string.pack("f", x)))
end

-- A matrix is an array and its model. `slots` gives each element's place in `store`, which views
-- share; `text` is how the log writes it.
local function matrix(array, text, store, slot_of)
  local rows, columns, slots = array.shape[1], array.shape[2], {}
  for i = 1, rows do
    for j = 1, columns do
      slots[#slots + 1] = slot_of(i, j)
    end
  end
  return {
    array = array,
    text = text,
    rows = rows,
    columns = columns,
    store = store,
    slots = slots,
  }
end

local function fresh(array, text, value_of)
  local store = {}
  return matrix(array, text, store, function(i, j)
    store[#store + 1] = single(value_of(i, j))
    return #store
  end)
end

-- An axis of length 1 broadcasts.
local function slot(m, i, j)
  return m.slots[(math.min(i, m.rows) - 1) * m.columns + math.min(j, m.columns)]
end

local function get(m, i, j)
  return m.store[slot(m, i, j)]
end

local function random_range(length, count)
  local step = ({ 1, 1, 1, -1, 2 })[random(5)]
  if (count - 1) * math.abs(step) >= length then step = 1 end
  local span = (count - 1) * math.abs(step)
  local first = random(length - span) + (step < 0 and span or 0)
  return { first, first + (count - 1) * step, step }
end

local function window(m, rows, columns)
  local down, across = random_range(m.rows, rows), random_range(m.columns, columns)
  local text = ("%s[{{%s}, {%s}}]"):format(
    m.text,
    table.concat(down, ","),
    table.concat(across, ",")
  )
  return matrix(m.array[{ down, across }], text, m.store, function(i, j)
    return slot(m, down[1] + (i - 1) * down[3], across[1] + (j - 1) * across[3])
  end)
end

local function random_view(m)
  local kind = random(6)
  if kind == 1 then
    return matrix(m.array.T, m.text .. ".T", m.store, function(i, j)
      return slot(m, j, i)
    end)
  end
  if kind == 2 then return window(m, 1, m.columns) end
  return window(m, math.max(1, m.rows - random(0, 2)), math.max(1, m.columns - random(0, 1)))
end

-- `m`, cut down where it has to be in order to meet `other`.
local function trimmed(m, other, may_broadcast)
  local function length(own, limit)
    return may_broadcast and limit == 1 and own or math.min(own, limit)
  end
  local rows, columns = length(m.rows, other.rows), length(m.columns, other.columns)
  return rows == m.rows and columns == m.columns and m or window(m, rows, columns)
end

-- Each serves arrays and numbers alike.
local OPERATORS = {}
for i, text in ipairs { "%s + %s", "%s + %s", "%s - %s", "%s * %s" } do
  OPERATORS[i] = { text = text, apply = load("local a, b = ... return " .. text:format("a", "b")) }
end

local function random_expression(variables, depth)
  if depth == 0 then return variables[random(#variables)] end
  local operator, a = OPERATORS[random(#OPERATORS)], random_expression(variables, depth - 1)
  local b = { array = random(-8, 8) / 4, rows = 1, columns = 1, slots = { 1 } }
  b.text, b.store = tostring(b.array), { b.array }
  if random(3) > 1 then
    b = trimmed(variables[random(#variables)], a, true)
    a = trimmed(a, b, true)
  end
  local text = "(" .. operator.text:format(a.text, b.text) .. ")"
  return fresh(operator.apply(a.array, b.array), text, function(i, j)
    return operator.apply(get(a, i, j), get(b, i, j))
  end)
end

local reads = 0

local function expect(expected, actual)
  reads = reads + 1
  if expected ~= expected and actual ~= actual then return end
  if expected ~= actual or 1 / expected ~= 1 / actual then
    error(("expected %.9g, got %.9g"):format(expected, actual), 0)
  end
end

local function expect_matrix(m)
  for i, row in ipairs(m.array:totable()) do
    for j, value in ipairs(row) do
      expect(get(m, i, j), value)
    end
  end
end

-- Each step logs itself before it reads, and may return a new value for a variable.
local steps = {}

function steps.compute(variables)
  return random_expression(variables, random(2))
end

function steps.view(_, m)
  return random_view(m)
end

function steps.copy(_, m)
  return fresh(m.array:copy(), m.text .. ":copy()", function(i, j)
    return get(m, i, j)
  end)
end

function steps.assign(variables, m, log)
  local source = random_expression(random(2) == 1 and { m } or variables, random(0, 1))
  local target = trimmed(random(2) == 1 and m or random_view(m), source, true)
  source = trimmed(source, target)
  log("%s:assign(%s)", target.text, source.text)
  target.array:assign(source.array)
  local values = fresh(target.array, "", function(i, j)
    return get(source, i, j)
  end).store
  for k, place in ipairs(target.slots) do
    target.store[place] = values[k]
  end
end

function steps.write_element(_, m, log)
  local i, j, value = random(m.rows), random(m.columns), random(-16, 16) / 8
  log("%s[{%d, %d}] = %s", m.text, i, j, value)
  m.array[{ i, j }], m.store[slot(m, i, j)] = value, value
end

function steps.read_element(_, m, log)
  local i, j = random(m.rows), random(m.columns)
  log("print(%s[{%d, %d}])", m.text, i, j)
  expect(get(m, i, j), m.array[{ i, j }])
end

function steps.read(_, m, log)
  log("print(%s)", m.text)
  expect_matrix(m)
end

function steps.reduce(_, m, log)
  log("print(%s:gt(0):sum())", m.text)
  local positive = 0
  for _, place in ipairs(m.slots) do
    positive = positive + (m.store[place] > 0 and 1 or 0)
  end
  expect(positive, m.array:gt(0):sum())
end

function steps.launch(_, m, log)
  log("bump:forall(64, %s, 0.25)", m.text)
  bump:forall(64, m.array, 0.25)
  for _, place in ipairs(m.slots) do
    m.store[place] = single(m.store[place] + 0.25)
  end
end

function steps.collect(_, _, log)
  local option = random(2) == 1 and "collect" or "step"
  log("collectgarbage %q", option)
  collectgarbage(option)
end

-- stylua: ignore
local RECORDABLE = {
  "compute", "compute", "assign", "assign", "assign", "view", "copy", "write_element", "launch",
  "collect",
}

-- Steps inside a capture change the model at once and the arrays not at all. So the model follows
-- a run of the graph by capturing the same steps again.
local function record(variables, seed, log)
  local own, next_seed = table.move(variables, 1, VARIABLES, 1, {}), random(0)
  math.randomseed(seed)
  local graph = gpu.capture(function()
    for _ = 1, RECORDED_STEPS do
      local made = steps[RECORDABLE[random(#RECORDABLE)]](own, own[random(VARIABLES)], log)
      if made then own[random(VARIABLES)] = made end
    end
  end)
  math.randomseed(next_seed)
  return graph
end

function steps.capture(variables, _, log)
  local seed, used = random(0), table.move(variables, 1, VARIABLES, 1, {})
  for _, m in ipairs(used) do
    m.captured = true
  end
  log "graph = gpu.capture(function()"
  local graph = record(used, seed, log)
  log "end); graph:run()"
  graph:run()
  function variables.replay()
    log "graph:run()"
    graph:run()
    record(used, seed, function() end)
  end
end

function steps.replay(variables)
  if variables.replay then variables.replay() end
end

-- stylua: ignore
local MIX = {
  "compute", "compute", "compute", "compute", "assign", "assign", "assign", "view", "copy",
  "write_element", "write_element", "read_element", "read", "reduce", "launch", "collect", "create",
  "capture", "replay", "replay",
}

local function run_program(side, streams, log)
  local variables = {}

  function steps.create()
    local rows = {}
    for i = 1, side do
      rows[i] = {}
      for j = 1, side do
        rows[i][j] = random(-100, 100) / 70
      end
    end
    return fresh(gpu.array(rows, "float32"), ("gpu.rand{%d, %d}"):format(side, side), function(i, j)
      return rows[i][j]
    end)
  end

  local function set(index, m)
    local old = variables[index]
    local frees = old and not old.captured and random(3) == 1
    log(frees and "new = %s; v%d:free(); v%d = new" or "new = %s; v%d = new", m.text, index, index)
    if frees then old.array:free() end
    m.text, variables[index] = "v" .. index, m
  end

  for index = 1, VARIABLES do
    set(index, steps.create())
  end
  local function step()
    local made = steps[MIX[random(#MIX)]](variables, variables[random(VARIABLES)], log)
    if made then set(random(VARIABLES), made) end
  end
  for _ = 1, STEPS do
    local stream = random(0, #streams)
    if stream > 0 then
      log("-- on stream %d:", stream)
      streams[stream]:run(step)
    else
      step()
    end
  end
  for _, m in ipairs(variables) do
    steps.read(variables, m, log)
  end
end

local function live_bytes()
  collectgarbage()
  collectgarbage()
  return gpu.stats().live_bytes
end

local mode, seed, count = ...
collectgarbage(mode)
local baseline = live_bytes()
for program = 1, tonumber(count) do
  math.randomseed(tonumber(seed), program)
  local lines = {}
  local side = ({ 4, 7, 8, 5, 200 })[program % 5 + 1] -- 200 spans several cached pages
  -- A second stream turns on the tracking of blocks for good, so the first programs have none.
  local streams = program > tonumber(count) // 2 and { gpu.stream(), gpu.stream() } or {}
  local ok, problem = pcall(run_program, side, streams, function(...)
    lines[#lines + 1] = string.format(...)
  end)
  if ok and live_bytes() ~= baseline then
    ok, problem = false, live_bytes() - baseline .. " bytes leaked"
  end
  if not ok then
    error(
      ("program %d of seed %s: %s\n%s"):format(program, seed, problem, table.concat(lines, "\n"))
    )
  end
end
print(reads .. " values matched")
